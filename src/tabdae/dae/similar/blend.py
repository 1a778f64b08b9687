"""How much similar rows count beside the networks, cell by cell."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from tabdae.dae.optimisers import ClippedAdam
from tabdae.dae.runner import Runner, Weights
from tabdae.dae.similar.ballot import Ballot, ballots, judge, positions
from tabdae.dae.similar.metric import ABSENT
from tabdae.dae.similar.search import Others, Reference
from tabdae.dae.tuned.ensemble import Belief
from tabdae.dae.tuned.predictor import Predictor

# The terms of a gate, for a number and for a label: how sharply distance counts, how much a vote
# must suit the networks' belief, and the weight of the votes: a base, and its change with how few
# rows carry them and with how much they disagree.
_PRIOR = np.array([[0.0, 0.3, -1.0, 0.0, -0.5], [0.0, 0.3, -0.5, 0.0, 0.0]], np.float32)
_PULL = (3.0, 3.0)  # toward that prior, on the terms that targets share and on each one's own
_INCREDIBLE = 5.0  # a mean surprise, in spreads or nats, that halves the weight of the votes
_ENOUGH_KNOWN = 0.4  # the share of a row below which votes count for less
_STEPS = 40


@dataclass(frozen=True)
class Blend:
    metric: np.ndarray  # (features, targets)
    gates: np.ndarray  # (targets, terms)
    rows: int  # of the reference that the gates were fitted on

    @classmethod
    def fit(
        cls,
        predictor: Predictor,
        metric: np.ndarray,
        reference: Reference,
        shown: np.ndarray,
        held_out: np.ndarray,
    ) -> Self:
        """The gates that best predict `held_out`, NaN where not scored, from the rows `shown`."""
        schema = predictor.ensemble.schema
        ballot, truth, chances = _gather(predictor, metric, reference, shown, held_out)
        kinds = (torch.arange(schema.targets) >= schema.continuous).long()
        squares = torch.zeros(schema.targets).index_add(0, ballot.targets, truth.square())
        typical = (squares + 1e-6) / (ballot.targets.bincount(minlength=schema.targets) + 1e-3)
        agree, variances = (ballot.votes == truth[:, None]).float(), typical[ballot.targets]

        def gates(weights: Weights) -> Tensor:
            return (torch.tensor(_PRIOR) + weights["shared"])[kinds] + weights["own"]

        def loss(weights: Weights) -> Tensor:
            shares, weight = _weigh(gates(weights), ballot)
            misses = (weight * (shares * ballot.votes).sum(1) - truth).square() / (2 * variances)
            surprises = -(chances.lerp((shares * agree).sum(1), weight) + 0.02).log()
            pulls = (
                pull * w.square().sum() for pull, w in zip(_PULL, weights.values(), strict=True)
            )
            return torch.where(ballot.numeric, misses, surprises).sum() + sum(pulls)

        start = {
            "shared": torch.zeros(_PRIOR.shape),
            "own": torch.zeros(len(kinds), _PRIOR.shape[1]),
        }
        runner = Runner(start, loss, ClippedAdam(0.1, 0.0, torch.inf), ())
        runner.run([()] * _STEPS)
        return cls(metric, gates(runner.weights).numpy(), len(reference))

    def beliefs(self, predictor: Predictor, scaled: np.ndarray, others: Others) -> Iterator[Belief]:
        """The networks' beliefs, in batches, blended with the votes on each gap."""
        gaps = np.isnan(scaled[:, : len(self.gates)])
        strength = min(1, len(others.reference) / self.rows) ** 0.5  # fewer rows are farther apart
        # Where little of a row is known, its candidates are only like the guesses at the rest.
        ensemble = predictor.ensemble
        known = ~ensemble.schema.missing(scaled)[:, ~ensemble.basis["withheld"]]
        strengths = strength * np.minimum(known.sum(1) / max(_ENOUGH_KNOWN * known.shape[1], 1), 1)
        for belief, ballot in ballots(predictor, self.metric, scaled, others, gaps):
            batch, strengths = np.split(strengths, [len(belief.means)])
            self._apply(predictor, ballot, belief, batch)
            yield belief

    def _apply(
        self, predictor: Predictor, ballot: Ballot, belief: Belief, strengths: np.ndarray
    ) -> None:
        """Move `belief`, in place, toward the votes, with a strength for each row."""
        schema = predictor.ensemble.schema
        shares, weight = (part.numpy() for part in _weigh(torch.tensor(self.gates), ballot))
        rows, targets, numeric, _, votes, surprise = (part.numpy() for part in ballot)
        weight = weight * strengths[rows]

        at = rows[numeric], targets[numeric]
        shift = (weight * (shares * votes).sum(1))[numeric]
        belief.means[at] += shift * predictor.scaling.unit[at[1]]
        scatter = (shares * surprise**2).sum(1) - (shares * surprise).sum(1) ** 2
        belief.spreads[at] *= np.sqrt(1 + weight * (scatter.clip(0, 9) - 0.75))[numeric]

        kept = np.ones((len(belief.means), len(schema.categories)), np.float32)
        kept[rows[~numeric], targets[~numeric] - schema.continuous] = 1 - weight[~numeric]
        belief.probabilities[:] *= np.repeat(kept, schema.categories, 1)
        at = rows[~numeric, None], positions(schema, targets[~numeric], votes[~numeric])
        np.add.at(belief.probabilities, at, (weight[:, None] * shares)[~numeric])


def _gather(
    predictor: Predictor,
    metric: np.ndarray,
    reference: Reference,
    shown: np.ndarray,
    held_out: np.ndarray,
) -> tuple[Ballot, Tensor, Tensor]:
    """One ballot on all held-out cells, their truth as a vote, and each true label's chance."""
    cells, start, parts = ~np.isnan(held_out[:, : metric.shape[1]]), 0, []
    for belief, ballot in ballots(predictor, metric, shown, reference.others(shown), cells):
        rows, targets = ballot.rows.numpy(), ballot.targets.numpy()
        truth = held_out[start + rows, targets]
        vote, surprise = judge(predictor, belief, rows, targets, truth[:, None])
        parts.append((*ballot, vote[:, 0], (-surprise[:, 0].abs()).exp()))
        start += len(belief.means)
    *fields, votes, chances = map(torch.cat, zip(*parts, strict=True))
    return Ballot(*fields), votes, chances


def _weigh(gates: Tensor, ballot: Ballot) -> tuple[Tensor, Tensor]:
    """Each candidate's share of the vote, and the vote's weight against the networks."""
    sharpness, tilt, base, fewness, discord = gates[ballot.targets].unbind(1)
    surprise, numeric = ballot.surprise, ballot.numeric
    best = ballot.closeness.amax(1, keepdim=True)
    misfit = torch.where(numeric[:, None], 2 * torch.log1p(surprise.square() / 4), surprise)
    logits = (ballot.closeness - best) * sharpness.exp()[:, None] - tilt[:, None] * misfit
    shares = logits.clamp(min=-60).softmax(1)  # smaller shares would be denormal, which is slow
    mean = (shares * surprise).sum(1)
    variance = ((shares * surprise.square()).sum(1) - mean.square()).clamp(min=0)
    disagreement = torch.where(numeric, (variance + 0.02).log(), mean.clamp(max=5))
    odds = base + (fewness * shares.square().sum(1).log() + discord * disagreement) / 2
    # Votes that the networks all but rule out come from rows that are not alike after all.
    doubt = (shares * surprise.abs()).sum(1).detach() / _INCREDIBLE
    credence = (best[:, 0] > -ABSENT / 2) / (1 + doubt**4)
    return shares, odds.sigmoid() * credence
