"""Probabilities over the few values that a rating, an ordinal or a 0/1 column can take."""

import numpy as np

from tabdae.imputer.fitted import Fitted
from tabdae.model import Cells, Distribution

_MOST_LEVELS = 101


def levels(fitted: Fitted, variable: int) -> np.ndarray | None:
    """The values of a whole variable with near bounds; None for any other continuous one."""
    column = fitted.column(variable)
    if column.levels:
        return np.unique(column.snap(np.array(column.levels)))
    step = column.clock.step if column.clock else 1
    if not (column.whole and column.high - column.low < _MOST_LEVELS * step):
        return None
    return np.unique(column.snap(np.arange(column.low, column.high + step / 2, step)))


def level_probabilities(
    distribution: Distribution, variable: int, values: np.ndarray
) -> np.ndarray:
    """The chance that each row's cell is nearest to each of the `values`: (rows, levels)."""
    cells = Cells.column(len(distribution.centres), variable)
    below = distribution.cdf(cells, (values[1:] + values[:-1]) / 2)
    return np.diff(below, prepend=0, append=1).clip(min=0)
