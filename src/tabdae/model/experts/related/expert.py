"""What related rows say of a cell, by regression kriging.

The cell's own series gives a first prediction. A regression then finds its departure from that, in
how the row's other cells depart from their series, and in what other subjects did at the time.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from tabdae.grouping.series import CROSSED, GROUP, TIME, Keyed, Series
from tabdae.model.experts.autoencoder.ensemble import Autoencoder
from tabdae.model.experts.opinion import Opinion, Question
from tabdae.model.experts.related.constants import find_constants
from tabdae.model.experts.related.history import History, Kin, Roles
from tabdae.model.experts.related.kriging import Kriging
from tabdae.model.experts.related.regression import Regression
from tabdae.model.experts.related.smoother import Smoother
from tabdae.model.scaling import Scaling
from tabdae.schema import Schema

_PARTNERS = 7  # columns whose cells enter a target's regression
_CROSSED = 2  # of those, the ones whose values in other subjects do
_ROWS = 3  # to fit a regression on, for each cell that a kernel is fitted on
_TELLING = 0.05  # of a column's deviation, that its series explains
_LEAST_SPREAD = 1e-4
_LEAST_CHANCE = 1e-3


class _Inputs(NamedTuple):
    """Of a number's regression, in `spreads` of the first prediction."""

    means: np.ndarray  # (cells,)
    spreads: np.ndarray  # (cells,)
    holed: np.ndarray  # (cells, 1 + partners): departures, the target's own first
    complete: np.ndarray  # (cells, inputs)
    seen: np.ndarray  # (cells,): how many of the subject's cells the prediction rests on


