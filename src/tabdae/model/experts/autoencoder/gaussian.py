"""One normal distribution over a row, whose conditional mean is the first guess at a hidden cell.

A network is slow to learn this guess, since its weights differ for every pattern of gaps. Solved
for, it leaves the network only what is not linear.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tabdae.dae.layout import Layout
from tabdae.model.experts.autoencoder.architecture import Architecture, wide_variables
from tabdae.schema import Schema

_ROUNDS, _LATER_ROUNDS = 13, 4  # from nothing, and from the moments of most of the cells
_AVERAGED_ROUNDS = 3  # the last ones
FITTED_ROWS = 4000
_SPARSE = 0.6  # a number that fewer rows have than this share is redrawn
_REDRAWN = 12  # such numbers, at most
_FAR = 5.0  # times the median squared distance; a row beyond it counts for less


class Moments(NamedTuple):
    mean: Tensor  # (joint,)
    precision: Tensor  # (joint, joint)

    def residuals(self, completed: Tensor, count: int) -> Tensor:
        """How far each of the first `count` cells of a row lies from what the others imply.

        In standard deviations, and 0 for a cell that was completed: (rows, count).
        """
        pulls = (completed - self.mean) @ self.precision[:, :count]
        return pulls * self.precision.diagonal()[:count].rsqrt()


class Gaussian:
    """Covers the *joint* part of a vector: numbers first, then one-hot categories and topics."""

    def __init__(self, layout: Layout, architecture: Architecture) -> None:
        self.layout, self._steps = layout, architecture.solver_steps
        schema, device = layout.schema, layout.device
        too_wide = torch.tensor(wide_variables(schema, architecture.joint_categories))
        sizes = torch.tensor(schema.categories, dtype=torch.long)[too_wide - schema.continuous]
        owners = torch.tensor(schema.vector_owners)
        inside = ~torch.isin(owners, too_wide)
        self.joint = inside.nonzero()[:, 0].to(device)
        self.outside = (~inside).nonzero()[:, 0].to(device)
        self.owners = owners[inside].to(device)
        self.too_wide = too_wide.to(device)
        self.outside_starts = (sizes.cumsum(0) - sizes).to(device)
        kept = sorted({*range(len(schema))} - {*too_wide.tolist()})
        self._narrow = Layout(Schema(tuple(schema.variables[at] for at in kept)), device)
        self._slots = torch.tensor(np.flatnonzero(np.isin(schema.slot_owners, kept)), device=device)

    def split(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """The joint part of each row's vector, and 1 where it is unknown: (rows, joint) each."""
        vector = self._narrow.vector(values.index_select(1, self._slots))
        unknown = self.layout.missing(values).to(values.dtype).index_select(1, self.owners)
        return vector, unknown

    def complete(self, moments: Moments, values: Tensor) -> Tensor:
        """The joint part of each row, with conditional means where it is unknown."""
        return _condition(moments, *self.split(values), self._steps)

    def fit(
        self, values: Tensor, generator: torch.Generator, start: Moments | None = None
    ) -> Moments:
        """Stochastic expectation-maximisation, as if a few more rows showed no correlation."""
        rows = torch.randperm(len(values), generator=generator, device=values.device)[:FITTED_ROWS]
        copies = max(1, FITTED_ROWS // 4 // len(rows))  # which average out the noise of the draws
        known, unknown = self.split(values[rows.repeat(copies)])
        counts = (1 - unknown).sum(0).clamp(min=1)
        mean = known.sum(0) / counts
        variance = ((known - mean).square() * (1 - unknown)).sum(0) / counts
        ridge = 1 + len(self.joint) / 30
        prior = self._prior(variance * ridge / len(values))
        shares = counts[: self.layout.schema.continuous] / len(known)
        sparse = [j for j in shares.argsort(stable=True)[:_REDRAWN].tolist() if shares[j] < _SPARSE]
        covariance = variance.diag()
        moments = start or Moments(mean, _invert(covariance + prior))
        for left in range(_LATER_ROUNDS if start else _ROUNDS, 0, -1):
            noise = torch.randn(known.shape, generator=generator, device=known.device)
            push = noise @ torch.linalg.cholesky(moments.precision.double()).float().T
            drawn = _condition(moments, known, unknown, self._steps, push)
            for position in sparse if left % _LATER_ROUNDS == 0 else ():
                _redraw(drawn, unknown[:, position] > 0, position, ridge * copies, noise)
            mean = drawn.mean(0)
            centred = drawn - mean
            distances = (centred @ moments.precision * centred).sum(1, keepdim=True)
            weights = (_FAR * distances.median() / distances).nan_to_num(1.0).clamp(max=1)
            share = 1 / max(1, _AVERAGED_ROUNDS + 1 - left)
            covariance = covariance.lerp((centred * weights).T @ centred / len(drawn), share)
            moments = Moments(mean, _invert(covariance + prior))
        return moments

    def _prior(self, ridges: Tensor) -> Tensor:
        """What is added to the covariance: ridges, and a variance for each one-hot sum.

        Such a sum never varies, so it predicts nothing, but its huge precision would slow the
        solver down.
        """
        schema = self.layout.schema
        one_hot = (self.owners >= schema.continuous) & (self.owners < schema.targets)
        together = ((self.owners[:, None] == self.owners) & one_hot).float()
        ridges = ridges * torch.where(self.owners >= schema.targets, 10, 1)  # topics are noisy
        return (ridges + 1e-4).diag() + 0.05 * together / together.sum(0).clamp(min=1) ** 2


def _redraw(drawn: Tensor, gaps: Tensor, position: int, ridge: float, noise: Tensor) -> None:
    """Draw one number's `gaps` anew, from a regression on just the rows that have it.

    EM alone moves toward that regression by the share of such rows in each round.
    """
    if len(present := drawn[~gaps].double()) < 2:
        return
    mean = present.mean(0)
    gram = (present - mean).T @ (present - mean)
    gram += (gram.diagonal() * ridge / len(present) + 1e-4 * len(present)).diag()
    weights = torch.linalg.inv(gram)[position]
    errors = (drawn[gaps] - mean) @ weights / weights[position]
    deviation = (len(present) * weights[position]).rsqrt()
    drawn[gaps, position] += (deviation * noise[gaps, position] - errors).float()


def _invert(covariance: Tensor) -> Tensor:
    """Rounding leaves it not quite symmetric, which the inverse would magnify."""
    symmetric = (covariance.double() + covariance.T) / 2
    return torch.linalg.inv(symmetric).float().contiguous()


def _condition(
    moments: Moments, known: Tensor, unknown: Tensor, steps: int, push: Tensor | float = 0.0
) -> Tensor:
    """Conjugate gradients on each row's own system. A normal `push` makes the result a draw."""
    mean, precision = moments
    scales = unknown / precision.diagonal()
    offsets = (known - mean) * (1 - unknown)
    residual = push - offsets @ precision
    direction = residual * scales
    size = (residual * direction).sum(1, keepdim=True)
    for _ in range(steps):
        pull = direction @ precision
        stride = size / ((direction * pull).sum(1, keepdim=True) + 1e-12)
        offsets.addcmul_(stride, direction)
        residual.addcmul_(stride, pull, value=-1)
        descent, previous = residual * scales, size
        size = (residual * descent).sum(1, keepdim=True)
        direction = descent.addcmul_(size / (previous + 1e-12), direction)
    return offsets + mean
