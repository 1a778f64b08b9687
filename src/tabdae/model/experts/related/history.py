"""A reference made ready for the expert: its series, smoothed, and totals for each time."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tabdae.duplicates import digests, originals
from tabdae.grouping.series import CROSSED, GROUP, TIME, Places, Series
from tabdae.model.experts.autoencoder.ensemble import Autoencoder
from tabdae.model.experts.related.constants import Constant
from tabdae.model.experts.related.kriging import Kriging, Window
from tabdae.model.experts.related.smoother import Smoother

_AT_ONCE = 8192  # cells
_BEYOND = 0.25  # of a number's range: how far past it a trend is followed


@dataclass(frozen=True)
class Roles:
    """Which targets play each part, (targets,) each, and which keys."""

    answered: np.ndarray  # never a key
    regressors: np.ndarray  # the inputs that are numbers, or have two labels
    constant: np.ndarray  # within each subject
    crossings: tuple[int, ...]  # the keys that rows of different subjects may share


class Kin(NamedTuple):
    """A history as some rows consult it."""

    history: "History"
    keys: np.ndarray  # (rows, 3)
    own: np.ndarray  # (rows,): each one's position in the history, or -1
    spans: np.ndarray  # (rows, 2): how many rows on either side it must not see

    def take(self, index: np.ndarray | slice) -> "Kin":
        return Kin(self.history, self.keys[index], self.own[index], self.spans[index])

    @property
    def places(self) -> Places:
        return self.history.series.locate(self.keys, self.own).blinded(self.spans)

    def recorded(self, target: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows whose subjects are known; those; and a constant's value in their other rows."""
        places = self.places
        rows = np.flatnonzero(places.start < places.stop)
        subjects = self.history.series.subjects[places.start[rows]]
        seen = (places.start < places.before) | (places.after < places.stop)
        values = self.history.constants[target].recorded(subjects, self.own[rows])
        return rows, subjects, np.where(seen[rows], values, np.nan)


class History:
    """Arrays are in the series' order. No row's prediction is made from its own cells."""

    def __init__(
        self,
        autoencoder: Autoencoder,
        smoother: Smoother,
        roles: Roles,
        keys: np.ndarray,
        values: np.ndarray,
    ) -> None:
        schema = autoencoder.schema
        kept, copies = np.unique(originals(np.hstack([values, keys]), schema.targets), False, True)
        self.smoother, self.series = smoother, Series(keys[kept])
        self.positions = self.series.positions[copies]  # of each of the reference's rows
        subjects = self.series.subjects
        values = values[kept[self.series.order]]
        scaled = smoother.scaling.scale(schema, values)
        self._values, self.levels = values[:, : schema.targets], smoother.levels(scaled)
        seen = np.vstack([autoencoder.extremes, scaled[:, : schema.continuous]])
        self.extremes = np.stack([np.fmin.reduce(seen), np.fmax.reduce(seen)])
        self.limits = smoother.scaling.standardise(smoother.scaling.around(self.extremes, _BEYOND))
        self._present = [np.flatnonzero(~np.isnan(column)) for column in self.levels.T]
        self.means = np.nansum(self.levels, 0) / np.maximum(list(map(len, self._present)), 1)
        self.centred = np.nan_to_num(self.levels - self.means).T.copy()  # (targets, rows)
        self.expected = np.zeros_like(self.levels)
        for target in np.flatnonzero(roles.regressors).tolist():
            self.expected[:, target] = self.expect(target, self.series.places)
        departures = self.levels - self.means - self.expected
        self.completed = self.expected + np.nan_to_num(departures)
        # The rows of a column's mean may differ in the others, if its gaps depend on those.
        present = ~np.isnan(self.levels)
        self.beside = present.T @ self.completed / present.sum(0).clip(min=1)[:, None]
        usual = np.add.reduceat(self.completed, self.series.firsts) / np.bincount(subjects)[:, None]
        swings = self.completed - usual[subjects]
        self.constants = {}
        for at in np.flatnonzero(roles.constant).tolist():
            inputs = usual[:, roles.regressors & (np.arange(schema.targets) != at)]
            self.constants[at] = Constant(
                schema, at, subjects, values[:, at], scaled[:, at], inputs, self.limits
            )
        self.ties: dict[int, np.ndarray] = {}  # for draws, which work them out when first needed
        self._crossings = {
            key: _Crossing(key, self.series.keys, np.stack([swings, departures], 2))
            for key in roles.crossings
        }
        self.crossed = self.cross(self.series.keys)

    def __len__(self) -> int:
        return len(self.series)

    def kin(
        self,
        keys: np.ndarray,
        values: np.ndarray,
        rows: np.ndarray | None = None,
        unsure: Collection[int] = (),
        in_order: bool = False,
    ) -> Kin:
        """For a batch, each of whose rows passes over its own in the reference.

        Their own are the reference's `rows`, unless a cell says otherwise. Failing that, each one's
        is a row that equals it, but perhaps in the `unsure` variables. `in_order` is for a time
        that only the reference's order gives, so that a row has none unless it is there.
        """
        compared = [GROUP] if in_order else [GROUP, TIME]
        ours = np.hstack([self._values, self.series.keys[:, compared]])
        theirs = np.hstack([values[:, : self.levels.shape[1]], keys[:, compared]])
        own = None if rows is None else self.positions[rows]
        if own is None or not _agree(ours[own], theirs, self.levels.shape[1]):
            own = _find(ours, theirs, unsure)
        if in_order:
            lost = keys * [1 if len(self.series.firsts) > 1 else np.nan, np.nan, 1]
            keys = np.where(own[:, None] < 0, lost, self.series.keys[own])
        return Kin(self, keys, own, np.zeros((len(keys), 2), int))

    def own(self, rows: np.ndarray) -> Kin:
        """For some of the reference's `rows`."""
        own = self.positions[rows]
        return Kin(self, self.series.keys[own], own, np.zeros((len(rows), 2), int))

    def hidden(self, rows: np.ndarray, targets: np.ndarray, generator: np.random.Generator) -> Kin:
        """The same, each with a cell hidden in a run like its column's gaps."""
        kin = self.own(rows)
        for target in np.unique(targets).tolist():
            missing, chosen = np.isnan(self.levels[:, target]), targets == target
            kin.spans[chosen] = self.series.spans(missing, chosen.sum(), generator)
        return kin

    def generator(self, parent: np.random.Generator) -> np.random.Generator:
        """One of its own, lest the stretches of a long table repeat each other's draws."""
        return np.random.default_rng([parent.integers(2**63), digests(self.series.keys).sum()])

    def window(self, target: int, places: Places) -> Window:
        return Window.of(self._present[target], self.series.times, places, self.smoother.step)

    def krige(self, target: int, places: Places) -> Kriging:
        window = self.window(target, places)
        return Kriging(window, window.terms(), self.smoother.kernels[target])

    def expect(self, target: int, places: Places) -> np.ndarray:
        """A column's levels, less their mean, from its own series alone: (rows,)."""
        if not self.smoother.serial[target]:
            return np.zeros(len(places.time))
        column, found = self.centred[target], np.empty(len(places.time))
        for start in range(0, len(found), _AT_ONCE):
            rows = slice(start, start + _AT_ONCE)
            found[rows] = self.krige(target, places.take(rows)).matrix(len(self)) @ column
        return found

    def cross(self, keys: np.ndarray) -> np.ndarray:
        """What other subjects did at each row's time, and in its second group.

        That is their swings from their own means, and their departures from what was expected:
        (rows, targets, 2 keys, 2).
        """
        found = np.zeros((len(keys), self.levels.shape[1], 2, 2), np.float32)
        for key, crossing in self._crossings.items():
            found[:, :, (TIME, CROSSED).index(key)] = crossing.means(keys)
        return found


