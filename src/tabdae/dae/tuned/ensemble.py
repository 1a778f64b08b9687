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
from tabdae.dae.tuned.network import Basis, Network, Outputs
from tabdae.dae.tuned.typos import contradicted
from tabdae.schema import Schema

_BATCH_CELLS = 150_000  # few enough for a batch to stay in the processor's cache


class Belief(NamedTuple):
    """What is predicted of each cell. It has meaning only where the cell is missing or hidden."""

    means: np.ndarray  # (rows, continuous)
    spreads: np.ndarray  # (rows, continuous), standardised
    probabilities: np.ndarray  # (rows, categories of all variables)


@dataclass(frozen=True)
class Ensemble:
    """Arrays only, so that it can be saved; it predicts on the CPU, wherever it was trained."""

    schema: Schema
    weights: dict[str, np.ndarray]
    basis: dict[str, np.ndarray]
    sharpness: float  # on the logits, to undo what generalized cross entropy does to them

    def predict(self, scaled: np.ndarray) -> tuple[np.ndarray, np.ndarray, Tensor]:
        """Standardised centres and spreads, and probabilities, of one batch of scaled values.

        A row with a number that the rest contradict gets a mixture: as it is, and without that.
        """
        values = _tensor(scaled)
        outputs = self.network(*self._tensors, values)
        centres, spreads, chances = self._pool(outputs)
        if suspects := contradicted(values, outputs.residuals):
            rows, without, doubt = suspects
            second = self._pool(self.network(*self._tensors, without))
            shifts = second[0] - centres[rows]
            variances = spreads[rows].square().lerp(second[1].square(), doubt)
            spreads[rows] = (variances + doubt * (1 - doubt) * shifts.square()).sqrt()
            centres[rows] += doubt * shifts
            chances[rows] = chances[rows].lerp(second[2], doubt.float())
        return centres.numpy(), spreads.numpy(), chances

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

    def _pool(self, outputs: Outputs) -> tuple[Tensor, Tensor, Tensor]:
        return pool(outputs, self.network.layout, self._tensors[1], self.sharpness)

    @cached_property
    def whitening(self) -> np.ndarray:
        """What takes guesses to uncorrelated coordinates of variance 1: (joint, joint)."""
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
    outputs: Outputs, layout: Layout, basis: Basis, sharpness: float
) -> tuple[Tensor, Tensor, Tensor]:
    """The centres, spreads and probabilities of the mixture of all members."""
    centres = basis.within_range(outputs.centres)
    middle = centres.mean(0)
    variances = ((2 * outputs.log_spreads).exp() + (centres - middle).square()).mean(0)
    # No cell has shown the networks their error outside the range that was seen.
    beyond = outputs.centres.mean(0) - middle.clamp(basis.edges[0], basis.edges[-1])
    variances += (beyond / 2).square()
    chances = layout.log_probabilities(outputs.logits * sharpness).exp().mean(0)
    return middle, variances.sqrt(), chances


def batches(schema: Schema, rows: int, most: int = 2048) -> Iterator[slice]:
    """Slices of a bounded size that cover `rows`; one, if there are none."""
    size = min(most, max(64, _BATCH_CELLS // max(1, schema.width)))
    return (slice(start, start + size) for start in range(0, max(rows, 1), size))


def _tensor(scaled: np.ndarray) -> Tensor:
    return torch.tensor(scaled, dtype=torch.float64)
