"""The thesis's corruption: each observation once for every set of variables that can be hidden."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, combinations
from math import comb
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tabdae.schema import Schema

MAX_ROWS = 10_000_000


@dataclass(frozen=True)
class CorruptedRows:
    """Rows that are each an observation's number and a mask's number; no value is repeated."""

    schema: Schema
    values: np.ndarray  # (observations, slots), unscaled, with NaN for a missing cell
    masks: np.ndarray  # (masks, variables), true where a variable is hidden
    observation: np.ndarray  # (rows,)
    mask: np.ndarray  # (rows,)

    def __len__(self) -> int:
        return len(self.observation)

    def take(self, rows: NDArray) -> Self:
        """The rows that `rows` indexes, with the values of their own observations and no others."""
        used, observation = np.unique(self.observation[rows], return_inverse=True)
        return replace(
            self,
            values=self.values[used],
            observation=observation.astype(np.int32),
            mask=self.mask[rows],
        )

    def sample(self, limit: int) -> Self:
        """At most `limit` rows, the same ones each time."""
        if len(self) <= limit:
            return self
        return self.take(np.sort(np.random.default_rng(0).choice(len(self), limit, replace=False)))

    def expand(self, rows: slice = slice(None)) -> tuple[NDArray, NDArray[np.bool_]]:
        """The true values, (rows, slots), and which variables are hidden, (rows, variables)."""
        return self.values[self.observation[rows]], self.masks[self.mask[rows]]

    def chunks(self, size: int) -> Iterator[tuple[NDArray, NDArray[np.bool_]]]:
        """`expand`, `size` rows at a time."""
        return (self.expand(slice(start, start + size)) for start in range(0, len(self), size))


def corrupt(schema: Schema, values: NDArray, max_hidden: int) -> CorruptedRows:
    """Hide every set of 1 to `max_hidden` variables of every observation. Topics stay visible."""
    _check_size(len(values), schema.targets, max_hidden)
    sets = [
        hidden
        for size in range(1, max_hidden + 1)
        for hidden in combinations(range(schema.targets), size)
    ]
    masks = np.zeros((len(sets), len(schema)), dtype=bool)
    for mask, hidden in zip(masks, sets, strict=True):
        mask[list(hidden)] = True
    numbers = np.arange(len(values) * len(masks), dtype=np.int32)
    return CorruptedRows(schema, values, masks, *np.divmod(numbers, len(masks)))


def _check_size(observations: int, variables: int, max_hidden: int) -> None:
    if not 1 <= max_hidden <= variables:
        raise ValueError(
            f"corrupt.max_hidden must be from 1 to the number of variables, {variables}, "
            f"got {max_hidden}"
        )
    rows = list(accumulate(observations * comb(variables, k + 1) for k in range(max_hidden)))
    if rows[-1] > MAX_ROWS:
        largest = sum(count <= MAX_ROWS for count in rows)
        mend = f"this table allows {largest}" if largest else "use fewer observations"
        raise ValueError(
            f"corrupt.max_hidden must give at most {MAX_ROWS:,} corrupted rows, "
            f"got {max_hidden}, which gives {rows[-1]:,}; {mend}"
        )
