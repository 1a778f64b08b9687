"""Episodes that run side by side, and the memory of their moves."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
import torch
from torch import Tensor, nn


class Situation(NamedTuple):
    """Where each of many episodes stands. Arrays will do for the tensors."""

    states: Tensor  # (episodes, state features)
    actions: Tensor  # (episodes, slots): rows of the environment's `action_features`
    mask: Tensor  # (episodes, slots): False where a slot is only padding


@runtime_checkable
class Environment(Protocol):
    """Many episodes, stepped at once. One that ends starts afresh within the same step."""

    @property
    def action_features(self) -> Tensor:
        """Every action met so far: (actions, action features). It may gain rows."""

    def reset(self, generator: np.random.Generator) -> Situation:
        """Start every episode, and take all later chance from `generator`."""

    def step(self, slots: Tensor) -> tuple[Tensor, Tensor, Situation]:
        """Take one slot's action in each episode: the rewards, which ended, and what follows."""


def unpack(situation: Situation, environment: Environment) -> tuple[Tensor, Tensor]:
    """The states, checked, and the actions with −1 for padding."""
    states, actions, mask = (torch.as_tensor(part).detach() for part in situation)
    if not (states.ndim == mask.ndim == 2 and actions.shape == mask.shape) or not (
        len(states) == len(mask) > 0
    ):
        raise ValueError(
            "a situation needs states (episodes, features), and actions and a mask "
            f"(episodes, slots), got {[tuple(part.shape) for part in (states, actions, mask)]}"
        )
    actions = actions.long().masked_fill(mask == 0, -1)
    if not (actions >= 0).any(1).all():
        raise ValueError("every episode must offer an action, got one whose mask is all False")
    if actions.max() >= (count := len(environment.action_features)):
        raise ValueError(f"actions must be rows of {count} action features, got {actions.max()}")
    if not states.isfinite().all():
        raise ValueError("states must be finite, got NaN or infinity")
    return states.float(), actions


class Replay:
    """A ring of rounds, each a move of every episode. A move leads to the next round's state."""

    def __init__(self, depth: int, states: Tensor, actions: Tensor) -> None:
        self.rounds = 0
        self.states = states.new_empty(depth, *states.shape)
        self._actions = torch.full((depth, *actions.shape), -1, dtype=torch.int32)
        self._slots = actions.new_empty(depth, len(states))
        self._rewards = states.new_empty(depth, len(states))
        self._ended = torch.empty(depth, len(states), dtype=torch.bool)
        self._enter(states, actions)

    def add(self, slots: Tensor, rewards: Tensor, ended: Tensor, *situation: Tensor) -> None:
        at = self.rounds % len(self.states)
        self._slots[at], self._rewards[at], self._ended[at] = slots, rewards, ended
        self.rounds += 1
        self._enter(*situation)

    def sample(self, size: int, generator: torch.Generator) -> tuple[Tensor, ...]:
        """States, their actions, slots taken, rewards, ends, later states and their actions."""
        depth, episodes = self._slots.shape
        oldest = max(0, self.rounds - depth + 1)
        moves = torch.randint(
            oldest * episodes, self.rounds * episodes, (size,), generator=generator
        )
        now, later = moves % (depth * episodes), (moves + episodes) % (depth * episodes)
        parts = self.states, self._actions, self._slots[..., None], self._rewards, self._ended
        return (
            *(part.flatten(0, 1).index_select(0, now) for part in parts),
            *(part.flatten(0, 1).index_select(0, later) for part in parts[:2]),
        )

    def _enter(self, states: Tensor, actions: Tensor) -> None:
        if states.shape != self.states.shape[1:]:
            shapes = f"{tuple(self.states.shape[1:])}, got {tuple(states.shape)}"
            raise ValueError(f"states must keep the shape {shapes}")
        if (more := actions.shape[1] - self._actions.shape[2]) > 0:
            self._actions = nn.functional.pad(self._actions, (0, more), value=-1)
        at = self.rounds % len(self.states)
        self.states[at] = states
        self._actions[at] = -1
        self._actions[at, :, : actions.shape[1]] = actions
