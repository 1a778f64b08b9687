"""Other rows are most of the cost of a long table's fill, so there a target must gain by them."""

from dataclasses import replace

import numpy as np

from tabdae.model.model import Model
from tabdae.model.trials import Said, Trials
from tabdae.schema import Schema


def gaining(schema: Schema, before: np.ndarray, after: np.ndarray, least: float) -> np.ndarray:
    """The targets whose error falls by the `least` share, from sums of squares: (targets,)."""
    gains = np.sqrt(after) < (1 - least) * np.sqrt(before)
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
