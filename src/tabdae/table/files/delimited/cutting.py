"""Cut a text file into runs of whole rows, each of which can be read alone."""

import io
from collections import deque
from itertools import islice
from typing import NamedTuple, TextIO

from tabdae.table.files.delimited.dialect import Dialect
from tabdae.table.files.delimited.encoding import BOM, encoding_of
from tabdae.table.files.options import ReadOptions
from tabdae.table.files.parts import Part

ENDS = 2**20  # bytes at either end of a file, in which its header and its notes are sought
_OPENING = 50_000  # characters that show the dialect


class Span(NamedTuple):
    """Bytes of a file: so many characters of a byte-order mark and skipped lines, then rows.

    The first row is on `line`.
    """

    start: int
    stop: int
    head: int
    line: int


def cut(part: Part, options: ReadOptions, size: int | None) -> tuple[Dialect, list[Span]]:
    """The file's dialect, and spans of up to about `size` characters that cover it.

    Those at its ends are short, because they are read once more.
    """
    with part.open() as data:
        encoding = encoding_of(data, options.encoding)
        data.seek(0)
        # A byte that is no text passes here, to be dealt with when its span is read.
        errors = "surrogatepass" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
        stream = io.TextIOWrapper(data, encoding, errors, newline="")
        head = BOM if stream.read(1) == BOM else ""
        _rewind(stream, head)
        head += "".join(islice(stream, options.skip or 0))
        opening = "".join(stream.readlines(_OPENING)).encode(errors="replace").decode()
        dialect, line = Dialect.of(opening, encoding, options), (options.skip or 0) + 1
        if size is None:
            return dialect, [Span(0, part.size, len(head), line)]
        _rewind(stream, head)
        spans, start, room = [], 0, ENDS
        while lines := _whole_rows(stream, min(size, room), dialect, line):
            stop = start + len((head + "".join(lines)).encode(encoding, errors))
            spans.append(Span(start, stop, len(head), line))
            head, start, line = "", stop, line + len(lines)
            room = max(ENDS, part.size - start - 2 * ENDS)
    if spans and start != part.size:
        raise ValueError(f"a large file in {encoding} cannot be cut into chunks; save it as UTF-8")
    return dialect, spans


def _rewind(stream: TextIO, head: str) -> None:
    """Go back to just below `head`."""
    stream.seek(0)
    stream.read(len(head))


def _whole_rows(stream: TextIO, size: int, dialect: Dialect, first: int) -> list[str]:
    """The next lines, and as many more as finish a cell that has a line end inside its quotes."""
    lines = stream.readlines(size)
    if dialect.quote in "".join(lines):
        deque(dialect.rows(lines, first, stream), maxlen=0)
    return lines
