"""Prediction intervals for missing numbers."""

from numbers import Real

import numpy as np
import pandas as pd

from tabdae.imputer.fitted import Fitted, Query
from tabdae.imputer.predicting import inapplicable
from tabdae.model import Cells
from tabdae.table.censoring import sides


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
        cells = query.frame[label].array
        present = column.read(cells) if column.codes else query.values[:, variable]
        if query.frame[label].dtype.kind == "f":  # an infinity is present, too
            present = query.frame[label].to_numpy(float, na_value=np.nan)
        beyond = sides(cells) if column.tails else np.zeros(len(cells))
        present = np.where(beyond, column.read(cells), present) if column.tails else present
        if name in fitted.encoder.missing:
            present = np.where(fitted.encoder.gaps(name, cells), np.nan, present)
        gaps = np.isnan(present) & (variable in fitted.filled)
        lower[label] = np.where(
            gaps, column.snap(np.minimum(low, mean)), np.where(beyond < 0, column.low, present)
        )
        upper[label] = np.where(
            gaps, column.snap(np.maximum(high, mean)), np.where(beyond > 0, column.high, present)
        )
    return pd.DataFrame(lower, query.frame.index), pd.DataFrame(upper, query.frame.index)


def _ends(fitted: Fitted, query: Query, rows: np.ndarray, level: float) -> np.ndarray:
    """(low, fill and high; rows; continuous). A cell that was declared not to apply has none."""
    model, schema = fitted.model, fitted.model.schema
    asked = model.constraints.linked(model.only(*range(schema.continuous)))
    found = np.full((3, len(rows), schema.targets), np.nan)
    levels = np.array([[0.5 - level / 2], [0.5 + level / 2]])
    for part, distribution in model.distributions(
        query.values[rows], query.others and query.others.take(rows), asked
    ):
        values = query.values[rows[part]]
        cells, filled = (
            Cells.where(np.isnan(values[:, : schema.continuous])),
            model.completed(values, distribution),
        )
        ends = np.stack([np.zeros_like(filled), np.ones_like(filled)])  # those of a truth value
        ends[:, *cells] = distribution.quantile(cells, levels)
        low, high = model.constraints.narrow(values, distribution.moments[0], filled, ends)
        empty = inapplicable(fitted, values, filled, found=False)
        found[:, part] = np.where(empty, np.nan, [low, filled, high])
    return found[..., : schema.continuous]
