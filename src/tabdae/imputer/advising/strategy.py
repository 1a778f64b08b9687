"""The agent's choice of a measurement, held to the plan as far as its values are in doubt."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tabdae.dae.tuned.ensemble import batches
from tabdae.imputer.advising.costs import affordable
from tabdae.imputer.advising.measuring import action_features, offered
from tabdae.imputer.advising.outlook import Outlook
from tabdae.imputer.advising.plan import losses
from tabdae.imputer.fitted import Fitted
from tabdae.methods.drrn import DRRN, Policy

# The agent's values err by more than a cheap measurement costs, so one of many useless columns
# always seems worth it. The more columns, the greater the greatest of these errors.
_DOUBTS = (0.015, 0.05, 0.2)


@dataclass(frozen=True)
class Strategy:
    """All that an advisor holds, which is also its saved form."""

    fitted: Fitted
    target: int
    costs: np.ndarray  # (variables,)
    planned: np.ndarray  # (variables,): the best fixed set
    policy: Policy
    doubt: float = _DOUBTS[0]  # taken off the value of a measurement outside the plan

    def choose(self, values: np.ndarray, unmeasured: np.ndarray) -> np.ndarray:
        """Each row's action: 0 to stop, or else an affordable variable, counted from 1."""
        doubts = np.append(0, self.doubt * ~self.planned[affordable(self.costs)])
        worth = self._worth(values) - doubts
        return np.where(offered(self.costs, unmeasured), worth, -np.inf).argmax(1)

    def checked_on(self, rows: np.ndarray) -> Self:
        """With the least doubt that does within two standard errors of the best on `rows`."""
        rivals = [replace(self, doubt=doubt) for doubt in _DOUBTS]
        totals = np.array(
            [losses(self.fitted, self.target, self.costs, rows, r._follow(rows)) for r in rivals]
        )
        excess = totals - totals[totals.mean(1).argmin()]
        return rivals[np.argmax(excess.mean(1) <= 2 * excess.std(1) / np.sqrt(len(rows)))]

    def _follow(self, rows: np.ndarray) -> np.ndarray:
        """What is measured when advice is followed from nothing: (rows, variables)."""
        schema, variables = self.fitted.model.schema, np.flatnonzero(affordable(self.costs))
        hidden, going = np.ones((len(rows), len(schema)), bool), np.arange(len(rows))
        while len(going):
            actions = self.choose(schema.hide(rows[going], hidden[going]), hidden[going])
            going, actions = going[actions > 0], actions[actions > 0]
            hidden[going, variables[actions - 1]] = False
        return ~hidden

    def _worth(self, values: np.ndarray) -> np.ndarray:
        """The agent's value of each action: (rows, slots) -> (rows, actions)."""
        model = self.fitted.model
        outlook, actions = Outlook(model, self.target), action_features(self.costs)
        parts = (values[part] for part in batches(model.schema, len(values)))
        states = (
            outlook.states(part, outlook.believe(part), outlook.cells(part)) for part in parts
        )
        return np.vstack([self._agent.values(each, list(actions)) for each in states])

    @cached_property
    def _agent(self) -> DRRN:
        return DRRN.from_policy(self.policy)
