"""Bounded activations, and their moments under normal inputs of any variance."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import erf

Array = NDArray[np.floating]

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(10)
_BELL = np.array([-8.0, -5.5, -3.5, -1.75, 0.0, 1.75, 3.5, 5.5, 8.0])  # in standard deviations


@dataclass(frozen=True)
class Activation:
    """φ = offset + odd, where `odd` is an odd function below 2 in size and `slope` is φ′."""

    odd: Callable[[Array], Array]
    slope: Callable[[Array], Array]
    offset: float = 0.0

    def square(self, q: float) -> float:
        """E[φ(u)²] for u ~ N(0, q)."""
        return self.offset**2 + _even_mean(lambda u: self.odd(u) ** 2, q)

    def square_growth(self, q: float) -> float:
        """The derivative of `square`: E[φ′² + φ″ φ], which Stein's lemma rids of φ″."""
        return _even_mean(lambda u: self.odd(u) * self.slope(u) * u, q) / q

    def slope_square(self, q: float) -> float:
        """E[φ′(u)²] for u ~ N(0, q)."""
        return _even_mean(lambda u: self.slope(u) ** 2, q)

    def disagreement(self, q: float, gap: float) -> float:
        """E[φ(u₁)²] − E[φ(u₁) φ(u₂)] for inputs of variance q and correlation 1 − `gap`.

        It is found as a variance, since that difference would lose every digit as `gap` nears 0.
        """
        shared, u, own = _pair_rule(q, gap)
        values = self.odd(u)
        deviations = values - (own * values).sum(1, keepdims=True)
        return float(shared @ (own * deviations**2).sum(1))

    def slope_product(self, q: float, gap: float) -> float:
        """E[φ′(u₁) φ′(u₂)] for inputs of variance q and correlation 1 − `gap`."""
        shared, u, own = _pair_rule(q, gap)
        return float(shared @ (own * self.slope(u)).sum(1) ** 2)


ACTIVATIONS = {
    "tanh": Activation(np.tanh, lambda u: 1 - np.tanh(u) ** 2),
    "erf": Activation(erf, lambda u: 2 / math.sqrt(math.pi) * np.exp(-(u**2))),
    "sigmoid": Activation(
        lambda u: np.tanh(u / 2) / 2, lambda u: (1 - np.tanh(u / 2) ** 2) / 4, 0.5
    ),
    "hardtanh": Activation(lambda u: u.clip(-1, 1), lambda u: 1.0 * (abs(u) < 1)),
    "softsign": Activation(lambda u: u / (1 + abs(u)), lambda u: (1 + abs(u)) ** -2.0),
    "arctan": Activation(np.arctan, lambda u: 1 / (1 + u**2)),
}


def _bends(reach: float) -> Array:
    """0, 1, 2, 4, ... up to `reach`: between two of them every activation is smooth."""
    return np.append(0.0, 2.0 ** np.arange(math.log2(max(reach, 1.0))))


def _normal_rule(edges: Array) -> tuple[Array, Array]:
    """Nodes and weights for a standard normal variable: (..., edges) -> (..., nodes) each.

    Gauss-Hermite nodes would step over an activation that is narrow beside the bell. These are
    Gauss-Legendre panels that end at the edges of both.
    """
    edges = np.sort(edges.clip(_BELL[0], _BELL[-1]))
    halves = np.diff(edges)[..., None] / 2
    z = edges[..., :-1, None] + halves * (1 + _NODES)
    weights = (halves * _WEIGHTS * np.exp(-(z**2) / 2)).reshape(*edges.shape[:-1], -1)
    return z.reshape(weights.shape), weights / weights.sum(-1, keepdims=True)


def _even_rule(spread: float, bends: Array) -> tuple[Array, Array]:
    """Nodes and weights for the mean of an even function of N(0, spread²)."""
    if spread == 0:
        return np.zeros(1), np.ones(1)
    z, weights = _normal_rule(np.unique(np.append(_BELL, bends / spread).clip(0, _BELL[-1])))
    return spread * z, weights


def _even_mean(function: Callable[[Array], Array], q: float) -> float:
    u, weights = _even_rule(math.sqrt(q), _bends(_BELL[-1] * math.sqrt(q)))
    return float(weights @ function(u))


def _pair_rule(q: float, gap: float) -> tuple[Array, Array, Array]:
    """A rule for two correlated inputs, as a part that they share plus a part of each one's own.

    Returns the weights of the shared part (shared,), then one input's values and their weights
    given that part (shared, own).
    """
    spread = math.sqrt(q * gap)
    bends = _bends(2 * _BELL[-1] * math.sqrt(q))
    corner = 1 + spread * _BELL[1::2]  # hardtanh's, blurred by the own part
    centres, shared = _even_rule(math.sqrt(q * (1 - gap)), np.append(bends, corner))
    edges = (np.append(-bends[1:], bends) - centres[:, None]) / spread
    z, own = _normal_rule(np.hstack([edges, np.tile(_BELL, (len(centres), 1))]))
    return shared, centres[:, None] + spread * z, own
