"""What the model expects of the target, and how wrong a less informed expectation is."""

import numpy as np
from scipy.special import erf

from tabdae.dae.tuned.ensemble import Belief
from tabdae.imputer.model import Model

_SEEN_LABELS = 32


class Outlook:
    """Beliefs about one `target`, as arrays with a row for each row of a table.

    A belief about a number is its mean and spread, in standard deviations from the average. One
    about a category is the probability of each label.
    """

    def __init__(self, model: Model, target: int) -> None:
        self._model, self._target = model, target
        self._numeric = target < model.schema.continuous

    def believe(self, values: np.ndarray) -> np.ndarray:
        """From unscaled values, (rows, slots), in which the target is missing."""
        return np.vstack([self._of_target(belief) for belief in self._model.beliefs(values)])

    def certain(self, cells: np.ndarray) -> np.ndarray:
        """The belief of one who has seen the target's own values, (rows,)."""
        if not self._numeric:
            return cells[:, None] == np.arange(self._model.schema.variables[self._target].width)
        scaling = self._model.predictor.scaling.take(np.array([self._target]))
        return np.column_stack([(cells - scaling.average) / scaling.unit, np.zeros(len(cells))])

    def error(self, belief: np.ndarray, informed: np.ndarray) -> np.ndarray:
        """The error of acting on `belief`, if the target is distributed as `informed`: (rows,).

        It is the expected distance from a number, or the chance of a wrong label.
        """
        if not self._numeric:
            return 1 - informed[np.arange(len(belief)), belief.argmax(1)]
        miss, spread = belief[:, 0] - informed[:, 0], informed[:, 1] * np.sqrt(2) + 1e-9
        return spread / np.sqrt(np.pi) * np.exp(-((miss / spread) ** 2)) + miss * erf(miss / spread)

    def cells(self, values: np.ndarray) -> np.ndarray:
        """Each row standardised, with the Gaussian's guess where it is unknown: (rows, joint)."""
        return self._model.predictor.ensemble.guess(self._model.scale(values)).numpy()

    def states(self, values: np.ndarray, belief: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """What the agent sees: the belief, which variables are unknown, and the `cells`.

        The weights say what it should heed first.
        """
        if not self._numeric:
            belief = 4 * np.hstack([-np.sort(-belief)[:, :3], belief[:, :_SEEN_LABELS]])
        unknown = self._model.schema.missing(values)
        numbers, labels = np.hsplit(cells, [self._model.schema.continuous])
        return np.hstack([belief, 2.0 * unknown, labels, 0.3 * numbers], dtype=np.float32)

    def _of_target(self, belief: Belief) -> np.ndarray:
        if not self._numeric:
            return belief.probabilities[:, self._model.schema.category_span(self._target)]
        scaling = self._model.predictor.scaling.take(np.array([self._target]))
        mean, spread = belief.means[:, [self._target]], belief.spreads[:, [self._target]]
        low, high = scaling.restore(scaling.centre(mean, spread) + np.array([-spread, spread]))
        return np.hstack([mean - scaling.average, (high - low) / 2]) / scaling.unit
