"""Targets whose gaps lie in another sort of row than their present cells do.

However many cells such a target has, few of them bear on its gaps, and no held-out cell shows it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tabdae.dae.tuned.ensemble import Ensemble, batches

_ROWS = 5000  # enough for a mean or a covariance
_MOST_WORK = 3e7  # targets × joint², which bounds the cost in a wide table
_MOST_ERROR = 2.0  # spreads


@dataclass(frozen=True)
class Overlap:
    """How a regression on a target's present cells errs along the way to its gaps' rows."""

    targets: np.ndarray  # (uneven,)
    slopes: np.ndarray  # (joint, uneven), on the Gaussian's guess
    intercepts: np.ndarray  # (uneven,)

    @classmethod
    def fit(cls, ensemble: Ensemble, scaled: np.ndarray) -> Self:
        generator, whitening = np.random.default_rng(0), ensemble.whitening
        missing = np.isnan(scaled[:, : ensemble.schema.targets])

        def whitened(rows: np.ndarray) -> np.ndarray:
            return _guess(ensemble, scaled[rows]) @ whitening

        def some(wanted: np.ndarray) -> np.ndarray:
            return generator.permutation(np.flatnonzero(wanted))[:_ROWS]

        rows = some(np.ones(len(scaled), bool))
        targets = _uneven(whitened(rows), missing[rows])
        slopes, intercepts = np.empty((len(whitening), len(targets))), np.empty(len(targets))
        for place, gaps in enumerate(missing.T[targets]):
            present, absent = whitened(some(~gaps)), whitened(some(gaps))
            slope = _slope(present, absent.mean(0), int((~gaps).sum()))
            slopes[:, place], intercepts[place] = whitening @ slope, -present.mean(0) @ slope
        return cls(targets, slopes, intercepts)

    def errors(self, ensemble: Ensemble, scaled: np.ndarray) -> np.ndarray:
        """The standard error that each prediction gains, signed, in spreads: (rows, targets)."""
        errors = np.zeros((len(scaled), ensemble.schema.targets))
        if len(self.targets):
            errors[:, self.targets] = _guess(ensemble, scaled) @ self.slopes + self.intercepts
        return errors.clip(-_MOST_ERROR, _MOST_ERROR)


def _guess(ensemble: Ensemble, scaled: np.ndarray) -> np.ndarray:
    return np.vstack([ensemble.guess(scaled[p]) for p in batches(ensemble.schema, len(scaled))])


def _uneven(rows: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """The targets whose gaps' rows differ from the rest beyond chance, most first."""
    joint, centred = rows.shape[1], missing - missing.mean(0)
    chi_squares = ((rows.T @ centred) ** 2).sum(0) / ((centred**2).sum(0) + 1e-12)
    ranked = np.argsort(-chi_squares, kind="stable")[: int(_MOST_WORK / max(joint, 1) ** 2)]
    return ranked[chi_squares[ranked] > joint + 5 * np.sqrt(2 * joint)]


def _slope(present: np.ndarray, absent: np.ndarray, count: int) -> np.ndarray:
    """The error's slope over whitened rows: (rows, joint), the gaps' mean row, cells -> (joint,)"""
    centred, way = present - present.mean(0), absent - present.mean(0)
    gram = centred.T @ centred * (count / len(present)) + np.eye(len(way))
    slope = np.linalg.solve(gram, way)
    variance, if_alike = way @ slope, way @ way / count
    return slope * np.sqrt(max(variance - if_alike, 0)) / (variance + 1e-12)
