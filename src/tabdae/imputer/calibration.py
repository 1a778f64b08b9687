"""How large errors really are, from held-out cells that had no part in choosing the model."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from tabdae.dae.tuned.ensemble import Belief
from tabdae.dae.tuned.predictor import Predictor
from tabdae.dae.tuned.relations import EXACT
from tabdae.schema import Schema

_LEVELS = np.concatenate([np.linspace(0, 0.98, 50), [0.99, 0.995, 0.999, 1]])
_POOLED_CELLS = 60  # what the errors of all variables count for, beside a variable's own
_PRIOR_CELLS = 5  # likewise a heavy-tailed prior, which matters only in a tiny table
_ALIKE_CELLS = 15  # what it counts for that variables are alike in the scale of their errors
_FAR = 5.0
_PRIOR = np.abs(np.random.default_rng(0).standard_t(3, 2000))


class Answers(NamedTuple):
    """What is kept of the beliefs about held-out cells."""

    fills: np.ndarray  # (rows, targets)
    spreads: np.ndarray  # (rows, continuous)

    @classmethod
    def of(cls, schema: Schema, beliefs: Iterable[Belief]) -> Self:
        parts = [(likeliest(schema, belief), belief.spreads) for belief in beliefs]
        return cls(*map(np.vstack, zip(*parts, strict=True)))


@dataclass(frozen=True)
class Calibration:
    reaches: np.ndarray  # (levels, continuous): quantiles of an error's size, in spreads
    errors: np.ndarray  # (targets,): RMSE or the share of wrong labels; NaN with no cell to tell
    naive_errors: np.ndarray  # the same for the average or the commonest label

    @classmethod
    def fit(cls, predictor: Predictor, answers: Answers, truth: np.ndarray) -> Self:
        """From the `answers` about scaled `truth` that is NaN where not scored."""
        schema, scaling = predictor.ensemble.schema, predictor.scaling
        fills, spreads = answers
        centres = scaling.centre(fills[:, : schema.continuous], spreads)
        sizes = np.abs(truth[:, : schema.continuous] - centres) / spreads
        sizes[(scaling.deviation == 0) | (spreads < 100 * EXACT)] = np.nan  # mere rounding
        columns = [own[~np.isnan(own)] for own in sizes.T]
        factors = _factors(columns)
        pooled = np.concatenate([[], *(own / f for own, f in zip(columns, factors, strict=True))])
        worths = min(_POOLED_CELLS, len(pooled)), _PRIOR_CELLS / (1 + len(pooled) / 50)
        reaches = [
            _quantiles(own, [(pooled * factor, worths[0]), (_PRIOR, worths[1])])
            for own, factor in zip(columns, factors, strict=True)
        ]
        naive = likeliest(
            schema, Belief(scaling.average[None], spreads, predictor.frequencies[None])
        )
        return cls(
            np.array(reaches).reshape(-1, len(_LEVELS)).T.copy(),
            *(_errors(predictor, guesses, truth) for guesses in (fills, naive)),
        )

    def times(self, factors: np.ndarray) -> Self:
        return replace(self, reaches=self.reaches * factors)

    def reach(self, levels: np.ndarray) -> np.ndarray:
        """The size in spreads that an error stays below with each chance: (rows, continuous)."""
        places = np.interp(levels, _LEVELS, np.arange(len(_LEVELS)))
        below = places.astype(np.intp).clip(max=len(_LEVELS) - 2)
        low, high = (np.take_along_axis(self.reaches, below + step, 0) for step in (0, 1))
        return low + (high - low) * (places - below)


def widening(measured: Answers, final: Answers, truth: np.ndarray) -> np.ndarray:
    """What carries reaches over from `measured` to `final`, which went on to learn their cells.

    Spreads shrink in those steps, partly by rote, so intervals keep the widths that were measured.
    """
    before, after = np.log(measured.spreads), np.log(final.spreads)
    scored = ~np.isnan(truth[:, : before.shape[1]])
    return np.exp(((before - after) * scored).sum(0) / (scored.sum(0) + 1))


def likeliest(schema: Schema, belief: Belief) -> np.ndarray:
    """The mean of each number and the code of each likeliest label: (rows, targets)."""
    ends = np.cumsum(schema.categories, dtype=np.intp)
    codes = [part.argmax(1) for part in np.split(belief.probabilities, ends, 1)[:-1]]
    return np.column_stack([belief.means, *codes])


def _factors(columns: list[np.ndarray]) -> list[float]:
    """How large each variable's sizes are beside the others'. Fewer cells tell this than a tail."""
    drawn_in = [own.clip(max=_FAR) for own in columns]
    usual = (sum(own.sum() for own in drawn_in) + 1) / (sum(map(len, drawn_in)) + 1)
    return [(own.sum() / usual + _ALIKE_CELLS) / (len(own) + _ALIKE_CELLS) for own in drawn_in]


def _quantiles(own: np.ndarray, borrowed: list[tuple[np.ndarray, float]]) -> np.ndarray:
    samples = [(own, len(own)), *borrowed]
    sizes = np.concatenate([sample for sample, _ in samples])
    weights = np.concatenate([np.full(len(s), worth / max(len(s), 1)) for s, worth in samples])
    return np.quantile(sizes, _LEVELS, weights=weights, method="inverted_cdf")


def _errors(predictor: Predictor, fills: np.ndarray, truth: np.ndarray) -> np.ndarray:
    schema, scaling = predictor.ensemble.schema, predictor.scaling
    numbers, labels = slice(schema.continuous), slice(schema.continuous, schema.targets)
    squares = ((fills[:, numbers] - scaling.restore(truth[:, numbers])) / scaling.unit) ** 2
    scored = ~np.isnan(truth[:, : schema.targets])
    totals = np.where(scored, np.hstack([squares, fills[:, labels] != truth[:, labels]]), 0).sum(0)
    errors = totals / np.where(scored.any(0), scored.sum(0), np.nan)
    errors[numbers] = np.sqrt(errors[numbers]) * scaling.unit
    return errors
