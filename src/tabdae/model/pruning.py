"""Other rows are most of the cost of a long table's fill, so there a target must gain by them."""

from dataclasses import replace

import numpy as np

from tabdae.model.model import Model
from tabdae.model.trials import Said, Trials
from tabdae.schema import Schema

_DOUBT = 2.0  # standard errors


def gaining(schema: Schema, before: np.ndarray, after: np.ndarray, least: float) -> np.ndarray:
    """The targets whose error may fall by the `least` share, from `Trials.squares`: (targets,).

    The comparison is paired. A column whose error lies in a few cells, as that of rainfall does,
    has a wide confidence interval, and gets the benefit of the doubt.
    """
    savings, cells = before - after, (~np.isnan(before)).sum(0)
    saved = np.nansum(savings, 0)
    error = np.sqrt(np.nansum((savings - saved / cells.clip(min=1)) ** 2, 0))
    # An RMSE is the root of the squares, but a share of wrong labels goes with the Brier score.
    powers = np.where(np.arange(schema.targets) < schema.continuous, 2, 1)
    gains = saved + _DOUBT * error > (1 - (1 - least) ** powers) * np.nansum(before, 0)
    sources = schema.sources[: schema.targets]  # an angle goes with its components
    return np.isin(sources, sources[gains])


def prune_neighbours(model: Model, trials: Trials, said: Said, least: float) -> Model:
    """`model`, in which they vote only on the targets that gain by it."""
    if not (neighbours := model.experts.neighbours):
        return model
    before, after = (trials.squares(model, each) for each in (said.without("neighbours"), said))
    kept = gaining(model.schema, before, after, least)
    experts = replace(
        model.experts, neighbours=replace(neighbours, answered=kept) if kept.any() else None
    )
    aided = model.with_reference.only_for(kept, model.alone) if kept.any() else model.alone
    return replace(model, experts=experts, with_reference=aided)
