"""Cells such as <0.5 and >1000, which give a bound in place of a value."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from tabdae.constraints.domain import step_of
from tabdae.table.cells import STRING, Floats

SIGN = r"^\s*(?:[<>]=?|[≤≥])\s*"
CENSORED = SIGN + r"[-−$€£]?[0-9.,]*[0-9]"
MEASURED = 8  # distinct numbers; with fewer, >2 is a label beside 1 and 2
_LEVELS = (np.arange(50)[:, None] + 0.5) / 50  # of a tail, which is averaged over them


def sides(cells: ExtensionArray) -> np.ndarray:
    """-1 for a cell that lies below its number, 1 for one above it, and 0 for any other."""
    if cells.dtype.kind not in "OU" or not len(cells):
        return np.zeros(len(cells), np.int8)
    if pd.api.types.is_object_dtype(cells.dtype):
        cells = pd.array([cell if isinstance(cell, str) else "" for cell in cells.tolist()], STRING)
    elif not pd.api.types.is_string_dtype(cells.dtype):
        return np.zeros(len(cells), np.int8)
    places, distinct = pd.factorize(pd.Series(cells))
    text = pd.Series(distinct).astype(STRING)
    found = text.str.contains(CENSORED).to_numpy(np.int8)
    found = found * np.where(text.str.contains("[<≤]"), -1, 1) if found.any() else found
    return np.append(found, 0)[places]


def are_numbers_and_bounds(cells: ExtensionArray) -> bool:
    """Whether the only strings among `cells` are bounds, as in a column that a file gives."""
    if not pd.api.types.is_object_dtype(cells.dtype):
        return False
    censored = sides(cells) != 0
    return bool(censored.any()) and not any(isinstance(cell, str) for cell in cells[~censored])


def bare(cells: ExtensionArray) -> ExtensionArray:
    """`cells` with each bound as a plain number."""
    if cells.dtype.kind not in "OU" or not sides(cells).any():
        return cells
    return pd.Series(cells).astype(STRING).str.replace(SIGN, "", regex=True).array


@dataclass(frozen=True)
class Tails:
    """A normal distribution of a column or its logarithms, to say how far past a bound cells lie.

    It is fitted by regression on order statistics, with the censored cells ranked at their bounds.
    """

    mean: float
    deviation: float
    logs: bool
    step: float = 0.0  # to which cells are rounded

    @classmethod
    def fit(cls, numbers: Floats, sides: np.ndarray) -> Self:
        from scipy.special import ndtri

        present = np.flatnonzero(~np.isnan(numbers))
        order = present[np.lexsort([sides[present], numbers[present]])]
        logs, exact = bool((numbers[order] > 0).all()), sides[order] == 0
        cells = (np.log(numbers[order]) if logs else numbers[order])[exact]
        if len(np.unique(cells)) < 2:
            return cls(0.0, 0.0, logs)
        scores = ndtri((np.arange(len(order)) + 0.5) / len(order))[exact]
        deviation, mean = np.polyfit(scores, cells, 1)
        return cls(float(mean), float(deviation), logs, step_of(numbers[present]))

    def expected(self, numbers: Floats, sides: np.ndarray) -> Floats:
        """`numbers`, with each bound replaced by the mean of the tail beyond it."""
        values, censored = numbers.copy(), (sides != 0) & ~np.isnan(numbers)
        bounds, places = np.unique(
            [numbers[censored], sides[censored]], return_inverse=True, axis=1
        )
        values[censored] = self.beyond(bounds[0], bounds[1], self.mean).mean(0)[places]
        return values

    def beyond(
        self, bounds: Floats, sides: np.ndarray, means: Floats | float, levels: Floats = _LEVELS
    ) -> Floats:
        """Quantiles of the tails past `bounds`, were cells to have these `means`: (..., cells)."""
        from scipy.special import ndtr, ndtri

        if self.deviation <= 0:
            return bounds + 0 * levels
        at = self.scaled(bounds)
        edges = (sides * (means - at) / self.deviation).clip(-6, 6)
        tails = at + sides * self.deviation * (edges - ndtri(ndtr(edges) * levels))
        depths = np.nan_to_num(sides * ((np.exp(tails) if self.logs else tails) - bounds))
        return bounds + sides * depths.clip(min=0.51 * self.step)  # lest it round to the bound

    def scaled(self, numbers: Floats) -> Floats:
        """On the scale on which cells are normal."""
        return np.log(np.where(numbers > 0, numbers, np.nan)) if self.logs else numbers
