"""From values to a `Model`: train the experts, stack them on validation rows, then learn those."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

import numpy as np

from tabdae.constraints import Constraints
from tabdae.dae.cores import side_core
from tabdae.dae.device import choose_device, usual_settings
from tabdae.duplicates import originals
from tabdae.effort import Effort
from tabdae.grouping.series import Keyed, Series
from tabdae.model.calibration import calibrate, carry_over
from tabdae.model.covariate_shift import CovariateShift
from tabdae.model.experts import boosting
from tabdae.model.experts.autoencoder.ensemble import Autoencoder
from tabdae.model.experts.autoencoder.training import Options, Training
from tabdae.model.experts.experts import Experts
from tabdae.model.experts.neighbours.metric import learn_metric
from tabdae.model.experts.neighbours.search import Reference, SearchSettings
from tabdae.model.experts.neighbours.votes import Neighbours
from tabdae.model.experts.trees import Trees
from tabdae.model.masks import Masks, Trial, sample_cells
from tabdae.model.model import Model
from tabdae.model.plan import Plan
from tabdae.model.pruning import prune_neighbours
from tabdae.model.related_fitting import relate
from tabdae.model.scaling import Scaling
from tabdae.model.trials import Trials
from tabdae.schema import Schema

MAX_COMPARED_VARIABLES = 200  # beyond them there are no trees and no neighbours, for their cost
_VALIDATION_SHARE = 0.2
_VALIDATION_CELLS = 300  # of each target, but
_ALL_VALIDATION_CELLS = 12_000, 80_000  # of all together, at least and at most
_TURNS = 24  # in which a validation row is asked for its cells
_TILT = 0.3  # for numbers; among labels it would starve the rare ones


@usual_settings()
def fit_model(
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
    wanted: Collection[int] | None = None,
    constraints: Constraints | None = None,
    keyed: Keyed | None = None,
    indexed: Callable[[Reference], None] = lambda reference: None,
) -> Model:
    """`withheld` variables are predicted, but never read. `progress` gets shares up to 1.

    Without `compare` the model does not learn to use a reference. If only some targets are
    `wanted`, it may predict the others badly, and states no error for them. A table that is
    `keyed` gets the expert of related rows. `indexed` gets the index of the rows, which the model
    does not keep.
    """
    apart, keyed = (keyed, None) if keyed and keyed.excerpts is not None else (None, keyed)
    keyed_values = np.hstack([values, keyed.keys]) if keyed else values
    kept = np.unique(originals(keyed_values, schema.targets))
    keyed = keyed and keyed._replace(keys=keyed.keys[kept])
    values, generator = schema.with_components(values[kept]), np.random.default_rng(seed)
    chosen = np.isin(schema.sources[: schema.targets], list(wanted or range(schema.targets)))
    rules = constraints or Constraints()
    plan = Plan.choose(effort, len(values), values.shape[1], chosen.mean())
    masks = Masks(schema, values, chosen, rules.gates)
    scaling = Scaling.fit(schema, values)
    scaled = scaling.scale(schema, values)
    learned, consulted, validation, scant = _hold_out(
        schema, scaled, masks, chosen, keyed, generator, plan.validation
    )

    never_read = np.isin(np.arange(len(schema)), list(withheld))
    options = Options(choose_device(str(device)), never_read, q, truncate, progress)
    compared = len(schema) <= MAX_COMPARED_VARIABLES

    def learn_distance(untrained: Autoencoder) -> tuple[Reference | None, Neighbours | None]:
        """It needs only the Gaussian, and so need not wait for the networks."""
        if not (compared and compare):
            return None, None
        indexed(reference := Reference(untrained, SearchSettings(), scaled))
        return reference, _learn_neighbours(reference.among(learned), masks, plan, seed)

    def stack(
        autoencoder: Autoencoder, reference: Reference | None, neighbours: Neighbours | None
    ) -> tuple[Model, tuple[Trees, ...]]:
        """Of experts that have not learned the validation rows, and trees that have."""
        boosted, most = chosen & compared, plan.boosted_cells
        examples = boosting.examples(autoencoder, scaled, masks, boosted, most, generator)
        forests = [boosting.boost(each, learned, plan.boosting_rounds, seed) for each in examples]
        trees, refitted = (tuple(pair[side] for pair in forests) for side in (0, 1))
        experts = Experts(autoencoder, schema.frequencies(scaled[learned]), trees, neighbours)
        lent = reference and reference.among(consulted)
        trials = Trials.of(schema, values, scaled, validation, scant)
        said = trials.put(experts, lent)
        model = calibrate(experts, scaling, trials, said, rules)
        if plan.least_gain is not None:
            model = prune_neighbours(model, trials, said, plan.least_gain)
        if (keys := keyed or apart) and lent:
            if apart:
                trials = _excerpt_trials(model, apart, chosen, plan, generator)
            if apart or model.experts is not experts:
                said = trials.put(model.experts, lent)
            model = relate(model, keys, trials, said, lent, plan, generator)
        return model, refitted

    with side_core(compared) as start:  # a wider table's operations can each use all cores
        training = Training(schema, scaled, learned, masks, plan, options, seed)
        distance = start(partial(learn_distance, training.autoencoder()))
        stacked = start(partial(stack, training.train(validation), *distance()))
        annealed, shares = training.anneal(), schema.frequencies(scaled)
        shift = CovariateShift.fit(annealed, scaled)
        model, trees = stacked()
        final = replace(model.experts, autoencoder=annealed, frequencies=shares, trees=trees)
        model = replace(carry_over(model, final, validation), covariate_shift=shift)
    progress(1.0)
    return model


def _hold_out(
    schema: Schema,
    scaled: np.ndarray,
    masks: Masks,
    wanted: np.ndarray,
    keyed: Keyed | None,
    generator: np.random.Generator,
    share: float,
) -> tuple[np.ndarray, np.ndarray, Trial, Trial]:
    """Which rows to learn, those that validation rows may consult, and the two trials of these."""
    present = ~np.isnan(scaled[:, : schema.targets])
    most = np.clip(_VALIDATION_CELLS * schema.targets, *_ALL_VALIDATION_CELLS) / schema.targets
    # Where gaps come in runs, the rows beside a validation cell must not give it away.
    blocks = Series(keyed.keys).blocks(~present) if keyed else None
    cells = sample_cells(present & wanted, share * most, _VALIDATION_SHARE, generator, blocks)
    learned = cells.sum(1) == 0
    validation = masks.trial(scaled, cells, _TURNS, generator)
    scant = masks.scant_trial(scaled, validation.rows[::6], generator)
    return learned, learned | (blocks is None), validation, scant


def _excerpt_trials(
    model: Model, keyed: Keyed, wanted: np.ndarray, plan: Plan, generator: np.random.Generator
) -> Trials:
    """A long table's related rows are learned from excerpts, with their own validation cells."""
    assert keyed.excerpts is not None
    schema, values = model.schema, model.schema.with_components(keyed.excerpts)
    masks, scaled = Masks(schema, values, wanted), model.scale(values)
    *_, validation, scant = _hold_out(
        schema, scaled, masks, wanted, keyed, generator, plan.validation
    )
    return Trials.of(schema, values, scaled, validation, scant)


def _learn_neighbours(reference: Reference, masks: Masks, plan: Plan, seed: int) -> Neighbours:
    schema = reference.autoencoder.schema
    metric = learn_metric(schema, reference, masks, plan.metric_steps, seed)
    tilts = _TILT * (np.arange(schema.targets) < schema.continuous)
    answered = np.ones(schema.targets, bool)
    return Neighbours(reference.settings, metric, len(reference), tilts, answered)
