"""Multiple imputation: a row's missing cells drawn one after another, each given those before."""

import numpy as np
import pandas as pd
from scipy.special import gammaincinv, ndtri

from tabdae.dae.similar.search import Others
from tabdae.dae.tuned.ensemble import Belief
from tabdae.dae.tuned.scaling import Scaling
from tabdae.imputer.calibration import Calibration
from tabdae.imputer.fitted import Fitted, Query
from tabdae.imputer.levels import level_probabilities, levels

_WIDEST = 0.999  # the share of errors, from the least, that can be drawn
_USUAL = 3.0  # spreads


def completed(fitted: Fitted, query: Query, seed: int, number: int, start: int = 0) -> pd.DataFrame:
    """The query's rows, which begin at position `start` of a table, in its draw of that number."""
    generator = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(number,)))
    drawn = draw(fitted, query.values, generator, query.others, start)
    return fitted.encoder.fill(query.frame, drawn, fitted.filled)


def draw(
    fitted: Fitted,
    values: np.ndarray,
    generator: np.random.Generator,
    others: Others | None = None,
    start: int = 0,
) -> np.ndarray:
    """A copy of `values`, (rows, slots), with every missing target drawn.

    A cell's random numbers are fixed by its row's position, counted from `start`. So generators
    that are seeded alike give the chunks of a table the draw that they would give the whole.
    """
    model, targets, drawn = fitted.model, fitted.model.schema.targets, values.copy()
    shared, calibration = _ModelError(fitted, generator), model.calibration(others)
    stream = np.random.PCG64(generator.integers(2**63)).advance(start * 2 * targets)
    order, chances = np.random.Generator(stream).random((len(values), 2, targets)).swapaxes(0, 1)
    # A variable that is never an input cannot inform the others, so it must follow them.
    order += 1 + ~model.withheld[:targets]
    counts = np.isnan(drawn[:, :targets]).sum(1)
    for turn in range(counts.max(initial=0)):
        rows, done = np.flatnonzero(counts > turn), 0
        for belief in model.beliefs(drawn[rows], others and others.take(rows)):
            batch = rows[done : (done := done + len(belief.means))]
            gaps = np.isnan(drawn[batch, :targets])
            turns = (order[batch] * gaps).argmax(1)
            unknown = (gaps.sum(1) - 1) / max(1, len(model.schema) - 1)
            belief, chance = shared.shift(belief, drawn[batch]), chances[batch, turns]
            errors = _errors(calibration, belief.spreads, chance, unknown)
            drawn[batch, turns] = _cells(fitted, belief, errors, turns, chance)
    return drawn


class _ModelError:
    """One draw of the model's own error, which all rows share.

    Without it Rubin's rules would give errors that are too small. It is that of a linear regression
    on the row: a random linear function of variance 1 / cells along each whitened direction,
    and more toward the rows of a target's gaps where few of its cells lie.
    """

    def __init__(self, fitted: Fitted, generator: np.random.Generator) -> None:
        self._model = fitted.model
        schema, predictor = fitted.model.schema, fitted.model.predictor
        shares = np.append(np.ones(schema.continuous), predictor.frequencies)
        self._owners = schema.target_owners
        self._cells = fitted.model.counts[self._owners] * shares
        directions = 1 + len(predictor.ensemble.basis["mean"])
        self._slopes = generator.standard_normal((directions, len(shares)))
        self._unseen = generator.standard_normal(len(shares)) / np.sqrt(shares.clip(min=0.25))

    def shift(self, belief: Belief, values: np.ndarray) -> Belief:
        predictor, continuous = self._model.predictor, self._model.schema.continuous
        whitened = predictor.ensemble.whiten(self._model.scale(values))
        lengths = 1 + (whitened**2).sum(1, keepdims=True)
        shifts = (self._slopes[0] + whitened @ self._slopes[1:]) / np.sqrt(self._cells + lengths)
        unseen = self._model.overlap.errors(predictor.ensemble, whitened, belief.spreads)
        shifts += self._unseen * unseen[:, self._owners]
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
    `unknown`. (rows, continuous), (rows,), (rows,) -> as the first.
    """
    signed = _WIDEST * (2 * chances[:, None] - 1)
    held_out = np.sign(signed) * calibration.reach(np.abs(signed)) * spreads
    normal = ndtri((1 + signed) / 2) * np.minimum(spreads, 1)
    return held_out + unknown[:, None] * (normal - held_out)


def _cells(
    fitted: Fitted, belief: Belief, errors: np.ndarray, turns: np.ndarray, chances: np.ndarray
) -> np.ndarray:
    """For each row, the value that the variable whose turn it is stays below with that chance."""
    predictor = fitted.model.predictor
    schema, scaling = predictor.ensemble.schema, predictor.scaling
    centres, edges = scaling.centre(belief.means, belief.spreads), predictor.ensemble.basis["edges"]
    # The farthest errors are mistyped cells, often of other columns, which tell nothing of how far
    # this one can pass the range that it has shown.
    usual = _USUAL * np.minimum(belief.spreads, 1)
    ends = np.minimum(edges[0], centres - usual), np.maximum(edges[-1], centres + usual)
    numbers = scaling.restore((centres + errors).clip(*ends))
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
