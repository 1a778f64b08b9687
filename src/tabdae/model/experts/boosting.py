"""Gradient boosting on squared error, with scikit-learn's extremely randomised trees.

They need no OpenMP runtime, of which a second one beside torch's crashes on macOS. One tree serves
all the labels of a category, and a threshold is drawn at random, so it is no row's value.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tabdae.model.batching import batches
from tabdae.model.experts.autoencoder.ensemble import Autoencoder
from tabdae.model.experts.trees import Trees
from tabdae.model.masks import Masks, sample_cells

_SPLIT_ROWS = 1500  # of a target's examples, to choose one tree's splits
_TURNS = 12
_MOST_LABELS = 40
_FEATURES = 32  # the most correlated with the target
_DEPTH = 8
_LEAF = 5  # rows at least, so that no leaf holds a lone row's value
_TOTAL_RATE = 4.0  # the learning rate times the rounds
_MOST_RATE = 0.25
_RIDGE = 3.0  # rows that pull a leaf's value to 0


class Examples(NamedTuple):
    """What one target's trees learn from."""

    target: int
    rows: np.ndarray  # (examples,), in the table
    columns: np.ndarray  # (features,), in a completed row
    inputs: np.ndarray  # (examples, features)
    outputs: np.ndarray  # (examples, 1 or labels): the autoencoder's residuals


def examples(
    autoencoder: Autoencoder,
    scaled: np.ndarray,
    masks: Masks,
    wanted: np.ndarray,
    most: int,
    generator: np.random.Generator,
) -> list[Examples]:
    """For each `wanted` target that can have trees, `most` rows completed with it hidden."""
    schema, found = autoencoder.schema, []
    owners = autoencoder.network.gaussian.owners.numpy()
    narrow = np.isin(np.bincount(owners, minlength=len(schema)), range(1, _MOST_LABELS + 1))
    present = ~np.isnan(scaled[:, : schema.targets]) & wanted & narrow[: schema.targets]
    cells = sample_cells(present & (present.sum(0) >= 8 * _LEAF), most, 1, generator)
    for turn in range(_TURNS):
        asked = cells & (schema.sources[: schema.targets] % _TURNS == turn)
        if not asked.any():
            continue
        rows, shown, truth = masks.trial(scaled, asked, 1, generator)
        parts = (shown[part] for part in batches(schema, len(shown)))
        completed = np.vstack([autoencoder.complete(p, autoencoder.predict(p)) for p in parts])
        for target in np.flatnonzero(asked.any(0)).tolist():
            own = ~np.isnan(truth[:, target])
            outputs = truth[own, target, None]
            if target >= schema.continuous:
                outputs = (outputs == np.arange(schema.variables[target].width)).astype(float)
            columns = _most_correlated(completed[own], outputs)
            # Trees alone would shrink a trend, and could not follow it past their examples.
            outputs = outputs - completed[own][:, owners == target]
            inputs = np.ascontiguousarray(completed[own][:, columns])
            found.append(Examples(target, rows[own], columns, inputs, outputs))
    return found


def boost(examples: Examples, learned: np.ndarray, rounds: int, seed: int) -> tuple[Trees, Trees]:
    """Trees from the `learned` rows of the table, and the same with leaves refitted on all rows."""
    import sklearn
    from sklearn.tree import ExtraTreeRegressor

    _, rows, _, inputs, outputs = examples
    state, known = np.random.RandomState(np.random.MT19937([seed, examples.target])), learned[rows]
    weights = np.stack([known, np.ones_like(known)]).astype(float)  # (2, examples)
    starts = weights @ outputs / weights.sum(1, keepdims=True)
    residuals, grown, values = outputs - starts[:, None], [], []
    grower = ExtraTreeRegressor(
        max_depth=_DEPTH, min_samples_leaf=_LEAF, max_features=0.5, random_state=state
    )
    for _ in range(rounds):
        some = state.permutation(np.flatnonzero(known))[:_SPLIT_ROWS]
        with sklearn.config_context(skip_parameter_validation=True):
            grown.append(grower.fit(inputs[some], residuals[0, some], check_input=False).tree_)
        leaves = grown[-1].apply(inputs)
        means = _leaf_means(leaves, grown[-1].node_count, residuals, weights)
        values.append(means * min(_TOTAL_RATE / rounds, _MOST_RATE))
        residuals -= values[-1].take(leaves, 1)
    values[0] += starts[:, None]
    first, second = np.concatenate(values, 1, dtype=np.float32)
    trees = _as_arrays(examples, grown, first)
    return trees, replace(trees, values=second)


def _leaf_means(
    leaves: np.ndarray, nodes: int, residuals: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Under each of two weightings of the examples: (2, nodes, outputs)."""
    return np.array(
        [
            np.column_stack([np.bincount(leaves, output * weight, nodes) for output in own.T])
            / (np.bincount(leaves, weight, nodes)[:, None] + _RIDGE)
            for own, weight in zip(residuals, weights, strict=True)
        ]
    )


def _as_arrays(examples: Examples, grown: list, values: np.ndarray) -> Trees:
    sizes = [tree.node_count for tree in grown]
    roots = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
    left, right, features, thresholds = (
        np.concatenate([getattr(tree, name) for tree in grown])
        for name in ("children_left", "children_right", "feature", "threshold")
    )
    children = np.column_stack([left, right]) + np.repeat(roots, sizes)[:, None]
    children[left < 0] = np.flatnonzero(left < 0)[:, None]
    return Trees(
        examples.target,
        max(tree.max_depth for tree in grown),
        roots,
        examples.columns[features.clip(min=0)].astype(np.int16),
        thresholds.astype(np.float32),
        children.astype(np.int32),
        values,
    )


def _most_correlated(inputs: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """By covariance, so that rare labels, which correlate by chance, do not crowd out numbers."""
    likeness = np.linalg.norm(outputs.T @ (inputs - inputs.mean(0)), axis=0)
    return np.argsort(-likeness, kind="stable")[:_FEATURES]
