"""The rows of a text file or a sheet, as cells of text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tabdae.table.cells import Mask

Positions = NDArray[np.int64]


@dataclass(frozen=True)
class Grid:
    """Rows of any lengths. Row `r` starts on `lines[r]` and is `cells[edges[r] : edges[r + 1]]`.

    The rows on `empty_lines` were written on purpose, though they have only empty cells.
    """

    cells: pa.Array
    edges: Positions
    lines: Positions
    unit: str = "line"
    empty_lines: Positions = field(default_factory=lambda: np.zeros(0, np.int64))

    @classmethod
    def joined(cls, grids: Sequence["Grid"]) -> "Grid":
        if len(grids) == 1:
            return grids[0]
        edges = np.append(0, np.concatenate([grid.widths for grid in grids]).cumsum())
        lines = np.concatenate([grid.lines for grid in grids])
        cells = pa.concat_arrays([grid.cells for grid in grids])
        return cls(cells, edges, lines, empty_lines=np.hstack([g.empty_lines for g in grids]))

    @cached_property
    def widths(self) -> Positions:
        return np.diff(self.edges)

    @cached_property
    def used(self) -> Mask:
        """Which cells are not empty."""
        return pc.binary_length(self.cells).to_numpy() > 0

    @cached_property
    def counts(self) -> Positions:
        """The number of cells in each row that are not empty."""
        return np.add.reduceat(self.used, self.edges[:-1], dtype=np.int64)

    @property
    def written(self) -> Positions:
        """The rows that are not blank."""
        return np.flatnonzero((self.counts > 0) | np.isin(self.lines, self.empty_lines))

    def row(self, row: int) -> list[str]:
        return self.cells[self.edges[row] : self.edges[row + 1]].to_pylist()

    def column(self, rows: Positions, position: int) -> pa.Array:
        """The cells at `position` in `rows`; empty in a row that ends before it."""
        short = self.widths[rows] <= position
        if not short.any():
            return self.cells.take(self.edges[rows] + position)
        return self.cells.take(pa.array(self.edges[rows] + position, mask=short)).fill_null("")

    def is_used(self, rows: Positions, position: int) -> Mask:
        """Which of `rows` have a cell at `position` that is not empty."""
        reaches = self.widths[rows] > position
        return reaches & self.used[np.where(reaches, self.edges[rows] + position, 0)]

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"
