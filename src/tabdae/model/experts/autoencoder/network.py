"""Gated residual networks, stacked so that all members of an ensemble run as one."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from tabdae.dae.layout import Layout
from tabdae.dae.runner import Weights
from tabdae.model.experts.autoencoder.architecture import Architecture
from tabdae.model.experts.autoencoder.gaussian import Gaussian, Moments

_MARGIN = 3.0  # standard deviations
_TREND_CELLS = 300
_REPEATED_VALUES = 192  # over all variables
_FEWEST_REPEATS = 5
_COMPARED_ROWS, _ALIKE = 5000, 0.75


class Basis(NamedTuple):
    """What the networks take from a table besides their weights."""

    mean: Tensor  # (joint,)
    precision: Tensor  # (joint, joint)
    edges: Tensor  # (bins + 1, continuous), quantiles from the least value to the greatest
    margins: Tensor  # (continuous,): how far a prediction may pass that range
    repeated: Tensor  # (values,) that numbers often take, and
    repeated_in: Tensor  # (values,), the variable of each
    withheld: Tensor  # (variables,), true for those that are never an input

    @property
    def moments(self) -> Moments:
        return Moments(self.mean, self.precision)

    def within_range(self, numbers: Tensor) -> Tensor:
        return numbers.clamp(self.edges[0] - self.margins, self.edges[-1] + self.margins)


class Outputs(NamedTuple):
    centres: Tensor  # (members, rows, continuous)
    log_spreads: Tensor  # (members, rows, continuous)
    logits: Tensor  # (members, rows, categories of all variables)
    embedding: Tensor  # (members, rows, width)
    guess: Tensor  # (rows, joint), the Gaussian's
    residuals: Tensor  # (rows, continuous), the Gaussian's


class Network:
    """A function of its weights, a basis, and scaled values that are NaN where hidden."""

    def __init__(self, layout: Layout, architecture: Architecture) -> None:
        self.layout, self.architecture = layout, architecture
        self.gaussian = Gaussian(layout, architecture)

    def __call__(self, weights: Weights, basis: Basis, values: Tensor) -> Outputs:
        continuous, members = self.layout.schema.continuous, len(weights["input"])
        values = self.layout.hide(values, basis.withheld)
        guess = self.gaussian.complete(basis.moments, values)  # (rows, joint)
        numbers = basis.within_range(guess[:, :continuous])
        residuals = basis.moments.residuals(guess, continuous)
        flags = self.layout.missing(values).to(values.dtype)
        # Correlated numbers differ in their last digits, which a network is slow to magnify.
        details, bins = (
            self.architecture.residual_gain * residuals.asinh(),
            _bins(numbers, basis.edges),
        )
        guess = torch.cat([numbers, guess[:, continuous:]], 1)
        inputs = torch.cat([guess, details, flags, bins], 1)
        inputs = inputs.to(weights["input"]).expand(members, -1, -1)

        def linear(name: str, signal: Tensor) -> Tensor:
            return torch.baddbmm(weights[f"{name}_bias"], signal, weights[name])

        # Bins help where values repeat and harm where they are smooth, so every other member
        # goes without.
        reads = torch.ones_like(weights["input"][..., :1])
        reads[1::2, inputs.shape[-1] - bins.shape[1] :] = 0
        stream = weights["input_bias"].baddbmm(inputs, weights["input"] * reads)
        if len(self.gaussian.outside):
            outside = self.layout.vector(values).index_select(1, self.gaussian.outside)
            stream = stream + outside.to(stream) @ weights["outside"]
        if len(basis.repeated):  # an exact value often tells where a row is from
            exact = values.index_select(1, basis.repeated_in).float() == basis.repeated.float()
            stream = stream + exact.to(stream) @ weights["repeated"]
        for block in range(self.architecture.blocks):
            normed = F.layer_norm(stream, stream.shape[-1:])
            gated = F.silu(linear(f"gate{block}", normed)) * linear(f"up{block}", normed)
            stream = torch.baddbmm(stream, gated, weights[f"down{block}"])
        embedding = F.layer_norm(stream, stream.shape[-1:])
        outputs = linear("output", embedding).baddbmm(
            inputs[..., : guess.shape[1]], weights["skip"]
        )
        sizes = [continuous, continuous, outputs.shape[-1] - 2 * continuous]
        corrections, log_spreads, logits = outputs.split(sizes, -1)
        log_spreads = log_spreads.clamp(*self.architecture.log_spreads)
        return Outputs(numbers + corrections, log_spreads, logits, embedding, guess, residuals)

    def initial_weights(
        self,
        basis: Basis,
        frequencies: Tensor,
        members: int,
        width: int,
        generator: torch.Generator,
    ) -> Weights:
        """Networks that begin at the Gaussian's guess, and at the categories' `frequencies`."""
        schema, joint, device = self.layout.schema, len(self.gaussian.joint), self.layout.device
        inputs = joint + schema.continuous + len(schema) + basis.edges[1:].numel()
        outputs = 2 * schema.continuous + len(frequencies)
        matrices = {"input": (inputs, width, 0.7), "output": (width, outputs, 0.05)}
        for block in range(self.architecture.blocks):
            matrices |= {f"{name}{block}": (width, width, 1.0) for name in ("gate", "up")}
        weights = {
            f"{name}_bias": torch.zeros(members, 1, columns, device=device)
            for name, (_, columns, _) in matrices.items()
        }
        weights["output_bias"][..., 2 * schema.continuous :] = frequencies.log()
        matrices |= {
            f"down{block}": (width, width, 0.3) for block in range(self.architecture.blocks)
        }
        matrices["skip"] = (joint, outputs, 0.0)
        if len(self.gaussian.outside):
            matrices["outside"] = (len(self.gaussian.outside), width, 0.0)
        if len(basis.repeated):
            matrices["repeated"] = (len(basis.repeated), width, 0.0)
        for name, (rows, columns, gain) in matrices.items():
            normal = torch.randn(members, rows, columns, generator=generator, device=device)
            weights[name] = normal * (gain / max(rows, 1) ** 0.5)
        return weights


def describe_numbers(numbers: np.ndarray) -> tuple[Tensor, ...]:
    """A basis's edges, margins and repeated values, from scaled numbers: (rows, continuous)."""
    table = torch.tensor(numbers, dtype=torch.float32)
    counts = (~table.isnan()).sum(0)
    bins = max(1, min(12, len(table) // 100, 200 // max(1, table.shape[1])))
    ranks = (torch.linspace(0, 1, bins + 1)[:, None] * (counts - 1).clamp(min=0)).round().long()
    edges = table.sort(0).values.gather(0, ranks).nan_to_num()  # NaN sorts last
    margins = _MARGIN * (counts / _TREND_CELLS).clamp(max=1)  # a few cells' trend is not followed
    return edges, margins, *_repeated(table.numpy())


def _repeated(numbers: np.ndarray) -> tuple[Tensor, Tensor]:
    found = []
    for variable, column in enumerate(numbers.T):
        values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        common = counts >= max(_FEWEST_REPEATS, len(column) / 200)
        if len(values) > 2 and common.any() and _marks_rows(numbers[:_COMPARED_ROWS], variable):
            found += [
                (n, value, variable)
                for n, value in zip(counts[common], values[common], strict=True)
            ]
    commonest = sorted(found, reverse=True)[:_REPEATED_VALUES]
    return (
        torch.tensor([value for _, value, _ in commonest], dtype=torch.float32),
        torch.tensor([variable for *_, variable in commonest], dtype=torch.long),
    )


def _marks_rows(numbers: np.ndarray, variable: int) -> bool:
    """Whether rows of one value are more alike than rows of adjacent values.

    Otherwise values repeat by rounding alone, and a weight for each would only learn noise.
    """
    rows = np.random.default_rng(0).permutation(numbers[~np.isnan(numbers[:, variable])])
    steps = np.abs(np.diff(rows[rows[:, variable].argsort(kind="stable")], axis=0))
    tied, others = steps[:, variable] == 0, np.delete(steps, variable, 1)
    within, across = (part[~np.isnan(part)].clip(max=2) for part in (others[tied], others[~tied]))
    return bool(len(within) and len(across) and within.mean() < _ALIKE * across.mean())


def _bins(numbers: Tensor, edges: Tensor) -> Tensor:
    """How far each number has passed through each bin, from −½ to ½: (rows, bins × continuous)."""
    lengths = edges.diff(dim=0)
    slopes = torch.where(lengths > 1e-6, 1 / lengths, 0)
    return (numbers[:, None] - edges[:-1]).mul_(slopes).clamp_(0, 1).sub_(0.5).flatten(1)
