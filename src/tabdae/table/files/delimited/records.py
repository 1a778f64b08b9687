"""CSV and TSV: bytes into a grid of cells, and new cells spliced into the same bytes."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabdae.table.files.cells import TEXT, Grid, Positions, matching, texts, trimmed
from tabdae.table.files.delimited.dialect import Dialect, behead, choose_encoding, decode
from tabdae.table.files.options import ReadOptions, check_width, shown


@dataclass(frozen=True)
class Delimited:
    """A text file. `head` is its byte-order mark and skipped lines; `body` the rest, in UTF-8.

    A *break* is a separator or a line end. `quoted_breaks` counts, for each cell and for the end,
    the breaks inside the cells before it; a file without quotes has none.
    """

    head: str
    body: bytes
    dialect: Dialect
    grid: Grid
    quoted_breaks: Positions | None

    @classmethod
    def read(cls, data: bytes, options: ReadOptions) -> "Delimited":
        encoding = choose_encoding(data, options.encoding)
        head, text = behead(decode(data, encoding), options.skip)
        dialect = Dialect.of(text, encoding, options.separator)
        return cls.split(head, text, dialect, (options.skip or 0) + 1)

    @classmethod
    def split(cls, head: str, text: str, dialect: Dialect, first: int) -> "Delimited":
        """`text` holds whole rows, from line number `first`."""
        rows, lines = dialect.split(text, first)
        cells, quoted = rows.flatten(), None
        if dialect.quote in text:
            breaks = pc.count_substring(cells, dialect.separator).to_numpy()
            if lines[-1] - first > len(rows):
                breaks = breaks + pc.count_substring_regex(cells, "\r\n|[\r\n]").to_numpy()
            quoted = np.append(0, breaks.cumsum())
        grid = Grid(trimmed(cells), rows.offsets.to_numpy(), lines[:-1])
        check_width(grid.widths.max(initial=0))
        return cls(head, text.encode(), dialect, grid, quoted)

    def raw(self, cells: Positions) -> list[str]:
        """These cells of the grid, with their quotes and spaces."""
        spans = zip(*self.spans(cells), strict=True)
        return [self.body[start:stop].decode() for start, stop in spans]

    def dressed(self, cells: pa.Array, raw: Sequence[str]) -> pa.Array:
        """`cells` quoted where they must be, and quoted and indented as all of `raw` are."""
        quote, separator = self.dialect.quote, self.dialect.separator
        indent = " " if raw and all(cell.startswith(" ") for cell in raw) else ""
        special = f"(?s).*[\r\n{quote}\\x{ord(separator):02x}].*"
        always = raw and all(cell.lstrip().startswith(quote) for cell in raw)
        # Quotes that a cell needs show no habit.
        always = always and not matching(texts(c.strip()[1:-1] for c in raw), special).all()
        cells = cells.fill_null("")
        doubled = pc.replace_substring(cells, quote, 2 * quote)
        needy = matching(cells, "(?s).+" if always else special)
        return joined(indent, pc.if_else(needy, joined(quote, doubled, quote), cells))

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
        offsets = np.concatenate([[0], cuts, [len(self.body)]]).astype(np.int64)
        pieces = pa.Array.from_buffers(
            TEXT, len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(self.body)]
        )
        chosen = np.arange(len(pieces))
        chosen[1::2] = len(pieces) + order
        result = pa.concat_arrays([pieces, cells]).take(chosen)
        size = pc.sum(pc.binary_length(result)).as_py()
        text = self.head + codecs.decode(memoryview(result.buffers()[2])[:size], "utf-8")
        try:
            return text.encode(self.dialect.encoding)
        except UnicodeEncodeError as error:
            raise ValueError(
                f"the file's encoding, {self.dialect.encoding}, cannot hold "
                f"{shown(text[error.start : error.end])}; save the input as UTF-8"
            ) from None

    @cached_property
    def _breaks(self) -> tuple[Positions, Positions]:
        """Start and stop of each stretch between two breaks."""
        data = np.frombuffer(self.body + b"\0", np.uint8)
        feeds, returns = data == ord("\n"), data == ord("\r")
        pairs = returns[:-1] & feeds[1:]
        feeds[1:] &= ~pairs
        stops = np.flatnonzero(feeds | returns | (data == ord(self.dialect.separator)))
        return np.append(0, stops + 1 + pairs[stops]), np.append(stops, len(self.body))


def joined(*parts: pa.Array | str) -> pa.Array:
    """The parts joined cell by cell."""
    typed = [pa.scalar(part, TEXT) if isinstance(part, str) else part for part in (*parts, "")]
    return pc.binary_join_element_wise(*typed)
