"""Related rows in a table that is too long to lend whole, but is sorted by its group or its time.

It is cut into stretches, and each consults the rows within a margin around it. Their ends are fixed
by the rows' numbers, so that no fill depends on where a chunk ends.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from tabdae.imputer.fitted import Fitted, Learned, Lent
    from tabdae.model import Reference

LEAST_MARGIN, MOST_MARGIN = 5000, 100_000  # rows
_TIMES = 5  # that a margin holds, in a table that is sorted by time
_SORTED = 0.99  # the share of rows that must be in their place


def sorted_margin(keys: np.ndarray) -> int | None:
    """How far a row's related rows lie, from the `keys` of a sample. None if it is not sorted."""
    groups, times, _ = keys.T
    groups, steps = groups[~np.isnan(groups)], np.diff(times[~np.isnan(times)])
    subjects = len(np.unique(groups))
    if 1 < _SORTED * (1 + (np.diff(groups) != 0).sum()) <= subjects:
        return LEAST_MARGIN
    by_time = len(steps) and max((steps >= 0).mean(), (steps <= 0).mean()) >= _SORTED
    if by_time and subjects <= MOST_MARGIN:
        return min(max(_TIMES * subjects, LEAST_MARGIN), MOST_MARGIN)
    return None


class Stretch(NamedTuple):
    """Its rows, by their numbers in the table, and their reference."""

    start: int
    stop: int
    lent: "Lent | None"


@dataclass(frozen=True)
class Stretches:
    fitted: "Fitted"
    similar: "Reference | None"  # the sample, in which all rows find their neighbours
    rows: int  # of the table
    margin: int

    @classmethod
    def of(cls, fitted: "Fitted", sample: "Learned", rows: int) -> Self | None:
        """From a `sample` in the table's order. None if that is all of it, or shows no sorting."""
        if not fitted.keys or len(sample.frame) >= rows:
            return None
        margin = sorted_margin(fitted.keys.read(fitted.encoder, fitted.frame(sample.frame)))
        if not margin:
            return None
        return cls(fitted, fitted.model.index(sample.values, sample.built), rows, margin)

    @property
    def size(self) -> int:
        return max(4 * self.margin, 8 * LEAST_MARGIN)

    def needed(self, start: int, stop: int) -> tuple[int, int]:
        """The rows that are consulted for those from `start` to `stop`."""
        numbers = self._numbers(start, stop)
        return self._window(numbers[0])[0], self._window(numbers[-1])[1]

    def stretch(self, read: Callable[[int, int], pd.DataFrame], number: int) -> Stretch:
        """`read` gives the table's rows between two numbers. A subject stays where it began."""
        fitted, rows = self.fitted, pd.RangeIndex(*self._window(number))
        assert fitted.keys
        frame, values, _ = fitted.query(read(rows.start, rows.stop).set_axis(rows))
        groups = fitted.keys.read(fitted.encoder, frame)[:, 0]
        began = np.maximum.accumulate(np.where(np.diff(groups, prepend=np.nan) != 0, rows, 0))
        numbers = np.maximum(began, rows.to_numpy() - self.margin // 2) // self.size
        start, stop = (rows.start + numbers.searchsorted([number, number + 1])).tolist()
        return Stretch(start, stop, fitted.lent(self.similar, frame, values))

    def split(
        self, rows: pd.DataFrame, start: int, stretch: Callable[[int], Stretch]
    ) -> Iterator[tuple[pd.DataFrame, "Lent | None"]]:
        """The `rows` from `start`, a `stretch` at a time, under their numbers, with a reference."""
        rows = rows.set_axis(pd.RangeIndex(start, start + len(rows)))
        if not len(rows):
            yield rows, None
            return
        for first, stop, lent in map(stretch, self._numbers(start, start + len(rows))):
            if len(part := rows.loc[first : stop - 1]):
                yield part, lent

    def _numbers(self, start: int, stop: int) -> range:
        """Of the stretches that may hold some of those rows."""
        first = max(start - self.margin // 2, 0) // self.size
        return range(first, max(stop - 1, 0) // self.size + 1)

    def _window(self, number: int) -> tuple[int, int]:
        start = number * self.size
        return max(start - self.margin, 0), min(start + self.size + self.margin, self.rows)
