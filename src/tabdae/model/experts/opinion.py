"""What an expert is asked, and what it answers. All numbers are standardised."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from tabdae.model.experts.autoencoder.ensemble import Forecast


class Cells(NamedTuple):
    """Some cells of a batch, which index any array of (rows, targets)."""

    rows: np.ndarray  # (cells,)
    targets: np.ndarray  # (cells,)

    @classmethod
    def where(cls, chosen: np.ndarray) -> Self:
        """In the order of their targets, so that numbers come before labels."""
        return cls(*np.nonzero(chosen.T)[::-1])

    @classmethod
    def column(cls, rows: int, target: int) -> Self:
        """One target's cell in each of so many rows."""
        return cls(np.arange(rows), np.full(rows, target))

    def take(self, index: np.ndarray | slice) -> "Cells":
        return Cells(self.rows[index], self.targets[index])

    def by_target(self, first: int = 0) -> Iterator[tuple[int, slice]]:
        """Each target from the `first` that has cells, and where they lie; they must be sorted."""
        ends = np.bincount(self.targets).cumsum().tolist()
        for target, (start, stop) in enumerate(pairwise([0, *ends])):
            if target >= first and start < stop:
                yield target, slice(start, stop)


class Question(NamedTuple):
    """The autoencoder answers first, and the other experts may build on its `forecast`."""

    scaled: np.ndarray  # (rows, slots)
    cells: Cells
    forecast: Forecast

    @property
    def numbers(self) -> Cells:
        """The cells of continuous variables, which are the first ones."""
        count = self.cells.targets.searchsorted(self.forecast.centres.shape[1])
        return self.cells.take(slice(count))


class Opinion(NamedTuple):
    """An expert's prediction of the cells of a question."""

    centres: np.ndarray  # (numbers,)
    spreads: np.ndarray  # (numbers,)
    probabilities: np.ndarray  # (rows, categories of all variables)
    answered: np.ndarray  # (cells,), false where the expert abstains
    signals: tuple[np.ndarray, ...] = ()  # (cells,) each: what the stack may judge it by

    @classmethod
    def of(cls, forecast: Forecast, question: Question) -> Self:
        numbers, answered = question.numbers, np.ones(len(question.cells.rows), bool)
        centres, spreads = forecast.centres[numbers], forecast.spreads[numbers]
        return cls(centres, spreads, forecast.probabilities, answered)

    def among(self, question: Question, heard: np.ndarray) -> "Opinion":
        """Of just the `heard` of a question's cells, a mask, as one that abstains on the rest."""
        if heard.all():
            return self
        centres, spreads, *_ = Opinion.of(question.forecast, question)
        centres[heard[: len(centres)]], spreads[heard[: len(spreads)]] = self.centres, self.spreads
        answered, signals = heard.copy(), np.zeros((len(self.signals), len(heard)))
        answered[heard], signals[:, heard] = self.answered, self.signals
        return Opinion(centres, spreads, self.probabilities, answered, tuple(signals))

    @property
    def abstaining(self) -> Self:
        return self._replace(answered=np.zeros_like(self.answered))
