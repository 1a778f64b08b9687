"""Which columns are a table's keys: its group, its time, and any second group.

This is a screen, cheap enough for any table. Validation cells then decide whether its find is kept.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np

from tabdae.grouping.series import in_order

_MOST_CANDIDATES = 10  # for each role
_SAMPLE = 5000
_MANY_GROUPS = 20  # with fewer, a label that is an input does as well
_SURE, _FAIRLY_SURE = 5.0, 3.0  # standard errors
_ALIKE = 0.1  # the least mean correlation of rows that only may belong together
_CROWDED = 0.5  # of the variance that equally common values would have
_MERIT = 0.03  # what a group, or a telling name, adds to a correlation


@dataclass(frozen=True, eq=False)
class Candidate:
    """A column that could be a key. With no `name` it is the rows' order, or no key at all."""

    name: str | None
    keys: np.ndarray  # (rows,)
    variable: int | None = None  # if it is a target
    likely: bool = False  # by its name or its kind
    quantity: bool = False  # a number, in which near values may be alike
    counter: bool = False  # it may only number the rows of a file

    @cached_property
    def levels(self) -> int:
        return _levels(self.keys)


class Found(NamedTuple):
    group: Candidate
    time: Candidate
    crossed: Candidate

    @property
    def keys(self) -> np.ndarray:
        return np.column_stack([one.keys for one in self])


def search(
    cells: np.ndarray,
    continuous: int,
    groups: Sequence[Candidate],
    times: Sequence[Candidate],
    declared: tuple[bool, bool],
) -> Found | None:
    """The keys under which consecutive rows of `cells`, (rows, targets), are most alike.

    A role that is `declared` takes its one candidate, or none.
    """
    nothing = Candidate(None, np.full(len(cells), np.nan))
    whole, screen = Candidate(None, np.zeros(len(cells))), _Screen(cells, continuous)
    groups = groups if declared[0] else _shortlist([g for g in groups if _repeats(g.keys)])
    times = times if declared[1] else _shortlist(times)
    pairs = [
        (group, time)
        for group in [*groups, *[whole] * (not (declared[0] and groups))]
        for time in [*times, *[nothing] * (not (declared[1] and times))]
        if group.name is None or group.name != time.name
        if not (group is whole and time is nothing)
    ]
    best = None
    for group, time in pairs:
        told = (declared[0] or group is whole) and (declared[1] or time is nothing)
        if told or screen.admits(group, time, time is nothing, declared):
            best = screen.better(best or (group, time), (group, time))
    if best is None:
        return None
    group, time = best
    others = [one for one in groups if one.name not in (group.name, time.name)]
    return Found(group, time, next(screen.crossing(group, others), nothing))


class _Screen:
    def __init__(self, cells: np.ndarray, continuous: int) -> None:
        self._cells = cells
        self._standard = np.column_stack(
            [_standardised(column, at < continuous) for at, column in enumerate(cells.T)]
        )
        self._sample = np.random.default_rng(0).permutation(len(cells))[:_SAMPLE]
        # What a linear regression on the rest of its row leaves of each cell.
        filled = np.nan_to_num(self._standard)
        precision = np.linalg.inv(filled.T @ filled + 0.01 * len(filled) * np.eye(filled.shape[1]))
        self._residuals = filled @ precision + 0 * self._standard
        # A group is tried with each time in turn.
        self._likeness_of_cells = cache(partial(_likeness, self._standard))
        self._is_group = cache(partial(_is_group, self._residuals))
        self._within = lru_cache(1)(partial(_less_means, self._residuals))

    def admits(
        self, group: Candidate, time: Candidate, untimed: bool, declared: tuple[bool, bool]
    ) -> bool:
        if time.counter and not declared[1] and sorted_blanks(self._cells[np.argsort(time.keys)]):
            return False
        if group.name is None:
            enough = time.levels >= _MANY_GROUPS
            return time.likely and enough and _alike(*_likeness(self._residuals, group, time))
        if not (untimed or time.counter) and self._is_grid(group.keys, time.keys):
            if group.likely or time.likely or declared[0]:
                return _significant(*self._likeness_of_cells(group, time), _FAIRLY_SURE)
            # Two factors of an experiment also form a grid, but seldom a nearly complete one.
            full = len(self._cells) > 0.75 * group.levels * time.levels
            return full and _alike(*self._likeness_of_cells(group, time))
        if not (untimed or time.likely) or not (declared[0] or self._is_group(group)):
            return False
        return untimed or _significant(*_likeness(self._within(group), group, time), _FAIRLY_SURE)

    def better(self, *pairs: tuple[Candidate, Candidate]) -> tuple[Candidate, Candidate]:
        """The group and time under which the columns that are no key of any pair are more alike."""
        keys = [key.variable for pair in pairs for key in pair if key.variable is not None]

        def score(pair: tuple[Candidate, Candidate]) -> float:
            group, time = pair
            correlations = np.delete(self._likeness_of_cells(group, time)[0], keys)
            known = np.mean(~np.isnan(group.keys)) * (np.mean(~np.isnan(time.keys)) or 1)
            merits = (group.name is not None) + group.likely + time.likely - time.counter / 2
            return float(correlations.sum() / max(len(correlations), 1) * known + _MERIT * merits)

        return max(pairs, key=score)

    def crossing(self, group: Candidate, others: Sequence[Candidate]) -> Iterator[Candidate]:
        """Groupings that cut across `group`, and account for some of what it leaves."""
        for other in others if group.name else ():
            levels = max(group.levels, other.levels)
            cuts_across = _levels(group.keys + 1j * other.keys) > 1.5 * levels
            if cuts_across and _is_group(self._within(group), other):
                yield other

    def _is_grid(self, groups: np.ndarray, times: np.ndarray) -> bool:
        """Whether a group meets a time twice far less often than it would by chance."""
        pairs = (groups + 1j * times)[self._sample]
        pairs = pairs[~np.isnan(pairs)]
        by_group, by_time, by_both = (
            (counts * (counts - 1.0)).sum() / 2
            for counts in (np.unique_counts(k).counts for k in (pairs.real, pairs.imag, pairs))
        )
        expected = by_group * by_time / max(len(pairs) * (len(pairs) - 1) / 2, 1)
        return bool(by_both <= min(expected / 4 - 2, len(pairs) / 5))


