"""Turn a column's cells into keys, and conditions on keys back into the column's own terms."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from tabdae.methods.rules import wording
from tabdae.methods.rules.conditions import Conditions, Floats, Memberships, Thresholds

_SECOND = pd.Timedelta(1, "s")


class Column:
    """Numbers are their own keys, times count whole seconds, and all else is a category's code."""

    def __init__(self, name: Hashable, cells: pd.Series) -> None:
        self.name = name
        self._origin: pd.Timestamp | pd.Timedelta | None = None
        self._labels: pd.Index | None = None
        cells = cells.infer_objects()
        if cells.dtype.kind == "M":
            self._origin = pd.Timestamp(0, unit="s", tz=cells.dt.tz and "UTC")
        elif cells.dtype.kind == "m":
            self._origin = pd.Timedelta(0, "s")
        elif cells.dtype.kind not in "iuf":
            self._labels = pd.Index(cells.dropna().unique(), dtype=object, tupleize_cols=False)

    def keys(self, cells: pd.Series) -> Floats:
        """A float for each cell; NaN for a missing cell, or a category that no sample had."""
        if self._labels is not None:
            codes = self._labels.get_indexer(pd.Index(cells, dtype=object, tupleize_cols=False))
            return np.where(codes < 0, np.nan, codes)
        if cells.dtype.kind not in ("iuf" if self._origin is None else "mM"):
            if cells.isna().all():
                return np.full(len(cells), np.nan)
            if self._origin is not None or cells.dropna().infer_objects().dtype.kind not in "iuf":
                kind = "numbers" if self._origin is None else "times"
                raise ValueError(f"column {self.name!r} must hold {kind}, got {cells.dtype}")
        if self._origin is not None:
            cells = (cells - self._origin) // _SECOND
        precision = f"f{getattr(cells.dtype, 'itemsize', 8)}" if cells.dtype.kind == "f" else "f8"
        return cells.to_numpy(precision, na_value=np.nan)

    def propose(self, inside: Floats, outside: Floats) -> Conditions:
        """The conditions worth scoring, from the sorted keys on each side of a decision."""
        if self._labels is not None:
            return Memberships.propose(inside, outside)
        return Thresholds.propose(inside, outside, seconds=self._origin is not None)

    def word(self, conditions: Conditions, number: int) -> wording.Wording:
        if isinstance(conditions, Memberships):
            assert self._labels is not None
            codes = conditions.codes[conditions.members[number, :-1]]
            return wording.membership(self.name, list(self._labels[codes]))
        below, place = divmod(number, len(conditions.cuts))
        cut = float(conditions.cuts[place])
        if self._origin is None:
            return wording.threshold(self.name, not below, cut)
        return wording.threshold(self.name, not below, self._origin + np.timedelta64(int(cut), "s"))
