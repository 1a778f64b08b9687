"""Counts over a table's cells."""

import numpy as np

from tabdae.schema import Schema

_LEAST_SHARE = 0.1  # of the rows, that should hold each target
_MOST_REPEATS = 0.3  # of the rows, over all targets


def frequencies(schema: Schema, values: np.ndarray) -> np.ndarray:
    """The share of each category in its variable, never 0: (categories of all variables,)."""
    shares = [np.empty(0)]
    for codes, size in zip(values.T[schema.continuous :], schema.categories, strict=False):
        counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=size) + 0.5
        shares.append(counts / counts.sum())
    return np.concatenate(shares)


def rows_to_learn(schema: Schema, values: np.ndarray) -> np.ndarray:
    """Every row's number, and repeats of those that hold a target which few rows have.

    A uniform sample of a large table would hardly ever meet such a target.
    """
    present = ~np.isnan(values[:, : schema.targets])
    counts = present.sum(0)
    wanted = np.maximum(_LEAST_SHARE * len(values) - counts, 0) * (counts > 0)
    wanted *= min(1, _MOST_REPEATS * len(values) / max(wanted.sum(), 1))
    repeats = [
        np.resize(np.flatnonzero(present[:, j]), int(wanted[j])) for j in np.flatnonzero(wanted)
    ]
    return np.concatenate([np.arange(len(values)), *repeats])
