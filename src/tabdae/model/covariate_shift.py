"""Covariate shift: targets whose gaps lie in other rows than their present cells do.

However many cells such a target has, few of them bear on its gaps, and no validation cell shows it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tabdae.model.batching import batches
from tabdae.model.experts.autoencoder.ensemble import Autoencoder

_ROWS, _CELLS = (5000, 20_000), 1_000_000  # of the sample
_FEWEST_ROWS = 20  # in a mean, which is saved: that of fewer would give a row away
_FAR = 3.0  # times the median distance; a row beyond it would stand out of a mean
_MOST_WORK = 1e11  # targets × rows × joint²
_MOST_ERROR = 2.0  # spreads


@dataclass(frozen=True)
class CovariateShift:
    """How a regression on a target's present cells errs along the way to its gaps' rows."""

    targets: np.ndarray  # (uneven,)
    slopes: np.ndarray  # (joint, uneven), on whitened rows
    intercepts: np.ndarray  # (uneven,)

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty(0, np.intp), np.empty((0, 0)), np.empty(0))

    @classmethod
    def fit(cls, autoencoder: Autoencoder, scaled: np.ndarray) -> Self:
        schema = autoencoder.schema
        size = np.clip(_CELLS // schema.width, *_ROWS)
        sample = scaled[np.random.default_rng(0).permutation(len(scaled))[:size]]
        guesses = [autoencoder.guess(sample[part]).numpy() for part in batches(schema, len(sample))]
        rows = autoencoder.whiten(np.vstack(guesses))
        missing = np.isnan(sample[:, : schema.targets])
        targets = _uneven(rows, missing)
        slopes, intercepts = np.empty((rows.shape[1], len(targets))), np.empty(len(targets))
        for place, gaps in enumerate(missing.T[targets]):
            present = rows[~gaps]
            middle = _middle(present)
            way = _middle(rows[gaps]) - middle
            slopes[:, place] = _slope(present, way, len(present) * len(scaled) / len(sample))
            intercepts[place] = -middle @ slopes[:, place]
        return cls(targets, slopes, intercepts)

    def errors(
        self, autoencoder: Autoencoder, guess: np.ndarray, spreads: np.ndarray
    ) -> np.ndarray:
        """The standard error that each prediction gains, signed, in spreads: (rows, targets)."""
        errors, numbers = np.zeros((len(guess), autoencoder.schema.targets)), spreads.shape[1]
        errors[:, self.targets] = autoencoder.whiten(guess) @ self.slopes + self.intercepts
        errors = errors.clip(-_MOST_ERROR, _MOST_ERROR)
        # It grows with the regression's own residuals, and not with a spread already widened.
        residuals = autoencoder.basis["precision"].diagonal()[:numbers] ** -0.5
        errors[:, :numbers] *= np.minimum(residuals / spreads, 1)
        return errors


def _uneven(rows: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """The targets whose gaps' rows differ from the rest beyond chance, most first."""
    joint, centred = rows.shape[1], missing - missing.mean(0)
    chi_squares = ((rows.T @ centred) ** 2).sum(0) / ((centred**2).sum(0) + 1e-12)
    chi_squares[np.minimum(missing.sum(0), (~missing).sum(0)) < _FEWEST_ROWS] = 0
    most = int(_MOST_WORK / max(rows.size * joint, 1))
    ranked = np.argsort(-chi_squares, kind="stable")[:most]
    return ranked[chi_squares[ranked] > joint + 5 * np.sqrt(2 * joint)]


def _middle(rows: np.ndarray) -> np.ndarray:
    distances = np.linalg.norm(rows, axis=1) + 1e-12
    return np.minimum(_FAR * np.median(distances) / distances, 1) @ rows / len(rows)


def _slope(present: np.ndarray, way: np.ndarray, cells: float) -> np.ndarray:
    """From a sample of the rows that hold the target's `cells`, (rows, joint): (joint,)."""
    centred = present - present.mean(0)
    gram = centred.T @ centred * (cells / len(present)) + np.eye(len(way))
    slope = np.linalg.solve(gram, way)
    # At the end of the way it gives the error there, less what rows all alike would leave.
    variance, if_alike = way @ slope, way @ way / cells
    return slope * np.sqrt(max(variance - if_alike, 0)) / (variance + 1e-12)
