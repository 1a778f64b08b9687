"""Rows that are copies of one observation, as after a join, and rows that are merely equal.

A copy would give away a hidden cell, though it never gives away a gap, which it shares.
"""

import numpy as np

_FEWEST_GAPS = 3
_TWINNED = 0.2  # chance gives about as many twins as equal rows, and copying gives none
_MOST_COPIES, _MOST_SHARE = 10, 0.02  # a row that is commoner than both is a mode of the table


def originals(values: np.ndarray, targets: int) -> np.ndarray:
    """For each row, the number of the first row that it is a copy of, or else its own: (rows,)."""
    own, hashes = np.arange(len(values)), digests(values)
    _, firsts, groups, sizes = np.unique(hashes.sum(1), True, True, True)
    copied = (sizes[groups] > 1) & (sizes[groups] <= max(_MOST_COPIES, _MOST_SHARE * len(values)))
    if not copied.any() or _equal_by_chance(hashes, np.isnan(values[:, :targets]), copied):
        return own
    return np.where(copied, firsts[groups], own)


def distinct(values: np.ndarray, targets: int) -> np.ndarray:
    """`values` without its copies."""
    return values[originals(values, targets) == np.arange(len(values))]


def _equal_by_chance(hashes: np.ndarray, missing: np.ndarray, copied: np.ndarray) -> bool:
    """Whether gaps have a twin, equal elsewhere and with the cell present, as cells have a copy.

    In a table with no such gaps, the sign is twins that differ in one cell.
    """
    whole, twinned = hashes.sum(1), np.zeros(missing.shape, bool)
    _, equals, copies = np.unique(whole, False, True, True)
    for target, gaps in enumerate(missing.T):
        _, groups, sizes = np.unique(whole - hashes[:, target], False, True, True)
        present = np.bincount(groups, ~gaps, len(sizes))[groups]
        twinned[:, target] = present > np.where(gaps, 0, copies[equals])
    lone = missing & (missing.sum(1, keepdims=True) == 1)  # a twin would share any other gap
    if lone.sum() >= _FEWEST_GAPS:
        return bool(twinned[lone].mean() > _TWINNED * copied.mean())
    return bool(twinned.mean(0).max() > _TWINNED * copied.mean())


def digests(values: np.ndarray) -> np.ndarray:
    """A hash of each cell with its column, so that a row's is their sum: (rows, slots)."""
    bits = (np.nan_to_num(values, nan=np.inf) + 0.0).view(np.uint64)
    keys = np.random.default_rng(0).integers(2**63, size=(2, values.shape[1]), dtype=np.uint64) | 1
    for key in keys:
        bits = (bits ^ (bits >> 31)) * key
    return bits ^ (bits >> 29)
