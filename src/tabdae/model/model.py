"""A fitted model: values go to the experts, through the stack, and into a distribution."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

import numpy as np

from tabdae.constraints import Constraints
from tabdae.dae.cores import on_cores
from tabdae.duplicates import distinct
from tabdae.model import related_rows
from tabdae.model.batching import batches, slices
from tabdae.model.circular import directed
from tabdae.model.constraining import constrained_fills
from tabdae.model.covariate_shift import CovariateShift
from tabdae.model.distribution import Distribution
from tabdae.model.experts.experts import Experts
from tabdae.model.experts.neighbours.search import Reference
from tabdae.model.experts.opinion import Question
from tabdae.model.experts.others import Others
from tabdae.model.experts.related.history import History
from tabdae.model.scaling import Scaling
from tabdae.model.shapes import Shapes
from tabdae.model.stack import Opinions, Stack
from tabdae.schema import Schema

_FEW_CELLS = 10
_MOST_LENT = 210_000  # rows; a little over the size of a sample, so that all of one is lent
_RUN = 12  # batches


@dataclass(frozen=True)
class Calibration:
    """What validation cells showed, with a reference or without one."""

    stack: Stack
    shapes: Shapes
    errors: np.ndarray  # (targets,): RMSE or the share of wrong labels; NaN with no cell to tell

    def only_for(self, targets: np.ndarray, otherwise: "Calibration") -> "Calibration":
        """For all but these `targets`, a mask, it is as one with an expert fewer is."""

        def chosen(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
            return np.where(targets[: len(ours)], ours.T, theirs.T).T

        stack, shapes = otherwise.stack, otherwise.shapes
        gates = {k: chosen(own, stack.gates.get(k, own)) for k, own in self.stack.gates.items()}
        tails = chosen(self.shapes.tails, shapes.tails)
        return Calibration(
            Stack(gates, chosen(self.stack.spreads, stack.spreads)),
            Shapes(shapes.histograms, tails, chosen(self.shapes.widths, shapes.widths)),
            chosen(self.errors, otherwise.errors),
        )


@dataclass(frozen=True)
class Model:
    """Takes unscaled values, (rows, slots), in which NaN is a missing or hidden cell."""

    scaling: Scaling
    experts: Experts
    alone: Calibration
    with_reference: Calibration
    covariate_shift: CovariateShift
    counts: np.ndarray  # (targets,): how many cells of each were learned from
    validated: np.ndarray  # (targets,): how many of those the stack was fitted on
    naive_errors: np.ndarray  # (targets,), of the average or the commonest label
    constraints: Constraints = field(default_factory=Constraints)
    with_related: Calibration | None = None  # for the cells that related rows speak of
    gain: float = 0.0  # the share of the validation error that they save

    @property
    def schema(self) -> Schema:
        return self.experts.autoencoder.schema

    @property
    def withheld(self) -> np.ndarray:
        """Which variables are never inputs: (variables,)."""
        return self.experts.autoencoder.withheld

    @property
    def constants(self) -> list[int]:
        """The targets that are constant within each subject."""
        related = self.experts.related
        return np.flatnonzero(related.roles.constant).tolist() if related else []

    def errors(self, with_reference: bool) -> np.ndarray:
        """Those to expect of fills, as `Calibration` gives them."""
        return ((self.with_related or self.with_reference) if with_reference else self.alone).errors

    def scale(self, values: np.ndarray) -> np.ndarray:
        return self.scaling.scale(self.schema, values)

    def index(self, values: np.ndarray, built: Reference | None = None) -> Reference | None:
        """`values` made ready to lend to the other methods; None if they could be of no use.

        The index that the fit `built` saves a second one, where that would be the same.
        """
        if not (self.experts.neighbours and len(values)):
            return None
        autoencoder, values = self.experts.autoencoder, distinct(values, self.schema.targets)
        if len(values) > _MOST_LENT:
            values = values[np.random.default_rng(0).permutation(len(values))[:_MOST_LENT]]
        scaled = self.scale(values)
        reused = built and built.reused(autoencoder, scaled)
        return reused or Reference(autoencoder, self.experts.neighbours.search, scaled)

    def history(self, keys: np.ndarray, values: np.ndarray) -> History | None:
        """`values` made ready to lend as related rows; None if rows are independent."""
        related = self.experts.related
        return related.index(self.experts.autoencoder, keys, values) if related else None

    def questions(
        self, values: np.ndarray, others: Others | None = None, asked: np.ndarray | None = None
    ) -> Iterator[tuple[slice, Question, Opinions]]:
        """Batch by batch, what the experts say of the gaps that are `asked`, by default all."""
        gaps = self._gaps(values, asked)
        for run in self._runs(len(values), others):
            yield from self._answers(values, others, gaps, run)

    def stacked(self, question: Question, opinions: Opinions) -> Distribution:
        """One batch's distribution, but for the error that covariate shift adds."""
        schema, cells, related = self.schema, question.cells, opinions.get("related")
        unknown = self.experts.unknown(question.scaled)
        calibration = self.with_reference if "neighbours" in opinions else self.alone
        uninformed = np.repeat(unknown[:, None] == 1, schema.targets, 1)
        unrelated = partial(calibration.stack.combine, schema, question, opinions, unknown)
        if related and self.with_related and self.experts.related:
            calibration = self.with_related
            parts = calibration.stack.combine(schema, question, opinions, unknown)
            if (
                silent := self.experts.related.roles.answered[cells.targets] & ~related.answered
            ).any():
                parts = related_rows.overruled(parts, unrelated(), silent, cells, schema)
            uninformed[cells] &= ~related.answered
        else:
            parts = unrelated()
        centres, spreads, labels = parts
        spreads = np.where(uninformed[:, : schema.continuous], 1, self._widened(spreads))
        parts = centres, spreads, labels
        if related and self.experts.related:  # on a subject's constants it has the last word
            constant = related.answered & self.experts.related.roles.constant[cells.targets]
            said = related_rows.parts_of(related, question)
            parts = related_rows.overruled(parts, said, constant, cells, schema)
        numbers = directed(schema, self.scaling, *parts[:2])
        return Distribution(schema, self.scaling, calibration.shapes, *numbers, parts[2])

    def distributions(
        self, values: np.ndarray, others: Others | None = None, asked: np.ndarray | None = None
    ) -> Iterator[tuple[slice, Distribution]]:
        """Of the `asked` gaps, (rows, targets) or (targets,), in batches of a bounded size."""
        gaps = self._gaps(values, asked)

        def predicted(run: list[slice]) -> list[tuple[slice, Distribution]]:
            answers = self._answers(values, others, gaps, run)
            return [(rows, self._shifted(question, said)) for rows, question, said in answers]

        return chain.from_iterable(on_cores(predicted, self._runs(len(values), others)))

    def predict(
        self, values: np.ndarray, others: Others | None = None, asked: np.ndarray | None = None
    ) -> Distribution:
        """All of `distributions` at once, which takes memory for rows × categories."""
        parts = [distribution for _, distribution in self.distributions(values, others, asked)]
        arrays = zip(*((p.centres, p.spreads, p.probabilities) for p in parts), strict=True)
        return Distribution(self.schema, self.scaling, parts[0].shapes, *map(np.vstack, arrays))

    def fill(
        self, values: np.ndarray, others: Others | None = None, asked: np.ndarray | None = None
    ) -> np.ndarray:
        """The targets, with a mean or the likeliest code in each `asked` gap: (rows, targets)."""
        filled, gaps = values[:, : self.schema.targets].copy(), self._gaps(values, asked)
        values = related_rows.settled(values, others and others.kin, self.marginal)
        if len(rows := np.flatnonzero(gaps.any(1))):
            linked = self.constraints.linked(gaps[rows])
            parts = self.distributions(values[rows], others and others.take(rows), linked)
            fills = [
                constrained_fills(self.constraints, values[rows[part]], each, linked[part])
                for part, each in parts
            ]
            filled[gaps] = np.vstack(fills)[gaps[rows]]
        return filled

    def guess(self, values: np.ndarray) -> np.ndarray:
        """A batch of rows as standardised vectors, completed by a linear guess: (rows, joint)."""
        return self.experts.autoencoder.guess(self.scale(values)).numpy()

    def embed(self, values: np.ndarray) -> np.ndarray:
        """The autoencoder's representation of each row."""
        parts = (self.scale(values[rows]) for rows in batches(self.schema, len(values)))
        return np.vstack([self.experts.autoencoder.embed(part) for part in parts])

    def marginal(self, rows: int) -> Distribution:
        """Each variable's own distribution, for so many rows."""
        centres, shares = np.zeros((rows, self.schema.continuous)), self.experts.frequencies
        parts = centres, centres + 1, np.broadcast_to(shares, (rows, len(shares)))
        return Distribution(self.schema, self.scaling, self.alone.shapes, *parts)

    def only(self, *targets: int) -> np.ndarray:
        """What to pass as `asked`, for just these targets."""
        asked = np.zeros(self.schema.targets, bool)
        asked[list(targets)] = True
        return asked

    def _runs(self, rows: int, others: Others | None) -> list[list[slice]]:
        """The batches, in runs that search a large reference together."""
        parts = list(batches(self.schema, rows))
        similar = others and others.similar
        length = _RUN if similar and similar.reference.index.is_approximate else 1
        return [parts[run] for run in slices(0, len(parts), length)]

    def _answers(
        self, values: np.ndarray, others: Others | None, gaps: np.ndarray, run: list[slice]
    ) -> Iterator[tuple[slice, Question, Opinions]]:
        questions, consulted = [], [others.take(rows) if others else Others(None) for rows in run]
        for rows, own in zip(run, consulted, strict=True):
            shown = related_rows.with_recorded(values[rows], own.kin)
            questions.append(self.experts.question(self.scale(shown), gaps[rows]))
        consulted = self.experts.located(questions, consulted)
        for rows, question, own in zip(run, questions, consulted, strict=True):
            yield rows, question, self.experts.opinions(question, own)

    def _shifted(self, question: Question, opinions: Opinions) -> Distribution:
        """`stacked`, with the error that covariate shift adds."""
        distribution = self.stacked(question, opinions)
        if not len(self.covariate_shift.targets):
            return distribution
        spreads, autoencoder = distribution.spreads, self.experts.autoencoder
        added = self.covariate_shift.errors(autoencoder, question.forecast.guess, spreads)
        spreads = spreads * np.hypot(1, added[:, : self.schema.continuous])
        centres = self.scaling.centre(distribution.means, spreads)
        return replace(distribution, centres=centres, spreads=spreads)

    def _widened(self, spreads: np.ndarray) -> np.ndarray:
        """A few cells are learned by heart, and leave too few for validation to show it."""
        few = _FEW_CELLS / np.maximum(self.counts[: self.schema.continuous], _FEW_CELLS / 2)
        return np.sqrt(spreads**2 * (1 + few**2) + (0.8 * few**2) ** 2)

    def _gaps(self, values: np.ndarray, asked: np.ndarray | None) -> np.ndarray:
        gaps = np.isnan(values[:, : self.schema.targets]) & (True if asked is None else asked)
        return self.schema.tied(gaps)
