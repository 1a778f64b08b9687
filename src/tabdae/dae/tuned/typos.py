"""Numbers that the rest of their row contradicts, and that would lead its other fills astray.

Such a row is predicted twice, as it is and without that number, and gets a mixture of the two.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tabdae.dae.tuned.ensemble import Ensemble, Forecast, batches

_ODD, _ABSURD = 3.0, 7.0  # standard deviations, between which suspicion grows
_USUAL_CAUTION, _PRIOR_CELLS = 0.8, 2
_LABEL_VARIANCE = 0.1  # a lesser squared shift of probabilities counts for less than a cell
_ROWS, _CELLS, _TURNS = 4000, 60_000, 4


class _SecondOpinion(NamedTuple):
    rows: Tensor  # (suspects,)
    suspicion: Tensor  # (suspects, 1), up to 1
    forecast: Forecast  # of those rows, each with its worst number hidden


def wary_forecast(ensemble: Ensemble, scaled: np.ndarray, caution: np.ndarray) -> Forecast:
    """For one batch. `caution`, (targets,), is the second opinion's share at full suspicion."""
    first, schema = ensemble.predict(scaled), ensemble.schema
    if opinion := _second_opinion(ensemble, scaled, first):
        rows, suspicion, second = opinion
        shares = suspicion * torch.tensor(caution)[schema.target_owners]
        numbers, labels = shares.tensor_split([schema.continuous], 1)
        shifts = second.centres - first.centres[rows]
        variances = first.spreads[rows].square().lerp(second.spreads.square(), numbers)
        first.spreads[rows] = (variances + numbers * (1 - numbers) * shifts.square()).sqrt()
        first.centres[rows] += numbers * shifts
        first.chances[rows] = first.chances[rows].lerp(second.chances, labels.float())
    return first


def deserved_caution(ensemble: Ensemble, table: np.ndarray) -> np.ndarray:
    """How often the second opinion is the better one in `table`, for each target: (targets,).

    An odd number may be just what tells of a target, as a low price tells of a coupon. Held-out
    cells would meet too few such rows, so the rows that were learned from are asked.
    """
    schema, generator = ensemble.schema, np.random.default_rng(0)
    rows = table[generator.permutation(len(table))[: min(_ROWS, _CELLS // len(schema))]]
    turns = generator.integers(_TURNS, size=(len(rows), len(schema)))
    totals = np.outer([_USUAL_CAUTION, 1], np.full(schema.targets, _PRIOR_CELLS))
    for turn in range(_TURNS):
        for part in batches(schema, len(rows)):
            totals += _verdicts(ensemble, rows[part], turns[part] == turn)
    return np.minimum(totals[0] / totals[1], _USUAL_CAUTION)


def _verdicts(ensemble: Ensemble, rows: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """How many `hidden` cells side with the second opinion, and how many tell: (2, targets)."""
    schema, shown = ensemble.schema, ensemble.schema.hide(rows, hidden)
    first = ensemble.predict(shown)
    if not (opinion := _second_opinion(ensemble, shown, first)):
        return np.zeros((2, schema.targets))
    suspects, suspicion, second = opinion
    truth, owners = torch.tensor(rows)[suspects], torch.tensor(schema.target_owners)
    before = torch.cat([first.centres, first.chances], 1)[suspects]
    shifts = torch.cat([second.centres, second.chances], 1) - before
    misses = ensemble.network.layout.vector(truth)[:, : len(owners)] - before
    along, sizes = (
        truth.new_zeros(len(truth), schema.targets).index_add(1, owners, shifts * other)
        for other in (misses, shifts)
    )
    variances = torch.full_like(sizes, _LABEL_VARIANCE)
    variances[:, : schema.continuous] = second.spreads.square()
    scored = torch.tensor(hidden & ~schema.missing(rows))[suspects, : schema.targets]
    worths = suspicion * scored * sizes / (sizes + variances)
    return torch.stack([worths * (along / (sizes + 1e-12)).clamp(0, 1), worths]).sum(1).numpy()


def _second_opinion(
    ensemble: Ensemble, scaled: np.ndarray, first: Forecast
) -> _SecondOpinion | None:
    """A number that is merely extreme is believed: only what its residual adds to that counts."""
    values = torch.tensor(scaled)
    numbers = values[:, : ensemble.schema.continuous]
    excess = (first.residuals.square() - numbers.square()).nan_to_num()
    if not len(rows := (excess > _ODD**2).any(1).nonzero()[:, 0]):
        return None
    squares, worst = excess[rows].max(1, keepdim=True)
    suspicion = ((squares.sqrt() - _ODD) / (_ABSURD - _ODD)).clamp(max=1)
    without = values[rows].scatter(1, worst, torch.nan)
    return _SecondOpinion(rows, suspicion, ensemble.predict(without.numpy()))
