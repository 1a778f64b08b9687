"""Cells as typed: Arrow arrays of text, and the rows of a file that hold them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tabdae.table.cells import SPACES

Mask = NDArray[np.bool_]
Positions = NDArray[np.int64]

TEXT = pa.large_string()


def texts(values: Iterable[str | None]) -> pa.Array:
    return pa.array(list(values), TEXT)


def as_array(values: pd.Series) -> pa.Array:
    array = pa.array(values)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def trimmed(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim(cells, SPACES)


def as_mask(flags: pa.Array) -> Mask:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def matching(cells: pa.Array, pattern: str) -> Mask:
    """Which cells match the RE2 `pattern` whole."""
    return as_mask(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def among(cells: pa.Array, values: Iterable[str]) -> Mask:
    return as_mask(pc.is_in(cells, texts(values)))


def blanked(cells: pa.Array, where: Mask) -> pa.Array:
    """`cells` with nulls at `where`."""
    return pc.if_else(where, pa.scalar(None, cells.type), cells) if where.any() else cells


def tally(cells: pa.Array) -> dict[str, int]:
    """How often each distinct cell occurs, the commonest first."""
    values, counts = pc.value_counts(cells).flatten()
    pairs = zip(values.to_pylist(), counts.to_pylist(), strict=True)
    return dict(sorted(pairs, key=lambda pair: -pair[1]))


@dataclass(frozen=True)
class Grid:
    """Rows of any lengths. Row `r` starts on `lines[r]` and is `cells[edges[r] : edges[r + 1]]`."""

    cells: pa.Array
    edges: Positions
    lines: Positions
    unit: str = "line"

    @classmethod
    def joined(cls, grids: Sequence["Grid"]) -> "Grid":
        edges = np.append(0, np.concatenate([grid.widths for grid in grids]).cumsum())
        lines = np.concatenate([grid.lines for grid in grids])
        return cls(pa.concat_arrays([grid.cells for grid in grids]), edges, lines)

    @cached_property
    def widths(self) -> Positions:
        return np.diff(self.edges)

    @cached_property
    def used(self) -> Mask:
        """Which cells are not empty."""
        return as_mask(pc.not_equal(self.cells, ""))

    @cached_property
    def counts(self) -> Positions:
        """The number of cells in each row that are not empty."""
        return np.add.reduceat(self.used, self.edges[:-1], dtype=np.int64)

    def row(self, row: int) -> list[str]:
        return self.cells[self.edges[row] : self.edges[row + 1]].to_pylist()

    def column(self, rows: Positions, position: int) -> pa.Array:
        """The cells at `position` in those of `rows` that reach so far."""
        return self.cells.take(self.edges[rows[self.widths[rows] > position]] + position)

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"
