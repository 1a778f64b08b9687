"""Predictions of an angle that lie on both sides of the cut at which its circle was opened.

On the line such a prediction is very wide, and its mean points the wrong way. A beta distribution
with that mean and deviation puts its mass back at the two ends, which meet on the circle.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betaincinv

from tabdae.model.distribution import Distribution
from tabdae.schema import TURN

_LEVELS = (np.arange(100)[:, None] + 0.5) / 100


@dataclass(frozen=True)
class Arcs:
    """Of the `rows` whose prediction is hollow. Values run for one turn from `start`."""

    rows: np.ndarray
    shapes: np.ndarray  # (2, rows)
    start: float

    @classmethod
    def of(cls, distribution: Distribution, variable: int, start: float, asked: np.ndarray) -> Self:
        mean = ((distribution.means[:, variable] - start) / TURN).clip(0.01, 0.99)
        variance = (distribution.deviations[:, variable] / TURN) ** 2
        rows = np.flatnonzero(asked & (3 * variance > mean * (1 - mean)))
        mean, variance = mean[rows], variance[rows]
        concentration = (mean * (1 - mean) / variance - 1).clip(min=0.2)
        return cls(rows, concentration * np.stack([mean, 1 - mean]), start)

    def quantile(self, levels: np.ndarray) -> np.ndarray:
        return self.start + TURN * betaincinv(*self.shapes, levels)

    @property
    def means(self) -> np.ndarray:
        """The mean directions."""
        resultants = np.exp(1j * np.radians(self.quantile(_LEVELS) - self.start)).sum(0)
        return self.start + np.angle(resultants, deg=True) % TURN

    def ends(self, level: float) -> np.ndarray:
        """Of the arcs about `means` that hold a cell with this chance: (2, rows)."""
        means = self.means
        reach = np.quantile(np.abs(turned(self.quantile(_LEVELS) - means)), level, 0)
        return np.stack([means - reach, means + reach])


def turned(differences: np.ndarray) -> np.ndarray:
    """By the shorter way round."""
    return (differences + TURN / 2) % TURN - TURN / 2
