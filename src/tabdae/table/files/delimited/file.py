"""The edits that put fills and added columns into a CSV or TSV file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabdae.table.files.delimited.records import Delimited
from tabdae.table.files.grid import Positions
from tabdae.table.files.layout import GridLayout
from tabdae.table.files.missing_markers import markers_among_values
from tabdae.table.files.options import ReadOptions
from tabdae.table.files.typed_grid import Changes, TypedGrid
from tabdae.table.spelling.arrays import TEXT, among, joined, texts

EXAMPLES = 50

_Edit = tuple[Positions, Positions, pa.Array]  # starts, stops, and what is put between them


def examples_in(text: Delimited, layout: GridLayout) -> dict[str, list[str]]:
    """The first present cells of each column, with their quotes and spaces."""
    grid, markers, examples = text.grid, markers_among_values(ReadOptions()), {}
    for name, position in layout.columns.items():
        for searched in (layout.rows[: 20 * EXAMPLES], layout.rows):
            rows = searched[~among(grid.column(searched, position), markers)][:EXAMPLES]
            if len(rows) == EXAMPLES:
                break
        examples[name] = text.raw(grid.edges[rows] + position)
    return examples


@dataclass(frozen=True)
class TextFile:
    """A chunk takes its `examples` of how cells are quoted from its whole table."""

    text: Delimited
    typed: TypedGrid
    examples: Mapping[str, Sequence[str]] | None

    def changed(self, changes: Changes, path: str | Path) -> bytes:
        layout, nowhere = self.typed.layout, np.zeros(0, np.int64)
        widths, edits = self.text.grid.widths.copy(), [(nowhere, nowhere, texts([]))]
        for name in sorted(changes.fills, key=layout.columns.__getitem__):
            values = changes.fills[name]
            cells = self.text.dressed(self.typed.spell(values, name), self._examples[name])
            edits.append(self._put(layout.rows[values.index], layout.columns[name], cells, widths))
        if len(changes.extra.columns):
            edits += self._appended(changes, widths)
        starts, stops, cells = zip(*edits, strict=True)
        return self.text.spliced(np.hstack(starts), np.hstack(stops), pa.concat_arrays(cells))

    def _put(self, rows: Positions, position: int, cells: pa.Array, widths: Positions) -> _Edit:
        """`cells` down a column. A row that ends before it is lengthened, as `widths` records."""
        grid = self.text.grid
        starts, stops = self.text.spans(
            grid.edges[rows] + np.minimum(position, grid.widths[rows] - 1)
        )
        lacking = np.maximum(position + 1 - widths[rows], 0)
        if not lacking.any():
            return starts, stops, cells
        widths[rows] += lacking
        marks = pc.binary_repeat(pa.scalar(self.text.dialect.separator, TEXT), lacking)
        return np.where(lacking, stops, starts), stops, joined(marks, cells)

    def _appended(self, changes: Changes, widths: Positions) -> list[_Edit]:
        """Insertions after the last column, of the extra cells and of their names."""
        text, layout, separator = self.text, self.typed.layout, self.text.dialect.separator
        parts: list[pa.Array | str] = []
        for name, values in changes.extra.items():
            like = changes.like.get(str(name))
            examples = self._examples[like] if like else ()
            parts += [separator, text.dressed(self.typed.spell(values, like), examples)]
        _, ends, cells = self._put(layout.rows, layout.width - 1, joined(*parts), widths)
        edits = [(ends, ends, cells)]
        if layout.header is not None:
            title = text.grid.edges[[layout.header]] + min(layout.width, widths[layout.header]) - 1
            names = text.dressed(texts(changes.extra.columns), text.raw(title)).to_pylist()
            end = text.spans(title)[1]
            edits.append((end, end, texts([separator + separator.join(names)])))
        return edits

    @cached_property
    def _examples(self) -> Mapping[str, Sequence[str]]:
        return self.examples or examples_in(self.text, self.typed.layout)
