"""Candidates for a row's most similar rows, at a cost in proportion to the table."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tabdae.model.batching import batches
from tabdae.model.experts.autoencoder.ensemble import Autoencoder
from tabdae.model.experts.related.history import Kin

MAX_ROWS = 200_000
_CELL = 128  # rows for each anchor
_LIST = 1536  # rows that are searched around an anchor
_GRID = 64  # on a grid distances are exact, so rounding cannot change who is nearest


@dataclass(frozen=True)
class SearchSettings:
    """Which rows are candidates. A learned distance depends on that, so it is saved with one."""

    nearest: int = 32  # candidates that are near in all variables
    sorts: int = 10  # variables that each bring candidates of nearly the same value
    beside: int = 4  # such candidates on either side


class Rows(NamedTuple):
    """Rows as they are compared: completed by the Gaussian, and marked where that was needed."""

    values: Tensor  # (rows, slots), scaled, with no NaN
    known: Tensor  # (rows, variables), 1 or 0

    def take(self, index: Tensor | slice) -> "Rows":
        return Rows(self.values[index], self.known[index])


class Others(NamedTuple):
    """A reference as some rows consult it: each passes over its `own` row there."""

    reference: "Reference"
    own: np.ndarray  # (rows,)
    kin: Kin | None = None  # its related rows, if the table has keys

    def take(self, index: np.ndarray | slice) -> "Others":
        return Others(self.reference, self.own[index], self.kin and self.kin.take(index))


class Reference:
    """Scaled rows, indexed for search. Row number `len(self)` stands for no row."""

    def __init__(
        self, autoencoder: Autoencoder, settings: SearchSettings, scaled: np.ndarray
    ) -> None:
        self.autoencoder, self._settings = autoencoder, settings
        if len(scaled) > MAX_ROWS:
            scaled = scaled[np.random.default_rng(0).permutation(len(scaled))[:MAX_ROWS]]
        self.scaled = np.vstack([scaled, np.full((1, scaled.shape[1]), np.nan)])
        self.rows, points = self._describe(self.scaled)
        self._points = points[:-1]
        self._anchors, self._lists = _neighbourhoods(self._points)
        continuous = np.flatnonzero(~autoencoder.withheld[: autoencoder.schema.continuous])
        distinct = {j: len(np.unique(scaled[:, j])) for j in continuous.tolist()}
        # Rows that tie in a variable are sorted by the direction in which rows differ most.
        centred = (self._points - self._points.mean(0)).double()
        self._axis = torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -1:].T
        self._sorts = {}
        for variable in sorted(distinct, key=lambda j: -distinct[j])[: settings.sorts]:
            present = self.rows.known[:, variable].nonzero()[:, 0]
            keys = self._keys(self.rows.values[present, variable], self._points[present])
            keys, order = keys.sort(stable=True)
            self._sorts[variable] = keys, torch.cat([present[order], torch.tensor([len(self)])])
        self._contents: dict[tuple[int, ...], tuple[np.ndarray, np.ndarray]] = {}

    def __len__(self) -> int:
        return len(self.scaled) - 1

    def serves(self, autoencoder: Autoencoder) -> bool:
        """Whether the rows were indexed for `autoencoder`, or for a copy of it."""
        if autoencoder is self.autoencoder:
            return True
        ours, theirs = (one.basis | one.weights for one in (self.autoencoder, autoencoder))
        return all(np.array_equal(ours[name], theirs.get(name, ())) for name in ours)

    def others(self, scaled: np.ndarray, unsure: Collection[int] = ()) -> Others:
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
        return Others(self, found)

    def search(
        self, scaled: np.ndarray, own: np.ndarray, guess: np.ndarray | None = None
    ) -> tuple[Rows, Tensor]:
        """The rows as compared, and their candidates, (rows, candidates), never a row's `own`."""
        rows, points = self._describe(scaled, guess)
        found = [self._nearest(points)]
        beside = torch.arange(-self._settings.beside, self._settings.beside)
        for variable, (keys, order) in self._sorts.items():
            places = torch.searchsorted(keys, self._keys(rows.values[:, variable], points))
            found.append(order[(places[:, None] + beside).clamp(-1, len(keys))])
        candidates = np.sort(torch.cat(found, 1).numpy())
        candidates[:, 1:][candidates[:, 1:] == candidates[:, :-1]] = len(self)
        candidates[candidates == own[:, None]] = len(self)
        return rows, torch.from_numpy(candidates)

    def _nearest(self, points: Tensor) -> Tensor:
        nearest = torch.empty(len(points), min(self._settings.nearest, len(self)), dtype=torch.long)
        anchors, order = _closest(points, self._anchors, 1)[:, 0].sort(stable=True)
        used, counts = anchors.unique_consecutive(return_counts=True)
        for anchor, group in zip(used, order.split(counts.tolist()), strict=False):
            around = self._lists[anchor]
            nearest[group] = around[_closest(points[group], self._points[around], nearest.shape[1])]
        return nearest

    def _keys(self, numbers: Tensor, points: Tensor) -> Tensor:
        return numbers.double() + 1e-7 / _GRID * (points * self._axis).sum(1)

    def _describe(
        self, scaled: np.ndarray, completed: np.ndarray | None = None
    ) -> tuple[Rows, Tensor]:
        """Also each row as a point in space: (rows, joint)."""
        autoencoder, schema = self.autoencoder, self.autoencoder.schema
        layout, owners = autoencoder.network.layout, autoencoder.network.gaussian.owners
        if completed is None:
            parts = batches(schema, len(scaled))
            completed = np.vstack([autoencoder.guess(scaled[part]).numpy() for part in parts])
        guess = torch.from_numpy(completed).float()
        shown = layout.hide(torch.tensor(scaled).float(), torch.tensor(autoencoder.withheld))
        guessed = torch.full_like(shown, -1)
        guessed[:, : schema.continuous] = guess[:, : schema.continuous]
        guessed[:, schema.targets :] = guess[:, owners >= schema.targets]
        for variable in range(schema.continuous, schema.targets):
            if (positions := owners == variable).any():
                guessed[:, variable] = guess[:, positions].argmax(1)
        rows = Rows(torch.where(shown.isnan(), guessed, shown), (~layout.missing(shown)).float())
        return rows, (guess.clamp(-8, 8) * _GRID).round()


def _neighbourhoods(points: Tensor) -> tuple[Tensor, Tensor]:
    """Anchors, and the rows around each. A query searches only around its nearest anchor."""
    if len(points) <= 3 * _LIST:
        return points[:1], torch.arange(len(points))[None]
    anchors = points[np.random.default_rng(0).permutation(len(points))[::_CELL].copy()]
    return anchors, _closest(anchors, points, _LIST)


def _closest(queries: Tensor, points: Tensor, count: int) -> Tensor:
    """The numbers of each query's nearest points, in no order: (queries, count)."""
    lengths, size = points.square().sum(1), max(1, 500_000 // len(points))
    distances = (torch.addmm(lengths, part, points.T, alpha=-2) for part in queries.split(size))
    return torch.cat([part.topk(count, largest=False, sorted=False).indices for part in distances])


def _contents(scaled: np.ndarray) -> np.ndarray:
    """Each row as one string of bytes, so that rows can be sorted and compared whole."""
    cells = np.ascontiguousarray(np.nan_to_num(scaled, nan=np.inf), np.float32)
    return cells.view(f"S{4 * cells.shape[1]}")[:, 0]
