"""Multiple imputation: a row's missing cells drawn one after another, each given those before."""

import numpy as np

from tabdae.dae.similar.search import Reference
from tabdae.dae.tuned.ensemble import Belief
from tabdae.dae.tuned.scaling import Scaling
from tabdae.imputer.fitted import Fitted
from tabdae.imputer.levels import level_probabilities, levels


def draw(
    fitted: Fitted,
    values: np.ndarray,
    generator: np.random.Generator,
    reference: Reference | None = None,
    own: np.ndarray | None = None,
) -> np.ndarray:
    """A copy of `values`, (rows, slots), with every missing target drawn."""
    model, drawn = fitted.model, values.copy()
    doubt = _Doubt(fitted, generator)
    while len(rows := np.flatnonzero(np.isnan(drawn[:, : model.schema.targets]).any(1))):
        gaps = np.isnan(drawn[rows, : model.schema.targets])
        # A variable that is never an input cannot inform the others, so it must follow them.
        order = generator.random(gaps.shape) + 1 + ~model.withheld[: model.schema.targets]
        turns, start = (order * gaps).argmax(1), 0
        for belief in model.beliefs(drawn[rows], reference, None if own is None else own[rows]):
            part = slice(start, start := start + len(belief.means))
            belief = doubt.shift(belief, drawn[rows[part]])
            numbers = _draw_numbers(fitted, belief, reference, generator)
            for variable in np.unique(turns[part]).tolist():
                turn = turns[part] == variable
                cells = _draw_cells(fitted, variable, belief, numbers, turn, generator)
                drawn[rows[part][turn], variable] = cells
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


def _draw_numbers(
    fitted: Fitted, belief: Belief, reference: Reference | None, generator: np.random.Generator
) -> np.ndarray:
    """With errors of the sizes that held-out cells showed: (rows, continuous)."""
    scaling, uniform = fitted.model.predictor.scaling, generator.uniform(-1, 1, belief.means.shape)
    errors = np.sign(uniform) * fitted.model.calibration(reference).reach(np.abs(uniform) * 0.999)
    usual = scaling.restore(scaling.centre(belief.means, belief.spreads) + errors * belief.spreads)
    if (zeros := np.flatnonzero(~np.isnan(scaling.variation))).size:
        means, spreads = belief.means[:, zeros], belief.spreads[:, zeros]
        usual[:, zeros] = _draw_zero_or_more(scaling.take(zeros), means, spreads, generator)
    return usual


def _draw_zero_or_more(
    scaling: Scaling, means: np.ndarray, spreads: np.ndarray, generator: np.random.Generator
) -> np.ndarray:
    """0 or a gamma draw, with the predicted mean and variance. A symmetric error is never 0."""
    sizes = np.maximum(means / scaling.width, 1e-12)
    moment = (
        1 + (spreads * scaling.deviation / sizes) ** 2
    )  # the mean square, over the mean squared
    chances = np.minimum((1 + scaling.variation) / moment, 1)
    variation = np.maximum(chances * moment - 1, 1e-12)
    draws = generator.gamma(1 / variation, variation) * sizes * scaling.width / chances
    return np.where(generator.random(means.shape) < chances, draws, 0.0)


def _draw_cells(
    fitted: Fitted,
    variable: int,
    belief: Belief,
    numbers: np.ndarray,
    rows: np.ndarray,
    generator: np.random.Generator,
) -> np.ndarray:
    schema = fitted.model.schema
    if variable >= schema.continuous:
        return _choose(belief.probabilities[rows, schema.category_span(variable)], generator)
    if (values := levels(fitted, variable)) is None:
        return fitted.column(variable).snap(numbers[rows, variable])
    theirs = Belief(*(part[rows] for part in belief))
    return values[_choose(level_probabilities(fitted, variable, values, theirs), generator)]


def _choose(weights: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    totals = weights.cumsum(1)
    return (totals < generator.random((len(weights), 1)) * totals[:, -1:]).sum(1)
