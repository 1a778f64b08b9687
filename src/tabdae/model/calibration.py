"""What validation cells decide: the stack's weights, the spreads, and the errors to state."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from tabdae.constraints import Constraints
from tabdae.model.batching import batches
from tabdae.model.covariate_shift import CovariateShift
from tabdae.model.experts.autoencoder.ensemble import Autoencoder
from tabdae.model.experts.experts import Experts
from tabdae.model.experts.neighbours.search import Reference
from tabdae.model.experts.opinion import Question
from tabdae.model.experts.related.expert import Related
from tabdae.model.experts.related.history import History, Kin
from tabdae.model.marginals import Histograms
from tabdae.model.masks import Trial
from tabdae.model.model import Calibration, Model
from tabdae.model.relations import find_relations
from tabdae.model.relatives import with_recorded
from tabdae.model.scaling import Scaling
from tabdae.model.stack import Opinions, Panel
from tabdae.model.stacking import Validation, fit_stack
from tabdae.schema import Schema

_GAP_ROWS = 4000
_PRIOR_GAPS = 5  # what it counts for that gaps are as hard as validation cells

Answers = Sequence[tuple[Question, Opinions]]


def calibrate(
    experts: Experts,
    scaling: Scaling,
    values: np.ndarray,
    validation: Trial,
    scant: Trial,
    constraints: Constraints,
) -> Model:
    """`experts` have not learned the rows of either trial. The `scant` one states no error."""
    schema = experts.autoencoder.schema
    scaled, numeric = scaling.scale(schema, values), slice(schema.continuous)
    counts = (~np.isnan(values[:, : schema.targets])).sum(0)
    histograms = Histograms.fit(values[:, numeric], scaled[:, numeric])
    trial = Trial(*map(np.concatenate, zip(validation, scant, strict=True)))
    answers = _ask(experts, scaled, trial)

    def calibration(answers: Answers) -> Calibration:
        names = list(answers[0][1])
        cells = _gather(experts, answers, trial.truth)
        return Calibration(*fit_stack(schema, names, cells, counts, histograms), np.empty(0))

    def fills(model: Model, answers: Answers) -> np.ndarray:
        return _fills(model, answers, values, trial, validation)

    unaided = [(q, {k: v for k, v in said.items() if k != "neighbours"}) for q, said in answers]
    alone = calibration(unaided)
    lent = calibration(answers) if experts.neighbours else alone
    model = Model(scaling, experts, alone, lent, (), CovariateShift.none(), counts, np.empty(0))
    means = fills(model, unaided)[:, numeric]
    relations = find_relations(experts.autoencoder, scaling, scaled, validation, means)
    model = replace(model, relations=relations, constraints=constraints)

    truth = _truth(schema, values, validation)
    hardness = _hardness(experts.autoencoder, scaling, scaled, validation)
    return replace(
        model,
        alone=replace(alone, errors=_errors(model, fills(model, unaided), truth, hardness)),
        with_reference=replace(lent, errors=_errors(model, fills(model, answers), truth, hardness)),
        naive_errors=_errors(
            model, schema.likeliest(scaling.average[None], experts.frequencies[None]), truth, 1
        ),
    )


def relate(
    model: Model,
    related: Related,
    history: History,
    values: np.ndarray,
    validation: Trial,
    scant: Trial,
    generator: np.random.Generator,
) -> Model:
    """A calibrated `model`, with the expert of related rows and a stack that includes it."""
    schema, experts = model.schema, replace(model.experts, related=related)
    scaled, trial = (
        model.scale(values),
        Trial(*map(np.concatenate, zip(validation, scant, strict=True))),
    )
    kin = history.hidden(trial.rows, trial.cells(schema).argmax(1), generator)
    shown = with_recorded(np.where(np.isnan(trial.shown), np.nan, values[trial.rows]), kin)
    answers = _ask(experts, scaled, trial._replace(shown=model.scale(shown)), kin)
    names, (panel, *rest) = list(answers[0][1]), _gather(experts, answers, trial.truth)
    constant = torch.from_numpy(related.roles.constant)[panel.targets]
    stacked = panel.answered[:, names.index("related")] & ~constant
    cells = Validation(Panel(*(part[stacked] for part in panel)), *(part[stacked] for part in rest))
    fitted = fit_stack(schema, names, cells, model.counts, model.alone.shapes.histograms)
    calibration = Calibration(*fitted, np.empty(0))
    model = replace(model, experts=experts, with_related=calibration)
    hardness = _hardness(experts.autoencoder, model.scaling, scaled, validation)
    truth = _truth(schema, values, validation)
    errors = _errors(model, _fills(model, answers, values, trial, validation), truth, hardness)
    return replace(model, with_related=replace(calibration, errors=errors))


def carry_over(model: Model, final: Experts, validation: Trial) -> Model:
    """`model` with the `final` experts, which went on to learn the validation rows.

    Spreads shrink in those steps, partly by rote, so they are put back to what was measured.
    """
    schema = model.schema
    before, after = (
        np.vstack(
            [
                np.log(e.autoencoder.predict(validation.shown[rows]).spreads)
                for rows in batches(schema, len(validation.rows))
            ]
        )
        for e in (model.experts, final)
    )
    scored = validation.cells(schema)[:, : schema.continuous]
    shrinkage = ((before - after) * scored).sum(0) / (scored.sum(0) + 1)

    def widened(calibration: Calibration, following: bool = False) -> Calibration:
        slopes = calibration.stack.spreads.copy()
        slopes[:, 0] += shrinkage * (
            1 - slopes[:, 2] if following else 1
        )  # another expert's spread
        return replace(calibration, stack=replace(calibration.stack, spreads=slopes))

    alone, lent = widened(model.alone), widened(model.with_reference)
    related = model.with_related and widened(model.with_related, following=True)
    return replace(model, experts=final, alone=alone, with_reference=lent, with_related=related)


def _truth(schema: Schema, values: np.ndarray, validation: Trial) -> np.ndarray:
    return np.where(validation.cells(schema), values[validation.rows, : schema.targets], np.nan)


def _fills(
    model: Model, answers: Answers, values: np.ndarray, trial: Trial, validation: Trial
) -> np.ndarray:
    """Of the `validation` rows, with which the `trial` begins."""
    shown = np.where(np.isnan(trial.shown), np.nan, values[trial.rows])
    parts = zip(batches(model.schema, len(shown)), answers, strict=True)
    filled = [model.completed(shown[rows], model.stacked(*pair)) for rows, pair in parts]
    return np.vstack(filled)[: len(validation.rows)]


def _ask(experts: Experts, scaled: np.ndarray, trial: Trial, kin: Kin | None = None) -> Answers:
    """A row's neighbours are all the other rows, as they will be to a real gap."""
    schema, others = experts.autoencoder.schema, None
    if experts.neighbours:
        reference = Reference(experts.autoencoder, experts.neighbours.search, scaled)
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


