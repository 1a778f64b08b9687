"""The one training step, and the loop that repeats it."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor

from tabdae.dae.capturing import capture_step
from tabdae.dae.compiling import compile_step
from tabdae.dae.optimisers import Optimiser

Weights = dict[str, Tensor]
Batch = tuple[Tensor, ...]
Loss = Callable[..., Tensor]


class Runner:
    """Trains `weights` on what a recipe hands it: batches, a loss and an optimiser.

    `loss(weights, *data, *batch)` gives a scalar. `data` stays on the device for the whole run; a
    batch is what changes between steps, such as row numbers and masks, and always has the same
    shapes. The loss draws nothing at random and never branches on a tensor, so the faster forms
    of the step can be derived from it: with `compiled`, machine code on the CPU and a graph on
    CUDA.
    """

    def __init__(
        self,
        weights: Weights,
        loss: Loss,
        optimiser: Optimiser,
        data: Batch,
        compiled: bool = False,
    ) -> None:
        self._shapes = {name: tensor.shape for name, tensor in weights.items()}
        self._loss = loss
        self._optimiser = optimiser
        self._data = data
        self._compiled = compiled
        self._fast_step: Callable[..., Tensor] | None = None
        self.flat = torch.cat([tensor.flatten() for tensor in weights.values()])
        self.state = optimiser.initial_state(self.flat)

    def unflatten(self, flat: Tensor) -> Weights:
        """Named views of a vector that is laid out as `self.flat` is."""
        parts = flat.split([shape.numel() for shape in self._shapes.values()])
        return {
            name: part.view(shape)
            for (name, shape), part in zip(self._shapes.items(), parts, strict=True)
        }

    @property
    def weights(self) -> Weights:
        """Views of the current weights, which later steps change."""
        return self.unflatten(self.flat)

    def run(self, batches: Iterable[Batch]) -> Tensor:
        """A step a batch, without waiting for the device: (steps, [loss, gradient norm])."""
        resident = (self.flat, *self.state.values(), *self._data)
        reports = []
        for batch in batches:
            self._fast_step = self._fast_step or self._derive_step(resident, batch)
            reports.append(self._fast_step(*resident, *batch))
        return torch.stack(reports)

    def _derive_step(self, resident: Batch, batch: Batch) -> Callable[..., Tensor]:
        if not self._compiled:
            return self._step
        if self.flat.is_cuda:
            return capture_step(self._step, resident, batch)
        return compile_step(self._step, (*resident, *batch))

    def _step(self, flat: Tensor, *tensors: Tensor) -> Tensor:
        state = dict(zip(self.state, tensors, strict=False))
        with torch.enable_grad():
            weights = {k: w.detach().requires_grad_() for k, w in self.unflatten(flat).items()}
            loss = self._loss(weights, *tensors[len(state) :])
            parts = torch.autograd.grad(loss, list(weights.values()), materialize_grads=True)
        gradient = torch.cat([part.flatten() for part in parts])
        return torch.stack([loss.detach(), self._optimiser.update(flat, gradient, state)])
