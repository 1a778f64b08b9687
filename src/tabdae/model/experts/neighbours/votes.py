"""What a row's nearest neighbours say of its cells."""

from dataclasses import dataclass

import numpy as np
import torch

from tabdae.model.experts.neighbours.metric import ABSENT, closeness, differences
from tabdae.model.experts.neighbours.search import Others, SearchSettings
from tabdae.model.experts.opinion import Opinion, Question
from tabdae.schema import Schema

_COMPARED_CELLS = 4096  # of the queries, at once; each meets every candidate


@dataclass(frozen=True)
class Neighbours:
    """How to find and weigh them. It holds no row."""

    search: SearchSettings
    metric: np.ndarray  # (features, targets)
    rows: int  # of the table that the stack was fitted on
    tilts: np.ndarray  # (targets,): how much a vote must suit the autoencoder's forecast
    incredible: float = 5.0  # a mean surprise, in spreads or nats, that halves the votes' weight
    enough_known: float = 0.4  # the share of a row below which votes count for less

    def opinion(self, question: Question, schema: Schema, others: Others) -> Opinion:
        """Its signals: how few rows carry the vote, their discord, and whether they are alike."""
        scaled, cells, forecast = question
        near, votes = self._votes(question, schema, others)
        numbers, count = question.numbers, len(question.numbers.rows)
        labels = cells.take(slice(count, None))
        centres, spreads = forecast.centres[numbers][:, None], forecast.spreads[numbers][:, None]
        places = labels.rows[:, None], schema.positions(labels.targets[:, None], votes[count:])
        offsets = ((votes[:count] - centres) / spreads).clip(-1e3, 1e3)
        surprises = -np.log(forecast.probabilities[places] + 1e-6)

        misfit = np.vstack([2 * np.log1p(offsets**2 / 4), surprises])
        logits = near - self.tilts[cells.targets, None] * misfit
        shares = np.exp((logits - logits.max(1, keepdims=True)).clip(min=-60))
        shares /= shares.sum(1, keepdims=True)
        shift = (shares[:count] * offsets).sum(1)
        scatter = (shares[:count] * (offsets - shift[:, None]) ** 2).sum(1)
        probabilities = np.zeros_like(forecast.probabilities)
        np.add.at(probabilities, places, shares[count:].astype(probabilities.dtype))

        surprise = (shares * np.vstack([np.abs(offsets), surprises])).sum(1)
        discord = np.concatenate([np.log(scatter + 0.02), surprise[count:].clip(max=5)])
        # Votes that the autoencoder all but rules out come from rows that are not alike after all.
        likeness = self._strengths(scaled, others)[cells.rows] / (
            1 + (surprise / self.incredible) ** 4
        )
        # Nor can neighbours extrapolate: all of them lie on one side of such a forecast.
        sides = np.where(near[:count] > -ABSENT / 2, offsets, np.nan)
        beyond = np.fmax(np.fmin.reduce(sides, 1), -np.fmax.reduce(sides, 1))
        likeness[:count] *= np.exp(-((1.5 * np.fmax(beyond, 0)) ** 2))
        return Opinion(
            centres[:, 0] + spreads[:, 0] * shift,
            spreads[:, 0] * np.sqrt(scatter.clip(max=9) + 0.25),
            probabilities,
            near.max(1) > -ABSENT / 2,
            (np.log((shares**2).sum(1)) / 2, discord / 2, np.log(likeness + 1e-12)),
        )

    def _votes(
        self, question: Question, schema: Schema, others: Others
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each candidate's closeness, and its scaled value or code: (cells, candidates) each."""
        scaled, cells, forecast = question
        reference, metric = others.reference, torch.tensor(self.metric)
        queries, found = reference.search(scaled, others.own, forecast.guess)
        votes = reference.scaled[found.numpy()[cells.rows], cells.targets[:, None]]
        near, size = np.empty(votes.shape, np.float32), max(1, _COMPARED_CELLS // len(schema))
        for start in range(0, len(scaled), size):
            part, own = slice(start, start + size), cells.rows // size == start // size
            features = differences(schema, queries.take(part), reference.rows.take(found[part]))
            asked = cells.rows[own] - start, cells.targets[own], votes[own]
            near[own] = closeness(metric, features, *map(torch.from_numpy, asked)).numpy()
        return near, np.nan_to_num(votes)

    def _strengths(self, scaled: np.ndarray, others: Others) -> np.ndarray:
        """Fewer rows are farther apart, and a row of many gaps is only like guesses: (rows,)."""
        autoencoder = others.reference.autoencoder
        known = ~autoencoder.schema.missing(scaled)[:, ~autoencoder.withheld]
        share = np.minimum(known.sum(1) / max(self.enough_known * known.shape[1], 1), 1)
        return share * min(1, len(others.reference) / self.rows) ** 0.5
