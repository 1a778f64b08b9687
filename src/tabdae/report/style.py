"""The look that all figures share."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from tabdae.atomic import replacing

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7"
GREY, INK = "#b0b0b0", "#333333"

_SETTINGS: dict[Any, Any] = {
    "axes.edgecolor": INK,
    "axes.linewidth": 0.6,
    "axes.prop_cycle": f"cycler(color={[BLUE, ORANGE, GREEN, RED, PURPLE]})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # a fixed place spares measuring every tick label
    "date.converter": "concise",
    "figure.dpi": 130,
    "font.size": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "text.parse_math": False,  # a table's names may hold dollar signs
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
}


def style() -> AbstractContextManager[None]:
    """Draw and save a figure inside this block; matplotlib's settings are restored after it."""
    return mpl.rc_context(_SETTINGS)


def save(figure: Figure, path: str | Path) -> None:
    """Write a PNG, whole or not at all, whose bytes depend on the picture alone."""
    with replacing(path) as draft:
        figure.savefig(draft, format="png", metadata={"Software": None})


def shorten(label: str, length: int = 24) -> str:
    """`label` on one line of at most `length` characters, with its middle left out if need be."""
    line = " ".join(label.split())
    head = length // 2
    return line if len(line) <= length else f"{line[:head]}…{line[head + 1 - length :]}"
