"""How a column spells its dates."""

import re
from collections import Counter
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabdae.table.files.cells import TEXT, Mask, matching, tally

_MONTH = (
    "(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_TWO, _YEAR = "[0-9]{1,2}", "(?:[0-9]{4}|[0-9]{2})"
_ZONE = "Z|UTC|[-+][0-9]{2}(?::?[0-9]{2})?"
_TIME = (
    f"(?:(?:T|,? ){_TWO}:[0-9]{{2}}(?::[0-9]{{2}}(?:[.,][0-9]{{1,9}})?)?"
    f"(?: ?(?i:[ap]m))?(?: ?(?:{_ZONE}))?)?"
)
_EITHER_ORDER = "|".join(f"{_TWO}{mark}{_TWO}{mark}{_YEAR}" for mark in ("/", "-", "[.] ?"))
# Each shape, with the order of its fields.
_SHAPES = {
    f"[0-9]{{4}}[-/.]{_TWO}[-/.]{_TWO}": "Ymd",
    _EITHER_ORDER: "",
    f"{_TWO}[.]?[-/ ]?{_MONTH}[.,]?[-/ ]?{_YEAR}": "dbY",
    f"{_MONTH}[.]?[-/ ]{_TWO}(?:, ?|[-/ ]){_YEAR}": "bdY",
}
_DATE = "|".join(_SHAPES)


def look_dated(cells: pa.Array) -> Mask:
    """Which cells have the shape of a date, with or without a time."""
    return matching(cells, f"(?:{_DATE}){_TIME}")


def open_to_order(cells: pa.Array) -> Mask:
    """Which cells have a shape that does not say whether day or month comes first."""
    return matching(cells, f"(?:{_EITHER_ORDER}){_TIME}")


def day_first_shown(cells: pa.Array) -> bool | None:
    """Whether the day comes first, if one order reads more of `cells` than the other."""
    cells = cells.filter(open_to_order(cells))
    if len(cells) == 0:
        return None
    day, month = (Dates.of(cells, first).parse(cells).count() for first in (True, False))
    year = pd.to_datetime(cells.to_pandas(), format="%y-%m-%d", errors="coerce").count()
    return None if day == month or year >= max(day, month) else bool(day > month)


@dataclass(frozen=True)
class Dates:
    """A manner of writing dates. All of `formats` are read, and the first is written.

    `unpadded` names the fields that have no leading zero, `fraction` counts the digits of a
    second, `zone` is the offset as typed, and `upper` writes JAN for Jan.
    """

    formats: tuple[str, ...]
    unpadded: str = ""
    fraction: int = 0
    zone: str = ""
    upper: bool = False

    @classmethod
    def of(cls, cells: pa.Array, day_first: bool) -> "Dates":
        """The manner of `cells`, which all look dated."""
        formats: Counter[str] = Counter()
        unpadded: set[str] = set()
        for shape, count in tally(pc.replace_substring_regex(cells, "[0-9]", "0")).items():
            pattern, short = _format(shape, day_first)
            formats[pattern] += count
            unpadded |= short
        if any("%B" in pattern for pattern in formats):  # "May" alone looks abbreviated
            formats.update({p.replace("%b", "%B"): n for p, n in formats.items() if "%b" in p})
        first = formats.most_common(1)[0][0]
        tails = pc.extract_regex(cells, ":[0-9]{2}[.,](?P<f>[0-9]+)").drop_null().field("f")
        zones = pc.extract_regex(cells, f":.*?(?P<z>{_ZONE})$").drop_null().field("z")
        return cls(
            # A time with no zone cannot be placed among times that have one.
            formats=tuple(p for p, _ in formats.most_common() if ("%z" in p) == ("%z" in first)),
            unpadded="".join(sorted(unpadded)),
            fraction=min(pc.max(pc.utf8_length(tails)).as_py() or 0, 6),
            zone=next(iter(tally(zones)), "") if "%z" in first else "",
            upper=not matching(cells, ".*[a-z].*").any(),
        )

    def parse(self, cells: pa.Array) -> pd.Series:
        """The value of each cell; missing where a cell is null or is not in this manner."""
        typed = cells.to_pandas()
        values = self._read(typed, self.formats[0])
        for pattern in self.formats[1:]:
            values = values.fillna(self._read(typed[values.isna()], pattern))
        return values

    def spell(self, values: pd.Series) -> pa.Array:
        codes, distinct = pd.factorize(pd.to_datetime(values, utc=bool(self.zone)))
        moments = pd.DatetimeIndex(distinct).round(self._step)
        if self.zone:
            moments = moments.tz_convert(pd.Timestamp(f"2000-01-01T00:00{self.zone}").tz)
        # strftime has no portable way to drop digits, so "<" and ">" mark where to cut them.
        pattern = self.formats[0].replace("%z", self.zone).replace("%f", "%f>")
        for field in self.unpadded:
            pattern = pattern.replace(f"%{field}", f"<%{field}")
        spelled = pa.array(moments.strftime(pattern).tolist(), TEXT)
        spelled = pc.replace_substring_regex(spelled, f"<0?|[0-9]{{{6 - self.fraction}}}>", "")
        return (pc.utf8_upper(spelled) if self.upper else spelled).take(
            pa.array(codes, mask=codes < 0)
        )

    @property
    def _step(self) -> str:
        """The smallest time that is written."""
        steps = {"%f": "us", "%S": "s", "%M": "min"}
        return next((step for field, step in steps.items() if field in self.formats[0]), "D")

    def _read(self, cells: pd.Series, pattern: str) -> pd.Series:
        # pandas reads the words "now" and "today" under any format.
        cells = cells.mask(cells.isin(["now", "today"]))
        values = pd.to_datetime(cells, format=pattern, errors="coerce", utc=bool(self.zone))
        return values.dt.as_unit("us")


def _format(shape: str, day_first: bool) -> tuple[str, set[str]]:
    """The strftime format of a date whose digits are all 0, and its fields of one digit."""
    order = next(o for date, o in _SHAPES.items() if re.fullmatch(f"(?:{date}){_TIME}", shape))
    twelve_hours = re.search("(?i)0 ?[ap]m", shape)
    fields = iter((order or ("dmY" if day_first else "mdY")) + ("IMSf" if twelve_hours else "HMSf"))
    short = set()

    def directive(match: re.Match[str]) -> str:
        field, length = next(fields), len(match[0])
        if length == 1 and field != "f":
            short.add(field)
        if field == "Y" and length == 2:
            return "%y"
        return "%B" if field == "b" and length > 3 else f"%{field}"

    shape = re.sub("(:.*?)(?:Z|[-+]00(?::?00)?)$", r"\1%z", shape)
    shape = re.sub("(?i)(0 ?)[ap]m", r"\1%p", shape)
    return re.sub(f"0+|{_MONTH}", directive, shape), short