def _is_group(residuals: np.ndarray, group: Candidate) -> bool:
    if not group.likely and group.levels < _MANY_GROUPS:
        return False
    untimed = Candidate(None, np.full(len(residuals), np.nan))
    correlations, pairs = _likeness(residuals, group, untimed)
    if group.likely:
        return _significant(correlations, pairs, _FAIRLY_SURE)
    if group.quantity:
        if (np.unique_counts(group.keys[~np.isnan(group.keys)]).counts == 1).mean() > 0.1:
            return False  # as a measurement's rarer values are
        order = np.argsort(group.keys)
        apart = 2 * len(order) // group.levels
        near, _ = _correlations(residuals[order[:-apart]], residuals[order[apart:]])
        correlations = correlations - np.abs(near)
    return _alike(correlations, pairs)


def _likeness(
    columns: np.ndarray, group: Candidate, time: Candidate
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's correlation between a subject's consecutive rows, and their number."""
    order = in_order(np.column_stack([group.keys, time.keys]))
    pairs = np.flatnonzero(np.diff(group.keys[order]) == 0)
    pairs = pairs[:: 1 + len(pairs) // (4 * _SAMPLE)]
    found, counts = _correlations(*(columns[order[pairs + step]] for step in (0, 1)))
    found[[key.variable for key in (group, time) if key.variable is not None]] = 0
    return found, counts


def _shortlist(candidates: Sequence[Candidate]) -> list[Candidate]:
    usable = [one for one in candidates if np.isnan(one.keys).mean() < 0.5]
    return sorted(usable, key=lambda one: not one.likely)[:_MOST_CANDIDATES]


def _levels(keys: np.ndarray) -> int:
    return len(np.unique(keys[~np.isnan(keys)]))


def _repeats(keys: np.ndarray) -> bool:
    return 1 < _levels(keys) < 0.9 * (~np.isnan(keys)).sum()


def _standardised(column: np.ndarray, numeric: bool) -> np.ndarray:
    """A number's rank, or whether a label is the commonest."""
    present, found = ~np.isnan(column), np.full(len(column), np.nan)
    if present.any():
        _, codes, counts = np.unique(column[present], False, True, True)
        cells = (counts.cumsum() - counts / 2)[codes] if numeric else codes == counts.argmax()
        found[present] = (cells - cells.mean()) / (cells.std() + 1e-12)
    return found


def _less_means(columns: np.ndarray, group: Candidate) -> np.ndarray:
    _, groups = np.unique(group.keys, return_inverse=True)
    present = ~np.isnan(columns)
    sums, counts = (
        np.column_stack([np.bincount(groups, column) for column in each.T])
        for each in (np.where(present, columns, 0), present)
    )
    return columns - (sums / counts.clip(min=1))[groups]


def _correlations(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of centred columns, and the number of pairs that each rests on."""
    both = ~np.isnan(first + second)
    first, second = np.where(both, first, 0), np.where(both, second, 0)
    squares = (first**2 + second**2) / 2
    # A rare label puts its weight in a few pairs, which count for no more than that.
    counts = squares.sum(0) ** 2 / ((squares**2).sum(0) + 1e-300)
    return (first * second).sum(0) / (squares.sum(0) + 1e-300), np.minimum(both.sum(0), 2 * counts)


def _significant(correlations: np.ndarray, pairs: np.ndarray, errors: float) -> bool:
    return bool((correlations * np.sqrt(pairs)).max() > errors)


def _alike(correlations: np.ndarray, pairs: np.ndarray) -> bool:
    return correlations.mean() > _ALIKE and _significant(correlations, pairs, _SURE)


def is_measurement(keys: np.ndarray) -> bool:
    """Whether numbers lie scattered through the rows, and crowd into a part of their range.

    Years of schooling do. The number of a school says nothing of its size, so that the variance
    of the numbers' ranks is about the same over the rows as over the schools.
    """
    levels, ranks = np.unique(keys[~np.isnan(keys)], return_inverse=True)
    scattered = np.count_nonzero(np.diff(ranks)) > 2 * len(levels)
    return bool(scattered and ranks.var() < _CROWDED * np.arange(len(levels)).var())


def sorted_blanks(cells: np.ndarray) -> bool:
    """Whether the rows were sorted by a column, perhaps within others, with its blanks at an end.

    Order would then predict its present cells perfectly, and its gaps not at all.
    """
    for column in cells.T:
        rows = np.flatnonzero(~np.isnan(column))
        steps, skipped = np.sign(np.diff(column[rows])), np.diff(rows) - 1
        if gaps := len(column) - len(rows):
            forward = steps * (np.sign(steps[skipped == 0].sum()) or 1) >= 0
            changes = (steps != 0).sum()
            in_blocks = changes < _levels(column) < len(rows) / 5  # labels, in any order
            ordered = in_blocks or (~forward[skipped == 0]).sum() <= changes / 20
            if changes and ordered and skipped[forward].sum() < gaps / 3:
                return True
    return False
