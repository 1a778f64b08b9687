"""How strongly a model's belief speaks against the value in a cell.

The evidence is ln(chance of this value in a wrong cell / its chance in a right one). Units cancel
in that ratio, so numbers, dates and labels share one scale.
"""

import numpy as np
from scipy.special import beta

from tabdae.dae.tuned.ensemble import Belief
from tabdae.imputer.fitted import Fitted
from tabdae.imputer.levels import level_probabilities, levels
from tabdae.imputer.model import Model

_ARBITRARY = 0.75  # the share of wrong cells that are not some other row's value
_TAIL = 4  # degrees of freedom of the error on a right number
_LEVEL, _REACH = 0.8, 1.53  # that share of Student's t₄ lies within that reach
_LEAST_SPREAD = 0.01  # in standard deviations, for a column that the others determine
_FAR = 10.0  # in standard deviations from the column's average
_FAR_TAIL = 6  # beyond it, a right value's chance falls as this power, whatever its row says
_FEW_CELLS = 10  # each as many more cut the doubt about a number's model by a factor of e
_DOUBT = 0.002  # the chance that a right label has nothing to do with its row
_DOUBT_AMONG_ZEROS = 0.2  # the same for a right number, in a column of many zeros


def evidence(fitted: Fitted, variable: int, cells: np.ndarray, belief: Belief) -> np.ndarray:
    """Against a target's values, (rows,), from a belief that was formed without them.

    Infinity also stands for a label that the encoder does not know.
    """
    model, column = fitted.model, fitted.column(variable)
    if variable >= model.schema.continuous:
        return _against_labels(model, variable, cells, belief)
    found = _against_numbers(model, variable, cells, belief)
    allowed = (column.low <= cells) & (cells <= column.high)
    if (values := levels(fitted, variable)) is not None:
        codes = np.rint(np.where(allowed, cells - column.low, 0)).astype(np.intp)
        average = model.predictor.scaling.average[None]
        naive = belief._replace(means=average, spreads=np.ones_like(average))
        chances = level_probabilities(fitted, variable, values, belief)
        shares = level_probabilities(fitted, variable, values, naive)[0]
        found = np.where(allowed, _against_codes(codes, chances, shares), found)
    novel = _against_novelty(model.counts[variable])
    return np.where(allowed, found, novel if column.labels else np.maximum(found, novel))


def _against_labels(model: Model, variable: int, cells: np.ndarray, belief: Belief) -> np.ndarray:
    span, rows = model.schema.category_span(variable), model.counts[variable]
    shares = model.predictor.frequencies[span]
    counts = np.rint(shares * (rows + len(shares) / 2) - 0.5)  # each share has half a cell added
    known = np.isfinite(cells)
    codes = np.where(known, cells, 0).astype(np.intp)
    found = _against_codes(codes, belief.probabilities[:, span], shares)
    novel = _against_novelty(rows, counts[counts <= 2].sum())
    return np.where(known & (counts[codes] > 0), found, novel)


def _against_novelty(rows: int, rare_cells: float = 0) -> float:
    """A new label is about as likely as the rare ones are together (Good and Turing)."""
    return np.log(_ARBITRARY * (rows + 1) / (rare_cells + 0.5))


def _against_codes(codes: np.ndarray, chances: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """`chances`, (rows, codes), are those in each row, and `shares` those in the whole column."""
    wrong = (1 - _ARBITRARY) * shares[codes] + _ARBITRARY / len(shares)
    right = (1 - _DOUBT) * chances[np.arange(len(codes)), codes] + _DOUBT * shares[codes]
    return np.log(wrong / right)


def _against_numbers(model: Model, variable: int, cells: np.ndarray, belief: Belief) -> np.ndarray:
    scaling, count = model.predictor.scaling.take(np.array(variable)), model.counts[variable]
    # From a handful of cells, a model may be sure of itself by chance.
    size, log_doubt = 1.0, -(count + 1) / _FEW_CELLS
    if not np.isnan(scaling.variation):
        # Among many zeros an amount is rare, so it lies many deviations out, and far beyond the
        # usual error. The yardstick is then an amount's own size, E[x²] / E[x].
        ratio = scaling.deviation * scaling.width / scaling.average
        size, log_doubt = ratio + 1 / ratio, max(log_doubt, np.log(_DOUBT_AMONG_ZEROS))
    with np.errstate(over="ignore"):  # u is as the scaling has it, but with no limit
        u = np.arcsinh(((cells - scaling.origin) / scaling.width).clip(-1e308, 1e308))
        distances = np.abs(cells - scaling.average) / scaling.unit / (size * _FAR)
    far = _FAR_TAIL * np.log(distances.clip(1, 1e308))
    if scaling.deviation == 0:
        return np.where(u == 0, np.log(1 - _ARBITRARY), _against_novelty(count)) + far
    standard, spreads = (u - scaling.shift) / scaling.deviation, belief.spreads[:, variable]
    misses = standard - scaling.centre(belief.means[:, variable], spreads)
    reach = model.alone.reach(np.full((1, model.schema.continuous), _LEVEL))[0, variable]
    in_row = _log_student(misses, _TAIL, np.maximum(spreads * reach / _REACH, _LEAST_SPREAD))
    in_column = _log_student(standard, 6, 0.8 * size)  # of variance about size²
    wrong = _log_mix(in_column, _log_student(standard, 1, 3 * size), np.log(_ARBITRARY))
    return wrong - _log_mix(in_row, in_column, log_doubt) + far


def _log_mix(first: np.ndarray, second: np.ndarray, log_share: float) -> np.ndarray:
    """The log-density of a mixture that has that share of the `second`."""
    with np.errstate(invalid="ignore"):  # for missing cells
        return np.logaddexp(first + np.log1p(-np.exp(log_share)), second + log_share)


def _log_student(x: np.ndarray, freedom: float, scale: np.ndarray | float) -> np.ndarray:
    """The log-density of Student's t, in a form that does not overflow."""
    width = scale * freedom**0.5
    return -(freedom + 1) * np.log(np.hypot(1, x / width)) - np.log(width * beta(0.5, freedom / 2))
