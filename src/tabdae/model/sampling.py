"""Multiple imputation: a row's missing cells drawn one after another, each given those before."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tabdae.duplicates import digests
from tabdae.model import related_rows
from tabdae.model.batching import batches
from tabdae.model.constraining import restricted
from tabdae.model.distribution import Distribution
from tabdae.model.experts.opinion import Cells
from tabdae.model.experts.others import Others
from tabdae.model.model import Model
from tabdae.model.parameter_error import ParameterError

_USUAL = 3.0  # spreads
_WIDEST = 0.9998  # the share of a distribution, about its middle, that can be drawn


def draw_copies(
    model: Model,
    values: np.ndarray,
    seed: int,
    numbers: Sequence[int],
    snap: Callable[[int, np.ndarray], np.ndarray],
    others: Others | None = None,
    start: int = 0,
) -> np.ndarray:
    """The copies of those `numbers`, with every missing target drawn: (copies, rows, slots).

    `snap` gives the nearest values that a continuous variable can hold. A cell's random numbers
    are fixed by the seed, the copy's number and the row's position, counted from `start`. So the
    chunks of a table get the draws that the whole would, and a copy is the same beside any others.
    """
    targets, constraints = model.schema.targets, model.constraints
    generators = [np.random.default_rng([seed, 1 + number]) for number in numbers]
    error = ParameterError(model, generators)
    begun = [_begin(model, values, generator, others, start) for generator in generators]
    known, levels = map(np.vstack, zip(*begun, strict=True))  # one copy below the other
    copies, rows = np.divmod(np.arange(len(known)), len(values) or 1)
    # A variable that is never an input cannot inform the others, so it must follow them.
    order = uniforms(np.random.default_rng([seed, 0]), start, len(values), targets)
    order += 1 + ~model.withheld[:targets]
    order[:, constraints.optional] /= 4  # as must one that may turn out not to apply
    order[:, model.schema.components[:targets]] = 0  # they follow from their angle
    order = order[rows]

    drawn, deviations = known.copy(), np.zeros(levels.shape)
    while len(open_ := np.flatnonzero((ranks := order * np.isnan(drawn[:, :targets])).any(1))):
        next_ = ranks[open_].argmax(1)
        asked, sampled = next_[:, None] == np.arange(targets), drawn[open_, :targets]
        for at, distribution, guess in _predicted(model, drawn[open_], rows[open_], asked, others):
            own, cells = open_[at], Cells(np.arange(len(at)), next_[at])
            limits = distribution.plausible(cells, model.experts.autoencoder.extremes)
            distribution = error.applied(distribution, guess, copies[own])
            distribution = restricted(constraints, known[own], distribution, drawn[own])
            level = levels[own, cells.targets]
            deviations[own, cells.targets] = distribution.moments[1][cells]
            sampled[at, cells.targets] = _sample(model, distribution, cells, level).clip(*limits)
        lined = constraints.along_lines(drawn[open_, :targets], sampled, levels[open_, next_])
        drawn[open_, next_] = lined[asked]
        for target in np.unique(next_[next_ < model.schema.continuous]).tolist():
            own = open_[next_ == target]
            drawn[own, target] = snap(target, drawn[own, target])
    drawn[:, :targets] = constraints.complete(known, drawn[:, :targets], deviations)
    return model.schema.with_components(drawn).reshape(len(numbers), *values.shape)


def _begin(
    model: Model,
    values: np.ndarray,
    generator: np.random.Generator,
    others: Others | None,
    start: int,
) -> tuple[np.ndarray, np.ndarray]:
    """One copy's values, with the constants of its subjects, and a level for each target."""
    levels = uniforms(generator, start, len(values), model.schema.targets)
    if others and others.kin:
        generator = others.kin.history.generator(generator)
        values = related_rows.settled(values, others.kin, model.marginal, generator)
        levels = related_rows.tied(levels, others.kin, generator)
    return values, 0.5 + _WIDEST * (levels - 0.5)


def uniforms(generator: np.random.Generator, start: int, rows: int, columns: int) -> np.ndarray:
    """The rows from `start` on of an endless table of uniform random numbers."""
    stream = np.random.PCG64(generator.integers(2**63)).advance(start * columns)
    return np.random.Generator(stream).random((rows, columns))


def _predicted(
    model: Model, values: np.ndarray, rows: np.ndarray, asked: np.ndarray, others: Others | None
) -> Iterator[tuple[np.ndarray, Distribution, np.ndarray]]:
    """In batches: positions in `values`, their distribution, and the Gaussian's guess of each.

    Copies of a row are predicted once for as long as they agree, as all do on its first gap.
    """
    states = digests(np.column_stack([rows, values])).sum(1)
    _, firsts, states = np.unique(states, return_index=True, return_inverse=True)
    lent = others and others.take(rows[firsts])
    for part, question, opinions in model.questions(values[firsts], lent, asked[firsts]):
        distribution, guess = model.stacked(question, opinions), question.forecast.guess
        sharing = np.flatnonzero((part.start <= states) & (states < part.stop))
        for some in batches(model.schema, len(sharing)):
            own = states[sharing[some]] - part.start
            yield sharing[some], distribution.take(own), guess[own]


def _sample(
    model: Model, distribution: Distribution, cells: Cells, levels: np.ndarray
) -> np.ndarray:
    """A heavy tail is learned from typos too, so it may not carry a draw far past the range."""
    drawn = np.nan_to_num(distribution.sample(cells, levels))
    angles = np.isin(cells.targets, list(model.schema.cuts))
    numbers = cells.take(numeric := (cells.targets < model.schema.continuous) & ~angles)
    centres = distribution.centres[numbers]
    reach = _USUAL * distribution.spreads[numbers].clip(max=1)
    least, most = model.experts.autoencoder.extremes[:, numbers.targets]
    ends = np.array([np.minimum(least, centres - reach), np.maximum(most, centres + reach)])
    low, high = model.scaling.take(numbers.targets).restore(ends + np.array([[-1e-3], [1e-3]]))
    drawn[numeric] = drawn[numeric].clip(low, high)
    return drawn
