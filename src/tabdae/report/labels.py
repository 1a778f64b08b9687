"""Names, cells and numbers, made short enough for a chart."""

import math
from typing import Any

import numpy as np


def shorten(label: str, length: int = 24) -> str:
    """`label` on one line of at most `length` characters, with its middle left out if need be."""
    line = " ".join(label.split())
    head = length // 2
    return line if len(line) <= length else f"{line[:head]}…{line[head + 1 - length :]}"


def as_cell(column: Any, value: float) -> str:
    return shorten(str(column.decode(np.array([value]))[0]).removesuffix(" 00:00:00"), 19)


def as_number(value: float, digits: int = 3) -> str:
    """Short enough for a tick or a note: 0.524, 1971, 181k."""
    if 1e4 <= abs(value) < 1e15:
        thousands = int(math.log10(abs(value))) // 3
        return f"{as_number(value / 1000**thousands, digits)}{' kMGT'[thousands]}"
    return f"{value:.{max(digits, 4) if abs(value) >= 999 else digits}g}"
