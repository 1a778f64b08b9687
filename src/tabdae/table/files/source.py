"""The one way to read: a file, a folder of parts or a pipe is opened as a source of chunks."""

import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from tabdae.table.files.chunks import Source, Spread, here
from tabdae.table.files.compression import DAMAGE, compression_of, open_compressed
from tabdae.table.files.formats import OPENING, STANDARD, Format, format_in
from tabdae.table.files.options import ReadOptions
from tabdae.table.files.parts import Part, parts_in
from tabdae.table.files.table import Table

PIPED = "standard input"


def read_table(path: str | Path, options: ReadOptions | None = None) -> Table:
    """Read a whole file, or standard input for "-".

    The format is told from the content. What cannot be read without a guess raises ValueError.
    """
    if _is_folder(path):
        raise ValueError(
            f"a table must be one file, got the folder {path}.\n"
            "Only fill, fit and predict take a folder of parts"
        )
    with open_source(path, options or ReadOptions(), None) as source:
        return source.only()


@contextmanager
def open_source(
    path: str | Path, options: ReadOptions, size: int | None, spread: Spread = here
) -> Iterator[Source]:
    """A file, a folder of parts, or standard input for "-", in chunks of about `size` bytes."""
    with ExitStack() as stack:
        if _is_folder(path):
            parts = parts_in(Path(path))
        elif str(path) == STANDARD:
            parts, spread = [_copied(PIPED, sys.stdin.buffer, size, stack)], here
        elif Path(path).is_file():
            parts = [Part.of(str(path), Path(path))]
        else:
            pipe = stack.enter_context(Path(path).open("rb"))
            parts, spread = [_copied(str(path), pipe, size, stack)], here
        unpacked = [_unpacked(part, size if len(parts) == 1 else 0, stack) for part in parts]
        if unpacked != parts:
            parts, spread = unpacked, here
        if spread is not here:
            parts = [part.portable() for part in parts]
        format = _format(path, parts)
        if options.sheet is not None and format.name != "workbook":
            raise ValueError(
                f"{parts[0].name}: only a workbook has sheets, got --sheet {options.sheet}"
            )
        source = format.backend.read(parts, options, size, spread)
        if not source.pieces:
            raise ValueError(f"{path}: a table needs at least one row, but this is empty")
        source.parts = len(parts) if _is_folder(path) else 0
        yield source


def _is_folder(path: str | Path) -> bool:
    return str(path) != STANDARD and Path(path).is_dir()


def _copied(name: str, stream: IO[bytes], size: int | None, stack: ExitStack) -> Part:
    """A stream can be read only once, so a long one is copied to a file, on this machine alone."""
    data = stream.read() if size is None else stream.read(size + 1)
    if size is None or len(data) <= size:
        return Part.held(name, data)
    path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "table"
    with path.open("wb") as copy:
        copy.write(data)
        shutil.copyfileobj(stream, copy)
    return Part.of(name, path)


def _unpacked(part: Part, size: int | None, stack: ExitStack) -> Part:
    if not (suffix := compression_of(part.name)):
        return part
    with part.reading(), part.open() as stream:
        if format_in(stream.read(OPENING)).name == "parquet":
            return part  # which people name a.parquet.gz for the compression of its columns
        stream.seek(0)
        try:
            with open_compressed(stream, part.name, "r") as plain:
                return replace(_copied(part.name, plain, size, stack), number=part.number)
        except DAMAGE as error:
            raise ValueError(f"expected a whole {suffix} file with no password ({error})") from None


def _format(path: str | Path, parts: Sequence[Part]) -> Format:
    formats = set()
    for part in parts:
        with part.reading(), part.open() as stream:
            formats.add(format_in(stream.read(OPENING)))
    if not formats:
        raise ValueError(f"{path}: a table needs at least one row, but this is empty")
    if _is_folder(path) and (len(formats) > 1 or not all(each.in_parts for each in formats)):
        titles = " and ".join(sorted(each.title for each in formats))
        raise ValueError(f"parts must be all CSV or all Parquet, but {path} holds {titles}")
    return formats.pop()
