"""CSV and TSV: bytes into a grid of cells, and new cells spliced into the same bytes."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabdae.messages import shown
from tabdae.schema import check_width
from tabdae.table.files.delimited.cutting import Span
from tabdae.table.files.delimited.dialect import Dialect
from tabdae.table.files.grid import Grid, Positions
from tabdae.table.files.parts import Part
from tabdae.table.spelling.arrays import TEXT, joined, matching, sliced, texts, trimmed

# Python holds a stray byte as a surrogate. Arrow takes none, so a private-use character stands in.
_STRAY, _STAND_IN = re.compile("[\udc80-\udcff]"), re.compile("[\U0010dc80-\U0010dcff]")
_APART = 0x100000


@dataclass(frozen=True)
class Delimited:
    """A span of a text file. `head` is its byte-order mark and skipped lines; `body` the rest.

    The body is UTF-8, with surrogates for stray bytes. The grid has stand-ins for those.

    A *break* is a separator or a line end. `quoted_breaks` counts, for each cell and for the end,
    the breaks inside the cells before it; a file without quotes has none.
    """

    head: str
    body: bytes
    dialect: Dialect
    grid: Grid
    quoted_breaks: Positions | None

    @classmethod
    def read(cls, part: Part, span: Span, dialect: Dialect) -> "Delimited":
        with part.open() as stream:
            stream.seek(span.start)
            text = _decoded(stream.read(span.stop - span.start), dialect, span)
        head, text = text[: span.head], text[span.head :]
        body = text.encode(errors="surrogatepass")
        if b"\xed" in body:  # with which every surrogate starts
            text = _STRAY.sub(lambda stray: chr(ord(stray[0]) + _APART), text)
        rows, lines = dialect.split(text, span.line)
        cells, quoted = rows.flatten(), None
        if dialect.quote in text:
            breaks = pc.count_substring(cells, dialect.separator).to_numpy()
            if lines[-1] - span.line > len(rows):
                breaks = breaks + pc.count_substring_regex(cells, "\r\n|[\r\n]").to_numpy()
            quoted = np.append(0, breaks.cumsum())
        bare = trimmed(cells)
        if dialect.encoding == "cp1252" and not dialect.strict and "\xa0" in text:
            # This may be a DOS file, in which the byte of a no-break space is the á of Bogotá.
            lettered = matching(cells, ".*[a-z]\xa0|\xa0[a-z].*")
            bare = pc.if_else(lettered, pc.ascii_trim_whitespace(cells), bare)
        grid = Grid(bare, rows.offsets.to_numpy(), lines[:-1])
        check_width(grid.counts.max(initial=0))
        return cls(head, body, dialect, grid, quoted)._with_quoted_gaps()

    def _with_quoted_gaps(self) -> "Delimited":
        """In a single column, a gap is written "" to tell it from a blank line."""
        if self.quoted_breaks is None or self.grid.widths.max() > 1:
            return self
        starts, stops = self.spans(empty := np.flatnonzero(~self.grid.used))
        quote = self.dialect.quote.encode()
        quoted = [quote in self.body[start:stop] for start, stop in zip(starts, stops, strict=True)]
        return replace(self, grid=replace(self.grid, empty_lines=self.grid.lines[empty[quoted]]))

    def raw(self, cells: Positions) -> list[str]:
        """These cells of the grid, with their quotes and spaces."""
        spans = zip(*self.spans(cells), strict=True)
        return [self.body[start:stop].decode(errors="replace") for start, stop in spans]

    def dressed(self, cells: pa.Array, raw: Sequence[str]) -> pa.Array:
        """`cells` quoted where they must be, and quoted and indented as all of `raw` are."""
        quote, separator, escape = self.dialect.quote, self.dialect.separator, self.dialect.escape
        indent = " " if raw and all(cell.startswith(" ") for cell in raw) else ""
        special = f"(?s).*[\r\n{quote if escape else ''}\\x{ord(separator):02x}].*"
        always = raw and all(cell.lstrip().startswith(quote) for cell in raw)
        # Quotes that a cell needs show no habit.
        always = always and not matching(texts(c.strip()[1:-1] for c in raw), special).all()
        encoded = cells.fill_null("").dictionary_encode()
        cells = encoded.dictionary
        escaped = pc.replace_substring(cells, quote, (escape or quote) + quote)
        needy = matching(cells, "(?s).+" if always else special)
        dressed = joined(indent, pc.if_else(needy, joined(quote, escaped, quote), cells))
        return dressed.take(encoded.indices)

    def spans(self, cells: Positions) -> tuple[Positions, Positions]:
        """Where these cells of the grid start and stop in `body`, with their quotes and spaces."""
        starts, stops = self._breaks
        if self.quoted_breaks is None:
            return starts[cells], stops[cells]
        before, through = self.quoted_breaks[cells], self.quoted_breaks[cells + 1]
        return starts[cells + before], stops[cells + through]

    def spliced(self, starts: Positions, stops: Positions, cells: pa.Array) -> bytes:
        """The file with `cells` in place of the given spans of `body`."""
        order = np.lexsort((stops, starts))
        cuts = np.column_stack([starts[order], stops[order]]).ravel()
        pieces = sliced(self.body, np.concatenate([[0], cuts, [len(self.body)]]))
        chosen = np.arange(len(pieces))
        chosen[1::2] = len(pieces) + order
        result = pa.concat_arrays([pieces, _with_strays(cells)]).take(chosen)
        size = pc.sum(pc.binary_length(result)).as_py()
        body = memoryview(result.buffers()[2])[:size]
        text = self.head + codecs.decode(body, "utf-8", "surrogatepass")
        try:
            return text.encode(self.dialect.encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            raise ValueError(
                f"the file's encoding, {self.dialect.encoding}, cannot hold "
                f"{shown(text[error.start : error.end])}; save the input as UTF-8"
            ) from None

    @cached_property
    def _breaks(self) -> tuple[Positions, Positions]:
        """Start and stop of each stretch between two breaks."""
        data = np.frombuffer(b"\n" + self.body + b"\r", np.uint8)  # neither can join a pair
        feeds, returns = data == ord("\n"), data == ord("\r")
        breaks = feeds | returns | (data == ord(self.dialect.separator))
        unpaired = ~(returns[:-1] & feeds[1:])
        return np.flatnonzero(breaks[:-1] & unpaired), np.flatnonzero(breaks[1:] & unpaired)


def _decoded(data: bytes, dialect: Dialect, span: Span) -> str:
    try:
        return data.decode(dialect.encoding, "strict" if dialect.strict else "surrogateescape")
    except UnicodeDecodeError as error:
        line = (span.line if span.start else 1) + data.count(b"\n", 0, error.start)
        raise ValueError(
            f"line {line} is not {dialect.encoding}: it has the byte {data[error.start]:#x}; "
            "pass another --encoding"
        ) from None


def _with_strays(cells: pa.Array) -> pa.Array:
    """Fills as `body` would hold them. One may copy a label that has a stray byte."""
    if b"\xf4" not in cells.buffers()[2].to_pybytes():  # with which every stand-in starts
        return cells
    fills = (_STAND_IN.sub(lambda c: chr(ord(c[0]) - _APART), cell) for cell in cells.to_pylist())
    return pa.array([f.encode(errors="surrogatepass") for f in fills], pa.large_binary()).view(TEXT)
