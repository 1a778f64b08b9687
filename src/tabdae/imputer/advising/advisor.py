"""`Advisor`: learn, advise, save and load."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from tabdae import storage
from tabdae.dae.tuned.ensemble import batches
from tabdae.imputer import predicting
from tabdae.imputer.advising.costs import Costs, by_variable
from tabdae.imputer.advising.measuring import Measuring, action_features, offered
from tabdae.imputer.advising.outlook import Outlook
from tabdae.imputer.fitted import Fitted, Query, has_names
from tabdae.methods.drrn import DRRN, Policy
from tabdae.table.cells import gaps
from tabdae.table.frames import like

_SETTINGS: dict[str, Any] = {
    "hidden": (96, 96, 64),
    "activation": "relu",
    "discount": 1.0,
    "steps": 2000,
    "batch_size": 512,
    "learning_rate": 0.006,
    "temperature": 0.05,
}


@dataclass(frozen=True)
class _Saved:
    fitted: Fitted
    target: int
    costs: np.ndarray
    policy: Policy


class Advisor:
    """Says which column of a partly measured row to measure next, to predict one target.

    `Imputer.advisor` makes one. It holds the imputer's model and an agent, and no row.
    """

    def __init__(self, fitted: Fitted, target: int, costs: np.ndarray, agent: DRRN) -> None:
        self._fitted, self._target, self._costs, self._agent = fitted, target, costs, agent

    @classmethod
    def learn(
        cls,
        fitted: Fitted,
        table: Any,
        target: Hashable,
        costs: Costs,
        progress: Callable[[float], None] | None = None,
    ) -> Self:
        """Practise on the rows of `table`. `progress` is told the share done, up to 1."""
        variable = fitted.target(target)
        prices = by_variable(fitted, variable, costs)
        values = fitted.query(table, absent=[target]).values
        if not len(values):
            raise ValueError("advice is learned from at least one row, got none")
        steps = min(_SETTINGS["steps"], max(500, 4 * len(values)))  # few rows teach little
        agent, tell = (
            DRRN(fitted.seed, **_SETTINGS | {"steps": steps}),
            progress or (lambda _: None),
        )
        game = Measuring(fitted, variable, prices, values)
        agent.fit(game, lambda step: tell(step / steps))
        return cls(fitted, variable, prices, agent)

    @property
    def target(self) -> str:
        return self._fitted.model.schema.names[self._target]

    @property
    def costs(self) -> dict[str, float]:
        """The cost of each column that may be advised."""
        pairs = zip(self._fitted.model.schema.names, self._costs.tolist(), strict=True)
        return {name: cost for name, cost in pairs if np.isfinite(cost)}

    def advise(self, rows: Any) -> Any:
        """For each row, the column to measure next; None if none is worth its cost.

        A gap, or a column that `rows` lacks, is unmeasured. A row with its target needs nothing.
        """
        query, schema = self._query(rows), self._fitted.model.schema
        labels = self._fitted.encoder.locate(query.frame)
        # A label that the model never saw is NaN among the values, but it has been measured.
        unmeasured = np.ones((len(query.frame), len(schema)), bool)
        for variable, name in enumerate(schema.names):
            if name in labels:
                unmeasured[:, variable] = gaps(query.frame[labels[name]].array)
        open_ = offered(self._costs, unmeasured & unmeasured[:, [self._target]])
        choices = np.where(open_, self._values(query.values), -np.inf).argmax(1)
        names = np.fromiter([None, *(labels.get(name, name) for name in self.costs)], object)
        # Polars would give a column of nothing but None no type.
        dtype = "str" if has_names(rows) and not isinstance(rows, pd.DataFrame) else "object"
        return like(rows, pd.Series(names[choices], query.frame.index, dtype, "measure"), False)

    def predict(self, rows: Any) -> Any:
        """The target from what has been measured, as `Imputer.predict` gives it."""
        query = self._query(rows)
        return like(rows, predicting.predict(self._fitted, query, self._target, self.target))

    def save(self, path: str | Path) -> None:
        """Write one file of data only: the imputer's model and the agent's weights."""
        record = _Saved(self._fitted, self._target, self._costs, self._agent.policy)
        storage.save(path, "advisor", record)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        saved = storage.load(path, "advisor", _Saved)
        return cls(saved.fitted, saved.target, saved.costs, DRRN.from_policy(saved.policy))

    def _query(self, rows: Any) -> Query:
        """Beside an unknown column, an absent one is likelier misspelt than unmeasured."""
        frame = self._fitted.frame(rows)
        all_known = len(self._fitted.encoder.locate(frame)) == frame.shape[1]
        absent = self._fitted.model.schema.names if all_known else [self.target]
        return self._fitted.query(frame, absent=absent)

    def _values(self, values: np.ndarray) -> np.ndarray:
        """The agent's value of each action: (rows, slots) -> (rows, actions)."""
        model = self._fitted.model
        outlook, actions = Outlook(model, self._target), action_features(self._costs)
        parts = (values[part] for part in batches(model.schema, len(values)))
        states = (
            outlook.states(part, outlook.believe(part), outlook.cells(part)) for part in parts
        )
        return np.vstack([self._agent.values(each, list(actions)) for each in states])
