"""Numbers that all but follow from a few others: a total, a change of units, an end and its start.

The networks see softened values in single precision, and blur what a line in original units gives
to the last digit.
"""

from dataclasses import dataclass

import numpy as np

from tabdae.model.experts.autoencoder.ensemble import Autoencoder
from tabdae.model.masks import Trial
from tabdae.model.scaling import Scaling

_EXACT = 1e-9  # the least spread, in standard deviations
_MOST_INPUTS = 6
_ROWS = 2000
_UNEXPLAINED = 0.2  # of the target's deviation, at most
_GAIN = 0.5  # a line is kept only if it errs at most this share as much as the stack


@dataclass(frozen=True)
class Relation:
    """A line over numbers that are measured from their average, in their unit."""

    target: int
    inputs: np.ndarray  # (inputs,)
    slopes: np.ndarray  # (inputs + 1,), the last being the intercept
    error: float

    def predict(self, numbers: np.ndarray) -> np.ndarray:
        """(rows, continuous) -> (rows,), NaN where an input is missing."""
        return numbers[:, self.inputs] @ self.slopes[:-1] + self.slopes[-1]


def find_relations(
    autoencoder: Autoencoder, scaling: Scaling, scaled: np.ndarray, trial: Trial, means: np.ndarray
) -> tuple[Relation, ...]:
    """The lines that hold in `scaled`, and that beat the stack's `means` on the trial's cells.

    They are sought among the inputs that the Gaussian leans on most.
    """
    continuous = autoencoder.schema.continuous
    numbers, shown, truth = (
        _measure(scaling, scaling.restore(rows[:, :continuous]))
        for rows in (scaled, trial.shown, trial.truth)
    )
    means = _measure(scaling, means)
    if len(numbers) > _ROWS:  # so that the rows of a line come from the whole table
        numbers = np.random.default_rng(0).permutation(numbers)
    precision = autoencoder.basis["precision"][:continuous, :continuous]
    readable = ~autoencoder.withheld[:continuous] & (scaling.deviation > 0)
    relations = []
    for target in np.flatnonzero(scaling.deviation > 0).tolist():
        ranked = np.argsort(-np.abs(precision[target]) / np.sqrt(precision.diagonal()))
        inputs = ranked[readable[ranked] & (ranked != target)][:_MOST_INPUTS]
        if line := _fit_line(numbers, target, inputs):
            misses = np.abs([line.predict(shown), means[:, target]] - truth[:, target])
            if _beats(*misses[:, ~np.isnan(misses[0])]):
                relations.append(line)
    return tuple(relations)


def apply_relations(
    relations: tuple[Relation, ...],
    scaling: Scaling,
    scaled: np.ndarray,
    centres: np.ndarray,
    spreads: np.ndarray,
) -> None:
    """Overwrite `centres` and `spreads` wherever all of a line's inputs are known."""
    if not relations:
        return
    numbers = _measure(scaling, scaling.restore(scaled[:, : len(scaling.unit)]))
    for line in relations:
        own, predicted = scaling.take(np.array(line.target)), line.predict(numbers)
        known = ~np.isnan(predicted)
        means, reach = own.average + own.unit * predicted[known], own.unit * line.error
        widths = (own.standardise(means + reach) - own.standardise(means - reach)) / 2
        spreads[known, line.target] = widths = widths.clip(min=_EXACT)
        centres[known, line.target] = own.centre(means, widths)


def _measure(scaling: Scaling, numbers: np.ndarray) -> np.ndarray:
    return (numbers - scaling.average) / scaling.unit


def _beats(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """In the typical miss too, so that one outlier cannot decide; by more, the fewer the cells."""
    if len(ours) < 2:
        return False
    gain = _GAIN ** (1 + 3 / len(ours))
    return all(size(ours) < gain * size(theirs) for size in (np.linalg.norm, np.median))


def _fit_line(numbers: np.ndarray, target: int, ranked: np.ndarray) -> Relation | None:
    """On the first few of the `ranked` inputs. A longer line must halve the typical miss."""
    best, least = None, np.inf
    for count in range(1, len(ranked) + 1):
        columns = numbers[:, [*ranked[:count], target]]
        rows = columns[~np.isnan(columns).any(1)][:_ROWS]
        if len(rows) < 4 * (count + 1):
            break
        design = np.column_stack([rows[:, :-1], np.ones(len(rows))])
        slopes = np.linalg.lstsq(design, rows[:, -1])[0]
        misses = np.abs(design @ slopes - rows[:, -1])
        error = float(np.linalg.norm(misses) / np.sqrt(len(rows) - count - 1))
        if (
            error + _EXACT < _UNEXPLAINED * rows[:, -1].std()
            and np.median(misses) + _EXACT < least / 2
        ):
            best, least = Relation(target, ranked[:count], slopes, error), np.median(misses)
    return best
