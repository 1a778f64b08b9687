"""A column as the subject of a condition: its keys, and the condition in the caller's terms."""

import math
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from tabdae.methods.rules import wording
from tabdae.methods.rules.conditions import Condition, Cut, Floats, Kind
from tabdae.table.cells import gaps
from tabdae.table.columns import Category, Continuous


class Subject:
    """Conditions are on what the model reads, so they do not depend on how a table stores it."""

    def __init__(self, column: Category | Continuous) -> None:
        self._column = column
        clock = column.clock if isinstance(column, Continuous) else None
        self._clock = clock and replace(clock, unit="s")
        self.name = column.name
        self.kind: Kind = (
            "category" if isinstance(column, Category) else "time" if clock else "number"
        )
        self.has_labels = bool(column.categories)

    def keys(self, cells: ExtensionArray, values: Floats) -> Floats:
        """From the column's cells and their encoded values: (rows,)."""
        if self._clock:
            return np.floor(self._clock.read(cells, self.name))
        if cells.dtype.kind == "f" and not self.has_labels:  # a query compares in this precision
            return values.astype(f"f{getattr(cells.dtype, 'itemsize', 8)}", copy=False)
        return values

    def word(
        self, condition: Condition, label: Hashable, cells: ExtensionArray, row: int
    ) -> wording.Wording:
        """`condition`, which is true of one `row` of the `cells` that a frame calls `label`."""
        labels = self._column.categories
        if not isinstance(condition, Cut):
            return self._membership(label, [labels[code] for code in sorted(condition)], cells[row])
        at_least, cut = condition
        if labels:  # an ordinal, whose order a frame may not know
            rank = math.ceil(cut)
            members = labels[rank:] if at_least else labels[:rank]
            query, words = self._membership(label, list(members), cells[row])
            if len(members) > 2:
                words = f"{label} ≥ {members[0]}" if at_least else f"{label} ≤ {members[-1]}"
            return wording.Wording(query, words)
        if self._clock:
            return self._time(label, at_least, cut, cells)
        cast = "" if cells.dtype.kind in "iuf" else ".astype('Float64')"
        return wording.threshold(label, at_least, cut, cast)

    def _membership(self, label: Hashable, members: list[Any], cell: Any) -> wording.Wording:
        """The query also admits the spellings that the fit merged, and that of the row's `cell`."""
        rare = [rare for rare, common in self._column.merged.items() if common in members]
        return wording.membership(label, members, [*rare, cell])

    def _time(
        self, label: Hashable, at_least: bool, cut: float, cells: ExtensionArray
    ) -> wording.Wording:
        assert self._clock
        clock, dtype = replace(self._clock, dates=False), "timedelta64[us]"
        if not clock.duration:
            first = pd.Timestamp(cells[int(gaps(cells).argmin())])
            zone = first.tz and (clock.zone or getattr(cells.dtype, "tz", "UTC"))
            clock = replace(clock, zone=zone and str(zone))
            dtype = "datetime64[us, UTC]" if zone else "datetime64[us]"
        native = isinstance(cells, pd.arrays.DatetimeArray | pd.arrays.TimedeltaArray)
        moment = clock.write(np.array([cut]))[0]
        return wording.threshold(label, at_least, moment, "" if native else f".astype('{dtype}')")
