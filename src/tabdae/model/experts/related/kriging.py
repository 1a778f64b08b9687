"""A Gaussian process over each subject's series of one column, at any spacing.

Its kernel is a sum: the subject's level, noise, and rough and smooth change on several time scales.
A cell is predicted from the nearest present ones, and from the mean of some more.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import optimize, sparse, special

from tabdae.grouping.series import Places

NEAR, REACH = 4, 32  # present cells on either side that count singly, and at all
_ROUGH, _SMOOTH = (3, 60), (1.5, 5, 20)  # time scales, in steps
TERMS = 2 + len(_ROUGH) + len(_SMOOTH)
_CALM = 4  # what the usual volatility counts for, in cells, beside that of a window
# Factors on the noise and rough change, and on the faster smooth change, that a window may favour.
_VARIANTS = (1, 1), (0.1, 0.1), (0.1, 1), (1, 0.1), (10, 1), (1, 10)
_TEMPER = 0.5  # the power of their likelihoods, which one odd cell would otherwise decide
_SLOTS = 2 * NEAR + 1  # the near cells, and the mean of the rest
_PAIRS = np.triu_indices(_SLOTS + 1)  # of those and the cell's own
_TIMED = np.flatnonzero(np.not_equal(*_PAIRS) & (np.array(_PAIRS) != _SLOTS - 1).all(0))
_INNER = slice(REACH - NEAR, REACH + NEAR)
_RANKS = np.r_[REACH:0:-1, 1 : REACH + 1].astype(np.int8)  # of each source on its side
_MIXING = np.random.default_rng(0).random((2, _SLOTS + 1))
_VARIANCES = 1e-8, 10.0


class Window(NamedTuple):
    """What some cells are predicted from."""

    sources: np.ndarray  # (cells, 2 × REACH): positions of present cells, the near ones inmost
    far: np.ndarray  # the same: true for those that count in the mean of the rest
    lags: np.ndarray  # (patterns, _SLOTS + 1), in steps; the last is the cell's own
    counts: np.ndarray  # the same: the cells in each slot
    patterns: np.ndarray  # (cells,); evenly spaced rows have few

    @classmethod
    def of(cls, present: np.ndarray, times: np.ndarray, places: Places, step: float) -> "Window":
        """`present` are the positions of a column's cells, and `times` are of all positions."""
        start, before, after, stop = (np.searchsorted(present, at) for at in places[:4])
        runs = sliding_window_view(np.pad(present if len(present) else [0], REACH, "edge"), REACH)
        sources = runs[np.column_stack([before, after + REACH])].reshape(-1, 2 * REACH)
        sides = np.column_stack([before - start, stop - after]).clip(max=REACH).astype(np.int8)
        far = sides.repeat(REACH, 1) >= _RANKS
        apart = (times[sources[:, _INNER]] - places.time[:, None]) / step
        near = far[:, _INNER] & ~np.isnan(apart)
        far[:, _INNER] ^= near
        lags, counts = np.zeros((len(far), _SLOTS + 1)), np.ones((len(far), _SLOTS + 1))
        lags[:, :-2], counts[:, :-2] = np.where(near, apart, 0), near
        counts[:, -2] = sides[:, 0] + sides[:, 1] - near.sum(1)
        # A random projection tells patterns apart, and sorts much faster than they do.
        _, firsts, patterns = np.unique(lags @ _MIXING[0] + counts @ _MIXING[1], True, True)
        return cls(sources, far, lags[firsts], counts[firsts], patterns)

    @property
    def shares(self) -> np.ndarray:
        """Of one source in each slot, or 0 if it has none: (cells, _SLOTS)."""
        counts = self.counts[:, :-1]
        return ((counts > 0) / counts.clip(min=1)).take(self.patterns, 0)

    def gather(self, column: np.ndarray) -> np.ndarray:
        """A column, (positions,), in each slot: (cells, _SLOTS)."""
        values = column.take(self.sources)
        rest = np.einsum("ij,ij->i", values, self.far)
        return np.column_stack([values[:, _INNER], rest]) * self.shares

    def terms(self) -> np.ndarray:
        """Each term's covariance for each of the `_PAIRS` of slots: (TERMS, pairs, patterns)."""
        (first, second), lags, counts = _PAIRS, self.lags.T, self.counts.T
        terms, both = np.zeros((TERMS, len(first), len(self.lags))), counts[first] * counts[second]
        timed = correlations(lags[first[_TIMED]] - lags[second[_TIMED]])
        terms[2:, _TIMED] = timed[2:] * both[_TIMED]
        terms[0], terms[1:, first == second] = both > 0, 1 / counts.clip(min=1)
        terms[0, first == second] = 1
        return terms


