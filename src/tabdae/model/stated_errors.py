"""The error to expect of a table's fills: an RMSE, or a share of wrong labels.

It is measured on validation cells, and corrected for two ways in which they differ from the gaps.
"""

import numpy as np

from tabdae.constraints import Constraints
from tabdae.model.constraining import deviations
from tabdae.model.distribution import Distribution
from tabdae.model.model import Model
from tabdae.schema import Schema, turned

_PRIOR_GAPS = 5  # what it counts for that gaps are as hard as validation cells
_MISSED = 0.1  # the worth of the guess that cells which validation missed are unpredictable
_FAR = 3  # interquartile ranges from the median
_APART, _LONE = 8, 3  # wild cells lie so many times as far out as any other, and are so few


def expected_losses(
    constraints: Constraints, values: np.ndarray, distribution: Distribution
) -> np.ndarray:
    """What the model expects to lose in each cell, were it missing: (rows, targets)."""
    likeliest = np.maximum.reduceat(
        distribution.probabilities, distribution.schema.first_categories, 1
    )
    spreads = deviations(constraints, values, distribution) / distribution.scaling.unit
    return np.hstack([spreads**2, 1 - likeliest])


def hardness(at_gaps: np.ndarray, in_validation: np.ndarray) -> np.ndarray:
    """The ratio of two `expected_losses`. Gaps that depend on other columns may be the harder."""
    ratios = np.nansum(at_gaps, 0) / np.fmax(_mean(in_validation), 1e-12)
    return (ratios + _PRIOR_GAPS) / ((~np.isnan(at_gaps)).sum(0) + _PRIOR_GAPS)


def naive_errors(model: Model, values: np.ndarray, wild: np.ndarray) -> np.ndarray:
    """Of the average or the commonest label, over all cells that are not `wild`: (targets,)."""
    tame = np.where(wild, np.nan, values[:, : model.schema.targets])
    return _in_units(model, _naive_loss(model, tame))


def wild_cells(schema: Schema, values: np.ndarray) -> np.ndarray:
    """Isolated outliers, such as a subtotal, which tell nothing of the gaps: (rows, targets).

    A skewed column has none, since its tail leads up to its farthest values.
    """
    wild = np.zeros((len(values), schema.targets), bool)
    for variable, column in enumerate(values.T[: schema.continuous]):
        if np.isnan(column).all():
            continue
        first, median, third = np.nanquantile(column, [0.25, 0.5, 0.75])
        distances = np.nan_to_num(np.abs(column - median))
        far = distances > _FAR * (third - first)
        if third > first and 0 < far.sum() <= _LONE:
            wild[far, variable] = distances[far].min() > _APART * distances[~far].max()
    return wild


def stated_errors(
    model: Model, fills: np.ndarray, truth: np.ndarray, hardness: np.ndarray
) -> np.ndarray:
    """From validation cells, whose `truth` is NaN where not scored: (targets,).

    They may miss the few far values that make most of a column's variance, as the overall naive
    error shows. The less of a column is explained, the more of that shortfall is added.
    """
    loss, naive = _mean(_losses(model, fills, truth)), _naive_loss(model, truth)
    whole = model.naive_errors.copy()
    whole[: model.schema.continuous] = (whole[: model.schema.continuous] / model.scaling.unit) ** 2
    missed = _MISSED * np.maximum(whole - 2 * naive, 0)
    unexplained = np.minimum((loss + missed) / (naive + missed + 1e-12), 1)
    shortfall = unexplained**2 * (whole - naive)
    # Gaps look hard where they lie among those far values, which must not count twice.
    weight = np.where(shortfall > 0, np.minimum(hardness, 1), hardness)
    return _in_units(model, np.maximum(hardness * loss + weight * shortfall, 0))


def _naive_loss(model: Model, truth: np.ndarray) -> np.ndarray:
    fills = model.schema.likeliest(model.scaling.average[None], model.experts.frequencies[None])
    return _mean(_losses(model, fills, truth))


def _losses(model: Model, fills: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Squared errors in each variable's unit, with far outliers drawn in; 1 for a wrong label."""
    scaling, count = model.scaling, model.schema.continuous
    means, true = (scaling.restore(scaling.standardise(a[:, :count])) for a in (fills, truth))
    misses, angles = means - true, list(model.schema.cuts)
    misses[:, angles] = turned(misses[:, angles])
    losses = np.hstack([(misses / scaling.unit) ** 2, fills[:, count:] != truth[:, count:]])
    return np.where(np.isnan(truth), np.nan, losses)


def _mean(losses: np.ndarray) -> np.ndarray:
    """Of each column's cells, or NaN where it has none."""
    counts = (~np.isnan(losses)).sum(0)
    return np.nansum(losses, 0) / np.where(counts, counts, np.nan)


def _in_units(model: Model, losses: np.ndarray) -> np.ndarray:
    squares, shares = np.split(losses, [model.schema.continuous])
    return np.concatenate([np.sqrt(squares) * model.scaling.unit, shares.clip(max=1)])
