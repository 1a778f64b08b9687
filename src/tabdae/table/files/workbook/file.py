"""A table on a sheet of an Excel workbook."""

import io
import re
import warnings
import zipfile
from copy import copy
from dataclasses import dataclass
from datetime import datetime, time
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
from openpyxl.cell import Cell, MergedCell
from openpyxl.styles.numbers import is_date_format
from openpyxl.worksheet.worksheet import Worksheet

from tabdae.table.files.cells import Grid, Mask, Positions, texts, trimmed
from tabdae.table.files.formats import suffix_of
from tabdae.table.files.layout import Layout, find_layout
from tabdae.table.files.numbers import look_two_ways
from tabdae.table.files.options import (
    MAX_SHEET_CELLS,
    MAX_WORKBOOK_BYTES,
    ReadOptions,
    check_known,
    shown,
)
from tabdae.table.files.typed import Changes, Typed
from tabdae.table.files.workbook.formulas import saved
from tabdae.table.files.workbook.sheets import set_value

_ZERO_PADDED = re.compile("00+")  # the number format of a postcode


@dataclass(frozen=True)
class Workbook:
    """A workbook as it was read. The masks cover the grid: (rows, columns).

    A `native` cell holds a number, date or truth value, not text. A `locked` cell holds a formula
    or is merged into another, and is never written.
    """

    data: bytes
    sheet: str
    typed: Typed
    native: Mask
    locked: Mask

    @classmethod
    def read(cls, data: bytes, options: ReadOptions) -> "Workbook":
        sheet = _choose(_load(data), options.sheet)
        top = (options.skip or 0) + 1
        rows = _rows(sheet, top)
        shape = (len(rows), sheet.max_column)
        formulas = np.array([c.data_type == "f" for row in rows for c in row], bool).reshape(shape)
        merged = np.array([isinstance(c, MergedCell) for row in rows for c in row], bool)
        if formulas.any():
            sheet = _load(data, data_only=True)[sheet.title]
            rows = _rows(sheet, top)
        cells = _unmerged(sheet, [cell for row in rows for cell in row])
        native = np.array([not isinstance(c.value, str | None) for c in cells], bool).reshape(shape)
        edges, lines = np.arange(len(rows) + 1) * shape[1], np.arange(len(rows)) + top
        grid = Grid(trimmed(texts(map(_text, cells))), edges, lines, "row")
        layout = find_layout(grid, options)
        typed = Typed.read(grid, layout, options, _native_columns(grid, layout, native, options))
        return cls(data, sheet.title, typed, native, formulas | merged.reshape(shape))

    def locked_gaps(self) -> dict[str, Positions]:
        """The observations whose gap is locked, in the columns that have any."""
        layout, gaps = self.typed.layout, self.typed.frame.isna()
        found = {
            name: np.flatnonzero(self.locked[layout.rows, at] & gaps[name].to_numpy())
            for name, at in layout.columns.items()
        }
        return {name: rows for name, rows in found.items() if len(rows)}

    def changed(self, changes: Changes, path: str | Path) -> bytes:
        book = _load(self.data, rich_text=True, keep_vba=suffix_of(path) == ".xlsm")
        sheet, layout, lines = book[self.sheet], self.typed.layout, self.typed.grid.lines
        for name, values in changes.fills.items():
            self._put(sheet, layout.columns[name] + 1, values, name)
        # A note or a formula may stand to the right of the table.
        taken = self.typed.grid.used.reshape(self.locked.shape) | self.locked
        free = int(np.flatnonzero(taken[layout.header or 0 :].any(axis=0)).max()) + 2
        for column, (title, values) in enumerate(changes.extra.items(), free):
            self._put(sheet, column, values.dropna(), changes.like.get(str(title)))
            if layout.header is not None:
                cell = sheet.cell(lines[layout.header], column)
                for part in ("font", "fill", "border", "alignment"):
                    setattr(cell, part, copy(getattr(sheet.cell(cell.row, layout.width), part)))
                set_value(cell, title)
        return saved(book, partial(_load, self.data, data_only=True))

    def _put(self, sheet: Worksheet, column: int, values: pd.Series, like: str | None) -> None:
        """Write `values` down a column, with the type and number format of the column `like`."""
        typed, style = self.typed, None
        lines = typed.grid.lines[typed.layout.rows]
        if like is not None:
            position = typed.layout.columns[like]
            native = self.native[typed.layout.rows, position]
            if 2 * native.sum() >= typed.frame[like].count():
                style = sheet.cell(lines[native.argmax()], position + 1).number_format
                values = _native_again(typed.rounded(values, like), style)
            else:
                values = typed.spell(values, like).to_pandas().set_axis(values.index)
        for line, value in zip(lines[values.index].tolist(), values.tolist(), strict=True):
            cell = sheet.cell(line, column)
            if style and cell.number_format in ("General", "@"):
                cell.number_format = style
            set_value(cell, value)


