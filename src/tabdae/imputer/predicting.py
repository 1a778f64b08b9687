"""Fills, predictions of a column, and embeddings."""

import warnings
from collections.abc import Hashable

import numpy as np
import pandas as pd

from tabdae.dae.tuned.ensemble import batches
from tabdae.imputer.fitted import Fitted, Query
from tabdae.imputer.levels import level_probabilities, levels


class UnfilledWarning(UserWarning):
    """Gaps remain, in columns for which nothing may be invented."""


def fill(fitted: Fitted, query: Query) -> pd.DataFrame:
    fills = fitted.model.fill(query.values, query.others)
    _report_unfilled(fitted, query.frame)
    return fitted.encoder.fill(query.frame, fills, fitted.filled)


def predict(fitted: Fitted, query: Query, variable: int, name: Hashable) -> pd.Series:
    fills = fitted.model.fill(_without(query, variable), query.others)
    decoded = fitted.encoder.decode(variable, fills[:, variable])
    cells = pd.Series(decoded, query.frame.index, name=name)
    return cells.astype("int64") if cells.dtype == "Int64" else cells


def probabilities(fitted: Fitted, query: Query, variable: int) -> pd.DataFrame:
    schema, column = fitted.model.schema, fitted.column(variable)
    beliefs = fitted.model.beliefs(_without(query, variable), query.others)
    if variable >= schema.continuous:
        labels, span = column.categories, schema.category_span(variable)
        parts = [belief.probabilities[:, span].astype(float) for belief in beliefs]
    elif (values := levels(fitted, variable)) is not None:
        labels = column.decode(values).tolist()
        parts = [level_probabilities(fitted, variable, values, belief) for belief in beliefs]
    else:
        raise ValueError(
            f'probabilities need categories or a few levels, but "{column.name}" is a '
            f"{column.kind}; use intervals, or declare its kind"
        )
    chances = np.vstack(parts)
    header = pd.Index(labels, tupleize_cols=False)
    return pd.DataFrame(chances / chances.sum(1, keepdims=True), query.frame.index, header)


def embed(fitted: Fitted, query: Query) -> pd.DataFrame:
    model, scaled = fitted.model, fitted.model.scale(query.values)
    parts = [
        model.predictor.ensemble.embed(scaled[part]) for part in batches(model.schema, len(scaled))
    ]
    return pd.DataFrame(np.vstack(parts), query.frame.index).add_prefix("embedding")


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
