"""Parquet files, whose types and nulls are taken at their word."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tabdae.table.files.chunks import Source, Spread
from tabdae.table.files.formats import Content
from tabdae.table.files.options import ReadOptions
from tabdae.table.files.parquet.file import Parquet
from tabdae.table.files.parquet.pieces import as_table, parquet_pieces
from tabdae.table.files.parts import Part


def read(parts: Sequence[Part], options: ReadOptions, size: int | None, spread: Spread) -> Source:
    # Compressed, even a small file may hold a large table.
    if size is not None and all(part.data is None for part in parts):
        return Source(parquet_pieces(parts, options, size), spread)
    (part,) = parts
    with part.reading():
        return Source.whole(as_table(part.name, Parquet.read(part.read_bytes(), options)))


@contextmanager
def writer(stream: IO[bytes], path: str | Path) -> Iterator[Callable[[Content], None]]:
    file: pq.ParquetWriter | None = None

    def add(content: Content) -> None:
        nonlocal file
        if isinstance(content, pd.DataFrame):
            content = pa.Table.from_pandas(content.rename(columns=str), preserve_index=False)
        if file is None:
            file = closing.enter_context(pq.ParquetWriter(stream, content.schema))
        file.write_table(content.cast(file.schema))

    with ExitStack() as closing:
        yield add