class Kriging:
    """The best linear prediction of a window's cells, from its `terms` and a `kernel`: (TERMS,)."""

    def __init__(self, window: Window, terms: np.ndarray, kernel: np.ndarray) -> None:
        self.window = window
        factors, variances = _factorised(np.tensordot(kernel, terms, 1))
        self._factors, self._variances = factors[:-1, :-1], variances[:-1]  # by pattern
        weights = _backward(self._factors, factors[:-1, -1])
        self.weights = weights.T.take(window.patterns, 0)  # (cells, _SLOTS)
        self.variances = variances[-1].clip(min=_VARIANCES[0])[window.patterns]
        self.seen = window.counts[:, :-1].sum(1)[window.patterns]

    @classmethod
    def adapted(
        cls, window: Window, kernel: np.ndarray, gathered: np.ndarray, serial: bool
    ) -> Self:
        """Averaged over variants of the `kernel`, each by how likely it makes the `gathered` cells.

        Some series are smoother than others, or calmer. So each variant is a Student-t process.
        Unless the column is `serial`, its volatility alone is adapted.
        """
        terms, patterns = window.terms(), window.patterns
        used = (window.counts[:, :-1] > 0).sum(1)
        freedom, weights, variances, likelihoods = _CALM + used[patterns], [], [], []
        for rough, smooth in _VARIANTS if serial else _VARIANTS[:1]:
            variant = kernel * [1, rough, rough, rough, smooth, smooth, 1]
            found = cls(window, terms, variant)
            whitened = found._forward(gathered) ** 2 / found._variances.take(patterns, 1)
            volatility = (_CALM + whitened.sum(0)) / freedom
            volume = np.log(found._variances.prod(0))
            volume -= (_SLOTS - used) * np.log(variant.sum())  # of the empty slots
            likelihoods.append(-(volume[patterns] + freedom * np.log(volatility)) / 2)
            weights.append(found.weights)
            variances.append(found.variances * volatility)
        shares = special.softmax(_TEMPER * np.array(likelihoods), 0)
        found.weights = np.einsum("vc,vcs->cs", shares, weights)
        departures = ((weights - found.weights) * gathered).sum(2)
        found.variances = (shares * (variances + departures**2)).sum(0)
        return found

    def matrix(self, positions: int) -> sparse.csr_array:
        """The weight of each position for each cell, which applies to any column."""
        sources, each = self.window.sources, self.weights * self.window.shares
        weights = self.window.far * each[:, -1:]
        weights[:, _INNER] += each[:, :-1]
        ends = np.arange(len(sources) + 1) * sources.shape[1]
        return sparse.csr_array((weights.ravel(), sources.ravel(), ends), (len(sources), positions))

    def solve(self, gathered: np.ndarray) -> np.ndarray:
        """The inverse of the slots' covariance, times each cell's `gathered`: (cells, _SLOTS)."""
        patterns = self.window.patterns
        right = self._forward(gathered) / self._variances.take(patterns, 1)
        return _backward(self._factors.take(patterns, 2), right).T

    def _forward(self, gathered: np.ndarray) -> np.ndarray:
        """What the slots before each leave unexplained of it: (_SLOTS, cells)."""
        left = gathered.T.astype(float, "C")
        for slot, row in enumerate(self._factors[:-1]):
            left[slot + 1 :] -= row[slot + 1 :].take(self.window.patterns, 1) * left[slot]
        return left


def _backward(factors: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Back substitution through Lᵀ, for each column of `right`: (_SLOTS, columns)."""
    left = right.copy()
    for slot in range(_SLOTS - 1, 0, -1):
        left[:slot] -= factors[:slot, slot] * left[slot]
    return left


def _factorised(pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """LDLᵀ of symmetric matrices, (pairs, patterns): Lᵀ above the diagonal, and D.

    Each step runs along all the patterns, where LAPACK would take a slow call for each.
    """
    factors = np.zeros((_SLOTS + 1, _SLOTS + 1, pairs.shape[1]))
    factors[_PAIRS], variances = pairs, np.empty(factors.shape[1:])
    for slot, row in enumerate(factors):
        above = factors[:slot, slot:]
        row[slot:] -= np.einsum("kp,kjp->jp", above[:, 0] * variances[:slot], above)
        variances[slot] = row[slot]
        row[slot:] /= variances[slot]
    return factors, variances


def correlations(lags: np.ndarray) -> np.ndarray:
    """Of two different rows of a subject, under each term: (...) -> (TERMS, ...)."""
    apart, terms = np.abs(lags), np.empty((TERMS, *lags.shape))
    terms[0], terms[1] = 1, 0
    for term, scale in zip(terms[2:], _ROUGH + _SMOOTH, strict=True):
        scaled = apart * ((5**0.5 if scale in _SMOOTH else 1) / scale)
        np.exp(-scaled, out=term)
        if scale in _SMOOTH:  # Matérn, of order 5/2
            term *= 1 + scaled * (1 + scaled / 3)
    return terms


def fit_kernel(window: Window, columns: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The variances under which `cells` are likeliest, each given its window: (TERMS,).

    `columns`, (channels, positions), share the kernel; `cells` are their values, (channels, cells).
    """
    terms, gathered = window.terms(), [window.gather(column) for column in columns]
    first, second = _PAIRS
    # `slopes` counts a pair in both orders, and so the diagonal twice.
    flat = terms.take(window.patterns, 2) * np.where(first == second, 0.5, 1)[:, None]

    def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
        kriging = Kriging(window, terms, np.exp(logs))
        variances = kriging.variances
        contrast = np.column_stack([-kriging.weights, np.ones(len(variances))])
        total, left = 0.0, np.zeros_like(contrast)
        for seen, truth in zip(gathered, cells, strict=True):
            ratios = (truth - (kriging.weights * seen).sum(1)) / variances
            total += np.mean(np.log(variances) + ratios**2 * variances)
            left += contrast * (1 / variances - ratios**2)[:, None]
            left[:, :-1] -= 2 * ratios[:, None] * kriging.solve(seen)
        slopes = left.T[first] * contrast.T[second] + left.T[second] * contrast.T[first]
        return total, np.tensordot(flat, slopes, 2) * np.exp(logs) / len(left)

    start, bounds = np.log([0.3, 0.03, 0.03, *[0.1] * (TERMS - 3)]), [np.log(_VARIANCES)] * TERMS
    options = {"maxfun": 40, "ftol": 1e-4}
    return np.exp(optimize.minimize(loss, start, jac=True, bounds=bounds, options=options).x)
