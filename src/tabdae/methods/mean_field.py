"""How deep a random network can be and still train (Schoenholz et al., 2017).

The theory follows the variance q of a signal, and the correlation c of two signals, through wide
fully connected layers with weights N(0, σw² / width), biases N(0, σb²) and a bounded activation.
Both settle on fixed points, and once c has settled the network cannot tell its inputs apart.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Literal

from scipy.optimize import brentq, minimize_scalar

from tabdae.methods.mean_field_integrals import ACTIVATIONS, Activation

MAX_VARIANCE = 1e12
TRAINABLE_SCALES = 6  # the paper's networks trained up to about this many correlation depths
_RESOLUTION = 1e-9  # a factor per layer that is nearer to 1 cannot be told from it
_LEAST_BIAS = 1e-100  # stands for none, so that a dying signal still has a correlation


@dataclass(frozen=True)
class MeanField:
    """The fixed points and depth scales of one initialisation. Depths are in layers.

    >>> round(MeanField(weight_variance=1.5, bias_variance=0.05).correlation_depth, 2)
    15.79
    """

    weight_variance: float
    bias_variance: float
    dropout: float = 0.0
    activation: str = "tanh"

    def __post_init__(self) -> None:
        for name in ("weight_variance", "bias_variance"):
            value = getattr(self, name)
            if not (isinstance(value, Real) and 0 <= float(value) <= MAX_VARIANCE):
                raise ValueError(f"{name} must be between 0 and {MAX_VARIANCE:g}, got {value!r}")
            object.__setattr__(self, name, float(value))  # float32 is too coarse for the roots
        if not (isinstance(self.dropout, Real) and 0 <= self.dropout < 1):
            raise ValueError(f"dropout must be at least 0 and below 1, got {self.dropout!r}")
        object.__setattr__(self, "dropout", float(self.dropout))
        if self.activation not in ACTIVATIONS:
            raise ValueError(
                f"mean-field theory needs a bounded activation ({', '.join(ACTIVATIONS)}), "
                f"so it does not apply to {self.activation!r}"
            )

    @property
    def variance(self) -> float:
        """q*, the variance on which the inputs of the activation settle."""
        return 0.0 if self.bias_variance == 0 and self._q < 1e-14 else self._q

    @property
    def correlation(self) -> float:
        """c*, the correlation on which any two signals settle."""
        return 1 - self._gap

    @cached_property
    def chi(self) -> float:
        """χ₁, the factor by which each layer multiplies the squared norm of the gradient."""
        return self._gain * self._phi.slope_square(self._q)

    @property
    def phase(self) -> Literal["ordered", "critical", "chaotic"]:
        """Whether gradients vanish (ordered), explode (chaotic) or do neither."""
        if abs(self.chi - 1) < _RESOLUTION:
            return "critical"
        return "ordered" if self.chi < 1 else "chaotic"

    @property
    def variance_depth(self) -> float:
        """ξ_q, the depth over which the distance from q to q* falls by a factor of e."""
        return _depth(self._gain * self._phi.square_growth(self._q))

    @cached_property
    def correlation_depth(self) -> float:
        """ξ_c, the depth over which the distance from c to c* falls by a factor of e."""
        if self._gap == 0:
            return _depth(self.chi * (1 - self.dropout))
        return _depth(self.weight_variance * self._phi.slope_product(self._q, self._gap))

    @property
    def gradient_depth(self) -> float:
        """The depth over which the gradient's squared norm falls, or grows, by a factor of e."""
        return _depth(self.chi)

    @property
    def trainable_depth(self) -> float:
        """The greatest depth at which the network is expected to train: 6 ξ_c."""
        return TRAINABLE_SCALES * self.correlation_depth

    @property
    def _phi(self) -> Activation:
        return ACTIVATIONS[self.activation]

    @property
    def _gain(self) -> float:
        return self.weight_variance / (1 - self.dropout)

    @cached_property
    def _q(self) -> float:
        bias = max(self.bias_variance, _LEAST_BIAS)
        return _root(
            lambda q: (self._gain * self._phi.square(q) + bias) / q, bias, bias + 4 * self._gain
        )

    @cached_property
    def _gap(self) -> float:
        """1 − c*, which keeps its digits near the critical point where c* would not."""
        if self.dropout == 0 and self.phase != "chaotic":
            return 0.0
        # Two signals lose different units to dropout, which parts even equal ones by this much.
        least = self.dropout * self._gain * self._phi.square(self._q) / self._q
        if self.dropout and least < _RESOLUTION**2:
            return 0.0
        scale = self.weight_variance / self._q
        return _root(
            lambda gap: (least + scale * self._phi.disagreement(self._q, gap)) / gap,
            least or min(self.chi - 1, 1) ** 2 * 1e-3,
            1.0,
            tolerance=1e-9,
        )


