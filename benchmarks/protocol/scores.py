"""Scores of fills, stated errors, intervals and draws, against the cells that were hidden.

`table` is the truth and `holed` is what the imputer was given. All frames have the same rows.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import euclidean_distances

_CONTINUOUS = 20  # distinct values; with fewer, whole-number ends cover more than they promise
_NEGLIGIBLE = 0.01  # of the mean or mode's error


def column_errors(table: pd.DataFrame, holed: pd.DataFrame, filled: pd.DataFrame) -> pd.Series:
    """Each incomplete column's RMSE, or share of wrong labels. A number left empty is the mean."""
    errors = {}
    for name in _incomplete(holed):
        hidden = holed[name].isna().to_numpy()
        truth, fills = table[name][hidden], filled[name][hidden]
        if truth.dtype == "category":
            errors[name] = np.mean(fills.to_numpy() != truth.to_numpy())
        else:
            differences = fills.fillna(holed[name].mean()).to_numpy() - truth.to_numpy()
            errors[name] = np.sqrt(np.mean(differences**2))
    return pd.Series(errors)


def column_scores(table: pd.DataFrame, holed: pd.DataFrame, filled: pd.DataFrame) -> pd.Series:
    """Each column's error over that of the mean or mode, where that errs."""
    return (column_errors(table, holed, filled) / _naive_errors(table, holed)).dropna()


def stated_over_true(
    table: pd.DataFrame, holed: pd.DataFrame, filled: pd.DataFrame, stated: pd.Series
) -> pd.Series:
    """Each column's stated error over its true one. Two negligible errors count as equal."""
    naive = _naive_errors(table, holed)
    true = column_scores(table, holed, filled).clip(lower=_NEGLIGIBLE)
    return ((stated.astype(float) / naive).clip(lower=_NEGLIGIBLE) / true).dropna()


def coverage(
    table: pd.DataFrame, holed: pd.DataFrame, lower: pd.DataFrame, upper: pd.DataFrame
) -> dict[str, float]:
    """The share of continuous columns' hidden cells that intervals hold, and their width in SDs."""
    numbers = table[_incomplete(holed)].select_dtypes("number")
    truth = numbers.loc[:, numbers.nunique() > _CONTINUOUS]
    lower, upper = lower.reindex_like(truth), upper.reindex_like(truth)
    hidden = holed[truth.columns].isna()
    covered = ((lower <= truth) & (truth <= upper)).astype(float).where(hidden)
    return {
        "coverage": covered.mean(axis=None),
        "worst column": covered.mean().min(),
        "width": ((upper - lower) / truth.std()).where(hidden).mean(axis=None),
    }


def gross_errors(table: pd.DataFrame, holed: pd.DataFrame, filled: pd.DataFrame) -> dict[str, int]:
    """In positive columns: hidden cells, fills over ten times off, and fills of 0 or less."""
    numbers = table.select_dtypes("number")
    positive = numbers.columns[(numbers > 0).all()]
    ratios = (filled[positive] / table[positive]).to_numpy(float)[holed[positive].isna().to_numpy()]
    return {
        "hidden": len(ratios),
        "ten times off": int(np.sum(~((ratios >= 0.1) & (ratios <= 10)))),
        "zero": int(np.sum(ratios <= 0)),
    }


def energy_distance(table: pd.DataFrame, draws: Sequence[pd.DataFrame]) -> float:
    """Between true and drawn rows, one-hot and standardised by the truth; mean over draws."""
    truth = pd.get_dummies(table, dtype=float)
    scale = truth.std().replace(0, 1)

    def points(frame: pd.DataFrame) -> np.ndarray:
        one_hot = pd.get_dummies(frame.astype(table.dtypes), dtype=float)
        return ((one_hot - truth.mean()) / scale).to_numpy()

    real = points(table)
    distances = [
        2 * euclidean_distances(real, drawn).mean() - euclidean_distances(drawn).mean()
        for drawn in map(points, draws)
    ]
    return float(np.mean(distances) - euclidean_distances(real).mean())


def crps(table: pd.DataFrame, holed: pd.DataFrame, draws: Sequence[pd.DataFrame]) -> float:
    """The continuous ranked probability score, E|X − y| − E|X − X′|/2, as a mean over columns.

    The estimate is unbiased for any number of draws from two. Numbers are in standard deviations,
    and two labels are 0 or 1 apart.
    """
    scores = []
    for name in _incomplete(holed):
        hidden = holed[name].isna().to_numpy()
        values = np.stack([frame[name].to_numpy()[hidden] for frame in [table, *draws]])
        if table[name].dtype == "category":
            apart = (values[:, None] != values).mean(-1)
        else:
            apart = np.abs(values[:, None] - values).mean(-1) / (table[name].std() or 1)
        pairs = len(draws) * (len(draws) - 1)
        scores.append(apart[0, 1:].mean() - apart[1:, 1:].sum() / pairs / 2)
    return float(np.mean(scores))


def geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean(skipna=False)))


def _incomplete(holed: pd.DataFrame) -> pd.Index:
    return holed.columns[holed.isna().any()]


def _naive_errors(table: pd.DataFrame, holed: pd.DataFrame) -> pd.Series:
    modes = {name: column.mode()[0] for name, column in holed.select_dtypes("category").items()}
    errors = column_errors(table, holed, holed.fillna(modes))
    return errors[errors > 0]
