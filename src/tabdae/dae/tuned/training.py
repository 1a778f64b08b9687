"""The tuned recipe for the step runner: train until held-out cells stop gaining, then use them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from tabdae.dae.layout import Layout
from tabdae.dae.runner import Batch, Runner
from tabdae.dae.tuned.ensemble import Ensemble, batches, pool
from tabdae.dae.tuned.loss import Loss
from tabdae.dae.tuned.network import Basis, Network, margins, quantile_edges
from tabdae.dae.tuned.optimiser import RotatedAdam
from tabdae.dae.tuned.plan import Plan
from tabdae.dae.tuned.tallies import frequencies, rows_to_learn
from tabdae.schema import Schema

RATE = 6e-3
_WARM_UP = (1, 2, 4, 8)  # steps between the first refreshes of the optimiser
_ROUND = 30  # steps between later refreshes, and between looks at the held-out cells
_PATIENCE = 3
_PASSES = (0.4, 0.2)  # the lengths of those that follow the draft, as shares of its own
_PASS_RATES = (RATE, 0.4 * RATE)  # at their starts
_HIDING = (0.03, 0.45)  # the usual range of a row's chance of hiding each cell
_SCANT = 0.1  # the share of rows whose chance lies above it, as when little is known of a row
_COMPILED_WORK = 700_000  # steps × members × width beyond which compiling for the CPU pays


@dataclass(frozen=True)
class Options:
    """What a caller may choose besides the plan."""

    device: torch.device
    withheld: np.ndarray  # (variables,)
    q: float = 0.0
    truncate: float = 0.0
    progress: Callable[[float], None] = lambda share: None


class Training:
    """`draft` learns from part of the cells; `cool` then goes on from it with more."""

    def __init__(
        self, schema: Schema, scaled: np.ndarray, plan: Plan, options: Options, seed: int
    ) -> None:
        self._plan, self._options = plan, options
        self._generator = torch.Generator(options.device).manual_seed(seed)
        self._network = Network(Layout(schema, options.device))
        self._sharpness = 1.0
        self._rows = rows_to_learn(schema, scaled)
        self._table = self._tensor(scaled[self._rows])
        self._floor = self._table.new_tensor(-math.inf)
        self._basis = Basis(
            *self._network.gaussian.fit(self._table, self._generator),
            quantile_edges(self._table[:, : schema.continuous]),
            margins(self._table[:, : schema.continuous]),
            torch.tensor(options.withheld, device=options.device),
        )
        shares = torch.tensor(frequencies(schema, scaled)).to(self._table)
        weights = self._network.initial_weights(
            self._basis, shares, plan.members, plan.width, self._generator
        )
        self._optimiser = RotatedAdam({name: tensor.shape for name, tensor in weights.items()})
        work = plan.most_steps * plan.members * plan.width
        self._runner = Runner(
            weights,
            Loss(self._network, options.q),
            self._optimiser,
            (*self._basis, self._table, self._floor),
            compiled=options.device.type == "cuda" or work >= _COMPILED_WORK,
        )
        self._steps = self._best_steps = 0

    def draft(self, shown: np.ndarray, truth: np.ndarray) -> Ensemble:
        """The averaged weights that best predict `truth`, NaN where not scored, from `shown`."""
        held_out = self._tensor(shown), self._tensor(truth)
        average, most = self._runner.state["average"], self._plan.most_steps
        for steps in _WARM_UP:
            self._run(steps, RATE * self._steps / sum(_WARM_UP), RATE / sum(_WARM_UP))
        best, best_error, best_steps = average.clone(), math.inf, self._steps
        best_floor = self._floor.clone()
        # Theory gives 1 − q at the loss's minimum, of which training often stops short.
        robust = self._options.q or self._options.truncate
        sharpnesses = (0.15, 0.3, 0.5, 0.75, 1.0) if robust else (1.0,)
        while self._steps < min(most, best_steps + max(_PATIENCE * _ROUND, best_steps // 3)):
            self._run(min(_ROUND, most - self._steps), RATE, 0.0)
            error, sharpness = min((self._error(average, s, *held_out), s) for s in sharpnesses)
            if error < best_error:
                best, best_error, best_steps = average.clone(), error, self._steps
                self._sharpness, best_floor = sharpness, self._floor.clone()
            if self._options.truncate and self._steps > 2 * _ROUND:  # before, all would be pruned
                self._floor.fill_(math.log(self._options.truncate))
            self._report(self._steps / most)
        self._runner.flat.copy_(best)
        self._floor.copy_(best_floor)  # pruning goes on only if it gained
        self._best_steps = best_steps
        return self._ensemble()

    def cool(self, scaled: np.ndarray, number: int) -> Ensemble:
        """The pass of that `number` at a falling rate, over the same rows with more cells."""
        self._table.copy_(self._tensor(scaled[self._rows]))
        moments = self._network.gaussian.fit(self._table, self._generator, self._basis.moments)
        for old, new in zip(self._basis.moments, moments, strict=True):
            old.copy_(new)
        length, rate = _PASSES[number], _PASS_RATES[number]
        steps = round(length * self._best_steps)
        for done in range(0, steps, _ROUND):
            self._run(min(_ROUND, steps - done), rate * (1 - done / steps), -rate / steps)
            self._report(1 + sum(_PASSES[:number]) + length * done / steps)
        return self._ensemble()

    def _report(self, drafts: float) -> None:
        self._options.progress(drafts / (1 + sum(_PASSES)))

    def _run(self, steps: int, rate: float, slope: float) -> None:
        self._runner.state["rate"].fill_(rate)
        self._runner.state["slope"].fill_(slope)
        self._runner.run(self._batches(steps))
        self._optimiser.refresh(self._runner.state)
        self._steps += steps

    def _batches(self, steps: int) -> Iterator[Batch]:
        """Row numbers, and fresh masks at a rate of each row's own; all drawn on the device."""
        shape, variables = (steps, self._plan.batch_size), len(self._network.layout.schema)
        draws = self._table.new_empty(*shape, 1 + variables).uniform_(generator=self._generator)
        usual = _HIDING[0] + (_HIDING[1] - _HIDING[0]) * draws[..., :1] / (1 - _SCANT)
        rates = usual.maximum(1 - (1 - _HIDING[1]) * (1 - draws[..., :1]) / _SCANT)
        rows = torch.randint(
            len(self._table), shape, generator=self._generator, device=draws.device
        )
        return zip(rows, (draws[..., 1:] < rates) | self._basis.withheld, strict=True)

    def _error(self, flat: Tensor, sharpness: float, shown: Tensor, truth: Tensor) -> float:
        """The sum over targets of the root mean square error; of one-hot vectors, for labels."""
        layout, weights = self._network.layout, self._runner.unflatten(flat)
        schema = layout.schema
        scored = ~truth[:, : schema.targets].isnan()
        owners = torch.tensor(schema.target_owners, device=flat.device)
        squares = flat.new_zeros(len(owners))
        for rows in batches(schema, len(shown)):
            forecast = pool(self._network, weights, self._basis, shown[rows], sharpness)
            predicted = torch.cat([forecast.centres, forecast.chances], 1)
            misses = predicted - layout.vector(truth[rows])[:, : len(owners)]
            squares += (misses.square() * scored[rows][:, owners]).sum(0)
        totals = torch.zeros(schema.targets).index_add(0, owners.cpu(), squares.float().cpu())
        return float((totals / scored.sum(0).clamp(min=1).cpu()).sqrt().sum())

    def _ensemble(self) -> Ensemble:
        if not self._runner.flat.isfinite().all():
            raise FloatingPointError("training diverged; try another random_state")
        weights, basis = (
            {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}
            for tensors in (self._runner.weights, self._basis._asdict())
        )
        return Ensemble(self._network.layout.schema, weights, basis, self._sharpness)

    def _tensor(self, scaled: np.ndarray) -> Tensor:
        return torch.tensor(scaled, dtype=torch.float32, device=self._options.device)
