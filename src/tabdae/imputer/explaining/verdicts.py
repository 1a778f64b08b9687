"""What is explained of a prediction: which category it is, or on which side of a threshold."""

import math
from typing import Any

import numpy as np
import pandas as pd

from tabdae.imputer.fitted import Fitted
from tabdae.methods.rules.wording import shown


class Verdicts:
    """A number with no `threshold` is high from the column's average up, and otherwise low."""

    def __init__(self, fitted: Fitted, variable: int, threshold: Any) -> None:
        self._model, self._column, self.variable = fitted.model, fitted.column(variable), variable
        self.cut: float | None = None
        self._sides = "low", "high"
        if threshold is not None:
            self.cut = self._encoded(threshold)
            self._sides = f"below {shown(threshold)}", f"at least {shown(threshold)}"
        elif variable < self._model.schema.continuous:
            self.cut = float(self._model.predictor.scaling.average[variable])

    def predict(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The predicted value of each row, and the number of its verdict: (rows,) each."""
        hidden = values.copy()
        hidden[:, self.variable] = np.nan
        predicted = self._model.fill(hidden)[:, self.variable]
        if self.cut is None:
            return predicted, predicted.astype(np.intp)
        return predicted, (self._column.snap(predicted) >= self.cut).astype(np.intp)

    def word(self, verdict: int) -> str:
        return shown(self._column.categories[verdict]) if self.cut is None else self._sides[verdict]

    def claim(self, verdict: int, prediction: Any) -> str:
        """Such as "high (13)" or "red"."""
        if self.cut is None:
            return self.word(verdict)
        if self._column.kind == "number":  # to a hundredth of its deviation, or finer
            unit = self._model.predictor.scaling.unit[self.variable]
            prediction = f"{round(prediction, 2 - math.floor(math.log10(unit))) + 0.0:.15g}"
        return f"{self.word(verdict)} ({shown(prediction)})"

    def _encoded(self, threshold: Any) -> float:
        name, kind = self._column.name, self._column.kind
        if self.variable >= self._model.schema.continuous:
            raise ValueError(
                f'a threshold needs numbers, dates or an order, but "{name}" is a {kind}'
            )
        try:
            cut = self._column.encode(pd.array([threshold], dtype=object)).item()
        except (TypeError, ValueError):
            cut = math.nan
        if math.isnan(cut) or isinstance(threshold, bool):
            raise ValueError(f'a threshold must be a value of "{name}" ({kind}), got {threshold!r}')
        return cut
