"""Figures of a training run, from a frame with a row for each epoch."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tabdae.report.palette import BLUE, INK, ORANGE, RED

METRIC_LABELS = {"rmse": "RMSE, in standard deviations", "ce": "cross-entropy, in bits"}


def learning_curves(history: pd.DataFrame) -> Figure:
    """Full and partial errors, with a panel for each kind of variable that the table has."""
    kinds = {"rmse": "Continuous variables", "ce": "Categorical variables"}
    metrics = [metric for metric in kinds if f"train_full_{metric}" in history]
    figure = Figure(figsize=(4.5 * max(len(metrics), 1), 3.4), layout="constrained")
    for number, metric in enumerate(metrics, 1):
        axes = figure.add_subplot(1, len(metrics), number)
        for scope, colour in (("partial", ORANGE), ("full", BLUE)):
            for split, dashes in (("validation", "-"), ("train", "--")):
                if (key := f"{split}_{scope}_{metric}") in history:
                    _line(axes, history[key], f"{scope}, {split}", color=colour, linestyle=dashes)
        _finish(axes, kinds[metric], METRIC_LABELS[metric])
        if number == 1:
            axes.legend(loc="upper right")
    return figure


def gradient_norms(history: pd.DataFrame, clip: float | None) -> Figure:
    """The gradient's norm before clipping, and the share of steps that were clipped."""
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    norms, shares = figure.subplots(1, 2)
    _line(norms, history["gradient_max"], "largest", color=BLUE, alpha=0.3, linewidth=1)
    _line(norms, history["gradient_p99"], "99th percentile", color=BLUE, alpha=0.6, linewidth=1)
    _line(norms, history["gradient_median"], "median", color=BLUE)
    if clip:
        norms.axhline(clip, color=RED, linestyle="--", linewidth=1, label=f"clip, {clip:g}")
    _finish(norms, "Gradient before clipping", "norm")
    norms.set_ylim(top=1.25 * norms.get_ylim()[1])  # room for the legend
    norms.legend(loc="upper left", ncols=2)
    _line(shares, history["clipped"], "clipped", color=INK)
    _finish(shares, "Steps clipped", "share of the epoch's steps")
    shares.set_ylim(top=max(shares.get_ylim()[1], 0.01))
    shares.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _line(axes: Axes, series: pd.Series, label: str, **look: Any) -> None:
    marker = "." if len(series) < 10 else None
    axes.plot(series.index, series.to_numpy(), label=label, marker=marker, **look)


def _finish(axes: Axes, title: str, unit: str) -> None:
    axes.set(title=title, xlabel="epoch", ylabel=unit, ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    axes.grid(axis="y", linewidth=0.4, alpha=0.5)
