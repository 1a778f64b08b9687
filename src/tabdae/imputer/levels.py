"""Probabilities over the few values that a rating, an ordinal or a 0/1 column can take."""

import numpy as np

from tabdae.dae.tuned.ensemble import Belief
from tabdae.imputer.fitted import Fitted

_MOST_LEVELS = 101


def levels(fitted: Fitted, variable: int) -> np.ndarray | None:
    """The values of a whole variable with near bounds; None for any other continuous one."""
    column = fitted.column(variable)
    few = column.whole and column.high - column.low < _MOST_LEVELS
    return np.arange(column.low, column.high + 1) if few else None


def level_probabilities(
    fitted: Fitted, variable: int, values: np.ndarray, belief: Belief
) -> np.ndarray:
    """Student's t₄ over the levels `values`, tilted to keep the predicted mean: (rows, levels).

    Rounding would not keep it: with two levels, the mean is itself the probability.
    """
    scaling = fitted.model.predictor.scaling.take(np.array([variable]))
    means = belief.means[:, [variable]].clip(values[0] + 1e-3, values[-1] - 1e-3)
    offsets = (scaling.standardise(values) - scaling.standardise(means)) / belief.spreads[
        :, [variable]
    ]
    logits, steps = -2.5 * np.log1p(offsets**2 / 2), values - means
    tilt = np.zeros_like(means)
    for stride in 32 / 2.0 ** np.arange(20):  # bisection: the mean rises with the tilt
        tilted = logits + tilt * steps
        weights = np.exp(tilted - tilted.max(1, keepdims=True))
        tilt -= stride * np.sign((weights * steps).sum(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)
