"""The simple conditions that one column offers, over *bins* that none of them splits.

A column's cells are reduced to *keys*: floats, with NaN for a missing cell. Both kinds of
conditions sort keys into bins, of which the last is for the cells of which nothing holds. Each
condition has a `length`, in digits or categories, so that a short one can be preferred.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Indices = NDArray[np.intp]
Kind = Literal["number", "time", "category"]  # keys are numbers, whole seconds, or codes

QUANTILES = 1024  # thresholds lie beside this many of each side's values, or beside all
COARSE = 32  # bins of a column when two conditions are joined
MAX_CATEGORIES = 256  # only the commonest may enter a rule
MAX_MEMBERS = 8  # a longer list is no explanation
_TIME_UNITS = (86_400, 3_600, 60, 1)


class Cut(NamedTuple):
    """`key >= at` or `key < at`."""

    at_least: bool
    at: float


Condition = Cut | frozenset[int]  # a set holds the codes of the categories that meet it


@dataclass(frozen=True)
class Thresholds:
    """`key >= cut` for each of the rising cuts, and then `key < cut` for each."""

    cuts: Floats
    digits: Floats
    _edges: dict[np.dtype, Floats] = field(default_factory=dict)  # by the precision of the keys

    @classmethod
    def propose(cls, inside: Floats, outside: Floats, seconds: bool) -> "Thresholds":
        """Round quantiles of the sorted keys down and up, ever finer, until no key is passed."""
        keys = np.sort(np.append(inside, outside))
        values = np.union1d(_quantiles(inside), _quantiles(outside))
        rounds = [np.zeros(0 if seconds else 1)]
        for level in range(len(_TIME_UNITS) if seconds else 17):
            down, up = _round_time(values, level) if seconds else _round(values, level + 1)
            rounds.append(np.append(down, up))
            with np.errstate(over="ignore"):
                passed = keys.searchsorted(np.array([down, up], keys.dtype))
            tight = np.array([keys.searchsorted(values), keys.searchsorted(values, "right")])
            values = values[(passed != tight).any(0)]
        digits = np.repeat(np.arange(len(rounds) + 1), [*map(len, rounds), len(values)])
        cuts, first = np.unique(np.concatenate([*rounds, values]), return_index=True)
        return cls(cuts[np.isfinite(cuts)], digits[first][np.isfinite(cuts)])

    @property
    def size(self) -> int:
        """The number of bins."""
        return len(self.cuts) + 2

    @property
    def lengths(self) -> Floats:
        return np.tile(self.digits, 2)

    def bins(self, keys: Floats) -> Indices:
        """How many cuts each key reaches. Like pandas, it compares in the keys' own precision."""
        edges = self._edges_for(keys)
        if len(edges) > 2 * COARSE or len(keys) < QUANTILES:
            return edges.searchsorted(keys, "right")
        # Among so few edges, a binary search loses more to wrong branches than it saves.
        reached = np.isnan(keys) * np.uint8(len(edges))
        for edge in edges[:-1]:
            reached += keys >= edge
        return reached.astype(np.intp)

    def counts(self, keys: Floats) -> Indices:
        """How many of the sorted keys lie in each bin."""
        return np.diff(keys.searchsorted(self._edges_for(keys)), prepend=0, append=len(keys))

    def _edges_for(self, keys: Floats) -> Floats:
        if keys.dtype not in self._edges:
            with np.errstate(over="ignore"):  # NaN sorts last, so it alone reaches the last edge
                self._edges[keys.dtype] = np.append(self.cuts, np.nan).astype(keys.dtype)
        return self._edges[keys.dtype]

    def condition(self, number: int) -> Condition:
        below, place = divmod(number, len(self.cuts))
        return Cut(not below, float(self.cuts[place]))

    def totals(self, shares: Floats) -> Floats:
        """The share that meets each condition: (bins, ...) -> (conditions, ...)."""
        return np.concatenate([shares[-2:0:-1].cumsum(0)[::-1], shares[:-2].cumsum(0)])

    def best(self, merits: Floats) -> Indices:
        """The best condition that holds in each bin, or −1: (conditions, ...) -> (bins, ...)."""
        count = len(self.cuts)
        none = np.full((1, *merits.shape[1:]), -1)
        at_least = np.concatenate([none, _leaders(merits[:count]), none])
        below = np.concatenate([2 * count - 1 - _leaders(merits[count:][::-1])[::-1], none, none])
        return np.where(pick(merits, at_least) >= pick(merits, below), at_least, below)

    def coarse(self, shares: Floats, merits: Floats) -> "Thresholds":
        """The shortest cut in each of a few equal slices of `shares`, and the best two cuts."""
        filled = shares[:-2] > 0
        few = filled.sum() <= COARSE
        slices = filled.cumsum() if few else (shares[:-2].cumsum() * COARSE).round()
        order = np.lexsort((self.digits, slices))
        kept = order[np.unique(slices[order], return_index=True)[1]]
        if len(kept):
            kept = np.union1d(kept, merits.reshape(2, -1).argmax(1))
        return Thresholds(self.cuts[kept], self.digits[kept])


