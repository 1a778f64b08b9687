"""The agent's choice of a measurement, which needs cause to leave the plan."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabdae.dae.tuned.ensemble import batches
from tabdae.imputer.advising.costs import affordable
from tabdae.imputer.advising.measuring import action_features, offered
from tabdae.imputer.advising.outlook import Outlook
from tabdae.imputer.fitted import Fitted
from tabdae.methods.drrn import DRRN, Policy

# The agent's values err by about so much near 0, so a close call goes to the plan.
_BENEFIT = 0.0015
# Rewards count any change in a forecast as a gain, even one that is the model's own noise. The
# plan rests on real errors, so a column that it passed over is believed less.
_DOUBT, _TRUST = 0.015, 0.5


@dataclass(frozen=True)
class Strategy:
    """All that an advisor holds, which is also its saved form."""

    fitted: Fitted
    target: int
    costs: np.ndarray  # (variables,)
    planned: np.ndarray  # (variables,): the best fixed set
    policy: Policy

    def choose(self, values: np.ndarray, unmeasured: np.ndarray) -> np.ndarray:
        """Each row's action: 0 to stop, or else an affordable variable, counted from 1."""
        worth, planned = self._worth(values), self.planned[affordable(self.costs)]
        believed = np.where(planned, worth + _BENEFIT, _TRUST * (worth - _DOUBT))
        believed = np.column_stack([np.zeros(len(values)), believed])  # a stop earns nothing
        return np.where(offered(self.costs, unmeasured), believed, -np.inf).argmax(1)

    def _worth(self, values: np.ndarray) -> np.ndarray:
        """The agent's value of each measurement: (rows, slots) -> (rows, affordable variables)."""
        model = self.fitted.model
        outlook, actions = Outlook(model, self.target), list(action_features(self.costs))
        states = (outlook.survey(values[part])[1] for part in batches(model.schema, len(values)))
        return np.vstack([self._agent.values(each, actions)[:, 1:] for each in states])

    @cached_property
    def _agent(self) -> DRRN:
        return DRRN.from_policy(self.policy)
