"""A table that remembers its file, so that it can be written back with only its gaps changed."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from tabdae.messages import check_known
from tabdae.table.cells import PANDAS_2, valueless
from tabdae.table.censoring import sides
from tabdae.table.files.code_pages import check_convertible
from tabdae.table.files.formats import FORMATS, TABBED, Content, format_of, suffix_of
from tabdae.table.files.grid import Positions
from tabdae.table.files.options import check_distinct
from tabdae.table.files.output import write_frame
from tabdae.table.files.output_checks import check_holds, check_writable, loss_in
from tabdae.table.files.typed_grid import Changes, TypedGrid
from tabdae.table.value_labels import ValueLabels


class TableValues(Protocol):
    """A table's values, and how its file holds each column."""

    @property
    def frame(self) -> pd.DataFrame: ...

    def rounded(self, values: pd.Series, like: str) -> pd.Series:
        """`values` as they would be read back from the column `like`."""

    def spell(self, values: pd.Series, like: str) -> pa.Array:
        """`values` as text, in the format of the column `like`."""

    def as_typed(self, name: str) -> pd.Series:
        """A column's cells as text."""

    def as_values(self, changes: Changes) -> pd.DataFrame:
        """The filled frame for another format, rounded as the file would have been."""


class File(Protocol):
    """A file, or a chunk of one, as it was read."""

    def changed(self, changes: Changes, path: str | Path) -> Content:
        """With `changes` made, for the writer of its own format."""


@dataclass(frozen=True, eq=False)
class Table:
    """A file's observations, and how they were read.

    `lines` gives each observation's line in the file, or its row, counted from 1. `left_out` gives
    the lines of titles, units, totals and notes. `markers` counts, for each column, the cells
    taken as gaps by their text ("" is an empty cell), and `kept` those that look like gaps but
    were taken as values. `locked` gives the positions of gaps that are never written: a workbook's
    formulas, pictures and merged cells, and Parquet's lists, records and bytes. `kept` and `locked`
    hold only the columns that have any. `lost` says, by suffix, what an output would not keep. In a
    chunk of a table, `start` counts the observations before it. `assumed` has examples of
    the cells that are not ASCII, if their code page was assumed.
    """

    name: str
    format: str
    frame: pd.DataFrame = field(repr=False)
    lines: Positions = field(repr=False)
    markers: dict[str, dict[str, int]]
    _cells: TableValues = field(repr=False)
    _file: File = field(repr=False)
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_line: int | None = None
    left_out: tuple[int, ...] = ()
    kept: dict[str, dict[str, int]] = field(default_factory=dict)
    locked: dict[str, Positions] = field(default_factory=dict)
    lost: dict[str, list[str]] = field(default_factory=dict)
    start: int = 0
    assumed: tuple[str, ...] = ()
    value_labels: ValueLabels = field(default_factory=ValueLabels, repr=False)

    @classmethod
    def of_grid(cls, name: str, format: str, typed: TypedGrid, file: File, **details: Any) -> Self:
        """The table that was found among the cells of a text file or a sheet."""
        layout, lines = typed.layout, typed.grid.lines
        return cls(
            name,
            format,
            typed.frame.copy(deep=PANDAS_2),  # so that filling it in place leaves the gaps known
            lines[layout.rows],
            typed.markers,
            typed,
            file,
            header_line=None if layout.header is None else int(lines[layout.header]),
            left_out=tuple(lines[layout.left_out].tolist()),
            kept=typed.kept(),
            **details,
        )

    def write(
        self,
        path: str | Path,
        filled: pd.DataFrame,
        extra: pd.DataFrame | None = None,
        like: Mapping[str, str] | None = None,
    ) -> None:
        """Write the file again, its gaps taken from `filled` and the columns of `extra` appended.

        Rows are matched by position. `like` maps a column of `extra` to the column in whose
        format it is written.
        """
        write_frame(self.content(path, filled, extra, like), path)
        if loss := loss_in(path, self.lost, list(self.frame.columns)):
            warnings.warn(loss, stacklevel=2)

    def content(
        self,
        path: str | Path,
        filled: pd.DataFrame,
        extra: pd.DataFrame | None = None,
        like: Mapping[str, str] | None = None,
        bare: bool = False,
    ) -> Content:
        """What `write` puts in the file. `bare` text is the table alone, as one of many parts."""
        changes = self._changes(filled, extra, like or {})
        wanted = format_of(path)
        is_new_text = wanted.name == "text" and (bare or self._needs_another_separator(path))
        if wanted.backend is FORMATS[self.format].backend and not is_new_text:
            return self._file.changed(changes, path)
        check_convertible(self.assumed)
        if wanted.name == "text" and isinstance(self._cells, TypedGrid):
            return self._cells.as_text(changes)
        return self._cells.as_values(changes)

    def as_values(self, filled: pd.DataFrame) -> pd.DataFrame:
        """The table with its gaps taken from `filled`, rounded as its file would hold them."""
        check_convertible(self.assumed)
        return self._cells.as_values(self._changes(filled, None, {}))

    def check_writable(self, path: str | Path, overwrite_input: bool = False) -> None:
        """Raise now whatever can be foreseen about `write(path, ...)`."""
        check_writable(path, [self.name], overwrite_input)
        if format_of(path).name != self.format:
            check_holds(path, len(self.frame))
            check_convertible(self.assumed)

    def fills(self, filled: pd.DataFrame) -> dict[str, pd.Series]:
        """The cells that `write` takes from `filled`, by column and indexed by position."""
        original, fills = self._cells.frame, {}
        for name, values in filled.reset_index(drop=True).items():
            cells = original[name].array
            replaced = sides(cells) != 0  # a bound such as <0.5 may give way to a value
            replaced[replaced] = sides(values.array[replaced]) == 0
            changed = (np.asarray(cells.isna()) | replaced) & ~valueless(values.array)
            changed[self.locked.get(str(name), [])] = False
            if changed.any():
                fills[str(name)] = values.take(np.flatnonzero(changed))
        return fills

    def spell(self, values: pd.Series, like: str) -> list[str]:
        """`values` as text, in the format of the column `like`."""
        return self._cells.spell(values, like).to_pylist()

    def as_typed(self, name: str) -> pd.Series:
        """A column's cells as the text that the file holds."""
        return self._cells.as_typed(name)

    def _changes(
        self, filled: pd.DataFrame, extra: pd.DataFrame | None, like: Mapping[str, str]
    ) -> Changes:
        original = self._cells.frame
        extra = original[[]] if extra is None else extra.rename(columns=str)
        for frame in (filled, extra):
            if len(frame) != len(original):
                raise ValueError(f"expected the table's {len(original)} rows, got {len(frame)}")
        check_known([*map(str, filled.columns), *like.values()], list(original.columns))
        check_distinct([*original.columns, *extra.columns], "with the added columns")
        return Changes(self.fills(filled), extra.reset_index(drop=True), like)

    def _needs_another_separator(self, path: str | Path) -> bool:
        suffix, tabbed = suffix_of(path), self.separator == "\t"
        if suffix == suffix_of(self.name):
            return False
        return suffix == ".csv" if tabbed else suffix in TABBED
