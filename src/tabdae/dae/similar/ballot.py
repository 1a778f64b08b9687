"""What similar rows say of some cells, beside what the networks believe."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tabdae.dae.similar.metric import closeness, differences
from tabdae.dae.similar.search import Others
from tabdae.dae.tuned.ensemble import Belief, batches
from tabdae.dae.tuned.predictor import Predictor
from tabdae.schema import Schema

_SEARCHED_ROWS = 65_536  # at once
_COMPARED_CELLS = 4096  # of the queries, at once; each meets every candidate


class Ballot(NamedTuple):
    """The first three are (cells,), and the rest (cells, candidates)."""

    rows: Tensor
    targets: Tensor
    numeric: Tensor
    closeness: Tensor
    votes: Tensor  # a code, or a number's offset from the networks' mean in the variable's unit
    surprise: Tensor  # of the networks at each vote; for a number, its offset in spreads


def ballots(
    predictor: Predictor, metric: np.ndarray, scaled: np.ndarray, others: Others, cells: np.ndarray
) -> Iterator[tuple[Belief, Ballot]]:
    """For each batch of rows, the belief and the votes on its `cells`: (rows, targets)."""
    schema, weights = predictor.ensemble.schema, torch.tensor(metric)
    reference, own = others
    for start in range(0, max(len(scaled), 1), _SEARCHED_ROWS):
        block = slice(start, start + _SEARCHED_ROWS)
        queries, found = reference.search(scaled[block], own[block])
        for part in batches(schema, len(found), _COMPARED_CELLS // len(schema)):
            belief = predictor.believe(scaled[block][part])
            rows, targets = np.nonzero(cells[block][part])
            votes = reference.scaled[found[part].numpy()[rows], targets[:, None]]
            features = differences(schema, queries.take(part), reference.rows.take(found[part]))
            index = torch.from_numpy(rows), torch.from_numpy(targets)
            near = closeness(weights, features, *index, torch.from_numpy(votes))
            judged = judge(predictor, belief, rows, targets, np.nan_to_num(votes))
            yield belief, Ballot(*index, index[1] < schema.continuous, near, *judged)


def judge(
    predictor: Predictor, belief: Belief, rows: np.ndarray, targets: np.ndarray, scaled: np.ndarray
) -> tuple[Tensor, Tensor]:
    """Scaled values for some cells, (cells, candidates), as a ballot's votes and surprise."""
    schema = predictor.ensemble.schema
    votes, surprise = scaled.astype(np.float32), np.empty(scaled.shape, np.float32)
    numeric = targets < schema.continuous

    at, scaling = (rows[numeric], targets[numeric]), predictor.scaling.take(targets[numeric, None])
    means, spreads = belief.means[at][:, None], belief.spreads[at][:, None]
    surprise[numeric] = ((scaled[numeric] - scaling.standardise(means)) / spreads).clip(-1e3, 1e3)
    votes[numeric] = (scaling.restore(scaled[numeric]) - means) / scaling.unit

    places = positions(schema, targets[~numeric], scaled[~numeric])
    surprise[~numeric] = -np.log(belief.probabilities[rows[~numeric, None], places] + 1e-6)
    return torch.from_numpy(votes), torch.from_numpy(surprise)


def positions(schema: Schema, targets: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Where labels, (cells, candidates), lie among the categories of all variables."""
    starts = np.array([span.start for span in schema.spans]) - schema.continuous
    return starts[targets, None] + codes.astype(np.intp)
