"""Continuous variables in a form near enough to normal for a network, and back.

Each goes through u = asinh((x − origin) / width), and is then standardised. With the origin in the
middle this softens both tails; at one end it acts as a logarithm does. The mean of x has a closed
form where u is normal, so predictions come back without bias.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from tabdae.schema import Schema

_FARTHEST = 5.0  # in u, which is 74 widths from the origin
_MANY_ZEROS = 0.25  # of the cells
_SAMPLE = 5000  # cells enough to choose a shape


@dataclass(frozen=True)
class Scaling:
    """Each field has an entry for each continuous variable."""

    origin: np.ndarray
    width: np.ndarray
    shift: np.ndarray  # the mean of u
    deviation: np.ndarray  # of u; 0 for a constant variable
    average: np.ndarray  # of x, with far outliers drawn in
    unit: np.ndarray  # a standard deviation of x that outliers do not sway
    variation: np.ndarray  # where many cells are 0 and none is less, the rest's variance / mean²

    @classmethod
    def fit(cls, schema: Schema, values: np.ndarray) -> Self:
        """Twice: each variable alone, and then beside the one that is most correlated with it.

        Gaps that depend on another variable skew the present cells, and a shape that hid this
        skew would bend a straight line between the two.
        """
        numbers = values[:, : schema.continuous]
        first = cls._beside(numbers, np.zeros_like(numbers))
        if schema.continuous < 2:
            return first
        alone = first.standardise(numbers)
        sample = np.nan_to_num(alone[:: 1 + len(alone) // _SAMPLE])
        likeness = np.abs(sample.T @ sample)
        np.fill_diagonal(likeness, -1)
        return cls._beside(numbers, alone[:, likeness.argmax(1)])

    @classmethod
    def _beside(cls, numbers: np.ndarray, companions: np.ndarray) -> Self:
        columns = list(map(_fit_one, numbers.T, companions.T))
        return cls(*np.array(columns).reshape(-1, len(fields(cls))).T.copy())

    def take(self, variables: np.ndarray) -> Self:
        """The scaling of some variables, in the shape of their numbers."""
        return type(self)(*(field[variables] for field in vars(self).values()))

    def scale(self, schema: Schema, values: np.ndarray) -> np.ndarray:
        """Values as the networks take them: (rows, slots), with the roots of any topics."""
        scaled = values.copy()
        scaled[:, : schema.continuous] = self.standardise(values[:, : schema.continuous])
        scaled[:, schema.targets :] = np.sqrt(values[:, schema.targets :])
        return scaled

    def standardise(self, numbers: np.ndarray) -> np.ndarray:
        """(..., continuous)"""
        return self.centre(numbers, np.zeros(()))

    def restore(self, standard: np.ndarray) -> np.ndarray:
        """The inverse of `standardise`."""
        return self.mean(standard, np.zeros(()))

    def mean(self, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
        """The mean of x where its standardised form is normal with this centre and spread."""
        u = (self.shift + self.deviation * centre).clip(-_FARTHEST, _FARTHEST)
        return self.origin + self.width * np.sinh(u) * self._stretch(spread)

    def centre(self, mean: np.ndarray, spread: np.ndarray) -> np.ndarray:
        """The inverse of `mean` at the same spread."""
        u = _soften((mean - self.origin) / self._stretch(spread), self.width)
        return (u - self.shift) / np.where(self.deviation > 0, self.deviation, np.inf)

    def _stretch(self, spread: np.ndarray) -> np.ndarray:
        return np.exp((self.deviation * np.minimum(spread, 1)) ** 2 / 2)


def _soften(offsets: np.ndarray, width: np.ndarray | float) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.arcsinh(offsets / width).clip(-_FARTHEST, _FARTHEST)


def _fit_one(column: np.ndarray, companion: np.ndarray) -> tuple[float, ...]:
    """The fields of `Scaling` for one variable, in its likeliest shape given its companion."""
    present = ~np.isnan(column)
    cells = np.sort(column[present]) if present.any() else np.zeros(1)
    if cells[0] == cells[-1]:
        return cells[0], 1.0, 0.0, 0.0, cells[0], 1.0, np.nan
    tail = -(-len(cells) // 200) if len(cells) > 4 else 0
    low, middle, high = cells[[tail, len(cells) // 2, -1 - tail]]
    ends = (low, high) if low < high else (cells[0], cells[-1])
    span = ends[1] - ends[0]  # dividing by it first keeps squares from overflowing
    unit = span * np.std((cells.clip(*ends) - middle) / span)
    rows = np.flatnonzero(present & ~np.isnan(companion))
    rows = rows[:: 1 + len(rows) // _SAMPLE]
    sample, guide = (column[rows], companion[rows]) if len(rows) > 4 else (cells, 0 * cells)
    guide = (guide - guide.mean()) / (guide.std() + 1e-12)

    def likelihood(shape: tuple[float, float]) -> float:
        u = _soften(sample - shape[0], shape[1])
        residuals = u - guide * (guide * u).mean()
        return -np.log(residuals.std() * (shape[1] / unit) + 1e-30) - np.log(np.cosh(u)).mean()

    shapes = [(origin, unit * factor) for origin in (middle, low, high) for factor in (4, 2)]
    origin, width = max(shapes, key=likelihood)
    variation = np.nan
    if cells[0] == 0 == cells[int(_MANY_ZEROS * len(cells))]:
        # No shape makes this normal, and only a straight one leaves its mean without bias.
        origin, width, rest = 0.0, 20 * unit, cells[cells > 0] / cells[-1]
        variation = rest.var() / rest.mean() ** 2
    u = _soften(cells - origin, width)
    return origin, width, u.mean(), u.std(), origin + width * np.sinh(u).mean(), unit, variation
