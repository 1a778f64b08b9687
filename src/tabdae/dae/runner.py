"""The one training step, and the loop that repeats it."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext

import torch
from torch import Tensor

from tabdae.dae.capturing import capture_step
from tabdae.dae.compiling import compile_step
from tabdae.dae.optimisers import Optimiser
from tabdae.dae.weights import Weights

Shapes = dict[str, torch.Size]
Batch = tuple[Tensor, ...]
Loss = Callable[..., Tensor]


class Runner:
    """Trains `weights` on what a recipe hands it: batches, a loss and an optimiser.

    `loss(weights, *data, *batch)` gives a scalar. `data` stays on the device for the whole run; a
    batch is what changes between steps, such as row numbers and masks.

    With `compiled`, a faster form of the same step is derived: machine code on the CPU, and a graph
    on CUDA. Batches must then keep their shapes and strides, and the loss may neither draw at
    random, nor branch on a tensor, nor bring one from another device.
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
        self.flat = flatten(weights.values())
        self.state = optimiser.initial_state(self.flat)

    def unflatten(self, flat: Tensor) -> Weights:
        """Named views of a vector that is laid out as `self.flat` is."""
        return unflatten(flat, self._shapes)

    @property
    def weights(self) -> Weights:
        """Views of the current weights, which later steps change."""
        return self.unflatten(self.flat)

    def run(self, batches: Iterable[Batch]) -> Tensor:
        """A step a batch, without waiting for the device: (steps, [loss, gradient norm])."""
        resident = (self.flat, *self.state.values(), *self._data)
        reports = []
        is_machine_code = self.flat.is_cpu and self._fast_step not in (None, self._step)
        # Its matrix products need no autograd, whose dispatch would take a twentieth of its time.
        with torch.inference_mode() if is_machine_code else nullcontext():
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
        return torch.stack([loss.detach(), self._optimiser.update(flat, flatten(parts), state)])


def flatten(tensors: Iterable[Tensor]) -> Tensor:
    return torch.cat([tensor.flatten() for tensor in tensors])


def unflatten(flat: Tensor, shapes: Shapes) -> Weights:
    """Named views of the parts of a vector."""
    parts = flat.split([shape.numel() for shape in shapes.values()])
    return {name: part.view(shapes[name]) for name, part in zip(shapes, parts, strict=True)}