def _hardness(
    autoencoder: Autoencoder, scaling: Scaling, scaled: np.ndarray, validation: Trial
) -> np.ndarray:
    """The loss that is expected at the table's gaps over that at validation cells: (targets,).

    Gaps that depend on other columns lie in another sort of row than present cells do.
    """
    schema = autoencoder.schema
    gaps = np.isnan(scaled[:, : schema.targets])
    rows = np.flatnonzero(gaps.any(1))
    rows = rows[:: 1 + len(rows) // _GAP_ROWS]

    def total(shown: np.ndarray, cells: np.ndarray) -> np.ndarray:
        sums = np.zeros(schema.targets)
        for part in batches(schema, len(shown)):
            centres, spreads, probabilities, *_ = autoencoder.predict(shown[part])
            squares = (scaling.half_width(centres, spreads) / scaling.unit) ** 2
            wrong = 1 - np.maximum.reduceat(probabilities, schema.first_categories, 1)
            sums += (np.hstack([squares, wrong]) * cells[part]).sum(0)
        return sums

    cells = validation.cells(schema)
    usual = total(validation.shown, cells) / cells.sum(0).clip(min=1) + 1e-12
    return (total(scaled[rows], gaps[rows]) / usual + _PRIOR_GAPS) / (
        gaps[rows].sum(0) + _PRIOR_GAPS
    )


def _errors(
    model: Model, fills: np.ndarray, truth: np.ndarray, hardness: np.ndarray | float
) -> np.ndarray:
    """RMSE, or the share of wrong labels; `truth` is NaN where not scored: (targets,)."""
    numbers, labels = slice(model.schema.continuous), slice(model.schema.continuous, None)
    unit, scaling = model.scaling.unit, model.scaling
    # With far outliers drawn in.
    true, means = (scaling.restore(scaling.standardise(a[:, numbers])) for a in (truth, fills))
    losses = np.hstack([((means - true) / unit) ** 2, fills[:, labels] != truth[:, labels]])
    scored = ~np.isnan(truth)
    errors = (
        hardness
        * np.where(scored, losses, 0).sum(0)
        / np.where(scored.any(0), scored.sum(0), np.nan)
    )
    return np.concatenate([np.sqrt(errors[numbers]) * unit, errors[labels].clip(max=1)])
