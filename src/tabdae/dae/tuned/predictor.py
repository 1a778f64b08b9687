"""Beliefs in original units, which follow the networks only as far as held-out cells bear out.

Networks that still gain on most variables may already have overfitted one that is mere noise.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from tabdae.dae.tuned.ensemble import Belief, Ensemble, batches
from tabdae.dae.tuned.scaling import Scaling

_LEVELS = np.linspace(0, 1.2, 13)
_FULL = 10  # the place of 1 among them
_DOUBT = 0.35  # the prior's standard deviation, for a variable that is all noise
_FEW_ROWS = 10  # with as many, the prior is halfway between the average and the networks


@dataclass(frozen=True)
class Predictor:
    """An ensemble with all that takes it from scaled values to a `Belief` in original units."""

    ensemble: Ensemble
    scaling: Scaling
    frequencies: np.ndarray  # (categories of all variables,)
    trust: np.ndarray  # (targets,): 0 gives the average or the frequencies, and 1 the networks

    @classmethod
    def fit(
        cls,
        ensemble: Ensemble,
        scaling: Scaling,
        frequencies: np.ndarray,
        held_out: tuple[np.ndarray, np.ndarray],
        rows: int,
    ) -> Self:
        """`held_out` is scaled rows as shown, and their truth, which is NaN where not scored."""
        trusting = cls(ensemble, scaling, frequencies, np.ones(ensemble.schema.targets))
        return replace(trusting, trust=trusting._deserved_trust(*held_out, rows))

    def believe(self, scaled: np.ndarray) -> Belief:
        """For one batch."""
        return self._temper(*self.ensemble.predict(scaled), self.trust)

    def beliefs(self, scaled: np.ndarray) -> Iterator[Belief]:
        """In batches of a bounded size."""
        return (self.believe(scaled[part]) for part in batches(self.ensemble.schema, len(scaled)))

    def _deserved_trust(self, shown: np.ndarray, truth: np.ndarray, rows: int) -> np.ndarray:
        """The posterior mean over a grid of levels."""
        schema, layout = self.ensemble.schema, self.ensemble.network.layout
        numbers = self.scaling.restore(truth[:, : schema.continuous])
        errors = np.zeros((len(_LEVELS), schema.targets))
        for part in batches(schema, len(shown)):
            prediction, labels = self.ensemble.predict(shown[part]), torch.tensor(truth[part])
            for total, level in zip(errors, _LEVELS, strict=True):
                belief = self._temper(*prediction, np.full(schema.targets, level))
                squares = ((belief.means - numbers[part]) / self.scaling.unit) ** 2
                chances = layout.at_labels(torch.tensor(belief.probabilities), labels).numpy()
                cells = np.hstack([squares, -np.log(chances + 1e-6)])
                total += np.where(np.isnan(truth[part, : schema.targets]), 0, cells).sum(0)
        counts = (~np.isnan(truth[:, : schema.targets])).sum(0)
        # Overfitting is a matter of what the networks leave unexplained, so doubt shrinks with it.
        unexplained = (counts * np.minimum(errors[_FULL] / (errors[0] + 1e-12), 1) + 1) / (
            counts + 1
        )
        expected = 1 - unexplained * _FEW_ROWS / (rows + _FEW_ROWS)
        numeric = slice(schema.continuous)
        errors[:, numeric] = counts[numeric] / 2 * np.log(errors[:, numeric] + 1e-12)
        errors += ((_LEVELS[:, None] - expected) / (_DOUBT * unexplained)) ** 2 / 2
        weights = np.exp(errors.min(0) - errors)
        return np.minimum(_LEVELS @ weights / weights.sum(0), 1)

    def _temper(
        self, centres: np.ndarray, spreads: np.ndarray, chances: torch.Tensor, trust: np.ndarray
    ) -> Belief:
        schema, average = self.ensemble.schema, self.scaling.average
        means = average + trust[: schema.continuous] * (
            self.scaling.mean(centres, spreads) - average
        )
        powers = np.repeat(trust[schema.continuous :], schema.categories).astype(np.float32)
        logits = powers * np.log(chances.numpy() + 1e-12)
        logits += (1 - powers) * np.log(self.frequencies)
        layout = self.ensemble.network.layout
        probabilities = layout.log_probabilities(torch.tensor(logits)).exp().numpy()
        return Belief(means, spreads, probabilities)