def critical_weight_variance(bias_variance: float, activation: str = "tanh") -> float:
    """The critical line: the σw² at which χ₁ = 1 and ξ_c is infinite, without dropout."""
    phi = MeanField(0, bias_variance, activation=activation)._phi
    bias = max(float(bias_variance), _LEAST_BIAS)
    if bias_variance == 0 and phi.offset == 0:
        return 1 / phi.slope_square(bias)
    q = _root(lambda q: (phi.square(q) / phi.slope_square(q) + bias) / q, bias, 4 * bias + 1e4)
    return 1 / phi.slope_square(q)


def deepest(bias_variance: float, dropout: float = 0.0, activation: str = "tanh") -> MeanField:
    """The initialisation whose σw² allows the greatest depth, which any dropout makes finite.

    It stays within 4 times the critical σw². Far beyond, ξ_c may creep up again, but only because
    the units have become switches, whose gradients explode.
    """
    critical = critical_weight_variance(bias_variance, activation)
    field = MeanField(critical, bias_variance, dropout, activation)
    if dropout == 0:
        return field
    best = minimize_scalar(
        lambda x: -replace(field, weight_variance=math.exp(x)).correlation_depth,
        bounds=(math.log(critical * (1 - dropout) / 4), math.log(critical * 4)),
        options={"xatol": 1e-3 * dropout},
    )
    return replace(field, weight_variance=math.exp(best.x))


@dataclass(frozen=True)
class Verdict:
    """Whether a network is expected to train, and if not, an initialisation with which it is."""

    trains: bool
    message: str
    mended: MeanField | None = None

    def __str__(self) -> str:
        return self.message


def verdict(field: MeanField, layers: int) -> Verdict:
    """Say in plain words whether `layers` layers will train from `field`, and what to change."""
    if not isinstance(layers, Integral) or layers < 1:
        raise ValueError(f"layers must be a whole number of at least 1, got {layers!r}")
    limit = field.trainable_depth
    reach = "to any depth" if limit == math.inf else f"up to a depth of about {int(limit):,}"
    network = f"A {field.activation} network of depth {layers:,}"
    reason = f"its initialisation is {_PHASES[field.phase]} and trains {reach}"
    if layers <= limit:
        return Verdict(True, f"{network} should train: {reason}.")
    mended = _mend(field, layers)
    change = f"Set the weight variance to {mended.weight_variance}"
    if mended.dropout != field.dropout:
        change = (
            f"Dropout of {field.dropout:g} is too much for this depth. "
            f"{change} and dropout to {mended.dropout:g}"
        )
    otherwise = ", or use fewer layers" if limit >= 1 else ""
    return Verdict(False, f"{network} is unlikely to train: {reason}. {change}{otherwise}.", mended)


_PHASES = {
    "ordered": "ordered (gradients shrink)",
    "critical": "critical (gradients keep their size)",
    "chaotic": "chaotic (gradients grow)",
}


def _mend(field: MeanField, layers: int) -> MeanField:
    """The deepest initialisation with as much of the dropout as `layers` allows, in few digits."""
    # ξ_c is at most −1 / ln(1 − dropout), which spares the search of hopeless rates.
    most = -math.expm1(-TRAINABLE_SCALES / layers)
    lower = [rate for rate in (0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.001) if rate < field.dropout]
    for dropout in (rate for rate in (field.dropout, *lower, 0.0) if rate <= most):
        best = deepest(field.bias_variance, dropout, field.activation)
        if best.trainable_depth >= layers:
            break
    for digits in range(3, 17):
        rounded = replace(best, weight_variance=float(f"{best.weight_variance:.{digits}g}"))
        if rounded.trainable_depth >= layers:
            return rounded
    return best


def _depth(factor: float) -> float:
    """The number of layers that multiply or divide by e, if each multiplies by `factor`."""
    if abs(factor - 1) < _RESOLUTION:
        return math.inf
    return 1 / abs(math.log(factor)) if factor > 0 else 0.0


def _root(
    falling: Callable[[float], float], low: float, high: float, tolerance: float = 1e-14
) -> float:
    """Where a falling ratio is 1, to a relative tolerance; it may be at either end.

    Iterating the maps instead would crawl near the critical point.
    """

    def of_log(x: float) -> float:
        return math.log(falling(math.exp(x)))

    start, stop = math.log(low), math.log(high)
    if of_log(start) <= 0:
        return low
    if of_log(stop) >= -1e-14:
        return high
    return math.exp(brentq(of_log, start, stop, xtol=tolerance, maxiter=500))
