"""Fills, predictions of a column, and embeddings."""

import warnings
from collections.abc import Hashable

import numpy as np
import pandas as pd

from tabdae.imputer.fitted import Fitted, Query
from tabdae.imputer.levels import level_probabilities, levels


class UnfilledWarning(UserWarning):
    """Gaps remain, in columns for which nothing may be invented."""


def fill(fitted: Fitted, query: Query) -> pd.DataFrame:
    fills = fitted.model.fill(query.values, query.others, fitted.model.only(*fitted.filled))
    _report_unfilled(fitted, query.frame)
    return fitted.encoder.fill(query.frame, fills, fitted.filled)


def predict(fitted: Fitted, query: Query, variable: int, name: Hashable) -> pd.Series:
    fills = fitted.model.fill(_without(query, variable), query.others, fitted.model.only(variable))
    decoded = fitted.encoder.decode(variable, fills[:, variable])
    cells = pd.Series(decoded, query.frame.index, name=name)
    return cells.astype("int64") if cells.dtype == "Int64" else cells


def probabilities(fitted: Fitted, query: Query, variable: int) -> pd.DataFrame:
    schema, column = fitted.model.schema, fitted.column(variable)
    batches = fitted.model.distributions(
        _without(query, variable), query.others, fitted.model.only(variable)
    )
    if variable >= schema.continuous:
        labels, span = column.categories, schema.category_span(variable)
        parts = [batch.probabilities[:, span].astype(float) for _, batch in batches]
    elif (values := levels(fitted, variable)) is not None:
        labels = column.decode(values).tolist()
        parts = [level_probabilities(batch, variable, values) for _, batch in batches]
    else:
        raise ValueError(
            f'probabilities need categories or a few levels, but "{column.name}" is a '
            f"{column.kind}; use intervals, or declare its kind"
        )
    chances = np.vstack(parts)
    header = pd.Index(labels, tupleize_cols=False)
    return pd.DataFrame(chances / chances.sum(1, keepdims=True), query.frame.index, header)


def embed(fitted: Fitted, query: Query) -> pd.DataFrame:
    return pd.DataFrame(fitted.model.embed(query.values), query.frame.index).add_prefix("embedding")


def _without(query: Query, variable: int) -> np.ndarray:
    values = query.values.copy()
    values[:, variable] = np.nan
    return values


def _report_unfilled(fitted: Fitted, frame: pd.DataFrame) -> None:
    kept = [
        column
        for column in fitted.encoder.columns
        if column.kind in ("identifier", "empty", "text")
    ]
    labels = fitted.encoder.locate(frame) if kept else {}
    holed = [
        f'"{column.name}" ({column.kind})'
        for column in kept
        if column.name in labels and frame[labels[column.name]].isna().any()
    ]
    if holed:
        remedy = 'if a kind is wrong, declare another, as in kinds={COLUMN: "category"}'
        message = f"gaps are left empty in {', '.join(holed)}; {remedy}"
        warnings.warn(message, UnfilledWarning, stacklevel=7)
