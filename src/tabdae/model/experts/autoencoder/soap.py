"""Adam in the eigenbasis of each matrix's gradients: SOAP (Vyas et al., 2024), on one side."""

import torch
from torch import Tensor

from tabdae.dae.optimisers import State, adam_direction, moments
from tabdae.dae.runner import Shapes, flatten, unflatten

_MOST_ROWS = 1024  # a basis costs the cube of a matrix's rows
_WEIGHT_DECAY = 0.3
_BETAS = (0.9, 0.99)


class SOAP:
    """For weights of shape (members, inputs, outputs), whose inputs are strongly correlated.

    `state["rate"]` grows by `state["slope"]` each step. `state["average"]` trails the weights.
    """

    def __init__(self, shapes: Shapes) -> None:
        self._shapes = shapes
        self._rotated = [name for name, shape in shapes.items() if 1 < shape[1] <= _MOST_ROWS]

    def initial_state(self, weights: Tensor) -> State:
        state = moments(weights) | {name: weights.new_zeros(()) for name in ("rate", "slope")}
        state["average"] = weights.clone()
        state["decay"] = torch.full_like(weights, _WEIGHT_DECAY)
        for name, decay in unflatten(state["decay"], self._shapes).items():
            if name.endswith("_bias"):
                decay.zero_()
        for name in self._rotated:
            members, rows, _ = self._shapes[name]
            state[f"{name} basis"] = torch.eye(rows, device=weights.device).repeat(members, 1, 1)
            state[f"{name} gram"] = weights.new_zeros(members, rows, rows)
        return state

    def update(self, weights: Tensor, gradient: Tensor, state: State) -> Tensor:
        norm = torch.linalg.vector_norm(gradient)
        parts = unflatten(gradient / (norm + 1e-12), self._shapes)  # so no outlier sways a moment
        for name in self._rotated:
            state[f"{name} gram"].baddbmm_(parts[name], parts[name].mT, beta=0.97)
            parts[name] = state[f"{name} basis"].mT @ parts[name]
        parts = unflatten(adam_direction(flatten(parts.values()), state, _BETAS), self._shapes)
        for name in self._rotated:
            parts[name] = state[f"{name} basis"] @ parts[name]
        direction = flatten(parts.values()).addcmul_(state["decay"], weights)
        weights.addcmul_(state["rate"].add_(state["slope"]), direction, value=-1)
        state["average"].lerp_(weights, (5 / (state["steps"] + 4)).clamp(min=0.01))
        return norm

    def refresh(self, state: State) -> None:
        """Turn each basis a step of power iteration toward its eigenvectors, moments and all."""
        means, squares = (unflatten(state[key], self._shapes) for key in ("mean", "square"))
        for name in self._rotated:
            old, gram = state[f"{name} basis"], state[f"{name} gram"]
            trace = gram.diagonal(dim1=1, dim2=2).sum(1)[:, None, None]
            image = (gram / (trace + 1e-30)) @ old + 1e-8 * old
            order = (image * old).sum(1, keepdim=True).argsort(dim=2, descending=True, stable=True)
            new = torch.linalg.qr(image.take_along_dim(order, 2)).Q
            turn = new.mT @ old
            means[name].copy_(turn @ means[name])
            squares[name].copy_(turn.square() @ squares[name])
            old.copy_(new)
