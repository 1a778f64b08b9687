"""The cells that the experts are asked about after training, and what their answers score."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from tabdae.model.batching import batches
from tabdae.model.constraining import constrained_fills
from tabdae.model.distribution import Distribution
from tabdae.model.experts.experts import Experts
from tabdae.model.experts.neighbours.search import Reference
from tabdae.model.experts.opinion import Question
from tabdae.model.experts.others import Others
from tabdae.model.experts.related.history import Kin
from tabdae.model.masks import Trial, sample_cells
from tabdae.model.model import Model
from tabdae.model.stack import Opinions
from tabdae.model.stated_errors import expected_losses, hardness, stated_errors, wild_cells
from tabdae.schema import Schema

_GAPS, _ALL_GAPS = 300, 30_000  # of each target and of all, whose predictions tell their hardness

Answers = Sequence[tuple[Question, Opinions]]  # batch by batch


class Said(NamedTuple):
    """The experts' answers to some `Trials`."""

    both: Answers
    gaps: Answers

    def without(self, expert: str) -> "Said":
        def kept(opinions: Opinions) -> Opinions:
            return {name: opinion for name, opinion in opinions.items() if name != expert}

        return Said(*([(asked, kept(said)) for asked, said in answers] for answers in self))


class Trials(NamedTuple):
    """Of a table's `values`. The experts have learned neither validation rows nor scant ones."""

    schema: Schema
    values: np.ndarray
    scaled: np.ndarray
    wild: np.ndarray  # (rows, targets): the cells that state no error
    validation: Trial
    both: Trial  # the validation trial, then the scant one, which states no error
    gaps: Trial  # some of the real ones, with a truth of 0

    @classmethod
    def of(
        cls, schema: Schema, values: np.ndarray, scaled: np.ndarray, validation: Trial, scant: Trial
    ) -> Self:
        missing, most = np.isnan(scaled[:, : schema.targets]), _ALL_GAPS / schema.targets
        cells = sample_cells(missing, min(_GAPS, most), 1, np.random.default_rng(0))
        rows = np.flatnonzero(cells.any(1))
        both = Trial(*map(np.concatenate, zip(validation, scant, strict=True)))
        gaps = Trial(rows, scaled[rows], np.where(cells[rows], 0, np.nan))
        return cls(schema, values, scaled, wild_cells(schema, values), validation, both, gaps)

    def put(self, experts: Experts, lent: Reference | None) -> Said:
        """Validation cells find their neighbours among the `lent` rows, and gaps among all."""
        every = lent and lent.among(True)
        return Said(self.ask(experts, self.both, lent), self.ask(experts, self.gaps, every))

    def ask(
        self, experts: Experts, trial: Trial, lent: Reference | None, kin: Kin | None = None
    ) -> Answers:
        similar = lent.similar(self.scaled[trial.rows]) if lent and experts.neighbours else None
        cells, parts = trial.cells(self.schema), list(batches(self.schema, len(trial.rows)))
        questions = [experts.question(trial.shown[rows], cells[rows]) for rows in parts]
        others = experts.located(questions, list(map(Others(similar, kin).take, parts)))
        return list(zip(questions, map(experts.opinions, questions, others), strict=True))

    def shown(self, trial: Trial) -> np.ndarray:
        """Unscaled."""
        return np.where(np.isnan(trial.shown), np.nan, self.values[trial.rows])

    @property
    def truth(self) -> np.ndarray:
        """Of the validation cells, unscaled, and NaN in the others."""
        truth = self.values[self.validation.rows, : self.schema.targets]
        return np.where(self.validation.cells(self.schema), truth, np.nan)

    def fills(self, model: Model, said: Said) -> np.ndarray:
        """Of the validation rows."""
        parts = self._stacked(model, said.both, self.both)
        fills = [constrained_fills(model.constraints, *part) for part in parts]
        return np.vstack(fills)[: len(self.validation.rows)]

    def errors(self, model: Model, said: Said) -> np.ndarray:
        """Those to state: (targets,)."""
        rows, rules = self.validation.rows, model.constraints
        truth = np.where(self.wild[rows], np.nan, self.truth)
        at_gaps = [expected_losses(rules, *p) for p in self._stacked(model, said.gaps, self.gaps)]
        both = [
            (constrained_fills(rules, *part), expected_losses(rules, *part))
            for part in self._stacked(model, said.both, self.both)
        ]
        fills, expected = np.concatenate(both, 1)[:, : len(rows)]
        ratios = hardness(
            np.where(self.gaps.cells(self.schema), np.vstack(at_gaps), np.nan),
            np.where(np.isnan(truth), np.nan, expected),
        )
        return stated_errors(model, fills, truth, ratios)

    def squares(self, model: Model, said: Said) -> np.ndarray:
        """Each cell's squared error or Brier score in both trials, else NaN: (rows, targets)."""
        schema, found = self.schema, []
        parts = zip(batches(schema, len(self.both.rows)), said.both, strict=True)
        for rows, answer in parts:
            truth, stacked = self.both.truth[rows, : schema.targets], model.stacked(*answer)
            numbers, codes = np.split(truth, [schema.continuous], 1)
            places = schema.first_categories + np.nan_to_num(codes).astype(int)
            right = np.take_along_axis(stacked.probabilities, places, 1)
            purity = np.add.reduceat(stacked.probabilities**2, schema.first_categories, 1)
            found.append(np.hstack([(stacked.centres - numbers) ** 2, 1 - 2 * right + purity]))
        return np.where(self.both.cells(schema), np.vstack(found), np.nan)

    def _stacked(
        self, model: Model, answers: Answers, trial: Trial
    ) -> Iterator[tuple[np.ndarray, Distribution]]:
        """Each batch of a `trial` as it was shown, and its distribution."""
        shown = self.shown(trial)
        for rows, answer in zip(batches(self.schema, len(shown)), answers, strict=True):
            yield shown[rows], model.stacked(*answer)
