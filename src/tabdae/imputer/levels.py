"""The few values that a rating, an ordinal or a 0/1 column can take."""

import numpy as np

from tabdae.imputer.fitted import Fitted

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
