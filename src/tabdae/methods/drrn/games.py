"""Games played one episode at a time, in texts or feature vectors."""

import json
import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, FiniteFloat, NonNegativeInt
from torch import Tensor

from tabdae.methods.drrn.episodes import Situation

Item = str | ArrayLike  # a state or an action

MAX_MOVES = 200  # an episode is ended here, since a game may have loops
_BUCKETS = 512  # part of the saved form, as is the way in which words are hashed


@runtime_checkable
class Game(Protocol):
    def reset(self) -> tuple[Item, Sequence[Item]]:
        """Start an episode: the state, and the actions on offer."""

    def step(self, action: int) -> tuple[Item, Sequence[Item], float]:
        """Take an action by its number: the state, the actions (none at the end), the reward."""


class _Action(BaseModel):
    text: str
    next: NonNegativeInt


class _State(BaseModel):
    text: str
    reward: FiniteFloat = 0.0
    actions: list[_Action] = []


class _Script(BaseModel):
    start: NonNegativeInt = 0
    states: list[_State]


class Story:
    """A game from `{"start", "states": [{"text", "reward", "actions": [{"text", "next"}]}]}`.

    A reward comes on entering a state. Actions are shuffled, so that their order tells nothing.
    """

    def __init__(
        self, script: Mapping[str, Any] | str | Path, random_state: int | None = 0
    ) -> None:
        """`script` is that mapping, or the path of a JSON file that holds it."""
        if isinstance(script, str | Path):
            script = json.loads(Path(script).read_bytes())
        checked = _Script.model_validate(script)
        self._start, self._states = checked.start, checked.states
        last = max([self._start, *(a.next for state in self._states for a in state.actions)])
        if last >= len(self._states):
            raise ValueError(f"a story of {len(self._states)} states has no state number {last}")
        self._generator = np.random.default_rng(random_state)
        self._offered: list[_Action] = []

    def reset(self) -> tuple[str, list[str]]:
        return self._enter(self._start)[:2]

    def step(self, action: int) -> tuple[str, list[str], float]:
        if not 0 <= action < len(self._offered):
            raise ValueError(f"{len(self._offered)} actions are on offer, got number {action}")
        return self._enter(self._offered[action].next)

    def _enter(self, number: int) -> tuple[str, list[str], float]:
        state = self._states[number]
        self._offered = [state.actions[i] for i in self._generator.permutation(len(state.actions))]
        return state.text, [action.text for action in self._offered], state.reward


def play(game: Game, act: Callable[[Any, Any], int]) -> float:
    """The sum of the rewards of one episode, in which `act(state, actions)` chooses each move."""
    (state, actions), total = game.reset(), 0.0
    for _ in range(MAX_MOVES):
        if not len(actions):
            break
        state, actions, reward = game.step(act(state, actions))
        total += reward
    return total


def features(item: Item, text: bool, width: int | None = None) -> NDArray[np.float32]:
    """A text's bag of words, or a vector as it is. `text` and `width` say what is expected."""
    if isinstance(item, str) != text:
        raise ValueError(f"expected {'a text' if text else 'a feature vector'}, got {item!r:.60}")
    vector = _bag_of_words(item) if isinstance(item, str) else np.asarray(item, np.float32)
    if vector.ndim != 1 or width not in (None, len(vector)) or not np.isfinite(vector).all():
        raise ValueError(f"expected a vector of {width or 'some'} finite numbers, got {item!r:.60}")
    return vector


@lru_cache(maxsize=4096)
def _bag_of_words(text: str) -> NDArray[np.float32]:
    """Words are hashed, since a game reveals its vocabulary only as it is played.

    Each marks two buckets, so that two words are hardly ever taken for one another.
    """
    words = re.findall(r"\w+|\S", text.casefold())
    hashes = np.array([zlib.crc32(word.encode(errors="replace")) for word in words], np.int64)
    counts = np.bincount(np.append(hashes, hashes >> 16) % _BUCKETS, minlength=_BUCKETS)
    return 4 * np.sqrt(counts / max(counts.sum(), 1), dtype=np.float32)


class Solo:
    """A game as an environment of one episode."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._numbers: dict[bytes, int] = {}

    @property
    def action_features(self) -> Tensor:
        return torch.from_numpy(self._table[: len(self._numbers)])

    def reset(self, generator: np.random.Generator) -> Situation:
        state, actions = self._restart()
        self.texts = isinstance(state, str), isinstance(actions[0], str)
        self._table = features(actions[0], self.texts[1])[None].copy()
        self._numbers.clear()
        return self._situation(state, actions)

    def step(self, slots: Tensor) -> tuple[Tensor, Tensor, Situation]:
        state, actions, reward = self._game.step(int(slots))
        self._moves += 1
        ended = not len(actions) or self._moves == MAX_MOVES
        if ended:
            state, actions = self._restart()
        return torch.tensor([reward]), torch.tensor([ended]), self._situation(state, actions)

    def _restart(self) -> tuple[Item, Sequence[Item]]:
        self._moves = 0
        state, actions = self._game.reset()
        if not len(actions):
            raise ValueError("a game must start with at least one action, got none")
        return state, actions

    def _situation(self, state: Item, actions: Sequence[Item]) -> Situation:
        numbers = torch.tensor([[self._number(action) for action in actions]])
        return Situation(torch.tensor(features(state, self.texts[0]))[None], numbers, numbers >= 0)

    def _number(self, action: Item) -> int:
        vector = features(action, self.texts[1], self._table.shape[1])
        number = self._numbers.setdefault(vector.tobytes(), len(self._numbers))
        if number == len(self._table):
            self._table = np.concatenate([self._table, self._table])
        self._table[number] = vector
        return number
