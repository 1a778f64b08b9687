"""The best rule for a row, as a look-up among the scores of its decision."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from tabdae.methods.rules.conditions import Condition, Floats, Kind
from tabdae.methods.rules.search import Search

_BATCH_CELLS = 1_000_000


class Rule(NamedTuple):
    """Conditions, each with the place of its column. A rule with none is always true."""

    terms: tuple[tuple[int, Condition], ...]
    share: float  # of the samples with the same decision
    rest: float  # of the others
    epsilon: float  # the tolerance that the samples were enough for


def sample_size(families: int, epsilon: float = 0.025, delta: float = 0.05) -> int:
    """Samples a side that put a rule within `epsilon` of the best, with chance 1 − `delta`."""
    for name, value in (("epsilon", epsilon), ("delta", delta)):
        if not 0 < value < 1:
            raise ValueError(f"{name} must be above 0 and below 1, got {value}")
    return math.ceil(8 * math.log(4 * families / delta) / epsilon**2)


class Scope(NamedTuple):
    """How long a rule may be, and how near to the best it should come."""

    conditions: int = 1
    epsilon: float = 0.025
    delta: float = 0.05

    def sample_size(self, columns: int) -> int:
        if self.conditions not in (1, 2):
            raise ValueError(f"a rule joins 1 or 2 conditions, got conditions={self.conditions!r}")
        families = 2 * max(columns, 1)
        if self.conditions == 2:
            families = math.comb(families + 1, 2)
        return sample_size(families, self.epsilon, self.delta)


class RuleBook:
    """Rules from the samples' keys, (columns, samples), and their decisions, (samples,).

    A decision is scored when it is first looked up.
    """

    def __init__(
        self, kinds: Sequence[Kind], keys: Sequence[Floats], decisions: np.ndarray, scope: Scope
    ) -> None:
        self._kinds, self._keys, self._decisions, self._scope = kinds, keys, decisions, scope
        self._size = scope.sample_size(len(kinds))
        self._chapters: dict[Hashable, _Chapter] = {}

    def look_up(self, keys: Sequence[Floats], decisions: Sequence[Hashable]) -> list[Rule]:
        """Each row's best rule: keys (columns, rows), decisions (rows,) -> (rows,)."""
        groups: dict[Hashable, list[int]] = {}
        for row, decision in enumerate(decisions):
            groups.setdefault(decision, []).append(row)
        rules: dict[int, Rule] = {}
        for decision, rows in groups.items():
            chapter = self._chapter(decision)
            for start in range(0, len(rows), chapter.batch_size):
                part = rows[start : start + chapter.batch_size]
                places = slice(None) if len(part) == len(decisions) else np.array(part)
                found = chapter.look_up([each[places] for each in keys], len(part))
                rules.update(zip(part, found, strict=True))
        return [rules[row] for row in range(len(decisions))]

    def _chapter(self, decision: Hashable) -> "_Chapter":
        if decision not in self._chapters:
            same = self._decisions == decision
            inside, outside = (np.flatnonzero(side)[: self._size] for side in (same, ~same))
            search, epsilon = Search(self._kinds, self._scope.epsilon), math.inf
            if count := min(len(inside), len(outside)):
                search.score(self._keys, inside, outside, self._scope.conditions == 2)
                epsilon = self._scope.epsilon * math.sqrt(self._size / count)
            self._chapters[decision] = _Chapter(search, epsilon)
        return self._chapters[decision]


class _Chapter:
    """The tables of one decision, laid end to end so that a row consults them all at once."""

    def __init__(self, search: Search, epsilon: float) -> None:
        self._families, self._tables = search.families, search.tables
        self._always = Rule((), 1.0, 1.0, epsilon)
        self._rules: dict[int, Rule] = {}
        self.batch_size = max(1, _BATCH_CELLS // max(1, len(self._tables)))
        self._merits = np.concatenate([[], *(table.merits.ravel() for table in self._tables)])
        self._starts = np.cumsum([0, *(table.merits.size for table in self._tables)])[:-1]
        self._firsts, self._lasts = (
            np.array([table.families[end] for table in self._tables]) for end in (0, -1)
        )
        self._strides = np.array([sum(table.merits.shape[1:]) for table in self._tables])

    def look_up(self, keys: Sequence[Floats], rows: int) -> list[Rule]:
        if not self._tables:
            return [self._always] * rows
        bins = np.array([family.bins(keys[place]) for place, family in self._families]).T
        cells = self._starts + bins[:, self._firsts] * self._strides + bins[:, self._lasts]
        best = cells[np.arange(rows), self._merits[cells].argmax(1)]  # (rows, tables) -> (rows,)
        return [self._rules.get(cell) or self._read(cell) for cell in best.tolist()]

    def _read(self, cell: int) -> Rule:
        if not self._merits[cell] > 0:
            return self._always
        number = self._starts.searchsorted(cell, "right") - 1
        table, place = self._tables[number], cell - self._starts[number]
        families = (self._families[family] for family in table.families)
        terms = tuple(
            (column, conditions.condition(int(winners.flat[place])))
            for (column, conditions), winners in zip(families, table.winners, strict=True)
        )
        share, rest = table.shares.reshape(-1, 2)[place].clip(0, 1).tolist()
        return self._rules.setdefault(cell, Rule(terms, share, rest, self._always.epsilon))
