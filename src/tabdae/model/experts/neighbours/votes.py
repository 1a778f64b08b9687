"""What a row's nearest neighbours say of its cells."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from tabdae.model.batching import slices
from tabdae.model.experts.neighbours.distance import ABSENT, closeness, differences, guessed_shares
from tabdae.model.experts.neighbours.search import Reference, SearchSettings, Similar
from tabdae.model.experts.opinion import Cells, Opinion, Question

# So many cells meet every candidate at once, which then stay in the processor's cache.
_COMPARED_CELLS, _TALLIED_CELLS = 1536, 384


@dataclass(frozen=True)
class Neighbours:
    """How to find and weigh them. It holds no row."""

    search: SearchSettings
    metric: np.ndarray  # (features, targets)
    rows: int  # of the table that the stack was fitted on
    tilts: np.ndarray  # (targets,): how much a vote must suit the autoencoder's forecast
    answered: np.ndarray  # (targets,): those that they vote on
    halving_surprise: float = 5.0  # in spreads or nats: a mean one that halves the votes' weight
    enough_known: float = 0.4  # the share of a row below which votes count for less

    def located(self, questions: Sequence[Question], similar: Sequence[Similar]) -> list[Similar]:
        """Each question's `similar` with its nearest rows, which are faster sought together."""
        guesses = [one.forecast.guess[np.unique(self._asked(one).rows)] for one in questions]
        nearest = similar[0].reference.index.nearest(np.vstack(guesses))
        found = np.split(nearest, np.cumsum([len(guess) for guess in guesses[:-1]], dtype=int))
        return [own._replace(nearest=near) for own, near in zip(similar, found, strict=True)]

    def opinion(self, question: Question, similar: Similar) -> Opinion:
        """Its signals: how few rows carry the vote, their discord, and whether they are alike."""
        voted = self._opinion(question._replace(cells=self._asked(question)), similar)
        return voted.among(question, self.answered[question.cells.targets])

    def _asked(self, question: Question) -> Cells:
        return question.cells.take(self.answered[question.cells.targets])

    def _opinion(self, question: Question, similar: Similar) -> Opinion:
        (scaled, cells, forecast), numbers = question, question.numbers
        schema = similar.reference.autoencoder.schema
        near, votes = self._votes(question, similar)
        count, probabilities = len(numbers.rows), forecast.probabilities
        if count < len(cells.rows):
            probabilities = np.zeros(probabilities.shape, probabilities.dtype)
        centres, spreads = forecast.centres[numbers], forecast.spreads[numbers]
        tilts = self.tilts[cells.targets, None].astype(np.float32)
        shift, scatter, beyond, focus, surprise = np.zeros((5, len(cells.rows)))
        for part in slices(0, count, _TALLIED_CELLS):
            offsets = votes[part] - centres[part, None].astype(np.float32)
            offsets = (offsets / spreads[part, None].astype(np.float32)).clip(-1e3, 1e3)
            shares = _softmax(near[part] - 2 * tilts[part] * np.log(1 + offsets**2 / 4))
            shift[part] = mean = _dot(shares, offsets)
            scatter[part] = _dot(shares, (offsets - mean[:, None]) ** 2)
            focus[part], surprise[part] = _dot(shares, shares), _dot(shares, np.abs(offsets))
            beyond[part] = _beyond(offsets, near[part])
        for part in slices(count, len(cells.rows), _TALLIED_CELLS):
            rows, targets = cells.take(part)
            places = schema.positions(targets[:, None], votes[part])
            places += rows[:, None] * probabilities.shape[1]
            surprises = -np.log(forecast.probabilities.take(places) + 1e-6)
            shares = _softmax(near[part] - tilts[part] * surprises)
            np.add.at(probabilities.reshape(-1), places.ravel(), shares.ravel())
            focus[part], surprise[part] = _dot(shares, shares), _dot(shares, surprises)

        discord = np.concatenate([np.log(scatter[:count] + 0.02), surprise[count:].clip(max=5)])
        # Votes that the autoencoder all but rules out come from rows that are not alike after all.
        likeness = self._strengths(scaled, similar.reference)[cells.rows] / (
            1 + (surprise / self.halving_surprise) ** 4
        )
        likeness *= np.exp(-((1.5 * beyond) ** 2))  # nor can neighbours extrapolate
        # Rows that are chosen for their likeness to guesses agree, however unsure those are.
        unread = schema.missing(scaled) | similar.reference.autoencoder.withheld
        guessed = guessed_shares(self.metric, unread)[numbers]
        variances = scatter[:count].clip(max=9) + 0.25
        return Opinion(
            centres + spreads * shift[:count],
            spreads * np.sqrt(variances + guessed * (1 - variances).clip(min=0)),
            probabilities,
            near.max(1) > -ABSENT / 2,
            (np.log(focus) / 2, discord / 2, np.log(likeness + 1e-12)),
        )

    def _votes(self, question: Question, similar: Similar) -> tuple[np.ndarray, np.ndarray]:
        """Each candidate's closeness, and its scaled value or code: (cells, candidates) each."""
        used, places = np.unique(question.cells.rows, return_inverse=True)
        scaled, cells = question.scaled[used], Cells(places, question.cells.targets)
        (reference, own, nearest), metric = similar, torch.tensor(self.metric)
        guess, schema = question.forecast.guess[used], reference.autoencoder.schema
        queries, candidates = reference.search(scaled, own[used], guess, nearest)
        found, order = candidates.numpy(), cells.rows.argsort(kind="stable")
        near, votes = np.empty((2, len(order), found.shape[1]), np.float32)
        firsts = cells.rows[order].searchsorted(np.arange(len(scaled) + 1))
        for part in slices(0, len(scaled), max(1, _COMPARED_CELLS // len(schema))):
            own = order[firsts[part.start] : firsts[part.stop]]
            rows, targets = cells.take(own)
            said = reference.votes.take(found[rows] + targets[:, None] * (len(reference) + 1))
            compared = (
                queries.take(np.arange(part.start, part.stop)),
                reference.rows.take(found[part]),
            )
            asked = map(torch.from_numpy, (rows - part.start, targets, said))
            near[own] = closeness(metric, differences(schema, *compared), *asked).numpy()
            votes[own] = torch.from_numpy(said).nan_to_num_().numpy()
        return near, votes

    def _strengths(self, scaled: np.ndarray, reference: Reference) -> np.ndarray:
        """Fewer rows are farther apart, and a row of many gaps is only like guesses: (rows,)."""
        autoencoder = reference.autoencoder
        known = ~autoencoder.schema.missing(scaled)[:, ~autoencoder.withheld]
        share = np.minimum(known.sum(1) / max(self.enough_known * known.shape[1], 1), 1)
        return share * min(1, len(reference) / self.rows) ** 0.5


def _softmax(logits: np.ndarray) -> np.ndarray:
    # The square of a smaller share would be subnormal, and slow.
    shares = np.exp(np.maximum(logits - logits.max(1, keepdims=True), -40))
    return shares / np.einsum("ij->i", shares)[:, None]


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", first, second)


def _beyond(offsets: np.ndarray, near: np.ndarray) -> np.ndarray:
    """How far a forecast lies outside the range of all votes, in its spreads: (cells,)."""
    absent = (near <= -ABSENT / 2) * np.float32(ABSENT)
    sides = np.maximum((offsets + absent).min(1), (absent - offsets).min(1))
    return np.where(sides < ABSENT / 2, sides.clip(min=0), 0)
