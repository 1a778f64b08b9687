"""Cells set aside from training: some to choose the model, and others to measure it."""

from typing import NamedTuple

import numpy as np

from tabdae.schema import Schema

_SHARES = (0.08, 0.10)  # of a target's cells: to choose, to calibrate
_MOST_CELLS = 1000  # for each target and purpose


class HeldOut(NamedTuple):
    """The rows in which cells are hidden for one purpose."""

    table: np.ndarray  # all rows, with these cells hidden: (all rows, slots)
    rows: np.ndarray  # (rows,)
    truth: np.ndarray  # (rows, slots), NaN but in these cells

    @property
    def shown(self) -> np.ndarray:
        return self.table[self.rows]


def hold_out(
    schema: Schema, scaled: np.ndarray, generator: np.random.Generator
) -> tuple[np.ndarray, HeldOut, HeldOut]:
    """The table to train on, the cells that choose the model, and the cells that calibrate it."""
    # Spread over few rows, the cells are quick to predict.
    pool = generator.permutation(len(scaled))[: round(_MOST_CELLS / max(_SHARES))]
    masks = np.zeros((2, len(scaled), len(schema)), bool)
    for target in range(schema.targets):
        present = generator.permutation(pool[~np.isnan(scaled[pool, target])])
        first, second = (round(share * len(present)) for share in _SHARES)
        masks[0, present[:first], target] = masks[1, present[first : first + second], target] = True
    parts = []
    for mask in masks:
        rows = np.flatnonzero(mask.any(1))
        parts.append(
            HeldOut(schema.hide(scaled, mask), rows, schema.hide(scaled[rows], ~mask[rows]))
        )
    return schema.hide(scaled, masks[0] | masks[1]), parts[0], parts[1]
