"""Candidates for a row's most similar rows, at a cost in proportion to the table."""

from collections.abc import Collection
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from tabdae.model.batching import batches
from tabdae.model.experts.autoencoder.ensemble import Autoencoder
from tabdae.model.experts.neighbours.index import Index


@dataclass(frozen=True)
class SearchSettings:
    """Which rows are candidates. A learned distance depends on that, so it is saved with one."""

    nearest: int = 32  # candidates that are near in all variables
    sorted_variables: int = 10  # that each bring candidates of nearly the same value
    per_side: int = 4  # such candidates on either side


class Rows(NamedTuple):
    """Rows as they are compared: completed by the Gaussian, and marked where that was needed."""

    values: np.ndarray  # (rows, slots), scaled, with no NaN
    known: np.ndarray  # (rows, variables), true or false

    def take(self, index: ArrayLike) -> "Rows":
        rows = np.asarray(index)
        return Rows(self.values.take(rows, 0), self.known.take(rows, 0))


class Similar(NamedTuple):
    """A reference as some rows consult it: each passes over its `own` row there."""

    reference: "Reference"
    own: np.ndarray  # (rows,)
    nearest: np.ndarray | None = None  # to the rows that are voted on, if sought already

    def take(self, index: np.ndarray | slice) -> "Similar":
        return Similar(self.reference, self.own[index])


class Reference:
    """Scaled rows, indexed for search. Row number `len(self)` stands for no row."""

    def __init__(
        self, autoencoder: Autoencoder, settings: SearchSettings, scaled: np.ndarray
    ) -> None:
        self.autoencoder, self.settings = autoencoder, settings
        self.scaled = np.vstack([scaled, np.full((1, scaled.shape[1]), np.nan)])
        schema = autoencoder.schema
        self.votes = np.ascontiguousarray(self.scaled[:, : schema.targets].T, np.float32)
        guess = self._guess(self.scaled)
        self.rows = self._describe(self.scaled, guess)
        self.index = Index(guess[:-1], settings.nearest)
        continuous = np.flatnonzero(~autoencoder.withheld[: schema.continuous])
        distinct = {j: len(np.unique(scaled[:, j])) for j in continuous.tolist()}
        self._sorts, ties = {}, self._ties(guess)
        for variable in sorted(distinct, key=lambda j: -distinct[j])[: settings.sorted_variables]:
            present = np.flatnonzero(self.rows.known[:, variable])
            keys = self.rows.values[present, variable] + ties[present]
            order = keys.argsort(kind="stable")
            padded = np.pad(present[order], settings.per_side, constant_values=len(self))
            self._sorts[variable] = keys[order], padded.astype(np.int32)
        self._contents: dict[tuple[int, ...], tuple[np.ndarray, np.ndarray]] = {}
        self.lent = np.ones(len(scaled), bool)  # the rows that may be candidates

    def __len__(self) -> int:
        return len(self.scaled) - 1

    def among(self, lent: np.ndarray | bool) -> Self:
        """The same index, in which only the `lent` rows, (rows,), are candidates."""
        view = copy(self)
        view.lent = np.full(len(self), lent)
        return view

    def reused(self, autoencoder: Autoencoder, scaled: np.ndarray) -> Self | None:
        """The same index for other networks, if they would build just this one from `scaled`."""
        if not self.autoencoder.has_basis_of(autoencoder):
            return None
        view = self.among(True)
        view.autoencoder = autoencoder
        return view if np.array_equal(self.scaled[:-1], scaled, equal_nan=True) else None

    def similar(self, scaled: np.ndarray, unsure: Collection[int] = ()) -> Similar:
        """For rows whose own is one that equals them, gaps and all.

        Failing that, it is one that differs only in the `unsure` variables.
        """
        found = np.full(len(scaled), len(self))
        for blanked in dict.fromkeys([tuple(unsure), ()]):
            schema = self.autoencoder.schema
            blanks = np.isin(np.arange(len(schema)), blanked)
            if blanked not in self._contents:
                contents = _contents(schema.hide(self.scaled[:-1], blanks))
                self._contents[blanked] = np.unique(contents, return_index=True)
            (ours, firsts), theirs = self._contents[blanked], _contents(schema.hide(scaled, blanks))
            places = np.searchsorted(ours, theirs).clip(max=len(ours) - 1)
            found = np.where(ours[places] == theirs, firsts[places], found)
        return Similar(self, found)

    def search(
        self,
        scaled: np.ndarray,
        own: np.ndarray,
        guess: np.ndarray | None = None,
        nearest: np.ndarray | None = None,
    ) -> tuple[Rows, Tensor]:
        """The rows as compared, and their candidates, (rows, candidates), never a row's `own`."""
        guess = self._guess(scaled) if guess is None else guess
        rows, ties = self._describe(scaled, guess), self._ties(guess)
        found = [self.index.nearest(guess) if nearest is None else nearest]
        beside = np.arange(2 * self.settings.per_side)
        for variable, (keys, order) in self._sorts.items():
            places = keys.searchsorted(rows.values[:, variable] + ties)
            found.append(order.take(places[:, None] + beside))
        candidates = np.sort(np.hstack(found))
        void = (candidates == own[:, None]) | ~self.lent.take(candidates, mode="clip")
        void[:, 1:] |= candidates[:, 1:] == candidates[:, :-1]
        return rows, torch.from_numpy(np.maximum(candidates, void * len(self)))

    def _ties(self, guess: np.ndarray) -> np.ndarray:
        """Rows that tie in a variable are sorted by the direction in which rows differ most."""
        return 1e-7 * self.index.along_axis(guess)

    def _guess(self, scaled: np.ndarray) -> np.ndarray:
        parts = batches(self.autoencoder.schema, len(scaled))
        guesses = (self.autoencoder.guess(scaled[part]).float() for part in parts)
        return np.vstack([guess.numpy() for guess in guesses])

    def _describe(self, scaled: np.ndarray, guess: np.ndarray) -> Rows:
        autoencoder, schema = self.autoencoder, self.autoencoder.schema
        owners = autoencoder.network.gaussian.owners.numpy()
        starts = owners.searchsorted(np.arange(schema.targets + 1)).tolist()
        guessed = np.full(scaled.shape, -1, np.float32)
        guessed[:, : schema.continuous] = guess[:, : schema.continuous]
        guessed[:, schema.targets :] = guess[:, starts[-1] :]
        for variable in range(schema.continuous, schema.targets):
            if starts[variable] < starts[variable + 1]:
                guessed[:, variable] = guess[:, starts[variable] : starts[variable + 1]].argmax(1)
        known = ~(schema.missing(scaled) | autoencoder.withheld)
        values = np.where(known[:, schema.slot_owners], scaled.astype(np.float32), guessed)
        return Rows(np.ascontiguousarray(values), np.ascontiguousarray(known))


def _contents(scaled: np.ndarray) -> np.ndarray:
    """Each row as one string of bytes, so that rows can be sorted and compared whole."""
    cells = np.ascontiguousarray(np.nan_to_num(scaled, nan=np.inf), np.float32)
    return cells.view(f"S{4 * cells.shape[1]}")[:, 0]
