"""What validation cells decide: the stack's weights, the spreads, and the errors to state."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from tabdae.constraints import Constraints
from tabdae.model.arcs import turned
from tabdae.model.batching import batches
from tabdae.model.constraining import completed
from tabdae.model.covariate_shift import CovariateShift
from tabdae.model.experts.experts import Experts
from tabdae.model.experts.neighbours.search import Reference
from tabdae.model.experts.opinion import Question
from tabdae.model.experts.related.expert import Related
from tabdae.model.experts.related.history import History, Kin
from tabdae.model.marginals import Histograms
from tabdae.model.masks import Trial, sample_cells
from tabdae.model.model import Calibration, Model
from tabdae.model.relations import find_relations
from tabdae.model.relatives import with_recorded
from tabdae.model.scaling import Scaling
from tabdae.model.stack import Opinions, Panel
from tabdae.model.stacking import Validation, fit_stack
from tabdae.model.stated_errors import expected_losses, hardness, naive_errors, stated_errors
from tabdae.schema import Schema

_GAPS = 300  # of each target, whose predictions tell how hard its gaps are

Answers = Sequence[tuple[Question, Opinions]]


def calibrate(
    experts: Experts,
    scaling: Scaling,
    values: np.ndarray,
    lent: np.ndarray,
    validation: Trial,
    scant: Trial,
    constraints: Constraints,
) -> Model:
    """`experts` have not learned the rows of either trial. The `scant` one states no error.

    Their neighbours are sought among the scaled rows that are `lent`.
    """
    schema = experts.autoencoder.schema
    scaled, numeric = scaling.scale(schema, values), slice(schema.continuous)
    counts = (~np.isnan(values[:, : schema.targets])).sum(0)
    histograms = Histograms.fit(values[:, numeric], scaled[:, numeric])
    trial = Trial(*map(np.concatenate, zip(validation, scant, strict=True)))
    answers = _ask(experts, scaled, lent, trial)

    def calibration(answers: Answers) -> Calibration:
        names = list(answers[0][1])
        cells = _gather(experts, answers, trial.truth)
        return Calibration(*fit_stack(schema, names, cells, counts, histograms), np.empty(0))

    def fills(model: Model, answers: Answers) -> np.ndarray:
        return _fills(model, answers, values, trial, validation)

    unaided = _unaided(answers)
    alone = calibration(unaided)
    aided = calibration(answers) if experts.neighbours else alone
    model = Model(scaling, experts, alone, aided, (), CovariateShift.none(), counts, np.empty(0))
    model = replace(model, naive_errors=naive_errors(model, values))
    means = fills(model, unaided)[:, numeric]
    relations = find_relations(experts.autoencoder, scaling, scaled, validation, means)
    model = replace(model, relations=relations, constraints=constraints)

    gaps = _gaps(schema, scaled)
    at_gaps = _ask(experts, scaled, scaled, gaps)

    def stated(calibration: Calibration, answers: Answers, at_gaps: Answers) -> Calibration:
        ratios = hardness(_losses(model, at_gaps, gaps), _losses(model, answers, validation))
        errors = stated_errors(
            model, fills(model, answers), _truth(schema, values, validation), ratios
        )
        return replace(calibration, errors=errors)

    return replace(
        model,
        alone=stated(alone, unaided, _unaided(at_gaps)),
        with_reference=stated(aided, answers, at_gaps),
    )


def relate(
    model: Model,
    related: Related,
    history: History,
    values: np.ndarray,
    lent: np.ndarray,
    validation: Trial,
    scant: Trial,
    generator: np.random.Generator,
) -> Model:
    """A calibrated `model`, with the expert of related rows and a stack that includes it."""
    schema, experts = model.schema, replace(model.experts, related=related)
    trial = Trial(*map(np.concatenate, zip(validation, scant, strict=True)))
    scaled = model.scale(values)

    def ask(trial: Trial, lent: np.ndarray, kin: Kin) -> Answers:
        shown = with_recorded(np.where(np.isnan(trial.shown), np.nan, values[trial.rows]), kin)
        return _ask(experts, scaled, lent, trial._replace(shown=model.scale(shown)), kin)

    kin = history.hidden(trial.rows, trial.cells(schema).argmax(1), generator)
    answers = ask(trial, lent, kin)
    names, (panel, *rest) = list(answers[0][1]), _gather(experts, answers, trial.truth)
    constant = torch.from_numpy(related.roles.constant)[panel.targets]
    stacked = panel.answered[:, names.index("related")] & ~constant
    cells = Validation(Panel(*(part[stacked] for part in panel)), *(part[stacked] for part in rest))
    fitted = fit_stack(schema, names, cells, model.counts, model.alone.shapes.histograms)
    calibration = Calibration(*fitted, np.empty(0))
    model = replace(model, experts=experts, with_related=calibration)
    gaps = _gaps(schema, scaled)
    at_gaps = ask(gaps, scaled, history.own(gaps.rows))
    ratios = hardness(_losses(model, at_gaps, gaps), _losses(model, answers, validation))
    fills = _fills(model, answers, values, trial, validation)
    errors = stated_errors(model, fills, _truth(schema, values, validation), ratios)
    return replace(model, with_related=replace(calibration, errors=errors))


def carry_over(model: Model, final: Experts, validation: Trial) -> Model:
    """`model` with the `final` experts, which went on to learn the validation rows.

    Spreads shrink in those steps, partly by rote, so they are put back to what was measured.
    """
    schema = model.schema

    def log_spreads(experts: Experts) -> np.ndarray:
        parts = (validation.shown[rows] for rows in batches(schema, len(validation.rows)))
        return np.log(np.vstack([experts.autoencoder.predict(part).spreads for part in parts]))

    before, after = log_spreads(model.experts), log_spreads(final)
    scored = validation.cells(schema)[:, : schema.continuous]
    shrinkage = ((before - after) * scored).sum(0) / (scored.sum(0) + 1)

    def widened(calibration: Calibration, following: bool = False) -> Calibration:
        slopes = calibration.stack.spreads.copy()
        # Where the stack follows the spread of related rows, the autoencoder's counts for less.
        slopes[:, 0] += shrinkage * (1 + slopes[:, 1] / 2 - slopes[:, 2] if following else 1)
        return replace(calibration, stack=replace(calibration.stack, spreads=slopes))

    alone, lent = widened(model.alone), widened(model.with_reference)
    related = model.with_related and widened(model.with_related, following=True)
    return replace(model, experts=final, alone=alone, with_reference=lent, with_related=related)


def _gaps(schema: Schema, scaled: np.ndarray) -> Trial:
    """Some of the table's real gaps, as a trial whose truth is 0."""
    cells = sample_cells(np.isnan(scaled[:, : schema.targets]), _GAPS, 1, np.random.default_rng(0))
    rows = np.flatnonzero(cells.any(1))
    return Trial(rows, scaled[rows], np.where(cells[rows], 0, np.nan))


