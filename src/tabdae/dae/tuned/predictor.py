"""Beliefs in original units, which follow the networks only as far as held-out cells bear out.

Networks that still gain on most variables may already have overfitted one that is mere noise.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from tabdae.dae.tuned.ensemble import Belief, Ensemble, Forecast, batches
from tabdae.dae.tuned.relations import Relation, Trial, apply_relations, find_relations
from tabdae.dae.tuned.scaling import Scaling
from tabdae.dae.tuned.tallies import frequencies
from tabdae.dae.tuned.typos import deserved_caution, wary_forecast

_LEVELS = np.linspace(0, 1.2, 13)
_FULL = 10  # the place of 1 among them
_DOUBT = 0.35  # the prior's standard deviation, for a variable that is all noise
_FEW_CELLS = 10  # with as many, the prior is halfway between the average and the networks


@dataclass(frozen=True)
class Predictor:
    """An ensemble with all that takes it from scaled values to a `Belief` in original units."""

    ensemble: Ensemble
    scaling: Scaling
    frequencies: np.ndarray  # (categories of all variables,)
    counts: np.ndarray  # (targets,): how many cells of each were learned from
    caution: np.ndarray  # (targets,): how far a number that its row contradicts is set aside
    trust: np.ndarray  # (targets,): 0 gives the average or the frequencies, and 1 the networks
    relations: tuple[Relation, ...] = ()

    @classmethod
    def fit(
        cls,
        ensemble: Ensemble,
        scaling: Scaling,
        table: np.ndarray,
        shown: np.ndarray,
        truth: np.ndarray,
    ) -> Self:
        """For networks trained on `table`, from held-out `truth`, which is NaN where not scored."""
        schema = ensemble.schema
        counts = (~np.isnan(table[:, : schema.targets])).sum(0)
        shares, caution = frequencies(schema, table), deserved_caution(ensemble, table)
        naive = cls(ensemble, scaling, shares, counts, caution, np.ones(schema.targets))
        wary = replace(naive, trust=naive._deserved_trust(shown, truth))
        means = np.vstack([belief.means for belief in wary.beliefs(shown)])
        numbers = (scaling.restore(rows[:, : schema.continuous]) for rows in (shown, truth))
        trial = Trial(next(numbers), next(numbers), means)
        return replace(wary, relations=find_relations(ensemble, scaling, table, trial))

    def believe(self, scaled: np.ndarray) -> Belief:
        """For one batch."""
        belief = self._temper(wary_forecast(self.ensemble, scaled, self.caution), self.trust)
        # Networks learn a few cells by heart, and their spreads then say too little.
        few = _FEW_CELLS / np.maximum(
            self.counts[: self.ensemble.schema.continuous], _FEW_CELLS / 2
        )
        belief.spreads[:] = np.sqrt(belief.spreads**2 * (1 + few) + (0.8 * few) ** 2)
        if self.relations:
            apply_relations(self.relations, self.scaling, scaled, belief)
        return belief

    def beliefs(self, scaled: np.ndarray) -> Iterator[Belief]:
        """In batches of a bounded size."""
        return (self.believe(scaled[part]) for part in batches(self.ensemble.schema, len(scaled)))

    def _deserved_trust(self, shown: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """The posterior mean over a grid of levels."""
        schema, layout = self.ensemble.schema, self.ensemble.network.layout
        numbers = self.scaling.restore(truth[:, : schema.continuous])
        errors = np.zeros((len(_LEVELS), schema.targets))
        for part in batches(schema, len(shown)):
            forecast = wary_forecast(self.ensemble, shown[part], self.caution)
            labels = torch.tensor(truth[part])
            for total, level in zip(errors, _LEVELS, strict=True):
                belief = self._temper(forecast, np.full(schema.targets, level))
                squares = ((belief.means - numbers[part]) / self.scaling.unit) ** 2
                chances = layout.at_labels(torch.tensor(belief.probabilities), labels).numpy()
                cells = np.hstack([squares, -np.log(chances + 1e-6)])
                total += np.where(np.isnan(truth[part, : schema.targets]), 0, cells).sum(0)
        counts = (~np.isnan(truth[:, : schema.targets])).sum(0)
        # Overfitting is a matter of what the networks leave unexplained, so doubt shrinks with it.
        ratios = np.minimum(errors[_FULL] / (errors[0] + 1e-12), 1)
        unexplained = (counts * ratios + 1) / (counts + 1)
        expected = 1 - unexplained / (1.01 + (self.counts / _FEW_CELLS) ** 2)
        numeric = slice(schema.continuous)
        errors[:, numeric] = counts[numeric] / 2 * np.log(errors[:, numeric] + 1e-12)
        errors += ((_LEVELS[:, None] - expected) / (_DOUBT * unexplained * expected)) ** 2 / 2
        weights = np.exp(errors.min(0) - errors)
        return np.minimum(_LEVELS @ weights / weights.sum(0), 1)

    def _temper(self, forecast: Forecast, trust: np.ndarray) -> Belief:
        centres, spreads, chances, _ = (part.numpy() for part in forecast)
        schema, average = self.ensemble.schema, self.scaling.average
        departures = self.scaling.mean(centres, spreads) - average
        means = average + trust[: schema.continuous] * departures
        powers = np.repeat(trust[schema.continuous :], schema.categories).astype(np.float32)
        logits = powers * np.log(chances + 1e-12)
        logits += (1 - powers) * np.log(self.frequencies)
        layout = self.ensemble.network.layout
        probabilities = layout.log_probabilities(torch.tensor(logits)).exp().numpy()
        return Belief(means, spreads, probabilities)
