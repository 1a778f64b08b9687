"""The tuned model over arrays of values: networks, similar rows and calibration together."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tabdae.dae.device import choose_device, usual_settings
from tabdae.dae.similar.blend import Blend
from tabdae.dae.similar.metric import learn_metric
from tabdae.dae.similar.search import Others, Reference
from tabdae.dae.tuned.ensemble import Belief
from tabdae.dae.tuned.plan import Effort, Plan
from tabdae.dae.tuned.predictor import Predictor
from tabdae.dae.tuned.scaling import Scaling
from tabdae.dae.tuned.training import Options, Training
from tabdae.imputer.calibration import Answers, Calibration, likeliest, widening
from tabdae.imputer.held_out import HeldOut, hold_out
from tabdae.imputer.overlap import Overlap
from tabdae.schema import Schema

MAX_VARIABLES = 2000  # the Gaussian costs the square of their number
MAX_COMPARED_VARIABLES = 200  # and so does comparing rows, at a higher rate


@dataclass(frozen=True)
class Model:
    """Takes unscaled values, (rows, slots), in which NaN is a missing or hidden cell."""

    predictor: Predictor
    alone: Calibration
    blend: Blend | None  # None if rows are not compared
    with_reference: Calibration
    overlap: Overlap

    @classmethod
    @usual_settings()
    def fit(
        cls,
        schema: Schema,
        values: np.ndarray,
        effort: Effort = "default",
        seed: int = 0,
        device: str = "auto",
        withheld: Collection[int] = (),
        q: float = 0.0,
        truncate: float = 0.0,
        progress: Callable[[float], None] = lambda share: None,
        compare: bool = True,
    ) -> Self:
        """`withheld` variables are predicted, but never read. `progress` gets shares up to 1.

        Without `compare` the model does not learn to use a reference.
        """
        if len(schema) > MAX_VARIABLES:
            raise ValueError(
                f"at most {MAX_VARIABLES:,} columns can be modelled, got {len(schema):,}"
            )
        plan, generator = Plan.choose(effort, *values.shape), np.random.default_rng(seed)
        never_read = np.isin(np.arange(len(schema)), list(withheld))
        options = Options(choose_device(str(device)), never_read, q, truncate, progress)
        scaling = Scaling.fit(schema, values)
        scaled = scaling.scale(schema, values)
        table, choosing, calibrating = hold_out(schema, scaled, generator)

        training = Training(schema, table, plan, options, seed)
        ensemble = training.draft(choosing.shown, choosing.truth)
        held_out = choosing.shown, choosing.truth
        draft = Predictor.fit(ensemble, scaling, table, *held_out)

        blend = None
        if compare and len(schema) <= MAX_COMPARED_VARIABLES:
            metric = learn_metric(schema, Reference(ensemble, table), plan.metric_steps, seed)
            blend = Blend.fit(draft, metric, Reference(ensemble, choosing.table), *held_out)

        settled = replace(draft, ensemble=training.cool(calibrating.table, 0))
        final = replace(draft, ensemble=training.cool(scaled, 1))
        alone, with_reference = _calibrate(settled, final, blend, calibrating)
        progress(1.0)
        return cls(final, alone, blend, with_reference, Overlap.fit(final.ensemble, scaled))

    @property
    def schema(self) -> Schema:
        return self.predictor.ensemble.schema

    @property
    def counts(self) -> np.ndarray:
        """How many cells of each target were learned from: (targets,)."""
        return self.predictor.counts

    @property
    def withheld(self) -> np.ndarray:
        """Which variables are never inputs: (variables,)."""
        return self.predictor.ensemble.basis["withheld"]

    def scale(self, values: np.ndarray) -> np.ndarray:
        return self.predictor.scaling.scale(self.schema, values)

    def index(self, values: np.ndarray) -> Reference | None:
        """`values` made ready to lend to the other methods; None if they could be of no use."""
        usable = self.blend and len(values)
        return Reference(self.predictor.ensemble, self.scale(values)) if usable else None

    def calibration(self, others: Others | None) -> Calibration:
        return self.alone if others is None else self.with_reference

    def beliefs(self, values: np.ndarray, others: Others | None = None) -> Iterator[Belief]:
        """In batches of a bounded size."""
        if others is None or self.blend is None:
            return self.predictor.beliefs(self.scale(values))
        return self.blend.beliefs(self.predictor, self.scale(values), others)

    def predict(self, values: np.ndarray, others: Others | None = None) -> Belief:
        """All of `beliefs` at once, which takes memory for rows × categories."""
        return Belief(*map(np.vstack, zip(*self.beliefs(values, others), strict=True)))

    def fill(self, values: np.ndarray, others: Others | None = None) -> np.ndarray:
        """The targets, with a mean or the likeliest code in each gap: (rows, targets)."""
        filled = values[:, : self.schema.targets].copy()
        gaps = np.isnan(filled)
        rows = np.flatnonzero(gaps.any(1))
        if len(rows):
            beliefs = self.beliefs(values[rows], others and others.take(rows))
            fills = np.vstack([likeliest(self.schema, belief) for belief in beliefs])
            filled[gaps] = fills[gaps[rows]]
        return filled


def _calibrate(
    settled: Predictor, final: Predictor, blend: Blend | None, cells: HeldOut
) -> tuple[Calibration, Calibration]:
    """For `final` alone and with a reference, measured on `settled`, which never saw the cells."""
    schema, (table, shown, truth) = settled.ensemble.schema, cells
    measured = Answers.of(schema, settled.beliefs(shown))
    factors = widening(measured, Answers.of(schema, final.beliefs(shown)), truth)
    alone = Calibration.fit(settled, measured, truth).times(factors)
    if blend is None:
        return alone, alone
    others = Reference(settled.ensemble, table).others(shown)
    blended = Answers.of(schema, blend.beliefs(settled, shown, others))
    return alone, Calibration.fit(settled, blended, truth).times(factors)
