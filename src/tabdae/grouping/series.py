"""Rows in the order of their subjects and times, and where another row would lie among them.

Keys are an array of (rows, 3). A label is a number that stands for it, and NaN is an unknown key.
A table with no group is one subject, and one with no time has no row's time known.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

GROUP, TIME, CROSSED = range(3)  # the last is a second grouping, such as a rater beside a patient
_LAST = 1e300  # where an unknown key sorts
_FEWEST_BLOCKS = 30
_BEYOND_CHANCE = 4.0  # standard errors


class Keyed(NamedTuple):
    """The keys of a table's rows."""

    keys: np.ndarray  # (rows, 3)
    variables: Collection[int]  # those of the keys that are also variables
    declared: bool  # if not, they are dropped unless they help
    excerpts: np.ndarray | None = None  # the values of those rows, if they are not the sample's


class Places(NamedTuple):
    """Where some rows lie in a series, (rows,) each. Each is blind to those from `before` on."""

    start: np.ndarray  # of the subject's rows
    before: np.ndarray
    after: np.ndarray  # the first row that it sees again
    stop: np.ndarray
    time: np.ndarray

    def take(self, index: np.ndarray | slice) -> "Places":
        return Places(*(part[index] for part in self))

    def blinded(self, spans: np.ndarray) -> "Places":
        """Blind to so many more rows on either side: (rows, 2)."""
        return self._replace(
            before=np.maximum(self.before - spans[:, 0], self.start),
            after=np.minimum(self.after + spans[:, 1], self.stop),
        )


class Series:
    def __init__(self, keys: np.ndarray) -> None:
        points, self.order = _points(keys), in_order(keys)  # the row at each position
        self.positions = np.argsort(self.order)
        self.keys, self._points = keys[self.order], points[self.order]
        self.times = self.keys[:, TIME]
        self.places = self.locate(self.keys, np.arange(len(keys)))
        self.firsts, self.subjects = np.unique(self.places.start, return_inverse=True)

    def __len__(self) -> int:
        return len(self.keys)

    def locate(self, keys: np.ndarray, own: np.ndarray) -> Places:
        """`own` is each row's position if it is one of the series, and else -1."""
        points, nobody = _points(keys), np.isnan(keys[:, GROUP])
        groups = np.ascontiguousarray(self._points.real)
        start, stop = (np.searchsorted(groups, points.real, side) for side in ("left", "right"))
        before = np.where(own < 0, np.searchsorted(self._points, points), own)
        after = before + (own >= 0)
        start, stop = np.where(nobody, before, start), np.where(nobody, after, stop)
        return Places(start, before, after, stop, keys[:, TIME])

    def step(self) -> float:
        """The usual time from one of a subject's rows to the next."""
        steps = np.diff(self.times)[np.diff(self.subjects) == 0]
        return float(np.median(steps[steps > 0])) if (steps > 0).any() else 1.0

    def runs(self, missing: np.ndarray) -> np.ndarray:
        """How far each gap's run reaches on either side, (gaps, 2); none if runs are by chance.

        `missing` is one column's, in the series' order.
        """
        pairs = np.diff(self.subjects) == 0
        follows, rate = missing[1:][pairs & missing[:-1]], missing.mean()
        if follows.sum() - rate * len(follows) <= _BEYOND_CHANCE * np.sqrt(rate * len(follows)):
            return np.zeros((0, 2), int)
        gaps = np.flatnonzero(missing)
        present = np.concatenate([[-1], np.flatnonzero(~missing), [len(self)]])
        following, own = np.searchsorted(present, gaps), self.places.take(gaps)
        first = np.maximum(present[following - 1] + 1, own.start)
        last = np.minimum(present[following], own.stop) - 1
        return np.column_stack([gaps - first, last - gaps])

    def blocks(self, missing: np.ndarray) -> np.ndarray | None:
        """The table's rows, numbered in blocks as long as its usual run of gaps; None with no runs.

        `missing` is (rows, columns), in the table's order.
        """
        columns = missing[self.order].T
        lengths = np.concatenate([self.runs(column).sum(1) + 1 for column in columns])
        if 2 * len(lengths) <= missing.sum():
            return None
        length = max(min(int(np.median(lengths)), len(self) // _FEWEST_BLOCKS), 1)
        starts = (np.arange(len(self)) - self.places.start) % length == 0
        return (starts.cumsum() - 1)[self.positions]

    def spans(self, missing: np.ndarray, count: int, generator: np.random.Generator) -> np.ndarray:
        """For so many hidden cells, the rows to hide on either side, as at a gap: (count, 2).

        A run that reaches an end of its subject's rows, as after dropping out, does so again.
        """
        if not len(runs := self.runs(missing)):
            return np.zeros((count, 2), int)
        own = self.places.take(missing)
        ends = runs == np.column_stack([own.before - own.start, own.stop - own.after])
        return generator.choice(np.where(ends, len(self), runs), count)


def in_order(keys: np.ndarray) -> np.ndarray:
    """The rows' numbers, by subject and time.

    Ties fall at random, since a file's order may be that of a column with its blanks last.
    """
    mixed = np.random.default_rng(0).permutation(len(keys))
    return mixed[np.argsort(_points(keys)[mixed], kind="stable")]


def _points(keys: np.ndarray) -> np.ndarray:
    """Complex numbers sort by their real part, and then by their imaginary one."""
    return np.nan_to_num(keys[:, GROUP], nan=_LAST) + 1j * np.nan_to_num(keys[:, TIME], nan=_LAST)
