"""The two networks, and the agent that fits, uses and saves them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn

from tabdae import storage
from tabdae.methods.drrn.episodes import Environment
from tabdae.methods.drrn.games import Game, Item, Solo, Story, features
from tabdae.methods.drrn.learning import Learner, Settings


class Tower(nn.Module):
    """Features to an embedding: (..., widths[0]) -> (..., widths[-1])."""

    centre: Tensor
    spread: Tensor

    def __init__(self, widths: Sequence[int], activation: str, generator: torch.Generator) -> None:
        super().__init__()
        self._activation = getattr(torch, activation)
        self.weights, self.biases = nn.ParameterList(), nn.ParameterList()
        for fan_in, fan_out in pairwise(widths):
            weight = torch.randn(fan_out, fan_in, generator=generator, dtype=torch.float32)
            self.weights.append(weight / math.sqrt(fan_in))
            self.biases.append(weight.new_zeros(fan_out))
        self.register_buffer("centre", torch.zeros(widths[0], dtype=torch.float32))
        self.register_buffer("spread", torch.ones(widths[0], dtype=torch.float32))

    def standardise(self, examples: Tensor) -> None:
        """Centre the features and shrink the wide ones. Stretching would blow up a rare one."""
        self.centre = examples.mean(0)
        self.spread = examples.std(0, correction=0).clamp(min=1)

    def forward(self, x: Tensor) -> Tensor:
        x = (x - self.centre) / self.spread
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            x = nn.functional.linear(self._activation(x) if depth else x, weight, bias)
        return x


class Relevance(nn.Module):
    """A tower for states and one for actions, and their inner product."""

    def __init__(
        self, widths: Sequence[int], settings: Settings, generator: torch.Generator
    ) -> None:
        super().__init__()
        self.state, self.action = (
            Tower([width, *settings.hidden], settings.activation, generator) for width in widths
        )

    def forward(self, states: Tensor, table: Tensor, actions: Tensor | None = None) -> Tensor:
        """The values of `actions` (episodes, slots), which are rows of `table`, or of all rows."""
        embedded = self.state(states)
        embedded = embedded / math.sqrt(embedded.shape[1])  # (episodes, embedding)
        if actions is None:
            return embedded @ self.action(table).T
        actions = actions.long().clamp(min=0)
        if len(table) > actions.numel():
            return (self.action(table[actions]) @ embedded[..., None])[..., 0]
        return (embedded @ self.action(table).T).gather(1, actions)


@dataclass(frozen=True)
class Policy:
    """All that a fitted agent holds, in a form that `tabdae.storage` can save."""

    settings: Settings
    texts: tuple[bool, bool]  # whether states, and actions, are texts
    widths: tuple[int, int]  # the features of a state, and of an action
    scale: float
    weights: dict[str, np.ndarray]


class DRRN:
    """An agent for games whose states and actions are texts or feature vectors.

    `settings` are the fields of `Settings`.
    """

    def __init__(self, random_state: int | None = 0, **settings: Any) -> None:
        self.random_state = random_state
        self.settings = Settings(**settings)
        self._network: Relevance | None = None
        self._texts, self._scale = (False, False), 1.0

    def fit(
        self,
        game: Game | Environment | Mapping[str, Any] | str | Path,
        progress: Callable[[int], object] | None = None,
    ) -> Self:
        """Learn afresh from a game, a batched environment, or the script of a `Story`.

        `progress` is called with the number of updates so far, and may already use the agent.
        """
        environment = self._environment(game)
        learner = Learner(environment, self.settings, self.random_state)
        states, actions = learner.states, learner.action_features
        network = Relevance((states.shape[1], actions.shape[1]), self.settings, learner.generator)
        network.state.standardise(states)
        network.action.standardise(actions)
        texts = environment.texts if isinstance(environment, Solo) else (False, False)

        def publish(step: int) -> None:
            self._network, self._texts, self._scale = network, texts, learner.scale
            if progress:
                progress(step)

        before = self._network, self._texts, self._scale
        try:
            learner.train(network, publish)
        except Exception:
            self._network, self._texts, self._scale = before
            raise
        return self

    def act(self, state: Item, actions: Sequence[Item]) -> int:
        """The number of the best of `actions`."""
        return int(self.values([state], actions).argmax())

    def values(self, states: Sequence[Item] | ArrayLike, actions: Sequence[Item]) -> NDArray:
        """The expected discounted return of each action in each state: (states, actions)."""
        network = self._fitted()
        if not len(actions):
            raise ValueError("there must be at least one action to choose from, got none")
        inputs = map(_matrix, (states, actions), self._texts, self._widths())
        with torch.no_grad():
            return self.settings.expand(network(*inputs)).numpy() * self._scale

    @property
    def policy(self) -> Policy:
        weights = {name: w.numpy().copy() for name, w in self._fitted().state_dict().items()}
        return Policy(self.settings, self._texts, self._widths(), self._scale, weights)

    @classmethod
    def from_policy(cls, policy: Policy) -> Self:
        agent = cls(**vars(policy.settings))
        agent._texts, agent._scale = policy.texts, policy.scale
        agent._network = Relevance(policy.widths, policy.settings, torch.Generator())
        try:
            agent._network.load_state_dict({k: torch.tensor(w) for k, w in policy.weights.items()})
        except RuntimeError as error:
            raise ValueError("the policy is damaged: its weights do not fit its widths") from error
        return agent

    def save(self, path: str | Path) -> None:
        storage.save(path, "DRRN", self.policy)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return cls.from_policy(storage.load(path, "DRRN", Policy))

    def _environment(self, game: object) -> Environment:
        if isinstance(game, Mapping | str | Path):
            game = Story(game, self.random_state)
        if isinstance(game, Environment):
            return game
        if isinstance(game, Game):
            return Solo(game)
        raise ValueError(f"a game needs the methods reset and step, got {game!r:.60}")

    def _fitted(self) -> Relevance:
        if self._network is None:
            raise ValueError("the agent must be fitted or loaded first; call fit(game)")
        return self._network

    def _widths(self) -> tuple[int, int]:
        return len(self._fitted().state.centre), len(self._fitted().action.centre)


def _matrix(items: Any, text: bool, width: int) -> Tensor:
    """The features of each item: (items, width)."""
    if isinstance(items, str):
        raise ValueError(f"expected a list of states or of actions, got {items!r:.60}")
    if not text and getattr(items, "shape", ())[1:] == (width,):
        matrix = np.asarray(items).astype(np.float32)
        if np.isfinite(matrix).all():  # otherwise the slow way below names the culprit
            return torch.from_numpy(matrix)
    vectors = [features(item, text, width) for item in items]
    return torch.from_numpy(np.array(vectors, np.float32).reshape(-1, width))
