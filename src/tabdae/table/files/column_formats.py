"""Decide once how each column is spelled; then any run of its cells can be parsed alone."""

import shlex
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from tabdae.table.days import is_time
from tabdae.table.files.cells import Mask, among, blanked, matching, tally, texts
from tabdae.table.files.dates import Dates, day_first_shown, look_dated, open_to_order
from tabdae.table.files.gaps import markers_among_labels, markers_among_values
from tabdae.table.files.labels import DECLARED_TRUTHS, TRUTHS, Booleans, Labels
from tabdae.table.files.numbers import (
    CODE,
    MOST_DIGITS,
    Numbers,
    decimal_shown,
    look_numeric,
    look_two_ways,
)
from tabdae.table.files.options import Known, ReadOptions, shown

T = TypeVar("T")
Manner = Numbers | Dates | Booleans | Labels

SAMPLE = 5_000
_ENOUGH_EXAMPLES = 10  # cells, to show how many decimals their column has


class CellError(ValueError):
    """A cell that cannot be read without a guess. The caller knows on which line it stands."""

    def __init__(self, cell: str, problem: str, column: str = "") -> None:
        super().__init__(cell, problem, column)
        self.cell, self.problem, self.column = cell, problem, column

    def index(self, cells: pa.Array) -> int:
        return int(among(cells, [self.cell]).argmax())

    def at(self, place: str, column: str) -> ValueError:
        return ValueError(f"{place}, column {shown(column)}: {shown(self.cell)} {self.problem}")


@dataclass(frozen=True)
class Reading:
    """All that is needed to parse a column: its manner, and what marks a gap in it."""

    name: str
    manner: Manner
    markers: frozenset[str]
    settled: bool = False  # whether the kind is a saved model's, which --kind cannot change

    def parse(self, cells: pa.Array) -> tuple[pd.Series, dict[str, int]]:
        """The values of `cells`, and how often each marker was counted as a gap."""
        encoded = cells.dictionary_encode()  # so that each distinct cell is parsed once
        distinct, codes = encoded.dictionary, encoded.indices.to_numpy()
        gaps = among(distinct, self.markers)
        values = self.manner.parse(blanked(distinct, gaps))
        if (strays := values.isna().to_numpy() & ~gaps).any():
            raise self._stray(distinct[strays.argmax()].as_py(), strays[codes].sum())
        if isinstance(self.manner, Numbers):  # -999 marks -999.00 too
            gaps = gaps | values.isin(sentinels(self.markers)).to_numpy(bool)
            values = values.mask(gaps)
        return pd.Series(values.array.take(codes)), tally(cells.filter(gaps[codes]))

    def _stray(self, cell: str, count: int) -> CellError:
        noun = {Numbers: "number", Dates: "date"}.get(type(self.manner), "truth value")
        others = f" (nor are {count - 1:,} more)" if count > 1 else ""
        if self.settled:
            return CellError(
                cell,
                f"is not a {noun}, which the model expects{others}.\n"
                "Correct it, or count it as a gap with --missing",
                self.name,
            )
        return CellError(
            cell,
            f"is not a {noun} like the rest of its column{others}.\nCorrect it, count it as a gap "
            f"with --missing, or pass --kind {shlex.quote(f'{self.name}=category')}",
            self.name,
        )


def sentinels(markers: Iterable[str]) -> list[float]:
    """The numbers among `markers`."""
    cells = texts(markers)
    return [float(cell) for cell in cells.filter(matching(cells, r"-?\d+(\.\d+)?")).to_pylist()]


def present(cells: pa.Array, options: ReadOptions, limit: int | None = None) -> pa.Array:
    """The cells that are surely no gap, or a fixed random sample of `limit` of them."""
    rows = np.flatnonzero(~among(cells, markers_among_values(options)))
    if limit and len(rows) > limit:
        rows = np.sort(np.random.default_rng(0).choice(rows, limit, replace=False))
    return cells.take(rows)


def with_habits(
    samples: Mapping[str, pa.Array], options: ReadOptions, native: Collection[str] = ()
) -> ReadOptions:
    """`options` with the decimal mark and the order of dates that the file's columns agree on.

    A workbook's `native` numbers were never typed as text, so they show nothing.
    """
    typed = [cells for name, cells in samples.items() if name not in native]
    marks = {decimal_shown(cells) for cells in typed if _mostly(cells, look_numeric)}
    orders = {day_first_shown(cells) for cells in typed if _mostly(cells, look_dated)}
    # Where commas part the cells, a point is a decimal point unless a column shows otherwise.
    if options.separator == "," and marks <= {None} and not any(map(_may_be_grouped, typed)):
        marks = {"."}
    return replace(
        options,
        decimal=options.decimal or _agreed(marks),
        day_first=_agreed(orders) if options.day_first is None else options.day_first,
    )


