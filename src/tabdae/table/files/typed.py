"""A grid of typed cells into a frame, and values back into cells."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabdae.table.files.cells import Grid, among, tally
from tabdae.table.files.column_formats import (
    SAMPLE,
    CellError,
    Manner,
    Reading,
    present,
    read_column,
    with_habits,
)
from tabdae.table.files.dates import Dates
from tabdae.table.files.gaps import markers_among_values
from tabdae.table.files.labels import Booleans, Labels
from tabdae.table.files.layout import Layout
from tabdae.table.files.numbers import Numbers
from tabdae.table.files.options import ReadOptions, check_known

_MANNER_OF: dict[str, type] = {
    **dict.fromkeys(("integer", "floating", "mixed-integer-float"), Numbers),
    **dict.fromkeys(("date", "datetime"), Dates),
    "boolean": Booleans,
}


@dataclass(frozen=True)
class Changes:
    """What a write adds. Each of `fills` is indexed by the positions of its observations.

    `like` names, for some columns of `extra`, the column in whose manner they are written.
    """

    fills: Mapping[str, pd.Series]
    extra: pd.DataFrame
    like: Mapping[str, str]


@dataclass(frozen=True)
class Typed:
    """The table in a grid: where it lies, how each column is read, and the result."""

    grid: Grid
    layout: Layout
    readings: dict[str, Reading]
    decimal: str
    frame: pd.DataFrame
    markers: dict[str, dict[str, int]]

    @classmethod
    def read(
        cls, grid: Grid, layout: Layout, options: ReadOptions, native: Collection[str] = ()
    ) -> "Typed":
        """Parse every column. Those in `native` hold a workbook's numbers, spelled with a point."""
        check_known(options.kinds, list(layout.columns))
        columns = {name: grid.column(layout.rows, at) for name, at in layout.columns.items()}
        samples = {name: present(cells, options, SAMPLE) for name, cells in columns.items()}
        options = with_habits(samples, options, native)
        readings, values, markers = {}, {}, {}
        for name, cells in columns.items():
            own = replace(options, decimal=".") if name in native else options
            try:
                readings[name], values[name], markers[name] = read_column(
                    name, cells, samples[name], own
                )
            except CellError as error:
                raise error.at(grid.place(layout.rows[error.index(cells)]), name) from None
        frame = pd.DataFrame(values, copy=False)
        return cls(grid, layout, readings, options.decimal or ".", frame, markers)

    @classmethod
    def parse(
        cls, grid: Grid, layout: Layout, readings: dict[str, Reading], decimal: str
    ) -> "Typed":
        """Parse every column of a chunk, under the `readings` of its whole table."""
        values, markers = {}, {}
        for name, position in layout.columns.items():
            values[name], markers[name] = readings[name].parse(grid.column(layout.rows, position))
        return cls(grid, layout, readings, decimal, pd.DataFrame(values, copy=False), markers)

    def kept(self) -> dict[str, dict[str, int]]:
        """How often a usual marker was read as a value, in the columns where any was."""
        counts = {}
        for name, position in self.layout.columns.items():
            if spared := markers_among_values(ReadOptions()) - self.readings[name].markers:
                cells = self.grid.column(self.layout.rows, position)
                counts[name] = tally(cells.filter(among(cells, spared)))
        return {name: found for name, found in counts.items() if found}

    def spell(self, values: pd.Series, like: str | None) -> pa.Array:
        """`values` in the manner of a column, or plainly with the file's decimal mark."""
        if manner := self._manner_for(values, like):
            return manner.spell(values)
        cells = Labels().spell(values)
        return pc.replace_substring(cells, ".", self.decimal) if values.dtype.kind == "f" else cells

    def rounded(self, values: pd.Series, like: str) -> pd.Series:
        """`values` as they would be read back from the column `like`."""
        manner = self._manner_for(values, like)
        return manner.parse(manner.spell(values)).set_axis(values.index) if manner else values

    def as_typed(self, name: str) -> pd.Series:
        return self.grid.column(self.layout.rows, self.layout.columns[name]).to_pandas()

    def as_text(self, changes: Changes) -> pd.DataFrame:
        """The table alone, every cell as it was typed or would be."""
        columns = {}
        for name in self.layout.columns:
            columns[name] = self.as_typed(name)
            if (fills := changes.fills.get(name)) is not None:
                columns[name].iloc[fills.index] = self.spell(fills, name).to_pylist()
        for title in changes.extra:
            cells = self.spell(changes.extra[title], changes.like.get(str(title)))
            columns[str(title)] = cells.to_pandas()
        return pd.DataFrame(columns)

    def _manner_for(self, values: pd.Series, like: str | None) -> Manner | None:
        """A column's manner, unless `values` are of another type, as a saved model's may be."""
        if like is None:
            return None
        manner = self.readings[like].manner
        holds = pd.api.types.infer_dtype(values.dropna().head(100).astype(object))
        return manner if isinstance(manner, _MANNER_OF.get(holds, Labels)) else None