@dataclass(frozen=True)
class Memberships:
    """`key in set`, for each category together with the few that most favour the decision."""

    codes: Indices  # (categories,), those that most favour the decision first
    members: NDArray[np.bool_]  # (conditions, bins)

    @classmethod
    def propose(cls, inside: Floats, outside: Floats) -> "Memberships":
        """Rank the commonest categories among the sorted keys of both sides."""
        keys = np.union1d(inside, outside)
        codes = keys[~np.isnan(keys)].astype(np.intp)
        share, rest = (
            (side.searchsorted(codes, "right") - side.searchsorted(codes)) / len(side)
            for side in (inside, outside)
        )
        common = np.argsort(-share - rest, kind="stable")[:MAX_CATEGORIES]
        return cls._of(codes[common[np.argsort((rest - share)[common], kind="stable")]])

    @classmethod
    def _of(cls, codes: Indices) -> "Memberships":
        alone = np.eye(len(codes), len(codes) + 1, dtype=bool)
        sets = [alone[k:] | alone[:k].any(0) for k in range(MAX_MEMBERS)]
        return cls(codes, np.concatenate(sets))

    @property
    def size(self) -> int:
        """The number of bins."""
        return len(self.codes) + 1

    @property
    def lengths(self) -> Floats:
        return self.members.sum(1)

    def bins(self, keys: Floats) -> Indices:
        """The place of each key among the codes."""
        places = np.full(self.codes.max(initial=0) + 2, len(self.codes))
        places[self.codes] = np.arange(len(self.codes))
        return places[np.fmin(keys, len(places) - 1).astype(np.intp)]

    def counts(self, keys: Floats) -> Indices:
        """How many of the keys lie in each bin."""
        return np.bincount(self.bins(keys), minlength=self.size)

    def condition(self, number: int) -> Condition:
        return frozenset(self.codes[self.members[number, :-1]].tolist())

    def totals(self, shares: Floats) -> Floats:
        """The share that meets each condition: (bins, ...) -> (conditions, ...)."""
        return np.tensordot(self.members, shares, 1)

    def best(self, merits: Floats) -> Indices:
        """The best condition that holds in each bin, or −1: (conditions, ...) -> (bins, ...)."""
        holding = map(np.flatnonzero, self.members.T[:-1])
        winners = [conditions[merits[conditions].argmax(0)] for conditions in holding]
        return np.array([*winners, np.full(merits.shape[1:], -1)])

    def coarse(self, shares: Floats, merits: Floats) -> "Memberships":
        """The conditions on the commonest few categories."""
        return self._of(self.codes[np.sort(np.argsort(-shares[:-1], kind="stable")[:COARSE])])


Conditions = Thresholds | Memberships


def propose(kind: Kind, inside: Floats, outside: Floats) -> Conditions:
    """The conditions worth scoring, from the sorted keys on each side of a decision."""
    if kind == "category":
        return Memberships.propose(inside, outside)
    return Thresholds.propose(inside, outside, seconds=kind == "time")


def pick(values: Floats, conditions: Indices) -> Floats:
    """The values of the chosen conditions along the first axis; −inf where none is chosen."""
    return np.where(conditions < 0, -np.inf, np.take_along_axis(values, conditions, 0))


def _leaders(merits: Floats) -> Indices:
    """The place of the greatest merit so far, along the first axis."""
    places = np.arange(len(merits)).reshape(-1, *[1] * (merits.ndim - 1))
    return np.maximum.accumulate(places * (merits == np.maximum.accumulate(merits)))


def _quantiles(keys: Floats) -> Floats:
    keys = keys[np.isfinite(keys)]
    return keys[np.linspace(0, len(keys) - 1, min(len(keys), QUANTILES)).round().astype(int)]


def _round(values: Floats, digits: int) -> tuple[Floats, Floats]:
    """The numbers of so many significant digits on either side of each value."""
    exact = values.astype(np.float64)
    exponents = np.floor(np.log10(abs(exact) + (exact == 0))) + 1 - digits
    with np.errstate(all="ignore"):
        # Whole powers of ten are exact and their inverses are not, so 0.31 is made as 31 / 100.
        times, over = 10.0 ** exponents.clip(min=0), 10.0 ** (-exponents).clip(min=0)
        units = np.floor(exact / times * over)
        # In binary, 0.29 may lie just below 29 hundredths.
        units += ((units + 1) * times / over).astype(values.dtype) <= values
        return units * times / over, (units + 1) * times / over


def _round_time(values: Floats, level: int) -> tuple[Floats, Floats]:
    unit = _TIME_UNITS[level]
    down = values // unit * unit
    return down, down + unit
