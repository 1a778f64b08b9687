"""Trained networks, and their forecast of each cell."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tabdae.dae.layout import Layout
from tabdae.dae.weights import Weights
from tabdae.model.experts.autoencoder.architecture import Architecture
from tabdae.model.experts.autoencoder.basis import Basis
from tabdae.model.experts.autoencoder.network import Features, Network, with_outputs
from tabdae.schema import Schema
from tabdae.storage import Record


class Forecast(NamedTuple):
    """All standardised. A prediction has meaning only where the cell is missing or hidden."""

    centres: np.ndarray  # (rows, continuous)
    spreads: np.ndarray  # (rows, continuous)
    probabilities: np.ndarray  # (rows, categories of all variables)
    guess: np.ndarray  # (rows, joint): the row as the Gaussian completes it
    residuals: np.ndarray  # (rows, continuous), of the known numbers from the Gaussian


@dataclass(frozen=True)
class Autoencoder(Record):
    """Arrays only, so that it can be saved; it predicts on the CPU, wherever it was trained."""

    schema: Schema
    architecture: Architecture
    weights: dict[str, np.ndarray]
    basis: dict[str, np.ndarray]
    sharpness: float  # on the logits, to undo what generalized cross entropy does to them

    @property
    def withheld(self) -> np.ndarray:
        """Which variables are never inputs: (variables,)."""
        return self.basis["withheld"]

    @property
    def extremes(self) -> np.ndarray:
        """The least and the greatest scaled number that it learned: (2, continuous)."""
        return self.basis["edges"][[0, -1]]

    def has_basis_of(self, other: "Autoencoder") -> bool:
        return _equal(self.basis, other.basis)

    def equals(self, other: "Autoencoder") -> bool:
        return self is other or _equal(self.basis | self.weights, other.basis | other.weights)

    @torch.inference_mode()
    def predict(self, scaled: np.ndarray) -> Forecast:
        """For one batch of scaled values."""
        weights, basis = self._tensors
        features, guess, residuals = self.network.read(basis, _tensor(scaled))
        if len(self.network.gaussian.too_wide):
            parts = self._sparingly(features)
        else:
            parts = mixture(self.network, weights, basis, features, self.sharpness)
        return Forecast(*(part.numpy() for part in (*parts, guess, residuals)))

    def complete(self, scaled: np.ndarray, forecast: Forecast) -> np.ndarray:
        """The joint part of each row's vector, with the `forecast` in its gaps: (rows, joint)."""
        joint, completed = self.network.gaussian.joint.numpy(), forecast.guess.astype(np.float32)
        continuous, places = self.schema.continuous, joint[joint < len(self.schema.target_owners)]
        labels = forecast.probabilities.take(places[continuous:] - continuous, 1)
        unknown = (self.schema.missing(scaled) | self.withheld)[
            :, self.schema.vector_owners[places]
        ]
        np.copyto(completed[:, : len(places)], np.hstack([forecast.centres, labels]), where=unknown)
        return completed

    def embed(self, scaled: np.ndarray) -> np.ndarray:
        """The last hidden layer of every member, side by side: (rows, members × width)."""
        weights, basis = self._tensors
        embedding = self.network(weights, self.network.read(basis, _tensor(scaled))[0]).embedding
        return embedding.transpose(0, 1).flatten(1).numpy()

    def guess(self, scaled: np.ndarray) -> Tensor:
        """The `guess` of a forecast, without the cost of the networks."""
        basis, continuous = self._tensors[1], self.schema.continuous
        shown = self.network.layout.hide(_tensor(scaled), basis.withheld)
        guess = self.network.gaussian.complete(basis.moments, shown)
        guess[:, :continuous] = basis.within_range(guess[:, :continuous])
        return guess

    def whiten(self, guess: np.ndarray) -> np.ndarray:
        """A guess in uncorrelated coordinates of mean 0 and variance 1: (rows, joint)."""
        return (guess - self.basis["mean"]) @ self._whitening

    @cached_property
    def network(self) -> Network:
        return Network(Layout(self.schema, torch.device("cpu")), self.architecture)

    def _sparingly(self, features: Features) -> tuple[Tensor, ...]:
        """`mixture`, with the chances of a wide variable's labels only in rows that lack one."""
        (weights, basis), (network, narrow, kept) = self._tensors, self._narrowed
        centres, spreads, few = mixture(network, narrow, basis, features, self.sharpness)
        probabilities = few.new_zeros(len(few), sum(self.schema.categories))
        probabilities[:, kept] = few
        lacking = (features.outside < 0).any(1)
        rest = Features(*(part[lacking] for part in features))
        probabilities[lacking] = mixture(self.network, weights, basis, rest, self.sharpness)[2]
        return centres, spreads, probabilities

    @cached_property
    def _narrowed(self) -> tuple[Network, Weights, np.ndarray]:
        """The networks with just the first label of each wide variable, and the labels kept."""
        schema, network = self.schema, copy(self.network)
        variables, kept = list(schema.variables), np.ones(sum(schema.categories), bool)
        for wide in network.gaussian.too_wide.tolist():
            variables[wide] = replace(variables[wide], width=1)
            kept[schema.category_span(wide)][1:] = False
        network.layout = Layout(Schema(tuple(variables)), network.layout.device)
        outputs = np.append(np.ones(2 * schema.continuous, bool), kept)
        narrow = with_outputs(self._tensors[0], torch.tensor(np.flatnonzero(outputs)))
        return network, narrow, np.flatnonzero(kept)

    @cached_property
    def _whitening(self) -> np.ndarray:
        return np.linalg.cholesky(self.basis["precision"].astype(float))

    @cached_property
    def _tensors(self) -> tuple[Weights, Basis]:
        # The solver magnifies rounding, which differs with the size of a batch: hence doubles.
        basis = {name: torch.tensor(array) for name, array in self.basis.items()}
        basis = {k: v.double() if v.is_floating_point() else v for k, v in basis.items()}
        return {name: torch.tensor(array) for name, array in self.weights.items()}, Basis(**basis)


def mixture(
    network: Network, weights: Weights, basis: Basis, features: Features, sharpness: float
) -> tuple[Tensor, ...]:
    """A forecast's centres, spreads and probabilities, from the mixture of all members."""
    outputs = network(weights, features)
    centres = basis.within_range(outputs.centres)
    middle = centres.mean(0)
    variances = ((2 * outputs.log_spreads).exp() + (centres - middle).square()).mean(0)
    # No cell has shown the networks their error outside the range that was seen.
    beyond = outputs.centres.mean(0) - middle.clamp(basis.edges[0], basis.edges[-1])
    variances += (beyond / 2).square()
    probabilities = network.layout.log_probabilities(outputs.logits * sharpness).exp().mean(0)
    return middle, variances.sqrt(), probabilities


def _equal(ours: dict[str, np.ndarray], theirs: dict[str, np.ndarray]) -> bool:
    return all(np.array_equal(ours[name], theirs.get(name, ())) for name in ours)


def _tensor(scaled: np.ndarray) -> Tensor:
    return torch.tensor(scaled, dtype=torch.float64)
