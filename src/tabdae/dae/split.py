"""Training, validation and test rows."""

from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tabdae.dae.corruption import CorruptedRows

Unit = Literal["observation", "row"]


def split(
    rows: CorruptedRows, fractions: dict[str, float], by: Unit, generator: np.random.Generator
) -> dict[str, CorruptedRows]:
    """Deal the rows into named parts, whose `fractions` add up to 1.

    By observation, all the copies of an observation stay together. By row they do not, so a value
    that is hidden in a held-out row is a target of the training rows.
    """
    units = rows.observation if by == "observation" else np.arange(len(rows))
    parts = _deal(int(units.max()) + 1, fractions, generator)[units]
    for number, (name, fraction) in enumerate(fractions.items()):
        if number not in parts:
            raise ValueError(
                f"split.{name} must get at least one {by}, got {fraction} of {units.max() + 1}"
            )
    return {name: rows.take(parts == number) for number, name in enumerate(fractions)}


def with_label_noise(
    rows: CorruptedRows, rate: float, generator: np.random.Generator
) -> CorruptedRows:
    """Give each categorical cell, with chance `rate`, one of its variable's other labels."""
    if rate == 0:
        return rows
    from tabdae.methods.gce import flip_labels  # loads torch

    values = rows.values.copy()
    for slot, classes in enumerate(rows.schema.categories, rows.schema.continuous):
        values[:, slot] = flip_labels(values[:, slot], classes, rate, generator)
    return replace(rows, values=values)


def _deal(count: int, fractions: dict[str, float], generator: np.random.Generator) -> NDArray:
    """The number of the part that each of `count` units falls in."""
    edges = np.round(np.cumsum(list(fractions.values())) * count)
    return np.searchsorted(edges, generator.permutation(count), side="right")
