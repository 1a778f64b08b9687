"""The look that all figures share."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from tabdae.atomic import replacing
from tabdae.report.palette import BLUE, GREEN, INK, ORANGE, PURPLE, RED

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
