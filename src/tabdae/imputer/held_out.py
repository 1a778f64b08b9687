"""Cells set aside from training: some to choose the model, and others to measure it."""

from typing import NamedTuple

import numpy as np

from tabdae.schema import Schema

_SHARES = (0.08, 0.10)  # of a target's cells: to choose, to calibrate
_MOST_CELLS = 10_000  # of each target, from which those shares are taken
_TURNS = 3  # hidden all at once, the calibrating cells would leave less known than a real gap does


class HeldOut(NamedTuple):
    """The cells of one purpose."""

    table: np.ndarray  # all rows, with these cells hidden: (all rows, slots)
    shown: np.ndarray  # rows from which to predict some of them: (rows, slots)
    truth: np.ndarray  # (rows, slots), NaN but in the cells to predict


def hold_out(
    schema: Schema, scaled: np.ndarray, generator: np.random.Generator
) -> tuple[np.ndarray, HeldOut, HeldOut]:
    """The table to train on, the cells that choose the model, and the cells that calibrate it."""
    order = generator.permutation(len(scaled))  # one for all, so that the cells lie in few rows
    choosing, calibrating = np.zeros((2, len(scaled), len(schema)), bool)
    for target in range(schema.targets):
        present = generator.permutation(order[~np.isnan(scaled[order, target])][:_MOST_CELLS])
        first, second = (round(share * len(present)) for share in _SHARES)
        choosing[present[:first], target] = True
        calibrating[present[first : first + second], target] = True
    turns = [calibrating & (turn_of(calibrating, _TURNS) == turn) for turn in range(_TURNS)]
    parts = _cells(schema, scaled, [choosing]), _cells(schema, scaled, turns)
    return schema.hide(parts[1].table, choosing), *parts


def turn_of(hidden: np.ndarray, turns: int) -> np.ndarray:
    """Each row's hidden cells dealt out in order, so that few of them share a turn; 0 elsewhere."""
    return np.where(hidden, (hidden.cumsum(1) - 1) % turns, 0)


def _cells(schema: Schema, scaled: np.ndarray, turns: list[np.ndarray]) -> HeldOut:
    rows = np.vstack([scaled[turn.any(1)] for turn in turns])
    masks = np.vstack([turn[turn.any(1)] for turn in turns])
    table = schema.hide(scaled, np.logical_or.reduce(turns))
    return HeldOut(table, schema.hide(rows, masks), schema.hide(rows, ~masks))
