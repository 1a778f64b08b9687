"""Prediction intervals for missing numbers."""

from numbers import Real

import numpy as np
import pandas as pd

from tabdae.imputer.fitted import Fitted, Query
from tabdae.model import Cells


def intervals(fitted: Fitted, query: Query, level: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Lower and upper ends over the numeric columns. Both ends of a present cell are its value."""
    if not (isinstance(level, Real) and 0 < level < 1):
        raise ValueError(f"level must be between 0 and 1, such as 0.9, got {level!r}")
    continuous = fitted.model.schema.continuous
    rows = np.flatnonzero(np.isnan(query.values[:, :continuous]).any(1))
    ends = np.stack([query.values[:, :continuous]] * 3)
    ends[:, rows] = _ends(fitted, query, rows, level)
    lower, upper = {}, {}
    for name, label in fitted.encoder.locate(query.frame).items():
        if fitted.encoder.column(name).kind not in ("number", "count"):
            continue
        variable = fitted.encoder.index(name)
        column, (low, mean, high) = fitted.column(variable), ends[:, :, variable]
        if column.whole:  # rounding inward loses no value that the cell can take
            low, high = np.ceil(low), np.floor(high)
        present = query.values[:, variable]
        if query.frame[label].dtype.kind == "f":  # an infinity is present, too
            present = query.frame[label].to_numpy(float, na_value=np.nan)
        gaps = np.isnan(present) & (variable in fitted.filled)
        lower[label] = np.where(gaps, column.snap(np.minimum(low, mean)), present)
        upper[label] = np.where(gaps, column.snap(np.maximum(high, mean)), present)
    return pd.DataFrame(lower, query.frame.index), pd.DataFrame(upper, query.frame.index)


def _ends(fitted: Fitted, query: Query, rows: np.ndarray, level: float) -> np.ndarray:
    """(low, mean and high; rows; continuous)"""
    model, values = fitted.model, query.values[rows]
    asked = model.only(*range(model.schema.continuous))
    ends = np.full((3, len(rows), model.schema.continuous), np.nan)
    levels = np.array([[0.5 - level / 2], [0.5 + level / 2]])
    for part, distribution in model.distributions(
        values, query.others and query.others.take(rows), asked
    ):
        cells = Cells.where(np.isnan(values[part, : model.schema.continuous]))
        low, mean, high = ends[:, part]
        low[cells], high[cells] = distribution.quantile(cells, levels)
        mean[:] = distribution.means
    return ends
