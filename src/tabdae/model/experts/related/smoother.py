"""Each column's own process: the scale on which it varies evenly, and its kernel."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tabdae.grouping.series import Series
from tabdae.model.experts.related.kriging import TERMS, Kriging, Window, fit_kernel
from tabdae.model.scaling import Scaling
from tabdae.schema import Schema

_CHANNELS = 3  # the commonest labels, to which a category's kernel is fitted
_SERIAL = 0.01  # the least share that a column's series must explain


@dataclass(frozen=True)
class Smoother:
    """It works on *levels*, (rows, targets): a number or its logarithm, standardised, or a code."""

    scaling: Scaling
    logs: np.ndarray  # (continuous, 2): the mean and deviation of the logarithm; NaN if not taken
    step: float
    kernels: np.ndarray  # (targets, TERMS)
    explained: np.ndarray  # (targets,): the share of its absolute deviation, by a column's series

    @classmethod
    def fit(
        cls,
        schema: Schema,
        scaling: Scaling,
        series: Series,
        scaled: np.ndarray,
        most: int,
        generator: np.random.Generator,
    ) -> Self:
        """`scaled` is in the series' order. A kernel is fitted on `most` cells at most."""
        numbers, paired = scaled[:, : schema.continuous], np.diff(series.subjects) == 0
        columns = zip(numbers.T, _logs(scaling, numbers).T, strict=True)
        logs = [_log_scale(*pair, paired) for pair in columns]
        kernels, explained = np.ones((schema.targets, TERMS)), np.zeros(schema.targets)
        smoother = cls(scaling, np.reshape(logs, (-1, 2)), series.step(), kernels, explained)
        for target, column in enumerate(smoother.levels(scaled).T):
            present = np.flatnonzero(~np.isnan(column))
            if not len(present):
                continue
            cells, subjects = generator.permutation(present), series.subjects
            lone = np.bincount(subjects[present])[subjects[cells]] == 1  # they teach least
            cells = cells[np.argsort(lone, kind="stable")[:most]]
            spans = series.spans(np.isnan(column), len(cells), generator)
            spans[::2] = 0
            places = series.places.take(cells).blinded(spans)
            channels = column[None] if target < schema.continuous else _indicators(column)
            window = Window.of(present, series.times, places, smoother.step)
            kernels[target] = fit_kernel(window, channels, channels[:, cells])
            weights = Kriging(window, window.terms(), kernels[target]).matrix(len(column))
            left = np.abs(channels[0, cells] - weights @ channels[0]).sum()
            whole = np.abs(channels[0, cells]).sum()
            explained[target] = 1 - left / whole if whole else 0
        return smoother

    @property
    def serial(self) -> np.ndarray:
        """False where a column's own series tells nothing of a cell: (targets,)."""
        return self.explained > _SERIAL

    def levels(self, scaled: np.ndarray) -> np.ndarray:
        levels, logged = scaled[:, : len(self.kernels)].copy(), np.flatnonzero(self.logs[:, 1] > 0)
        shifts, deviations = self.logs[logged].T
        levels[:, logged] = (
            _logs(self.scaling.take(logged), levels[:, logged]) - shifts
        ) / deviations
        return levels

    def scaled(self, target: int, means: np.ndarray, spreads: np.ndarray) -> np.ndarray:
        """The centres and spreads, on the model's scale, of some levels of a number: (2, cells)."""
        shift, deviation = self.logs[target]
        if np.isnan(shift):
            return np.stack([means, spreads])
        logs, widths = shift + deviation * means, deviation * spreads
        points = np.stack([logs - widths, logs + widths, logs + np.minimum(widths, 1) ** 2 / 2])
        low, high, mean = np.exp(points.clip(max=700))
        scaling = self.scaling.take(np.array(target))
        spreads = (scaling.standardise(high) - scaling.standardise(low)) / 2
        return np.stack([scaling.centre(mean, spreads), spreads])


def _logs(scaling: Scaling, scaled: np.ndarray) -> np.ndarray:
    """Of the numbers that were `scaled`; NaN for those that are not above 0 beyond rounding."""
    numbers = scaling.restore(scaled)
    return np.log(np.where(numbers > 1e-9 * scaling.width, numbers, np.nan))


def _log_scale(scaled: np.ndarray, logs: np.ndarray, paired: np.ndarray) -> tuple[float, float]:
    """Take logarithms if the steps from row to row are likelier so, as they are under growth."""
    steps = np.abs(np.diff([scaled, logs]))[:, paired]
    steps = steps[:, (steps > 0).all(0)]
    if (np.isnan(logs) > np.isnan(scaled)).any() or not steps.size:
        return np.nan, np.nan
    own, logged = np.log((steps**2).mean(1)) / 2 - np.log(steps).mean(1)
    return (np.nanmean(logs), np.nanstd(logs)) if logged < own else (np.nan, np.nan)


def _indicators(codes: np.ndarray) -> np.ndarray:
    """Of the commonest labels, standardised: (channels, rows)."""
    counts = np.bincount(codes[~np.isnan(codes)].astype(int))
    common = np.argsort(-counts)[: np.clip((counts > 0).sum() - 1, 1, _CHANNELS), None]
    shares = counts[common] / counts.sum()
    return ((codes == common) - shares) / np.sqrt(shares * (1 - shares) + 1e-9)
