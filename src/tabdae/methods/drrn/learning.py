"""Q-learning with replay and softmax exploration, over many episodes at once."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from tabdae.methods.drrn.episodes import Environment, Replay, unpack

_SCALE_REWARDS = 256  # the first so many rewards other than zero fix the unit of value


@dataclass(frozen=True)
class Settings:
    """The size of an agent, and how it learns."""

    hidden: tuple[int, ...] = (64, 64)  # the widths of each tower; the last is the embedding's
    activation: Literal["tanh", "relu"] = "tanh"
    discount: float = 0.9
    steps: int = 2000  # updates
    moves: int = 8  # new moves for each update; every episode makes at least one
    batch_size: int = 64
    learning_rate: float = 0.003  # falls in a line to 0
    temperature: float = 0.2  # in typical rewards; exploration cools to this from 1
    memory: int = 100_000  # moves kept for replay
    target_period: int = 25  # updates between copies into the target network
    resolution: float | None = None  # the least difference in value that matters; see `expand`

    def __post_init__(self) -> None:
        counts = ("steps", "moves", "batch_size", "memory", "target_period")
        rules = {name: (_counts(getattr(self, name)), "a whole number above 0") for name in counts}
        widths = isinstance(self.hidden, tuple | list) and self.hidden
        rules |= {
            "hidden": (bool(widths) and all(map(_counts, self.hidden)), "widths, like (64, 64)"),
            "activation": (self.activation in ("tanh", "relu"), "'tanh' or 'relu'"),
            "discount": (0 <= self.discount <= 1, "between 0 and 1"),
            "learning_rate": (0 < self.learning_rate < math.inf, "above 0"),
            "temperature": (0 < self.temperature < math.inf, "above 0"),
            "resolution": (self.resolution is None or 0 < self.resolution < math.inf, "above 0"),
        }
        for name, (holds, rule) in rules.items():
            if not holds:
                raise ValueError(f"{name} must be {rule}, got {getattr(self, name)!r}")

    def expand(self, products: Tensor) -> Tensor:
        """The values that inner products stand for, in typical rewards or else in resolutions.

        With a resolution, large values are learned by their roots, and leave small ones exact.
        """
        return products if self.resolution is None else products * (1 + products.abs())


class Learner:
    """Trains a network of (states, action features, actions) -> values (episodes, slots).

    The network learns values in units of a typical reward, `scale`, so that one learning rate and
    one temperature suit rewards of any size. Making a learner plays a first round at random.
    """

    def __init__(self, environment: Environment, settings: Settings, seed: int | None) -> None:
        self._environment, self._settings = environment, settings
        chance = np.random.default_rng(seed)
        self.generator = torch.Generator().manual_seed(int(chance.integers(2**63)))
        self._now = unpack(environment.reset(chance), environment)
        episodes = len(self._now[0])
        self._rounds = math.ceil(settings.moves / episodes)
        opening = max(4, math.ceil(4 * settings.batch_size / episodes))
        depth = min(settings.memory // episodes, opening + settings.steps * self._rounds)
        self._replay = Replay(max(depth, 1) + 1, *self._now)
        self._rewards_seen = 0 if settings.resolution is None else _SCALE_REWARDS
        self.scale = settings.resolution or 1.0
        for _ in range(opening):
            self._move(torch.zeros(self._now[1].shape, dtype=torch.float32))

    @property
    def states(self) -> Tensor:
        """The states in memory: (moves, state features)."""
        return self._replay.states[: self._replay.rounds + 1].flatten(0, 1)

    @property
    def action_features(self) -> Tensor:
        return torch.as_tensor(self._environment.action_features, dtype=torch.float32)

    def train(self, network: nn.Module, progress: Callable[[int], object] | None = None) -> None:
        """Alternate moves and updates. `progress` is told the number of updates so far."""
        settings, target = self._settings, copy.deepcopy(network)
        optimiser = _Adam(list(network.parameters()))
        for step in range(settings.steps):
            done = step / settings.steps
            temperature = settings.temperature ** min(2 * done, 1)
            with torch.no_grad():
                for _ in range(self._rounds):
                    states, actions = self._now
                    self._move(network(states, self.action_features, actions) / temperature)
            if step % settings.target_period == 0:
                target.load_state_dict(network.state_dict())
            with torch.enable_grad():
                optimiser.descend(self._loss(network, target), settings.learning_rate * (1 - done))
            if progress:
                progress(step + 1)

    def _loss(self, network: nn.Module, target: nn.Module) -> Tensor:
        settings, features = self._settings, self.action_features
        batch = self._replay.sample(settings.batch_size, self.generator)
        states, actions, slots, rewards, ended, later, offered = batch
        with torch.no_grad():
            # One network chooses and the other values, or the greatest of many noisy values
            # would be too great (double Q-learning).
            ranks = network(later, features, offered).masked_fill(offered < 0, -math.inf)
            best = target(later, features, offered).gather(1, ranks.argmax(1, keepdim=True))
            future = settings.discount * ~ended * settings.expand(best[:, 0])
            goals = rewards / self.scale + future
        values = settings.expand(network(states, features, actions).gather(1, slots)[:, 0])
        # Squares, since a robust loss would learn other than the mean of a skewed reward.
        squares = (values - goals).square()
        if settings.resolution is None:
            return squares.mean()
        # The first errors are many resolutions. Without the root, Adam would shorten its steps
        # for long after them.
        return ((squares * (1 + values.detach().abs()) ** -1.5).mean() + 1e-12).sqrt()

    def _move(self, logits: Tensor) -> None:
        """Step every episode by an action drawn from the softmax of `logits`."""
        if not logits.isfinite().all():
            raise ValueError("values must stay finite; check the features, or lower learning_rate")
        chances = logits.masked_fill(self._now[1] < 0, -math.inf).softmax(1)
        slots = torch.multinomial(chances, 1, generator=self.generator)[:, 0]
        paid, ended, situation = self._environment.step(slots.clone())
        rewards = torch.as_tensor(paid, dtype=torch.float32).detach()
        if rewards.shape != slots.shape or not rewards.isfinite().all():
            raise ValueError(f"rewards must be one finite number an episode, got {paid}")
        self._now = unpack(situation, self._environment)
        self._replay.add(slots, rewards, torch.as_tensor(ended), *self._now)
        if self._rewards_seen < _SCALE_REWARDS and (count := int(rewards.count_nonzero())):
            squares = self._rewards_seen * self.scale**2 + float(rewards.double().square().sum())
            self._rewards_seen += count
            self.scale = math.sqrt(squares / self._rewards_seen)


class _Adam:
    """Torch's own update, without `torch.optim.Adam`, which takes seconds to load the compiler."""

    def __init__(self, weights: list[Tensor]) -> None:
        self._weights = weights
        self._means, self._squares = ([torch.zeros_like(w) for w in weights] for _ in range(2))
        self._steps = [torch.zeros((), dtype=torch.float32) for _ in weights]

    def descend(self, loss: Tensor, rate: float) -> None:
        gradients = list(torch.autograd.grad(loss, self._weights))
        with torch.no_grad():
            adam(
                self._weights,
                gradients,
                self._means,
                self._squares,
                [],
                self._steps,
                fused=True,
                lr=rate,
                beta1=0.9,
                beta2=0.999,
                eps=1e-8,
                weight_decay=0.0,
                amsgrad=False,
                maximize=False,
            )


def _counts(value: object) -> bool:
    return isinstance(value, Integral) and int(value) > 0
