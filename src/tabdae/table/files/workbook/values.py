"""What a cell stores as text, under its number format; and a value as a cell's markup."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, Literal, Self

import numpy as np

from tabdae.table.files.workbook.durations import clock_text
from tabdae.table.files.workbook.markup import escaped

Shape = Literal["number", "padded", "text", "date", "time", "duration"]

EPOCH = datetime(1899, 12, 30)
_DAY = timedelta(days=1)
_MAX_TEXT = 32_767  # Excel's own limit
_LEAP_DAY = 60  # 29 February 1900, which Excel counts though there was none
_LONGEST = 1000  # days; a larger number that is shown as a time holds a date too
# The formats that need no code (ECMA-376, 18.8.30), with those of East Asia and Thailand.
_BUILT_IN: dict[int, Shape] = {
    **dict.fromkeys([*range(14, 23), *range(27, 37), *range(50, 59), *range(71, 82)], "date"),
    **dict.fromkeys([18, 19, 20, 21, 32, 33, 45, 47, 75, 76, 78, 80], "time"),
    **dict.fromkeys([46, 79], "duration"),
    49: "text",
}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[(?!h+\]|m+\]|s+\])[^]]*\]|general|standard')
_SHAPES: dict[str, Shape] = {
    r"\[": "duration",
    "[dy]": "date",
    "[hs]": "time",
    "m": "date",
    "^@$": "text",
}


@dataclass(frozen=True)
class NumberFormat:
    """What a number stands for. A postcode is `padded` with zeros to so many `digits`."""

    shape: Shape = "number"
    digits: int = 0

    @classmethod
    def of(cls, number: int, codes: Mapping[int, str]) -> Self:
        if number not in codes:
            return cls(_BUILT_IN.get(number, "number"))
        if re.fullmatch("00+", codes[number]):
            return cls("padded", len(codes[number]))
        code = _LITERAL.sub("", codes[number].lower()).partition(";")[0]
        return cls(next((s for mark, s in _SHAPES.items() if re.search(mark, code)), "number"))

    @property
    def temporal(self) -> bool:
        return self.shape in ("date", "time", "duration")

    def text(self, stored: str, epoch: datetime) -> str:
        """A stored number as text. One that is too large or small for a date stays a number."""
        if self.temporal:
            try:
                return self._moment(float(stored), epoch)
            except OverflowError:
                pass
        if stored.isdigit():
            return str(int(stored)).zfill(self.digits)
        number = float(stored)
        short = f"{number:.15g}"  # which shows 0.1 + 0.2 as 0.3, as Excel does
        return repr(number) if len(short) > 14 and float(short) != number else short

    def _moment(self, days: float, epoch: datetime) -> str:
        span = timedelta(milliseconds=round(days * 86_400_000))
        clocked = self.shape == "time" and days < _LONGEST
        if self.shape == "duration" or clocked or (0 <= days < 1 and epoch == EPOCH):
            return clock_text(span)
        moment = epoch + span + _DAY * (epoch == EPOCH and 0 < days < _LEAP_DAY)
        return str(moment.date() if moment.time() == time() else moment)


def shape_of(value: Any) -> Shape:
    """Of the number format that a value needs."""
    shapes: dict[type, Shape] = {str: "text", date: "date", time: "time", timedelta: "duration"}
    return next((shape for kind, shape in shapes.items() if isinstance(value, kind)), "number")


def storable(value: Any, epoch: datetime) -> Any:
    """`value`, or its text if a sheet has no number for it, as for a date before 1900."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, datetime) and not value.tzinfo and value.time() == time():
        value = value.date()
    if isinstance(value, date):
        fits = not getattr(value, "tzinfo", None) and value.year >= max(1900, epoch.year)
    elif isinstance(value, int | Decimal):
        fits = Decimal(f"{value:.15g}") == value
    elif isinstance(value, float):
        fits = math.isfinite(value)
    else:
        fits = isinstance(value, time | timedelta)
    return value if fits else str(value)


def cell_markup(place: str, style: int, value: Any, epoch: datetime, prefix: str = "") -> bytes:
    """The cell that holds a `storable` value. Text is inline, and so is never a formula."""
    start = f'<{prefix}c r="{place}"' + (f' s="{style}"' if style else "")
    if isinstance(value, str):
        if len(value) > _MAX_TEXT:
            raise ValueError(
                f"a sheet's cell holds {_MAX_TEXT:,} characters at most, got {len(value):,}"
            )
        text = f'<{prefix}t xml:space="preserve">{escaped(value)}</{prefix}t>'
        rest = f' t="inlineStr"><{prefix}is>{text}</{prefix}is>'
    else:
        kind = ' t="b"' if isinstance(value, bool) else ""
        rest = f"{kind}><{prefix}v>{str(_number(value, epoch)).removesuffix('.0')}</{prefix}v>"
    return f"{start}{rest}</{prefix}c>".encode("ascii", "xmlcharrefreplace")


def _number(value: Any, epoch: datetime) -> Any:
    """Dates and times are counted in days."""
    if isinstance(value, timedelta):
        return value / _DAY
    if isinstance(value, time):
        return (datetime.combine(epoch, value) - epoch) / _DAY
    if isinstance(value, date):
        moment = datetime.combine(value, value.time() if isinstance(value, datetime) else time())
        days = (moment - epoch) / _DAY
        return days - (epoch == EPOCH and days < _LEAP_DAY + 1)
    return int(value) if isinstance(value, bool) else value
