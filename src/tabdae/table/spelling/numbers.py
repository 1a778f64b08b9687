"""How a column spells its numbers."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from operator import itemgetter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabdae.table.cells import Floats, Mask
from tabdae.table.spelling.arrays import (
    TEXT,
    as_mask,
    blanked,
    joined,
    matching,
    shapes,
    tally,
    texts,
)

_Matches = dict[re.Match[str], int]  # the parts of each distinct cell, and how often it occurs

MOST_DIGITS = 17  # of a float
_EXACT_POWER = 22  # the highest power of ten that a float holds

_SPACE = "[ \u00a0\u202f]"
_CURRENCY = "(?:R?[$]|US[$]|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|kr|zł|Kč)"
_UNIT = "(?:[%‰]|°[CF]?|kg|mg|g|lbs?|km|cm|mm|ml)"
_GROUPERS = {".": ",'’ \u00a0\u202f", ",": ".'’ \u00a0\u202f"}
_INFINITY = "[-+]?(?i:inf|infinity)"
_EXPONENT = "[eE][-+]?[0-9]{1,3}"
# Leading zeros, a dialling prefix or more digits than a float holds: a label, not a quantity.
_PREFIXED, _LONG = r"0[0-9]+|\+[0-9]{9,}", "-?[0-9]{16,}"
# No price in these currencies has three decimals after a comma.
_THOUSANDS = "[-(]?(?:US)?[$£¥₹₩] ?-?[1-9][0-9]{0,2},[0-9]{3}[)]?"


def _grouped(groupers: str) -> str:
    in_lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if "," in groupers else ""
    return f"[1-9][0-9]{{0,2}}(?:[{groupers}][0-9]{{3}})+{in_lakhs}"


def _signed(prefix: str, digits: str, suffix: str) -> str:
    return rf"(?:[-+−]?{prefix}|{prefix}[-−]){digits}{suffix}|\({prefix}{digits}{suffix}\)"


@cache
def _any_number(decimal: str) -> str:
    whole = f"(?:[0-9]+|{_grouped(_GROUPERS[decimal])})"
    digits = f"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:{_EXPONENT})?"
    prefix, suffix = f"(?:{_CURRENCY}{_SPACE}?)?", f"(?:{_SPACE}?(?:{_CURRENCY}|{_UNIT}))?"
    return f"{_signed(prefix, digits, suffix)}|{_INFINITY}"


def look_numeric(cells: pa.Array, decimal: str | None = None) -> Mask:
    """Which cells are a number in some spelling with this decimal mark, or with either."""
    return _by_shape(cells, lambda distinct: _are_numeric(distinct, decimal))


def _are_numeric(cells: pa.Array, decimal: str | None) -> Mask:
    fits = np.any([matching(cells, _any_number(mark)) for mark in decimal or ".,"], axis=0)
    return fits & ~matching(cells, _THOUSANDS) if decimal == "," else fits


def _by_shape(cells: pa.Array, test: Callable[[pa.Array], Mask]) -> Mask:
    encoded = shapes(cells).dictionary_encode("encode")
    return test(encoded.dictionary)[encoded.indices.to_numpy()]


def hold_codes(cells: pa.Array) -> bool:
    """Whether some of these numerals are labels. Among fractions, a long one is just large."""
    cells = shapes(cells).unique()
    is_long = matching(cells, _LONG).any() and not matching(cells, ".*[.,].*").any()
    return bool(is_long or matching(cells, _PREFIXED).any())


def decimal_shown(cells: pa.Array) -> str | None:
    """The decimal mark that reads more of `cells` than the other does, if either.

    One slip such as 3,45 must not turn a column of 1.234 into thousands, so the lead must be more
    than a tenth of the cells that can be read in both ways.
    """
    lead = look_numeric(cells, ".").sum() - look_numeric(cells, ",").sum()
    if 10 * abs(lead) <= look_two_ways(cells).sum():
        return None
    return "." if lead > 0 else ","


def may_be_lists(cells: pa.Array) -> bool:
    """Whether a few cells such as 20,22 stand among whole numbers, as several answers do."""
    pairs, whole = matching(cells, "[0-9]+,(0|[1-9][0-9]?)"), matching(cells, "[0-9]+")
    return bool(0 < 3 * pairs.sum() < len(cells) and (pairs | whole).all())


def look_two_ways(cells: pa.Array) -> Mask:
    """Which cells are one number with a decimal point and another with a decimal comma."""
    return _by_shape(
        cells, lambda d: matching(d, ".*[.,].*") & _are_numeric(d, ".") & _are_numeric(d, ",")
    )


@dataclass(frozen=True)
class Numbers:
    """A way of writing numbers. `decimals` holds the fewest and the most that are written.

    Between those, a number gets no more than its `significant` digits: beside the ages 0.92 and
    38, the age 45.16 is 45.
    """

    decimal: str = "."
    thousands: str = ""
    decimals: tuple[int, int] = (0, 0)
    prefix: str = ""
    suffix: str = ""
    negative: str = "-{prefix}{digits}{suffix}"
    exponent: str = ""
    whole: bool = False
    significant: int = MOST_DIGITS

    @classmethod
    def of(cls, cells: pa.Array, decimal: str) -> "Numbers":
        """The spelling of most of `cells`, which all look numeric under `decimal`."""
        parts = re.compile(
            rf"(?P<sign>[-+−(]?)(?P<prefix>[^-−0-9{decimal}]*)(?P<late>[-−]?)"
            rf"(?P<whole>[0-9]*(?:[{_GROUPERS[decimal]}][0-9]+)*)"
            rf"(?P<mark>[{decimal}]?)(?P<fraction>[0-9]*)"
            r"(?:(?P<e>[eE])(?P<power>[-+]?[0-9]+))?(?P<suffix>[^)]*)\)?"
        )
        finite = cells.filter(~_by_shape(cells, lambda distinct: matching(distinct, _INFINITY)))
        if not pc.any(pc.match_substring(pc.ascii_lower(finite), "e")).as_py():
            finite = shapes(finite)  # only in an exponent does it matter which digit stands
        found = {m: count for cell, count in tally(finite).items() if (m := parts.fullmatch(cell))}
        exponent = _commonest(found, lambda match: match["e"] or "")
        return cls(
            decimal=decimal,
            thousands=_commonest(found, _grouper),
            decimals=_decimals(found, bool(exponent)),
            prefix=_commonest(found, itemgetter("prefix")),
            suffix=_commonest(found, itemgetter("suffix")),
            negative=_commonest(found, _negative) or cls.negative,
            exponent=exponent,
            whole=len(finite) == len(cells) and not any(m["mark"] or m["e"] for m in found),
            significant=max(map(_significant, found), default=0) or MOST_DIGITS,
        )

    @property
    def plain(self) -> bool:
        """Whether Python's `float` reads such cells."""
        dressed = self.thousands or self.prefix or self.suffix or self.negative != Numbers.negative
        return self.decimal == "." and not dressed

    @property
    def unit(self) -> str:
        return (self.prefix + self.suffix).strip()

    def parse(self, cells: pa.Array) -> pd.Series:
        """The value of each cell; missing where a cell is null or is spelled otherwise."""
        fits = matching(cells, self._pattern())
        if self.whole:
            fits = fits & ~matching(cells, f"{_PREFIXED}|{_LONG}")
        cells = blanked(cells, ~fits)
        if self.thousands:
            cells = pc.replace_substring(cells, self.thousands, "")
        if self.decimal != ".":
            cells = pc.replace_substring(cells, self.decimal, ".")
        try:
            values = cells.cast(pa.float64())
        except pa.ArrowInvalid:  # only then is the slower cleaning needed
            values = _bare(cells).cast(pa.float64())
        series = pd.Series(values.to_numpy(zero_copy_only=False, writable=True))
        return series.where(series.abs() < 2**53).astype("Int64") if self.whole else series

    def spell(self, values: pd.Series) -> pa.Array:
        codes, distinct = pd.factorize(self._rounded(np.asarray(values.astype("float64"))))
        numbers = np.asarray(distinct, np.float64)
        digits, infinite = self._digits(np.abs(numbers)), np.isinf(numbers)
        negative = (numbers < 0) & as_mask(pc.not_equal(pc.ascii_trim(digits, "0."), ""))
        digits = pc.replace_substring(digits, ".", self.decimal)
        digits = pc.replace_substring(digits, "_", self.thousands)
        minus = self.negative.format(prefix=self.prefix, digits="\0", suffix=self.suffix)
        affixes = zip((self.prefix, self.suffix), minus.split("\0"), strict=True)
        before, after = (texts(pair).take(negative.astype(np.int8)) for pair in affixes)
        cells = joined(before, digits, after)
        cells = pc.replace_with_mask(cells, infinite, texts(map(str, numbers[infinite])))
        return cells.take(pa.array(codes, mask=codes < 0))

    def _rounded(self, numbers: Floats) -> Floats:
        """Numbers that are spelled alike made equal, so that each is formatted once."""
        if self.exponent or self.decimals[1] > _EXACT_POWER:
            return numbers
        scale = 10.0 ** self._places(np.abs(numbers))
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = numbers * scale
            nearest = np.rint(scaled)
            # A half may come of the product's own rounding, and past 12 digits a place may shift.
            sure = (np.abs(scaled - nearest) < 0.5) & (np.abs(scaled) < 1e12)
        return np.where(sure, nearest / scale, numbers)

    def _places(self, sizes: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return (self.significant - 1 - np.floor(np.log10(sizes))).clip(*self.decimals)

    def _digits(self, sizes: Floats) -> pa.Array:
        """Numbers from 0, with a point for the decimal mark and _ between thousands."""
        fewest, most = self.decimals
        if self.exponent:
            return texts(f"{size:.{most}{self.exponent}}" for size in sizes.tolist())
        places = self._places(sizes)
        styles = np.array([f"_.{count}f" for count in range(most + 1)], object)[places.astype(int)]
        digits = texts(map(format, sizes.tolist(), styles.tolist()))
        trimmed = pc.ascii_rtrim(digits, "0")
        cut = pc.subtract(pc.binary_length(digits), pc.binary_length(trimmed)).to_numpy()
        needed = (cut - (places - fewest)).clip(min=0).astype(np.int64)
        return pc.ascii_rtrim(joined(trimmed, pc.binary_repeat(pa.scalar("0", TEXT), needed)), ".")

    def _pattern(self) -> str:
        digits = f"(?:[0-9]+|{_grouped(self.thousands)})" if self.thousands else "[0-9]+"
        if not self.whole:
            mark = f"[{self.decimal}]"
            digits = f"(?:{digits}(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:{_EXPONENT})?"
        prefix = _affix(self.prefix, f"{{}}{_SPACE}?")
        suffix = _affix(self.suffix, f"{_SPACE}?{{}}")
        return _signed(prefix, digits, suffix) + ("" if self.whole else f"|{_INFINITY}")


def _affix(text: str, spacing: str) -> str:
    """A currency may be left off a cell. A unit may not: 0.5 beside 50% is another scale."""
    if not text:
        return ""
    optional = "?" if re.fullmatch(_CURRENCY, text.strip()) else ""
    return f"(?:{spacing.format(re.escape(text.strip()))}){optional}"


def _bare(cells: pa.Array) -> pa.Array:
    cells = pc.replace_substring_regex(cells, f"{_CURRENCY}|{_UNIT}|{_SPACE}|[)]", "")
    return pc.replace_substring_regex(cells, "[−(]", "-")


def _grouper(match: re.Match[str]) -> str | None:
    mark = match["whole"][-4:-3]
    return mark if mark and not mark.isdigit() else None


def _negative(match: re.Match[str]) -> str | None:
    if match["late"]:
        return "{prefix}" + match["late"] + "{digits}{suffix}"
    if match["sign"] in ("", "+"):
        return None
    return match["sign"] + "{prefix}{digits}{suffix}" + (")" if match["sign"] == "(" else "")


def _significant(match: re.Match[str]) -> int:
    return len(re.sub("[^0-9]", "", match["whole"] + match["fraction"].rstrip("0")).lstrip("0"))


def _decimals(found: _Matches, scientific: bool) -> tuple[int, int]:
    places = np.array([len(match["fraction"]) for match in found] or [0])
    if not scientific and found:
        places = np.maximum(places - [int(match["power"] or 0) for match in found], 0)
    places = places.repeat([*found.values()] or 1)
    most = places.max()
    if most > 9:  # a few cells of float noise, as in 0.30000000000000004, set no example
        most = np.quantile(places[places > 0], 0.8, method="higher")
    if (places == most).mean() > 0.97:  # trailing zeros are written; a few cells were typed short
        return int(most), int(most)
    return int(places.min()), int(most)


def _commonest(found: _Matches, part: Callable[[re.Match[str]], str | None]) -> str:
    """Among the cells that have such a part; empty if none has."""
    counts = Counter[str]()
    for match, count in found.items():
        if (text := part(match)) is not None:
            counts[text] += count
    return max(counts, key=counts.__getitem__, default="")
