"""Tempered EM for Hofmann's aspect model, P(word | text) = Σ P(word | topic) P(topic | text).

`counts` is sparse, (texts, words). `mixtures` is (texts, topics), with rows that sum to 1, and
`topics` is (words, topics), with columns that sum to 1. The posterior of each word's topic is never
stored, so memory grows with the non-zero counts and with (texts + words) × topics.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Matrix = NDArray[np.floating[Any]]

# At β = 1/2 and below, every topic of any collection collapses into the same one.
_BETAS = tuple(round(0.55 + 0.025 * step, 3) for step in range(19))
_WARM_BETA, _WARM_STEPS = 0.7, 30
_FOLDING_STEPS = 30
_MIN_SPREAD = 1 / 3  # of the most that is possible
_FLOOR = 1e-15  # keeps products of two probabilities clear of float32's slow subnormal numbers
_BLOCK = 2**16  # elements gathered at once: few enough to stay in the cache


def fit(
    counts: csr_array, size: int, beta: float, steps: int, rng: np.random.Generator
) -> tuple[Matrix, Matrix]:
    """The mixtures and topics of a model with `size` topics, after `steps` of EM.

    The first steps are always tempered: plain EM from a random start settles in a poor optimum.
    """
    texts, words = counts.shape
    mixtures = _normalise(rng.random((texts, size), np.float32), axis=1)
    topics = _normalise(rng.random((words, size), np.float32), axis=0)
    warm = min(_WARM_STEPS, steps // 2)
    for power in [min(beta, _WARM_BETA)] * warm + [beta] * (steps - warm):
        mixtures, topics = step(counts, mixtures, topics, power)
    return mixtures, topics


def step(counts: csr_array, mixtures: Matrix, topics: Matrix, beta: float) -> tuple[Matrix, Matrix]:
    """One step of EM, with both factors of the posterior raised to the power `beta`."""
    mixtures, topics = _temper(mixtures, beta), _temper(topics, beta)
    ratios = _ratios(counts, mixtures, topics)
    by_text, by_word = ratios @ topics, ratios.T @ mixtures
    by_text *= mixtures
    by_word *= topics
    return _normalise(by_text, axis=1), _normalise(by_word, axis=0)


def fold_in(counts: csr_array, topics: Matrix, beta: float) -> Matrix:
    """The mixtures of new texts under fixed topics; even, for a text with no word.

    The start and the number of steps are fixed, so that no text depends on the others.
    """
    used, columns = np.unique(counts.indices, return_inverse=True)
    counts = csr_array((counts.data, columns, counts.indptr), shape=(counts.shape[0], len(used)))
    topics = _temper(topics[used], beta)
    mixtures = np.ones((counts.shape[0], topics.shape[1]), topics.dtype)
    for _ in range(_FOLDING_STEPS):
        mixtures = _temper(mixtures, beta)
        mixtures = _normalise(mixtures * (_ratios(counts, mixtures, topics) @ topics), axis=1)
    return mixtures


def log_likelihood(counts: csr_array, mixtures: Matrix, topics: Matrix) -> float:
    """The mean of ln P(word | text) over all occurrences of words."""
    chances = _products(counts, mixtures, topics).astype(np.float64)
    return float(np.average(np.log(chances), weights=counts.data))


def choose_beta(counts: csr_array, size: int, steps: int, rng: np.random.Generator) -> float:
    """The β under which a model best predicts a tenth of the words, held out from its fit.

    Among a few short texts, that can be a β at which all topics are one. It is then raised until
    the topics tell the texts apart.
    """
    held, kept = counts.copy(), counts.copy()
    held.data = rng.binomial(counts.data.astype(np.int64), 0.1).astype(counts.dtype)
    kept.data -= held.data
    held.data *= kept.sum(axis=0)[held.indices] > 0  # no β can predict a word never seen
    held.eliminate_zeros()
    kept.eliminate_zeros()
    if not held.nnz:
        return _WARM_BETA
    seed = rng.integers(2**32)

    @cache
    def trial(index: int) -> tuple[float, float]:
        """The held-out log-likelihood, and the spread."""
        if not 0 <= index < len(_BETAS):
            return -np.inf, 0.0
        mixtures, topics = fit(kept, size, _BETAS[index], steps, np.random.default_rng(seed))
        return log_likelihood(held, mixtures, topics), _spread(mixtures[np.diff(kept.indptr) > 0])

    # The curve has one peak, so climbing it takes a few fits where the grid would take nineteen.
    here = _BETAS.index(_WARM_BETA)
    while (best := max((here, here - 1, here + 1), key=trial)) != here:
        here = best
    while _BETAS[here] < 1 and trial(here)[1] < _MIN_SPREAD * (1 - 1 / size):
        here += 1
    return _BETAS[here]


def _spread(mixtures: Matrix) -> float:
    """The mean share of a mixture that differs from the average one: 0 to 1 - 1 / topics."""
    return float(np.abs(mixtures - mixtures.mean(axis=0)).sum(axis=1).mean() / 2)


def _ratios(counts: csr_array, mixtures: Matrix, topics: Matrix) -> csr_array:
    ratios = counts.data / _products(counts, mixtures, topics)
    return csr_array((ratios, counts.indices, counts.indptr), shape=counts.shape)


def _products(counts: csr_array, mixtures: Matrix, topics: Matrix) -> Matrix:
    """`mixtures @ topics.T` at the non-zero counts alone: (non-zeros,)."""
    texts = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    products = np.empty(counts.nnz, topics.dtype)
    length = max(1, _BLOCK // topics.shape[1])
    for start in range(0, counts.nnz, length):
        block = slice(start, start + length)
        left, right = mixtures.take(texts[block], 0), topics.take(counts.indices[block], 0)
        np.vecdot(left, right, out=products[block])
    return products


def _temper(chances: Matrix, beta: float) -> Matrix:
    if beta == 1:
        return chances
    powers = np.log(chances)  # NumPy's log and exp together are faster than its power
    powers *= beta
    return np.exp(powers, out=powers)


def _normalise(weights: Matrix, axis: int) -> Matrix:
    """Scale `weights`, in place, to sum to 1 along `axis`."""
    weights += _FLOOR
    weights /= weights.sum(axis, keepdims=True)
    return np.maximum(weights, _FLOOR, out=weights)