def _native_columns(grid: Grid, layout: Layout, native: Mask, options: ReadOptions) -> list[str]:
    """The columns with native cells, whose decimal point says nothing of text such as 1.234."""
    names = [name for name, at in layout.columns.items() if native[layout.rows, at].any()]
    for name in names:
        position = layout.columns[name]
        cells = grid.column(layout.rows, position)
        unclear = look_two_ways(cells) & ~native[layout.rows, position]
        holds_numbers = options.kind(name) in (None, "number", "count")
        if unclear.any() and options.decimal != "." and holds_numbers:
            raise ValueError(
                f"{grid.place(layout.rows[unclear.argmax()])}, column {shown(name)}: "
                f"{shown(cells[unclear.argmax()].as_py())} is text among numbers.\n"
                "Retype it, or pass --decimal . if a point is its decimal mark"
            )
    return names


def _native_again(labels: pd.Series, style: str) -> pd.Series:
    """Labels that were read from number cells go back as numbers, and those from times as times."""
    if labels.dtype != "str":
        return labels
    if is_date_format(style):
        times = labels.str.fullmatch(r"([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?")
        moments = pd.to_datetime(labels[times], format="mixed")
        return labels.astype(object).mask(times, moments.dt.time)
    pattern = r"\d{1,15}" if _ZERO_PADDED.fullmatch(style) else r"-?(0|[1-9]\d{0,14})(\.\d+)?"
    digits = labels.str.fullmatch(pattern)
    return labels.astype(object).mask(digits, pd.to_numeric(labels[digits]))


def _load(data: bytes, **settings: bool) -> openpyxl.Workbook:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size <= MAX_WORKBOOK_BYTES:
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                return openpyxl.load_workbook(io.BytesIO(data), **settings)
    except Exception as error:  # a damaged archive fails in zipfile, zlib, XML or openpyxl
        raise ValueError(
            f"expected an .xlsx workbook, got a damaged one or another archive ({error})"
        ) from error
    raise ValueError(f"a workbook may unpack to {MAX_WORKBOOK_BYTES:,} bytes at most, got {size:,}")


def _choose(book: openpyxl.Workbook, name: str | None) -> Worksheet:
    """The sheet of this name, or else the first visible one that can hold a table."""
    sheets = book.worksheets
    if name is not None:
        check_known([name], [sheet.title for sheet in sheets], "sheet")
        return book[name]
    return min(sheets, key=lambda s: (s.sheet_state != "visible", s.max_row < 2, s.max_column < 2))


def _rows(sheet: Worksheet, top: int) -> list[tuple[Cell, ...]]:
    if sheet.max_row * sheet.max_column > MAX_SHEET_CELLS:
        raise ValueError(
            f"a sheet may span {MAX_SHEET_CELLS:,} cells at most, got {sheet.dimensions}; "
            "save it as CSV"
        )
    return list(sheet.iter_rows(min_row=top))


def _unmerged(sheet: Worksheet, cells: list[Cell]) -> list[Cell]:
    """A cell that is merged down a column holds for every row that it covers."""
    anchors = {
        place: span.start_cell
        for span in sheet.merged_cells.ranges
        if span.min_col == span.max_col
        for place in span.cells
    }
    return [anchors.get((cell.row, cell.column), cell) for cell in cells] if anchors else cells


def _text(cell: Cell) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int) and _ZERO_PADDED.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, float):
        return f"{value:.15g}"  # the digits that Excel itself keeps
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return "" if value is None else str(value)
