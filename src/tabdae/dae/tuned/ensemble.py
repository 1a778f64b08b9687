"""Trained networks, and what they believe of each cell."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from tabdae.dae.layout import Layout
from tabdae.dae.runner import Weights
from tabdae.dae.tuned.network import Basis, Network
from tabdae.schema import Schema

_BATCH_CELLS = 150_000  # few enough for a batch to stay in the processor's cache


class Belief(NamedTuple):
    """What is predicted of each cell. It has meaning only where the cell is missing or hidden."""

    means: np.ndarray  # (rows, continuous)
    spreads: np.ndarray  # (rows, continuous), standardised
    probabilities: np.ndarray  # (rows, categories of all variables)


class Forecast(NamedTuple):
    """What the networks give, all standardised."""

    centres: Tensor  # (rows, continuous)
    spreads: Tensor  # (rows, continuous)
    chances: Tensor  # (rows, categories of all variables)
    residuals: Tensor  # (rows, continuous), the Gaussian's


@dataclass(frozen=True)
class Ensemble:
    """Arrays only, so that it can be saved; it predicts on the CPU, wherever it was trained."""

    schema: Schema
    weights: dict[str, np.ndarray]
    basis: dict[str, np.ndarray]
    sharpness: float  # on the logits, to undo what generalized cross entropy does to them

    def predict(self, scaled: np.ndarray) -> Forecast:
        """For one batch of scaled values."""
        return pool(self.network, *self._tensors, _tensor(scaled), self.sharpness)

    def embed(self, scaled: np.ndarray) -> np.ndarray:
        """The last hidden layer of every member, side by side: (rows, members × width)."""
        embedding = self.network(*self._tensors, _tensor(scaled)).embedding
        return embedding.transpose(0, 1).flatten(1).numpy()

    def guess(self, scaled: np.ndarray) -> Tensor:
        """The Gaussian's completion of the variables that are inputs: (rows, joint)."""
        basis, continuous = self._tensors[1], self.schema.continuous
        shown = self.network.layout.hide(_tensor(scaled), basis.withheld)
        guess = self.network.gaussian.complete(basis.moments, shown)
        guess[:, :continuous] = basis.within_range(guess[:, :continuous])
        return guess

    def whiten(self, scaled: np.ndarray) -> np.ndarray:
        """That guess in uncorrelated coordinates of mean 0 and variance 1: (rows, joint)."""
        return (self.guess(scaled).numpy() - self.basis["mean"]) @ self._whitening

    @cached_property
    def _whitening(self) -> np.ndarray:
        return np.linalg.cholesky(self.basis["precision"].astype(float))

    @cached_property
    def network(self) -> Network:
        return Network(Layout(self.schema, torch.device("cpu")))

    @cached_property
    def _tensors(self) -> tuple[Weights, Basis]:
        # The solver magnifies rounding, which differs with the size of a batch: hence doubles.
        basis = {name: torch.tensor(array) for name, array in self.basis.items()}
        basis = {k: v.double() if v.is_floating_point() else v for k, v in basis.items()}
        return {name: torch.tensor(array) for name, array in self.weights.items()}, Basis(**basis)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


def pool(
    network: Network, weights: Weights, basis: Basis, values: Tensor, sharpness: float
) -> Forecast:
    """The mixture of all members."""
    outputs = network(weights, basis, values)
    centres = basis.within_range(outputs.centres)
    middle = centres.mean(0)
    variances = ((2 * outputs.log_spreads).exp() + (centres - middle).square()).mean(0)
    # No cell has shown the networks their error outside the range that was seen.
    beyond = outputs.centres.mean(0) - middle.clamp(basis.edges[0], basis.edges[-1])
    variances += (beyond / 2).square()
    chances = network.layout.log_probabilities(outputs.logits * sharpness).exp().mean(0)
    return Forecast(middle, variances.sqrt(), chances, outputs.residuals)


def batches(schema: Schema, rows: int, most: int = 2048) -> Iterator[slice]:
    """Slices of a bounded size that cover `rows`; one, if there are none."""
    size = min(most, max(64, _BATCH_CELLS // max(1, schema.width)))
    return (slice(start, start + size) for start in range(0, max(rows, 1), size))


def _tensor(scaled: np.ndarray) -> Tensor:
    return torch.tensor(scaled, dtype=torch.float64)