def _agree(ours: np.ndarray, theirs: np.ndarray, cells: int) -> bool:
    """Whether two tables are the same rows, with other gaps. The first `cells` are no keys."""
    equal, gaps = ours == theirs, np.isnan(ours + theirs)
    evidence = equal[:, :cells].any() or (np.isnan(ours) == np.isnan(theirs)).all()
    return bool((equal | gaps).all() and evidence)


def _find(ours: np.ndarray, theirs: np.ndarray, unsure: Collection[int]) -> np.ndarray:
    """The row of `ours` that equals each of `theirs`, or else does but for the `unsure`; or -1."""
    found, hashes = np.full(len(theirs), -1), (digests(ours), digests(theirs))
    for blanked in dict.fromkeys([tuple(unsure), ()]):
        contents, sought = (np.delete(cells, list(blanked), 1).sum(1) for cells in hashes)
        contents, firsts = np.unique(contents, return_index=True)
        places = np.searchsorted(contents, sought).clip(max=len(contents) - 1)
        found = np.where(contents[places] == sought, firsts[places], found)
    return found


class _Totals:
    """The sums and counts of present values under each key."""

    def __init__(self, keys: np.ndarray, values: np.ndarray) -> None:
        order = np.flatnonzero(~np.isnan(keys))
        order = order[np.argsort(keys[order], kind="stable")]
        known, starts = np.unique(keys[order], return_index=True)
        self._keys = np.append(known, np.inf)
        padded = np.concatenate([values[order], np.full_like(values[:1], np.nan)])
        starts = np.append(starts, len(order))
        self.sums = np.add.reduceat(np.nan_to_num(padded), starts)
        self.counts = np.add.reduceat(~np.isnan(padded), starts, dtype=np.int32)

    def at(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        places = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        places[self._keys[places] != keys] = -1
        return self.sums[places], self.counts[places]


class _Crossing:
    """Means over the rows that share a `key` with a row, and belong to other subjects."""

    def __init__(self, key: int, keys: np.ndarray, values: np.ndarray) -> None:
        self._key = key
        self._all, self._own = _Totals(keys[:, key], values), _Totals(self._pairs(keys), values)

    def means(self, keys: np.ndarray) -> np.ndarray:
        (sums, counts), own = self._all.at(keys[:, self._key]), self._own.at(self._pairs(keys))
        return (sums - own[0]) / (counts - own[1] + 0.5)

    def _pairs(self, keys: np.ndarray) -> np.ndarray:
        return keys[:, self._key] + 1j * keys[:, GROUP]