def decide(name: str, cells: pa.Array, options: ReadOptions) -> Reading:
    """How to read the column of which `cells` are present cells."""
    kind, known = options.kind(name), options.known.get(name, Known(""))
    if kind == "date" and len(cells) == 0:
        cells = texts([known.example])
    try:
        manner = _manner(cells, kind, options)
        if isinstance(manner, Numbers) and len(cells) < _ENOUGH_EXAMPLES:
            fewest, most = manner.decimals
            decimals = fewest, max(most, known.decimals)
            manner = replace(manner, decimals=decimals, significant=MOST_DIGITS)
        if manner:
            reading = Reading(name, manner, markers_among_values(options), name in options.known)
            reading.parse(cells)
            return reading
    except CellError:
        if kind not in ("category", "ordinal"):
            raise
    spared = known.labels - options.markers - {""}
    return Reading(name, Labels.of(cells), markers_among_labels(cells, options) - spared)


def read_column(
    name: str, cells: pa.Array, sample: pa.Array, options: ReadOptions
) -> tuple[Reading, pd.Series, dict[str, int]]:
    """A column's reading, its values, and how often each marker was counted as a gap."""
    try:
        reading = decide(name, sample, options)
        return reading, *reading.parse(cells)
    except CellError:  # the cells outside the sample may settle it
        reading = decide(name, present(cells, options), options)
        return reading, *reading.parse(cells)


def _manner(cells: pa.Array, kind: str | None, options: ReadOptions) -> Manner | None:
    """The manner of a column of values, or None for one of labels."""
    if kind in ("text", "identifier"):
        return None
    if kind in ("number", "count"):
        return _numbers(cells, options, whole=kind == "count" and not matching(cells, CODE).any())
    if truths := Booleans.of(cells, DECLARED_TRUTHS if kind == "boolean" else TRUTHS):
        return truths
    if kind == "date" or _mostly(cells, look_dated):
        return _dates(cells, options, declared=kind == "date")
    if _mostly(cells, look_numeric) and not matching(cells, CODE).any():
        return _numbers(cells, options)
    return None


def _numbers(cells: pa.Array, options: ReadOptions, whole: bool = True) -> Numbers:
    decimal = decimal_shown(cells) or options.decimal
    if decimal is None and (open_ := look_two_ways(cells)).any():
        raise CellError(
            cells[open_.argmax()].as_py(),
            "may hold a decimal mark or a thousands mark.\nName the decimal mark with "
            "--decimal . or --decimal ,",
        )
    manner = Numbers.of(cells.filter(look_numeric(cells, decimal or ".")), decimal or ".")
    return manner if whole else replace(manner, whole=False)


def _dates(cells: pa.Array, options: ReadOptions, declared: bool) -> Dates | None:
    dated = cells.filter(look_dated(cells))
    if len(dated) == 0:  # the shapes below are dates only when declared so
        if any(map(is_time, cells.to_pylist())):
            return None  # the encoder reads and spells times of day
        return Dates(("%Y%m%d" if matching(cells, "[0-9]{8}").any() else "%Y-%m",))
    shown_first = day_first_shown(dated)
    day_first = options.day_first if shown_first is None else shown_first
    manner = Dates.of(dated, day_first is not False)
    if not declared and 2 * manner.parse(dated).count() < len(dated):
        return None  # codes in the shape of dates, such as 40-47-84
    if day_first is None and (open_ := open_to_order(dated)).any():
        raise CellError(
            dated[open_.argmax()].as_py(),
            "may have its day or its month first.\nPass --day-first or --month-first",
        )
    return manner


def _mostly(cells: pa.Array, looks: Callable[[pa.Array], Mask]) -> bool:
    """Whether the cells that fail `looks` are strays, and not a sign of a column of labels.

    Strays are rare, as typing slips are, or are few words among many values, as "<5" is.
    """
    fits = looks(cells)
    values, words = fits.sum(), (~fits).sum()
    if values > words and words <= max(1, len(cells) // 10):
        return True
    return len(cells.filter(fits).unique()) >= 8 * max(1, len(cells.filter(~fits).unique()))


def _may_be_grouped(cells: pa.Array) -> bool:
    """Whether a column has cells such as 1,234, or such as 1.234 beside such as 987."""
    hints = matching(cells, ".*,.*|[0-9]{3}").any() and look_two_ways(cells).any()
    return bool(hints) and _mostly(cells, look_numeric)


def _agreed(shown_by_columns: set[T | None]) -> T | None:
    habits = shown_by_columns - {None}
    return habits.pop() if len(habits) == 1 else None
