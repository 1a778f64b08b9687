"""Multiple imputation: a row's missing cells drawn one after another, each given those before."""

import numpy as np
import pandas as pd
from scipy.special import gammaincinv, ndtri

from tabdae.dae.similar.search import Reference
from tabdae.dae.tuned.ensemble import Belief
from tabdae.dae.tuned.scaling import Scaling
from tabdae.imputer.calibration import Calibration
from tabdae.imputer.fitted import Fitted, Query
from tabdae.imputer.levels import level_probabilities, levels

_WIDEST = 0.999  # the share of errors, from the least, that can be drawn


def completed(fitted: Fitted, query: Query, seed: int, number: int, start: int = 0) -> pd.DataFrame:
    """The query's rows, which begin at position `start` of a table, in its draw of that number."""
    generator = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(number,)))
    drawn = draw(fitted, query.values, generator, query.reference, query.own, start)
    return fitted.encoder.fill(query.frame, drawn, fitted.filled)


def draw(
    fitted: Fitted,
    values: np.ndarray,
    generator: np.random.Generator,
    reference: Reference | None = None,
    own: np.ndarray | None = None,
    start: int = 0,
) -> np.ndarray:
    """A copy of `values`, (rows, slots), with every missing target drawn.

    A cell's random numbers are fixed by its row's position, counted from `start`. So generators
    that are seeded alike give the chunks of a table the draw that they would give the whole.
    """
    model, targets, drawn = fitted.model, fitted.model.schema.targets, values.copy()
    doubt, calibration = _Doubt(fitted, generator), model.calibration(reference)
    stream = np.random.PCG64(generator.integers(2**63)).advance(start * 2 * targets)
    order, chances = np.random.Generator(stream).random((len(values), 2, targets)).swapaxes(0, 1)
    # A variable that is never an input cannot inform the others, so it must follow them.
    order += 1 + ~model.withheld[:targets]
    while len(rows := np.flatnonzero(np.isnan(drawn[:, :targets]).any(1))):
        done = 0
        for belief in model.beliefs(drawn[rows], reference, None if own is None else own[rows]):
            batch = rows[done : (done := done + len(belief.means))]
            gaps = np.isnan(drawn[batch, :targets])
            turns = (order[batch] * gaps).argmax(1)
            unknown = (gaps.sum(1) - 1) / max(1, len(model.schema) - 1)
            belief, chance = doubt.shift(belief, drawn[batch]), chances[batch, turns]
            errors = _errors(calibration, belief.spreads, chance, unknown)
            drawn[batch, turns] = _cells(fitted, belief, errors, turns, chance)
    return drawn


class _Doubt:
    """One draw of the model's own error, which all rows share.

    Without it Rubin's rules would give errors that are too small. It is that of a linear regression
    on the row: a random linear function of variance 1 / cells along each whitened direction.
    """

    def __init__(self, fitted: Fitted, generator: np.random.Generator) -> None:
        self._model = fitted.model
        schema, predictor = fitted.model.schema, fitted.model.predictor
        self._basis = predictor.ensemble.basis
        self._whitening = np.linalg.cholesky(self._basis["precision"].astype(float))
        labels = np.repeat(fitted.model.counts[schema.continuous :], schema.categories)
        self._cells = np.append(
            fitted.model.counts[: schema.continuous], labels * predictor.frequencies
        )
        self._slopes = generator.standard_normal((1 + len(self._whitening), len(self._cells)))

    def shift(self, belief: Belief, values: np.ndarray) -> Belief:
        predictor, continuous = self._model.predictor, self._model.schema.continuous
        guess = predictor.ensemble.guess(self._model.scale(values)).numpy()
        whitened = (guess - self._basis["mean"]) @ self._whitening
        lengths = 1 + (whitened**2).sum(1, keepdims=True)
        shifts = (self._slopes[0] + whitened @ self._slopes[1:]) / np.sqrt(self._cells + lengths)
        # Held-out errors already hold the model's share, so the row's own noise gives it up.
        spreads = belief.spreads * np.sqrt(self._cells / (self._cells + lengths))[:, :continuous]
        centres = predictor.scaling.centre(belief.means, belief.spreads)
        means = predictor.scaling.mean(centres + belief.spreads * shifts[:, :continuous], spreads)
        return Belief(means, spreads, belief.probabilities * np.exp(shifts[:, continuous:]))


def _errors(
    calibration: Calibration, spreads: np.ndarray, chances: np.ndarray, unknown: np.ndarray
) -> np.ndarray:
    """The standardised error that each number stays below with its row's chance.

    Held-out cells lay in nearly full rows, and their errors tell nothing of a cell in an empty one,
    which varies as its whole column does. So an error is normal as far as the rest of the row is
    `unknown` and the cell is unexplained. (rows, continuous), (rows,), (rows,) -> as the first.
    """
    signed = _WIDEST * (2 * chances[:, None] - 1)
    held_out = np.sign(signed) * calibration.reach(np.abs(signed)) * spreads
    unexplained = np.minimum(spreads, 1)
    normal = ndtri((1 + signed) / 2) * unexplained
    return held_out + unknown[:, None] * unexplained**2 * (normal - held_out)


def _cells(
    fitted: Fitted, belief: Belief, errors: np.ndarray, turns: np.ndarray, chances: np.ndarray
) -> np.ndarray:
    """For each row, the value that the variable whose turn it is stays below with that chance."""
    schema, scaling = fitted.model.schema, fitted.model.predictor.scaling
    numbers = scaling.restore(scaling.centre(belief.means, belief.spreads) + errors)
    cells = np.empty(len(turns))
    for variable in np.unique(turns).tolist():
        rows = np.flatnonzero(turns == variable)
        if variable >= schema.continuous:
            weights = belief.probabilities[rows, schema.category_span(variable)]
            cells[rows] = _choose(weights, chances[rows])
        elif (values := levels(fitted, variable)) is not None:
            theirs = Belief(*(part[rows] for part in belief))
            weights = level_probabilities(fitted, variable, values, theirs)
            cells[rows] = values[_choose(weights, chances[rows])]
        else:
            at = rows, variable
            if not np.isnan(scaling.variation[variable]):
                own = scaling.take(np.array([variable]))
                numbers[at] = _zero_or_more(
                    own, belief.means[at], belief.spreads[at], chances[rows]
                )
            cells[rows] = fitted.column(variable).snap(numbers[at])
    return cells


def _zero_or_more(
    scaling: Scaling, means: np.ndarray, spreads: np.ndarray, chances: np.ndarray
) -> np.ndarray:
    """0 or a gamma draw, with the predicted mean and variance. A symmetric error is never 0."""
    sizes = np.maximum(means / scaling.width, 1e-12)
    moment = 1 + (spreads * scaling.deviation / sizes) ** 2  # the mean square over the mean squared
    positive = np.minimum((1 + scaling.variation) / moment, 1)
    variation = np.maximum(positive * moment - 1, 1e-6)
    quantiles = gammaincinv(1 / variation, np.maximum(1 - (1 - chances) / positive, 0))
    return quantiles * variation * sizes * scaling.width / positive


def _choose(weights: np.ndarray, chances: np.ndarray) -> np.ndarray:
    totals = weights.cumsum(1)
    return (totals < chances[:, None] * totals[:, -1:]).sum(1)