def _unaided(answers: Answers) -> Answers:
    return [(q, {k: v for k, v in said.items() if k != "neighbours"}) for q, said in answers]


def _losses(model: Model, answers: Answers, trial: Trial) -> np.ndarray:
    return expected_losses((model.stacked(*pair) for pair in answers), trial.cells(model.schema))


def _truth(schema: Schema, values: np.ndarray, validation: Trial) -> np.ndarray:
    return np.where(validation.cells(schema), values[validation.rows, : schema.targets], np.nan)


def _fills(
    model: Model, answers: Answers, values: np.ndarray, trial: Trial, validation: Trial
) -> np.ndarray:
    """Of the `validation` rows, with which the `trial` begins."""
    shown = np.where(np.isnan(trial.shown), np.nan, values[trial.rows])
    parts = zip(batches(model.schema, len(shown)), answers, strict=True)
    filled = [
        completed(model.constraints, shown[rows], model.stacked(*pair)) for rows, pair in parts
    ]
    fills, angles = np.vstack(filled)[: len(validation.rows)], list(model.constraints.angles)
    truth = values[validation.rows][:, angles]
    fills[:, angles] = truth + turned(fills[:, angles] - truth)
    return fills


def _ask(
    experts: Experts, scaled: np.ndarray, lent: np.ndarray, trial: Trial, kin: Kin | None = None
) -> Answers:
    """A row's neighbours are the other rows that are `lent`, as they will be to a real gap."""
    schema, others = experts.autoencoder.schema, None
    if experts.neighbours:
        reference = Reference(experts.autoencoder, experts.neighbours.search, lent)
        others = reference.others(scaled[trial.rows])._replace(kin=kin)
    answers = []
    for rows in batches(schema, len(trial.rows)):
        question = experts.question(trial.shown[rows], trial.cells(schema)[rows])
        answers.append((question, experts.opinions(question, others and others.take(rows))))
    return answers


def _gather(experts: Experts, answers: Answers, truth: np.ndarray) -> Validation:
    schema, parts = experts.autoencoder.schema, []
    for rows, (question, opinions) in zip(batches(schema, len(truth)), answers, strict=True):
        true, count = truth[rows][question.cells], len(question.numbers.rows)
        labels = question.cells.take(slice(count, None))
        places = labels.rows, schema.positions(labels.targets, true[count:])
        misses, chances = np.zeros(len(true)), np.ones((len(true), len(opinions)))
        misses[:count] = true[:count] - question.forecast.centres[question.numbers]
        chances[count:] = np.column_stack([one.probabilities[places] for one in opinions.values()])
        panel = Panel.of(question, list(opinions.values()), experts.unknown(question.scaled))
        parts.append((*panel, torch.from_numpy(misses), torch.from_numpy(chances)))
    *fields, all_misses, all_chances = map(torch.cat, zip(*parts, strict=True))
    return Validation(Panel(*fields), all_misses, all_chances)
