"""Dates and durations as numbers of whole units, such as days, and back."""

import datetime as dt
from dataclasses import dataclass
from typing import Any, Literal, Self, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from tabdae.table.cells import Floats, gaps, localize, stray_error

Unit = Literal["Y", "M", "D", "h", "m", "s", "ms", "us", "ns"]  # NumPy's names


@dataclass(frozen=True)
class Clock:
    """Counts `unit`s in a duration, or since 1970 on the clocks of `zone`.

    Local time keeps midnight a whole number of days in summer and winter alike.
    """

    unit: Unit
    zone: str | None
    duration: bool
    dates: bool = False  # whether cells are plain dates, with no time of day

    @classmethod
    def fit(cls, cells: ExtensionArray, name: str) -> Self:
        """The clock with the coarsest unit that measures every cell exactly."""
        present = cells[~gaps(cells)]
        duration = isinstance(present[0], dt.timedelta | np.timedelta64)
        zone = pa.timestamp("s", getattr(present[0], "tzinfo", None)).tz
        times = cls("ns", zone, duration)._times(present, name)
        units = get_args(Unit)[2 if duration else 0 :]
        unit = next(unit for unit in units if (_floor(times, unit) == times).all())
        return cls(unit, zone, duration, dates=type(present[0]) is dt.date)

    def read(self, cells: ExtensionArray, name: str) -> Floats:
        present = ~gaps(cells)
        values = np.full(len(cells), np.nan)
        if present.any():
            times = self._times(cells[present], name)
            start = _floor(times, self.unit)
            end = (start + np.timedelta64(1, self.unit)).astype(np.result_type(times, start))
            values[present] = start.astype(np.int64) + (times - start) / (end - start)
        return values

    def write(self, values: Floats) -> ExtensionArray:
        """Whole numbers of units as times, within the range that pandas and Python both hold."""
        letter, fine = "m" if self.duration else "M", "ns" if self.unit == "ns" else "us"
        ends: Any = (-9e18, 9e18)
        if fine == "us":
            ends = np.array([-6.2e16, 2.5e17]).astype(np.int64).astype(f"{letter}8[us]")
            ends = _floor(ends, self.unit).astype(np.int64)
        missing = np.isnan(values)
        units = np.where(missing, 0, values).clip(*ends).astype(np.int64)
        times = units.astype(f"{letter}8[{self.unit}]").astype(f"{letter}8[{fine}]")
        times[missing] = "NaT"
        if self.dates:
            return pd.arrays.ArrowExtensionArray(pa.array(times.astype("M8[D]")))
        if self.zone is None:
            return pd.array(times)
        return localize(pd.DatetimeIndex(times), self.zone).array

    def _times(self, present: ExtensionArray, name: str) -> NDArray[Any]:
        if isinstance(present.dtype, pd.ArrowDtype) or present.dtype.kind not in "mM":
            present = self._parse(present, name)
        if present.dtype.kind != ("m" if self.duration else "M"):
            raise stray_error(name, self._holds, present[:1], float)
        if isinstance(present, pd.arrays.DatetimeArray) and present.tz is not None:
            present = present.tz_convert(self.zone or present.tz).tz_localize(None)
        return present.to_numpy()

    def _parse(self, present: ExtensionArray, name: str) -> ExtensionArray:
        if isinstance(present.dtype, pd.ArrowDtype) and present.dtype.kind in "mM":
            return pa.array(present).to_pandas(date_as_object=False).array
        objects = np.asarray(present.astype(object))
        try:
            return self._convert(objects).array
        except (TypeError, ValueError):
            raise stray_error(name, self._holds, objects, lambda x: self._convert([x])) from None

    def _convert(self, objects: Any) -> pd.Index:
        if any(isinstance(cell, int | float) for cell in objects):
            raise TypeError("a bare number has no unit")
        if self.duration:
            return pd.to_timedelta(objects)
        aware = getattr(objects[0], "tzinfo", None) is not None
        return pd.to_datetime(objects, format="ISO8601", utc=aware)

    @property
    def _holds(self) -> str:
        return "durations" if self.duration else "dates (as strings, written like 2021-04-03)"


def _floor(times: NDArray[Any], unit: str) -> NDArray[Any]:
    return times.astype(f"{times.dtype.kind}8[{unit}]")
