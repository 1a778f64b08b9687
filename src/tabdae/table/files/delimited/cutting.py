"""Cut a text file into runs of whole rows, each of which can be read alone."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

from tabdae.table.files.delimited.dialect import (
    BOM,
    PROBED,
    Dialect,
    behead,
    choose_encoding,
    decode,
    marked_encoding,
)
from tabdae.table.files.delimited.records import Delimited
from tabdae.table.files.options import ReadOptions

_BLOCK = 2**20  # bytes
ENDS = 2**20  # bytes at either end of a file, in which its header and its notes are sought


class Span(NamedTuple):
    """Bytes of a file, which start on `line`. The first span also holds any skipped lines."""

    start: int
    stop: int
    line: int


def cut(path: Path, options: ReadOptions, size: int) -> tuple[Dialect, list[Span]]:
    """The file's dialect, and spans of up to about `size` characters that cover it.

    Those at its ends are short, because they are read once more.
    """
    encoding, total = _encoding(path, options.encoding), path.stat().st_size
    # A byte that is no text passes here, to be reported with its line when its span is read.
    errors = "surrogatepass" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
    with path.open(encoding=encoding, errors=errors, newline="") as stream:
        skipped = "".join(islice(stream, options.skip or 0))
        opening = "".join(stream.readlines(PROBED)).encode(errors="replace").decode()
        dialect = Dialect.of(opening.removeprefix(BOM), encoding, options.separator)
        stream.seek(0)
        stream.read(len(skipped))
        spans, start, line, room = [], 0, (options.skip or 0) + 1, ENDS
        while lines := _whole_rows(stream, min(size, room), dialect, line):
            stop = start + len((skipped + "".join(lines)).encode(encoding, errors))
            spans.append(Span(start, stop, line))
            skipped, start, line = "", stop, line + len(lines)
            room = max(ENDS, total - start - 2 * ENDS)
    if spans and start != total:
        raise ValueError(f"a large file in {encoding} cannot be cut into chunks; save it as UTF-8")
    return dialect, spans


def read_span(path: Path, span: Span, dialect: Dialect, skip: int | None) -> Delimited:
    with path.open("rb") as stream:
        stream.seek(span.start)
        data = stream.read(span.stop - span.start)
    text = decode(data, dialect.encoding, span.line if span.start else 1)
    head, body = ("", text) if span.start else behead(text, skip)
    return Delimited.split(head, body, dialect, span.line)


def _encoding(path: Path, named: str | None) -> str:
    """Told by the first bytes that are not ASCII, however late they come."""
    with path.open("rb") as stream:
        block = stream.read(_BLOCK)
        named = named or marked_encoding(block)
        while not named and block.isascii() and (following := stream.read(_BLOCK)):
            block = following
        return choose_encoding(block + stream.readline(_BLOCK), named)


def _whole_rows(stream: TextIO, size: int, dialect: Dialect, first: int) -> list[str]:
    """The next lines, and as many more as finish a cell that has a line end inside its quotes."""
    lines = stream.readlines(size)
    text, below = "".join(lines), first + len(lines)
    if dialect.quote in text:
        own = io.StringIO(text.removeprefix(BOM) if first == 1 else text, newline="")
        for _, line in dialect.rows(chain(own, _noted(stream, lines)), first):
            if line >= below:
                break
    return lines


def _noted(lines: Iterable[str], notes: list[str]) -> Iterator[str]:
    for line in lines:
        notes.append(line)
        yield line