@dataclass(frozen=True)
class Related:
    """It holds no row and no key."""

    smoother: Smoother
    roles: Roles
    partners: tuple[np.ndarray, ...]  # for each continuous target
    regressions: tuple[Regression, ...]

    @classmethod
    def fit(
        cls,
        autoencoder: Autoencoder,
        scaling: Scaling,
        values: np.ndarray,
        keyed: Keyed,
        cells: int,
        generator: np.random.Generator,
    ) -> tuple[Self, History]:
        """All but the regressions, which `learn` fits; and the table as a history.

        Each column's kernel is fitted on so many `cells`, at most.
        """
        schema, withheld = autoencoder.schema, autoencoder.withheld
        series, targets = Series(keyed.keys), np.arange(schema.targets)
        scaled = scaling.scale(schema, values[series.order])
        smoother = Smoother.fit(schema, scaling, series, scaled, cells, generator)
        answered = ~np.isin(targets, list(keyed.variables))
        narrow = np.bincount(schema.target_owners) <= 2
        constant = answered & find_constants(series, values[series.order, : schema.targets])
        roles = Roles(answered, narrow & ~withheld[targets], constant, _crossings(keyed.keys))
        history = History(autoencoder, smoother, roles, keyed.keys, values)
        # A subject's constant departs by rounding alone, which a regression would blow up.
        inputs = np.flatnonzero(roles.regressors & ~constant)
        departures = history.completed - history.expected
        # Softened, lest one outlier choose the partners.
        departures = np.arcsinh(departures / (np.abs(departures).mean(0) + 1e-12))
        likeness = _cosines(departures) + 0.1 * _cosines(history.completed)
        partners = []
        for target in range(schema.continuous):
            others = inputs[schema.sources[inputs] != schema.sources[target]]
            partners.append(others[np.argsort(-likeness[target, others])[:_PARTNERS]])
        return cls(smoother, roles, tuple(partners), ()), history

    def learn(
        self, history: History, held_out: np.ndarray, most: int, generator: np.random.Generator
    ) -> tuple[Self, Self, np.ndarray]:
        """With regressions that are fitted without the `held_out` rows of the table, and on all.

        Also the latter's misses in spreads, (rows, continuous), NaN in cells that were not used.
        """
        levels, first, final = history.levels[history.positions], [], []
        misses = np.full((len(levels), len(self.partners)), np.nan)
        for target in range(len(self.partners)):
            present = ~np.isnan(levels[:, target]) & ~self.roles.constant[target]
            cells = generator.permutation(np.flatnonzero(present))[: _ROWS * most]
            kin = history.hidden(cells, np.full(len(cells), target), generator)
            _, _, holed, complete, _ = self._inputs(target, levels[cells], kin)
            learned = ~np.isin(cells, held_out)
            first.append(Regression.fit(holed[learned], complete[learned]))
            final.append(Regression.fit(holed, complete))
            means, spreads = final[-1].predict(holed, complete)
            misses[cells, target] = (holed[:, 0] - means) / spreads
        return (
            replace(self, regressions=tuple(first)),
            replace(self, regressions=tuple(final)),
            misses,
        )

    def only_for(self, targets: np.ndarray) -> Self:
        """It answers just for these `targets`, a mask, for constants, and for telling series.

        Whatever validation shows, the series is all that is left where a whole row is missing.
        """
        kept = targets | self.roles.constant | (self.smoother.explained > _TELLING)
        return replace(self, roles=replace(self.roles, answered=self.roles.answered & kept))

    def index(self, autoencoder: Autoencoder, keys: np.ndarray, values: np.ndarray) -> History:
        values = autoencoder.schema.with_components(values)
        return History(autoencoder, self.smoother, self.roles, keys, values)

    def opinion(
        self, question: Question, schema: Schema, frequencies: np.ndarray, kin: Kin
    ) -> Opinion:
        """Its signals: its doubt beside the autoencoder's, and how few cells it rests on."""
        scaled, cells, forecast = question
        levels, probabilities = self.smoother.levels(scaled), np.zeros_like(forecast.probabilities)
        said, (doubts, seen) = np.ones((2, len(cells.rows))), np.zeros((2, len(cells.rows)))
        for target in np.unique(cells.targets[self.roles.answered[cells.targets]]).tolist():
            own = np.flatnonzero(cells.targets == target)
            rows = cells.rows[own]
            if self.roles.constant[target]:
                known, subjects, recorded = kin.take(rows).recorded(target)
                belief = kin.history.constants[target].belief(subjects, ~np.isnan(recorded))
                said[:, own[known]], seen[own[known]] = (belief.means[:, 0], belief.spreads), 1
                if target >= schema.continuous:
                    probabilities[rows[known], schema.category_span(target)] = belief.means
            elif target < schema.continuous:
                said[:, own], seen[own] = self._number(target, levels[rows], kin.take(rows))
                doubts[own] = np.log(said[1, own] / forecast.spreads[rows, target])
            else:
                span = schema.category_span(target)
                chances, seen[own] = _label(target, frequencies[span], kin.take(rows))
                probabilities[rows, span] = chances
                wrong = 1.01 - chances.max(1), 1.01 - forecast.probabilities[rows, span].max(1)
                doubts[own] = np.log(wrong[0] / wrong[1]) / 2
        centres, spreads = said[:, : len(question.numbers.rows)]
        return Opinion(centres, spreads, probabilities, seen > 0, (doubts, 1 / (1 + seen)))

    def _number(self, target: int, levels: np.ndarray, kin: Kin) -> tuple[np.ndarray, np.ndarray]:
        means, spreads, holed, complete, seen = self._inputs(target, levels, kin)
        shifts, factors = self.regressions[target].predict(holed, complete)
        said = self.smoother.scaled(target, means + spreads * shifts, spreads * factors)
        said[0] = said[0].clip(*kin.history.limits[:, target])
        said[1] = said[1].clip(min=_LEAST_SPREAD)
        return said, seen

    def _inputs(self, target: int, levels: np.ndarray, kin: Kin) -> _Inputs:
        history, places, partners = kin.history, kin.places, self.partners[target]
        window = history.window(target, places)
        gathered = window.gather(history.centred[target])
        kernel, serial = self.smoother.kernels[target], self.smoother.serial[target]
        kriging = Kriging.adapted(window, kernel, gathered, serial)
        means = history.means[target] + (kriging.weights * gathered).sum(1)
        spreads = np.sqrt(kriging.variances)

        expected = history.expected[kin.own][:, partners]
        for place, partner in enumerate(partners.tolist()):
            # What is hidden with the cell is hidden in the rest of its run.
            anew = (kin.own < 0) | (kin.spans.any(1) & np.isnan(levels[:, partner]))
            if anew.any():
                expected[anew, place] = history.expect(partner, places.take(anew))
        shown = levels[:, partners] - history.means[partners]
        # A constant never departs from its series, though it be a draw for a subject that had none.
        expected = np.where(self.roles.constant[partners] & ~np.isnan(shown), shown, expected)
        departures = shown - expected

        # The weights that interpolate the target, applied to the other columns.
        weights, crossed = kriging.matrix(len(history)), np.append(target, partners[:_CROSSED])
        sources = np.flatnonzero(np.bincount(weights.indices))
        weights, others = weights[:, sources], history.cross(kin.keys)[:, crossed]
        swings = history.crossed[sources[:, None], crossed, :, 0].reshape(-1, 2 * len(crossed))
        others[..., 0] -= (weights @ swings).reshape(-1, len(crossed), 2)
        unseen = expected - weights @ history.completed[sources[:, None], partners]
        unseen -= np.outer(1 - kriging.weights.sum(1), history.beside[target, partners])
        complete = np.hstack([unseen, others.reshape(-1, 4 * len(crossed))])
        holed = np.column_stack([levels[:, target] - means, departures])
        scales = spreads[:, None]
        return _Inputs(means, spreads, holed / scales, complete / scales, kriging.seen)


def _crossings(keys: np.ndarray) -> tuple[int, ...]:
    """The keys that more than one subject has."""
    subjects = {key: keys[~np.isnan(keys[:, key]), GROUP] for key in (TIME, CROSSED)}
    return tuple(key for key, own in subjects.items() if len(np.unique(own)) > 1)


def _label(target: int, frequencies: np.ndarray, kin: Kin) -> tuple[np.ndarray, np.ndarray]:
    """Each label's indicator, kriged: (cells, labels); and the cells that this rests on."""
    kriging = kin.history.krige(target, kin.places)
    weights = kriging.matrix(len(kin.history)).tocoo()
    chances = np.outer(1 - kriging.weights.sum(1), frequencies)
    codes = np.nan_to_num(kin.history.levels[weights.col, target]).astype(int)
    np.add.at(chances, (weights.row, codes), weights.data)
    chances = np.maximum(chances, _LEAST_CHANCE * frequencies)
    return chances / chances.sum(1, keepdims=True), kriging.seen


def _cosines(columns: np.ndarray) -> np.ndarray:
    units = columns / (np.linalg.norm(columns, axis=0) + 1e-12)
    return np.abs(units.T @ units)
