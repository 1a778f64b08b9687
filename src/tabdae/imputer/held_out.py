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
    parts = _cells(schema, scaled, choosing, 1), _cells(schema, scaled, calibrating, _TURNS)
    return schema.hide(parts[1].table, choosing), *parts


def in_turns(hidden: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Up to `count` copies of each row, among which its `hidden` cells are dealt out in order.

    Gives the row that each copy is of, its hidden cells, and the copy that answers for each cell.
    """
    turns = np.where(hidden, (hidden.cumsum(1) - 1) % count, 0)
    taken = turns.max(1, initial=0) >= np.arange(count)[:, None]  # (turns, rows)
    turn, owners = np.nonzero(taken)
    copies = taken.cumsum().reshape(taken.shape) - 1
    covered = hidden[owners] & (turns[owners] == turn[:, None])
    return owners, covered, copies[turns, np.arange(len(hidden))[:, None]]


def _cells(schema: Schema, scaled: np.ndarray, hidden: np.ndarray, turns: int) -> HeldOut:
    asked = hidden.any(1)
    owners, masks, _ = in_turns(hidden[asked], turns)
    rows = scaled[asked][owners]
    return HeldOut(schema.hide(scaled, hidden), schema.hide(rows, masks), schema.hide(rows, ~masks))
