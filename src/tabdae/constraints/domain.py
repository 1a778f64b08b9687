"""The range and the precision of each variable."""

from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np

_MOST_DECIMALS = 6
_FLOAT = 1e-12  # the relative error of arithmetic
_PRINTED = 5e-6  # and of a fraction that was written with six significant digits


@dataclass(frozen=True)
class Domain:
    """Each field has an entry for each target."""

    low: np.ndarray = field(default_factory=partial(np.empty, 0))
    high: np.ndarray = field(default_factory=partial(np.empty, 0))
    step: np.ndarray = field(default_factory=partial(np.empty, 0))  # 0 where cells show none
    rounded: np.ndarray = field(default_factory=partial(np.empty, 0, bool))  # are fills, to it?

    def take(self, variables: list[int] | int) -> Self:
        return type(self)(*(array[variables] for array in vars(self).values()))

    def nearest(self, values: np.ndarray) -> np.ndarray:
        """The nearest multiples of each variable's step."""
        per_unit = np.rint(1 / np.where(self.step > 0, self.step, 1))  # 3 * 0.1 is not quite 0.3
        return np.where(self.step > 0, np.rint(values * per_unit) / per_unit, values)

    def snap(self, values: np.ndarray) -> np.ndarray:
        """The nearest values that fills can have."""
        return np.where(self.rounded, self.nearest(values), values).clip(self.low, self.high)

    def slack(self, values: np.ndarray, exact: bool) -> np.ndarray:
        """How far each cell may lie from the number that it stands for."""
        if exact:
            return _FLOAT * np.abs(values)
        return self.step / 2 + np.where(self.step < 1, _PRINTED, _FLOAT) * np.abs(values)


def step_of(cells: np.ndarray) -> float:
    """The power of ten, 1 at most, to which nearly all `cells` are rounded; 0 if there is none."""
    cells = cells[np.abs(cells) < 1e15][:1000]
    for decimals in range(_MOST_DECIMALS + 1):
        scaled = cells * 10**decimals
        off = np.abs(scaled - np.rint(scaled)) > np.minimum(2e-7 * np.abs(scaled), 0.01)
        if len(cells) and off.sum() <= len(cells) // 200:
            return 10.0**-decimals
    return 0.0
