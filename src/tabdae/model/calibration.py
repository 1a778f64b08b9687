"""What validation cells decide: the stack's weights, the spreads, and the errors to state."""

from dataclasses import replace

import numpy as np
import torch

from tabdae.constraints import Constraints
from tabdae.model.batching import batches
from tabdae.model.covariate_shift import CovariateShift
from tabdae.model.experts.experts import Experts
from tabdae.model.marginals import Histograms
from tabdae.model.masks import Trial
from tabdae.model.model import Calibration, Model
from tabdae.model.scaling import Scaling
from tabdae.model.stack import Panel
from tabdae.model.stack_fitting import Validation, fit_stack
from tabdae.model.stated_errors import naive_errors
from tabdae.model.trials import Answers, Said, Trials


def calibrate(
    experts: Experts, scaling: Scaling, trials: Trials, said: Said, constraints: Constraints
) -> Model:
    """From what the `experts` have `said` in the `trials`."""
    schema, values, numeric = trials.schema, trials.values, slice(trials.schema.continuous)
    counts = (~np.isnan(values[:, : schema.targets])).sum(0)
    validated = trials.validation.cells(schema).sum(0)
    histograms = Histograms.fit(values[:, numeric], trials.scaled[:, numeric])

    def calibration(answers: Answers) -> Calibration:
        names = list(answers[0][1])
        cells = gather(experts, answers, trials.both.truth)
        return Calibration(*fit_stack(schema, names, cells, counts, histograms), np.empty(0))

    unaided = said.without("neighbours")
    alone = calibration(unaided.both)
    aided = calibration(said.both) if experts.neighbours else alone
    model = Model(
        scaling, experts, alone, aided, CovariateShift.none(), counts, validated, np.empty(0)
    )
    model = replace(model, naive_errors=naive_errors(model, values, trials.wild))
    if constraints.lines:
        fills = trials.fills(replace(model, constraints=replace(constraints, lines=())), said)
        constraints = constraints.validated(trials.shown(trials.validation), fills, trials.truth)
    model = replace(model, constraints=constraints)
    return replace(
        model,
        alone=replace(alone, errors=trials.errors(model, unaided)),
        with_reference=replace(aided, errors=trials.errors(model, said)),
    )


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

    def widened(calibration: Calibration, following: np.ndarray | bool = False) -> Calibration:
        slopes = calibration.stack.spreads.copy()
        # Where the stack follows the spread of related rows, the autoencoder's counts for less.
        slopes[:, 0] += shrinkage * (1 + following * (slopes[:, 1] / 2 - slopes[:, 2]))
        return replace(calibration, stack=replace(calibration.stack, spreads=slopes))

    alone, lent, related = widened(model.alone), widened(model.with_reference), model.with_related
    if related and final.related:
        related = widened(related, final.related.roles.answered[: schema.continuous])
    return replace(model, experts=final, alone=alone, with_reference=lent, with_related=related)


def gather(experts: Experts, answers: Answers, truth: np.ndarray) -> Validation:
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
