"""Values into the cells of a sheet."""

from typing import IO, Any

import numpy as np
import openpyxl
import pandas as pd
from openpyxl.cell import Cell
from openpyxl.utils.exceptions import IllegalCharacterError

from tabdae.table.files.options import shown

_MAX_TEXT = 32_767  # Excel's own limit


def write_sheet(frame: pd.DataFrame, stream: IO[bytes]) -> None:
    """A new workbook that holds `frame`."""
    book = openpyxl.Workbook()
    for column, (name, values) in enumerate(frame.items(), 1):
        days = values.dtype.kind == "M" and values.dt.normalize().equals(values)
        for row, value in enumerate([str(name), *(values.dt.date if days else values)], 1):
            set_value(book.active.cell(row, column), value)
    book.save(stream)


def set_value(cell: Cell, value: Any) -> None:
    """Give a cell a value; text stays text."""
    if pd.isna(value):
        return
    if isinstance(value, np.generic):
        value = value.item()
    if getattr(value, "tzinfo", None) or value in (np.inf, -np.inf):  # Excel has neither
        value = str(value)
    if isinstance(value, str) and len(value) > _MAX_TEXT:
        raise ValueError(
            f"a sheet's cell holds {_MAX_TEXT:,} characters at most, got {len(value):,}"
        )
    try:
        cell.value = value
    except IllegalCharacterError:
        raise ValueError(f"a sheet holds no control characters, got {shown(value)}") from None
    if isinstance(value, str):
        cell.data_type = "s"  # or "=1+1" would become a formula
