"""CSV and TSV files, into whose bytes new cells are spliced."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from tabdae.table.files.compression import open_compressed
from tabdae.table.files.delimited.pieces import read
from tabdae.table.files.formats import TABBED, Content, suffix_of

__all__ = ["read", "writer"]


@contextmanager
def writer(stream: IO[bytes], path: str | Path) -> Iterator[Callable[[Content], None]]:
    separator, is_first = "\t" if suffix_of(path) in TABBED else ",", True

    def add(content: Content) -> None:
        nonlocal is_first
        if not isinstance(content, bytes):
            text = content.to_csv(sep=separator, header=is_first, index=False, lineterminator="\n")
            content = text.encode()
        packed.write(content)
        is_first = False

    with open_compressed(stream, path, "w") as packed:
        yield add
