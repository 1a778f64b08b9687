"""Adding the expert of related rows to a calibrated model, where validation shows that it helps."""

from dataclasses import replace

import numpy as np
import torch

from tabdae.grouping.series import Keyed
from tabdae.model.batching import batches
from tabdae.model.calibration import gather
from tabdae.model.experts.neighbours.search import Reference
from tabdae.model.experts.related.expert import Related
from tabdae.model.experts.related.history import Kin
from tabdae.model.masks import Trial
from tabdae.model.model import Calibration, Model
from tabdae.model.plan import Plan
from tabdae.model.pruning import gaining
from tabdae.model.related_rows import with_recorded
from tabdae.model.stack import Panel
from tabdae.model.stack_fitting import Validation, fit_stack
from tabdae.model.trials import Answers, Said, Trials
from tabdae.schema import Schema

_LEAST_GAIN = 0.02  # the share of the error that related rows must save, unless they are declared
_PARAMETERS = 5  # about as many as a number's own validation cells decide
_FOLLOWED = 0.8  # about the share of their luck that a spread takes on, against its prior
_PRIOR_CELLS = 5  # what it counts for that they are as hard as others
_TYPO = 9.0  # the most that a squared miss counts


def relate(
    model: Model,
    keyed: Keyed,
    trials: Trials,
    said: Said,
    lent: Reference,
    plan: Plan,
    generator: np.random.Generator,
) -> Model:
    """`model` with that expert and a stack that includes it, or else as it is.

    `said` is what its experts answer without.
    """
    autoencoder = model.experts.autoencoder
    related, history = Related.fit(
        autoencoder, model.scaling, trials.values, keyed, plan.kernel_cells, generator
    )
    learned, final, misses = related.learn(
        history, trials.validation.rows, plan.kernel_cells, generator
    )
    tried = replace(model, experts=replace(model.experts, related=learned))
    cells = trials.both.cells(model.schema)
    kin = history.hidden(trials.both.rows, cells.argmax(1), generator)
    at_gaps = history.own(trials.gaps.rows)
    with_it = Said(
        _answers(tried, trials, trials.both, said.both, lent, kin),
        _answers(tried, trials, trials.gaps, said.gaps, lent.among(True), at_gaps),
    )
    widths = _for_runs(cells[:, : model.schema.continuous], kin)
    widths *= _for_luck(misses, trials.validation, model.schema)
    calibration = _calibration(tried, trials, with_it.both, widths)
    roles = related.roles
    tried = replace(tried, with_related=calibration.only_for(roles.answered, model.with_reference))

    before, after = trials.errors(model, said), trials.errors(tried, with_it)
    gain = _gain(*(errors[roles.answered] for errors in (before, after, model.naive_errors)))
    if not (keyed.declared or roles.constant.any() or gain > _LEAST_GAIN):
        return model
    if plan.least_gain is not None and not keyed.declared:
        squares = trials.squares(model, said), trials.squares(tried, with_it)
        final = final.only_for(gaining(trials, *squares, plan.least_gain))
    if not final.roles.answered.any():
        return model
    calibration = replace(calibration, errors=after)
    calibration = calibration.only_for(final.roles.answered, model.with_reference)
    experts = replace(model.experts, related=final)
    return replace(model, experts=experts, with_related=calibration, gain=gain)


def _answers(
    model: Model, trials: Trials, trial: Trial, earlier: Answers, lent: Reference, kin: Kin
) -> Answers:
    """With the related rows' opinion. The others stand, unless those rows supply constants."""
    if kin.history.constants:
        shown = model.scale(with_recorded(trials.shown(trial), kin))
        return trials.ask(model.experts, trial._replace(shown=shown), lent, kin)
    parts = zip(batches(model.schema, len(trial.rows)), earlier, strict=True)
    return [
        (question, {**opinions, **model.experts.of_kin(question, kin.take(rows))})
        for rows, (question, opinions) in parts
    ]


def _calibration(model: Model, trials: Trials, answers: Answers, widths: np.ndarray) -> Calibration:
    """From the cells that related rows speak of, and do not settle outright."""
    names, (panel, *rest) = list(answers[0][1]), gather(model.experts, answers, trials.both.truth)
    constant = torch.from_numpy(model.only(*model.constants))[panel.targets]
    stacked = panel.answered[:, names.index("related")] & ~constant
    cells = Validation(Panel(*(part[stacked] for part in panel)), *(part[stacked] for part in rest))
    histograms = model.alone.shapes.histograms
    stack, shapes = fit_stack(model.schema, names, cells, model.counts, histograms)
    shapes = replace(shapes, widths=widths * shapes.widths)
    return Calibration(stack, shapes, model.with_reference.errors)


def _gain(before: np.ndarray, after: np.ndarray, naive: np.ndarray) -> float:
    """The share of the error that is saved, with each target's over its `naive` one."""
    scored = (naive > 0) & ~np.isnan(after)
    total, left = ((errors[scored] / naive[scored]).sum() for errors in (before, after))
    return float(1 - left / total) if total > 0 else 0.0


def _for_runs(cells: np.ndarray, kin: Kin) -> np.ndarray:
    """Factors on spreads. The `cells` of a run err together, so a fit to them is less sure."""
    places = kin.places
    counts = np.stack([1 / (places.after - places.before), np.ones(len(cells))]) @ cells
    of_runs, of_cells = 1 + _PARAMETERS / counts.clip(min=_PARAMETERS)
    return np.sqrt(of_runs / of_cells)


def _for_luck(misses: np.ndarray, validation: Trial, schema: Schema) -> np.ndarray:
    """Factors on spreads, since validation cells may happen to be easy or hard.

    The expert's `misses` are known for the other cells too, and so serve as a control variate.
    """
    squares = np.minimum(misses**2, _TYPO)
    usual = (np.nansum(squares, 0) + 1) / ((~np.isnan(squares)).sum(0) + 1)
    asked = validation.cells(schema)[:, : schema.continuous]
    own = np.where(asked, squares[validation.rows] / usual, np.nan)
    # Of a long column, only some of the validation cells have a miss.
    luck = np.nansum(own - 1, 0) / (asked.sum(0) + _PRIOR_CELLS)
    return (1 + luck) ** (-_FOLLOWED / 2)
