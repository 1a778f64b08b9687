"""Other rows are most of the cost of a long table's fill, so there a target must gain by them."""

from dataclasses import replace

import numpy as np

from tabdae.model.model import Model
from tabdae.model.trials import Said, Trials

_DOUBT = 2.0  # standard errors


def gaining(trials: Trials, before: np.ndarray, after: np.ndarray, least: float) -> np.ndarray:
    """The targets whose error falls by the `least` share, from `Trials.squares`: (targets,).

    On validation cells a target gets the benefit of the doubt, since its error may lie in a few,
    as that of rainfall does. A clear gain in rows of many gaps counts too, however rare those are.
    """
    schema, count = trials.schema, len(trials.validation.rows)
    # An RMSE is the root of the squares, but a share of wrong labels goes with the Brier score.
    allowed = (1 - least) ** np.where(np.arange(schema.targets) < schema.continuous, 2, 1)
    usual, scant = np.split(allowed * before - after, [count])
    gains = (_total(usual, _DOUBT) > 0) | (_total(scant, -_DOUBT) > 0)
    sources = schema.sources[: schema.targets]  # an angle goes with its components
    return np.isin(sources, sources[gains])


def _total(cells: np.ndarray, errors: float) -> np.ndarray:
    """Each column's sum, plus so many of its standard `errors`."""
    sums, counts = np.nansum(cells, 0), (~np.isnan(cells)).sum(0)
    return sums + errors * np.sqrt(np.nansum((cells - sums / counts.clip(min=1)) ** 2, 0))


def prune_neighbours(model: Model, trials: Trials, said: Said, least: float) -> Model:
    """`model`, in which they vote only on the targets that gain by it."""
    if not (neighbours := model.experts.neighbours):
        return model
    before, after = (trials.squares(model, each) for each in (said.without("neighbours"), said))
    kept = gaining(trials, before, after, least)
    if not kept.any():
        experts = replace(model.experts, neighbours=None)
        return replace(model, experts=experts, with_reference=model.alone)
    experts = replace(model.experts, neighbours=replace(neighbours, answered=kept))
    aided = model.with_reference.only_for(kept, model.alone)
    return replace(model, experts=experts, with_reference=aided)
