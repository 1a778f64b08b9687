"""A table that remembers its file, so that it can be written back with only its gaps changed."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tabdae.table.cells import valueless
from tabdae.table.files.cells import Positions
from tabdae.table.files.delimited.file import TextFile
from tabdae.table.files.options import ReadOptions, check_distinct, check_known
from tabdae.table.files.output import (
    STANDARD,
    TABBED,
    Content,
    Format,
    check_holds,
    check_writable,
    format_of,
    suffix_of,
    write_frame,
)
from tabdae.table.files.parquet.file import Parquet
from tabdae.table.files.typed import Changes, Typed

if TYPE_CHECKING:
    from tabdae.table.files.workbook.file import Workbook

PIPED = "standard input"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True, eq=False)
class Table:
    """A file's observations, and how they were read.

    `lines` gives each observation's line in the file, or its row, counted from 1. `left_out` gives
    the lines of titles, units, totals and notes. `markers` counts, for each column, the cells
    taken as gaps by their text ("" is an empty cell), and `kept` those that look like gaps but
    were taken as values. `locked` gives the positions of gaps that are never written: a workbook's
    formulas and merged cells, and Parquet's lists, records and bytes. `kept` and `locked` hold only
    the columns that have any. In a chunk of a table, `start` counts the observations before it.
    """

    name: str
    format: Format
    frame: pd.DataFrame = field(repr=False)
    lines: Positions = field(repr=False)
    markers: dict[str, dict[str, int]]
    _file: "TextFile | Workbook | Parquet" = field(repr=False)
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_line: int | None = None
    left_out: tuple[int, ...] = ()
    kept: dict[str, dict[str, int]] = field(default_factory=dict)
    locked: dict[str, Positions] = field(default_factory=dict)
    start: int = 0

    def write(
        self,
        path: str | Path,
        filled: pd.DataFrame,
        extra: pd.DataFrame | None = None,
        like: Mapping[str, str] | None = None,
    ) -> None:
        """Write the file again, its gaps taken from `filled` and the columns of `extra` appended.

        Rows are matched by position. `like` maps a column of `extra` to the column in whose
        manner it is written.
        """
        write_frame(self.content(path, filled, extra, like), path)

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
        file, wanted = self._file, format_of(path)
        if isinstance(file, Parquet):
            return file.changed(changes) if wanted == "parquet" else self._as_values(changes)
        if isinstance(file, TextFile):
            if wanted == "text" and not bare and not self._needs_another_separator(path):
                return file.changed(changes)
        elif wanted == "workbook":
            return file.changed(changes, macros=suffix_of(path) == ".xlsm")
        return file.typed.as_text(changes) if wanted == "text" else self._as_values(changes)

    def check_writable(self, path: str | Path, overwrite_input: bool = False) -> None:
        """Raise now whatever can be foreseen about `write(path, ...)`."""
        check_writable(path, [self.name], overwrite_input)
        if format_of(path) != self.format:
            check_holds(path, len(self.frame))

    def fills(self, filled: pd.DataFrame) -> dict[str, pd.Series]:
        """The cells that `write` takes from `filled`, by column and indexed by position."""
        original, fills = self._cells.frame, {}
        for name, values in filled.reset_index(drop=True).items():
            changed = original[name].isna().to_numpy() & ~valueless(values.array)
            changed[self.locked.get(str(name), [])] = False
            if changed.any():
                fills[str(name)] = values[changed]
        return fills

    def spell(self, values: pd.Series, like: str) -> list[str]:
        """`values` as text, in the manner of the column `like`."""
        return self._cells.spell(values, like).to_pylist()

    def as_typed(self, name: str) -> pd.Series:
        """A column's cells as the text that the file holds."""
        return self._cells.as_typed(name)

    @property
    def _cells(self) -> Typed | Parquet:
        return self._file if isinstance(self._file, Parquet) else self._file.typed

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

    def _as_values(self, changes: Changes) -> pd.DataFrame:
        """The filled frame for another format, rounded as the file would have been."""
        frame = self._cells.frame.copy()
        for name, values in changes.fills.items():
            fills = self._cells.rounded(values, name)
            frame[name] = pd.concat([frame[name].drop(fills.index), fills]).sort_index()
        for title, values in changes.extra.items():
            like = changes.like.get(str(title))
            frame[title] = self._cells.rounded(values, like) if like else values
        return frame


def read_table(path: str | Path, options: ReadOptions | None = None) -> Table:
    """Read a CSV, TSV, Parquet or Excel file, or standard input for "-".

    The format is told from the content. What cannot be read without a guess raises ValueError.
    """
    piped = str(path) == STANDARD
    if not piped and Path(path).is_dir():
        raise ValueError(
            f"a table must be one file, got the folder {path}.\n"
            "Only fill, fit and predict take a folder of parts"
        )
    data = sys.stdin.buffer.read() if piped else Path(path).read_bytes()
    return read_bytes(PIPED if piped else str(path), data, options or ReadOptions())


def read_bytes(name: str, data: bytes, options: ReadOptions) -> Table:
    try:
        return _read(name, data, options)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def format_in(data: bytes, options: ReadOptions) -> Format:
    """The format of a file that starts and ends as `data` does."""
    if data.startswith(_OLD_OFFICE):
        raise ValueError("a workbook must be .xlsx with no password; save this one so")
    if data.startswith(b"PK\x03\x04"):
        return "workbook"
    if options.sheet is not None:
        raise ValueError(f"only a workbook has sheets, got --sheet {options.sheet}")
    if data.startswith(b"PAR1\x15") or (data.startswith(b"PAR1") and data.endswith(b"PAR1")):
        return "parquet"
    return "text"


def _read(name: str, data: bytes, options: ReadOptions) -> Table:
    kind = format_in(data, options)
    if kind == "workbook":
        from tabdae.table.files.workbook.file import Workbook  # openpyxl is slow to load

        book = Workbook.read(data, options)
        return _from_grid(name, "workbook", book, sheet=book.sheet, locked=book.locked_gaps())
    if kind == "parquet":
        return from_parquet(name, Parquet.read(data, options))
    return from_text(name, TextFile.read(data, options))


def from_parquet(name: str, file: Parquet, first: int = 1) -> Table:
    frame, lines = file.frame.copy(deep=False), np.arange(len(file.frame)) + first
    return Table(name, "parquet", frame, lines, file.markers, file, locked=file.locked_gaps())


def from_text(name: str, file: TextFile) -> Table:
    dialect = file.text.dialect
    return _from_grid(name, "text", file, encoding=dialect.encoding, separator=dialect.separator)


def _from_grid(name: str, kind: Format, file: "TextFile | Workbook", **details: Any) -> Table:
    typed = file.typed
    layout, lines = typed.layout, typed.grid.lines
    return Table(
        name,
        kind,
        typed.frame.copy(deep=False),  # so that filling it in place leaves the gaps known
        lines[layout.rows],
        typed.markers,
        file,
        header_line=None if layout.header is None else int(lines[layout.header]),
        left_out=tuple(lines[layout.left_out].tolist()),
        kept=typed.kept(),
        **details,
    )
