"""The phase diagram of mean-field theory, with one network marked on it."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tabdae.methods.mean_field import MAX_VARIANCE, MeanField, critical_weight_variance
from tabdae.report.palette import BLUE, INK, ORANGE, RED
from tabdae.report.style import save, style

_POINTS = 40  # along a curve, each of which takes a few milliseconds


def draw_phases(field: MeanField, layers: int, path: str | Path) -> None:
    """Write a PNG of order and chaos over both variances, and of trainable depth over σw²."""
    critical = critical_weight_variance(field.bias_variance, field.activation)
    widest = min(max(2.5 * critical, 1.2 * field.weight_variance), MAX_VARIANCE)
    with style():
        figure = Figure(figsize=(8.5, 3.4), layout="constrained")
        plane, depths = figure.subplots(1, 2)
        _draw_plane(plane, field, widest)
        _draw_depths(depths, field, layers, critical, widest)
        for axes in (plane, depths):
            axes.set(xlim=(0, widest), xlabel="weight variance σw²")
        figure.legend(*depths.get_legend_handles_labels(), loc="outside lower center", ncols=2)
        save(figure, path)


def trainable_depths(
    weight_variances: Iterable[float],
    bias_variance: float,
    dropout: float = 0.0,
    activation: str = "tanh",
) -> np.ndarray:
    """6 ξ_c at each σw²."""
    fields = (MeanField(w, bias_variance, dropout, activation) for w in weight_variances)
    return np.array([field.trainable_depth for field in fields])


def _draw_plane(axes: Axes, field: MeanField, widest: float) -> None:
    highest = min(max(0.25, 2 * field.bias_variance), MAX_VARIANCE)
    biases = highest * np.linspace(0, 1, _POINTS) ** 3  # the line bends most near 0
    # With dropout, q* and χ₁ depend on σw² only through σw² over the share of units kept.
    line = [(1 - field.dropout) * critical_weight_variance(b, field.activation) for b in biases]
    axes.fill_betweenx(biases, 0, line, color=BLUE, alpha=0.15, linewidth=0)
    axes.fill_betweenx(biases, line, widest, color=ORANGE, alpha=0.15, linewidth=0)
    axes.plot(line, biases, color=INK)
    axes.plot(field.weight_variance, field.bias_variance, "o", color=RED, clip_on=False)
    axes.text(0.03, 0.97, "ordered:\ngradients shrink", va="top", transform=axes.transAxes)
    axes.text(
        0.97, 0.97, "chaotic:\ngradients grow", va="top", ha="right", transform=axes.transAxes
    )
    axes.set(ylim=(0, highest), ylabel="bias variance σb²")
    axes.set_title(f"Phases of {field.activation}, dropout {field.dropout:g}")


def _draw_depths(axes: Axes, field: MeanField, layers: int, critical: float, widest: float) -> None:
    # The peak at the critical point is too narrow for even steps to find.
    near = critical * (1 + 0.5 * np.linspace(-1, 1, _POINTS + 1) ** 3)
    variances = np.unique([*np.linspace(0, widest, _POINTS), *near, field.weight_variance])
    top = max(1000.0, 3.0 * layers)
    limits = trainable_depths(variances, field.bias_variance, field.dropout, field.activation)
    limits = limits.clip(0.1, 10 * top)
    axes.fill_between(variances, 0.1, limits, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(variances, limits, color=BLUE, label="greatest trainable depth, 6 ξ_c")
    axes.plot(field.weight_variance, layers, "o", color=RED, clip_on=False, label="this network")
    axes.set(yscale="log", ylim=(1, top), ylabel="layers")
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.set_title(f"Depth at σb² = {field.bias_variance:g}")
