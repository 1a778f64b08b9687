"""Gather enough samples on each side of every decision of a black box."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

Inputs = pd.DataFrame | ArrayLike

MAX_DECISIONS = 1000
FIRST_DRAW = 1000


def gather(
    batches: Iterator[pd.DataFrame], decide: Callable[[pd.DataFrame], np.ndarray], size: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """The first `size` samples of each decision, in the order in which they came.

    The first `size` samples *without* a decision are among these, so that side too is a
    fair draw, in which the other decisions keep their proportions.
    """
    frames, decisions = [], []
    counts: Counter[Hashable] = Counter()
    for batch in batches:
        decided = decide(batch)
        codes, labels = pd.factorize(decided)
        _check_labels(len(counts.keys() | set(labels)), decided)
        kept = np.zeros(len(batch), bool)
        for code, label in enumerate(labels):
            places = np.flatnonzero(codes == code)[: size - counts[label]]
            kept[places] = True
            counts[label] += len(places)
        frames.append(batch[kept])
        decisions.append(decided[kept])
        if len(counts) > 1 and min(counts.values()) == size:
            break
    return pd.concat(frames), np.concatenate(decisions)


def as_labels(decisions: ArrayLike, rows: int) -> np.ndarray:
    labels = np.asarray(decisions)
    if labels.shape not in ((rows,), (rows, 1)):
        raise ValueError(
            f"decisions must be one label for each of {rows} rows, got shape {labels.shape}"
        )
    if pd.isna(labels).any():
        raise ValueError("decisions must be a label for every row, got a missing one")
    return labels.ravel()


def as_frame(inputs: Inputs) -> pd.DataFrame:
    if isinstance(inputs, pd.DataFrame):
        if not inputs.columns.is_unique:
            twice = inputs.columns[inputs.columns.duplicated()]
            raise ValueError(f"column names must be unique, got {twice[0]!r} twice")
        return inputs
    array = np.asarray(inputs)
    if array.ndim != 2:
        raise ValueError(f"inputs must have the shape (rows, columns), got {array.shape}")
    return pd.DataFrame(array, columns=[f"x{i}" for i in range(array.shape[1])], copy=False)


def drawn(
    draw: Callable[[int], Inputs], first: pd.DataFrame, size: int, limit: int
) -> Iterator[pd.DataFrame]:
    yield _filled(first)
    for start in range(FIRST_DRAW, limit, size):
        yield _filled(as_frame(draw(min(size, limit - start))))


def shuffled(
    frame: pd.DataFrame, size: int, limit: int, random_state: int | None
) -> Iterator[pd.DataFrame]:
    order = np.random.default_rng(random_state).permutation(len(_filled(frame)))[:limit]
    for start in range(0, len(order), size):
        yield frame.iloc[order[start : start + size]]


def _filled(samples: pd.DataFrame) -> pd.DataFrame:
    if not len(samples):
        raise ValueError("samples must hold at least one row, got none")
    return samples


def _check_labels(count: int, decided: np.ndarray) -> None:
    fractions = decided.dtype.kind == "f" and (decided != decided.round()).any()
    if count > MAX_DECISIONS or (fractions and count > max(20, len(decided) / 2)):
        raise ValueError(
            f"decide must return a few labels (at most {MAX_DECISIONS:,}), got {count:,} different "
            "values; compare a number or a probability with a threshold"
        )
