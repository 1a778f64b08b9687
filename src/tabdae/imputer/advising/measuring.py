"""Measuring a row cell by cell, as a game for the DRRN."""

import numpy as np
import torch
from torch import Tensor

from tabdae.imputer import sampling
from tabdae.imputer.advising.costs import affordable
from tabdae.imputer.advising.outlook import Outlook
from tabdae.imputer.fitted import Fitted
from tabdae.methods.drrn import Situation

_EPISODES = 256
_ROWS = (4000, 20_000)  # a shorter table is repeated, with its gaps drawn anew each time
_FEWEST_ROWS = 200  # a handful of rows would teach their own quirks, so the model makes up the rest
_FROM_NOTHING = 0.6  # the share of episodes that start with no cell known
_BLUR = 0.3  # on the cells that the agent sees, or it would learn a short table's rows by heart


def practice_rows(fitted: Fitted, values: np.ndarray) -> np.ndarray:
    """The rows of `values`, shuffled, with every gap but a text's drawn from the model."""
    generator = np.random.default_rng(fitted.seed)
    blank = np.full((max(0, _FEWEST_ROWS - len(values)), values.shape[1]), np.nan)
    count = len(values := np.vstack([values, blank]))
    order = np.resize(generator.permutation(count), np.clip(count, *_ROWS))
    return sampling.draw(fitted, values[order], generator)


def action_features(costs: np.ndarray) -> np.ndarray:
    """One-hot: stopping, and then each affordable variable.

    They are small, so that actions start with like values and share what is learned.
    """
    return 0.3 * np.eye(1 + affordable(costs).sum(), dtype=np.float32)


def offered(costs: np.ndarray, unmeasured: np.ndarray) -> np.ndarray:
    """Which actions are open: (rows, variables) -> (rows, actions)."""
    return np.column_stack([np.ones(len(unmeasured), bool), unmeasured[:, affordable(costs)]])


class Measuring:
    """An episode reveals one of the `practice_rows` until the agent stops.

    Its return is the fall in the target's error less the costs, up to a constant of the row. The
    error is settled at the stop, against that with every cell known. Paid step by step, the same
    sum would be buried in the large and unforeseeable falls of the first steps.
    """

    def __init__(self, fitted: Fitted, target: int, costs: np.ndarray, rows: np.ndarray) -> None:
        self._costs, self._rows = costs, rows.copy()
        self._schema, self._outlook = fitted.model.schema, Outlook(fitted.model, target)
        # Stopping reveals the target, to no effect, since the episode then starts afresh.
        self._revealed = np.append(target, np.flatnonzero(affordable(costs)))
        self.action_features = torch.from_numpy(action_features(costs))
        self._truth = self._outlook.certain(rows[:, target])
        self._rows[:, target] = np.nan
        self._present = ~self._schema.missing(self._rows)  # a text is never drawn
        self._informed = self._outlook.believe(self._rows)
        self._least = self._errors(self._informed, np.arange(len(rows)))

    def reset(self, generator: np.random.Generator) -> Situation:
        self._generator = generator
        self._row = np.empty(_EPISODES, np.intp)
        self._hidden = np.empty((_EPISODES, len(self._schema)), bool)
        self._restart(np.ones(_EPISODES, bool))
        return self._situation()

    def step(self, slots: Tensor) -> tuple[Tensor, Tensor, Situation]:
        stopped, variables = slots.numpy() == 0, self._revealed[slots.numpy()]
        regrets = self._errors(self._belief, self._row) - self._least[self._row]
        rewards = -np.where(stopped, regrets, self._costs[variables])
        self._hidden[np.arange(_EPISODES), variables] = False
        self._restart(stopped)
        return torch.from_numpy(rewards), torch.from_numpy(stopped), self._situation()

    def _errors(self, belief: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Half against the truth, which is noisy; half against the model, which may be biased."""
        error = self._outlook.error
        return (error(belief, self._truth[rows]) + error(belief, self._informed[rows])) / 2

    def _restart(self, episodes: np.ndarray) -> None:
        count, chance = int(episodes.sum()), self._generator
        self._row[episodes] = chance.integers(len(self._rows), size=count)
        known = chance.random((count, 1)) * (chance.random((count, 1)) > _FROM_NOTHING)
        self._hidden[episodes] = chance.random((count, len(self._schema))) >= known

    def _situation(self) -> Situation:
        shown = self._schema.hide(self._rows[self._row], self._hidden)
        self._belief, cells = self._outlook.believe(shown), self._outlook.cells(shown)
        cells += self._generator.normal(0, _BLUR, cells.shape)
        states = self._outlook.states(shown, self._belief, cells)
        mask = offered(self._costs, self._hidden & self._present[self._row])
        actions = np.tile(np.arange(mask.shape[1]), (_EPISODES, 1))
        return Situation(*map(torch.from_numpy, (states, actions, mask)))
