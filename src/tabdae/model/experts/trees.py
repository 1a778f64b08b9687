"""Boosted trees that correct the autoencoder, from the row as it completes it without a target."""

from dataclasses import dataclass

import numpy as np

from tabdae.model.experts.autoencoder.ensemble import Autoencoder
from tabdae.model.experts.opinion import Opinion, Question

_LEAST_KEPT = 0.05  # of a label's probability


@dataclass(frozen=True)
class Trees:
    """The nodes of all of one target's trees. A leaf is both of its own children."""

    target: int
    depth: int
    roots: np.ndarray  # (trees,)
    features: np.ndarray  # (nodes,): positions in a completed row
    thresholds: np.ndarray  # (nodes,)
    children: np.ndarray  # (nodes, 2): at or below the threshold, and above it
    values: np.ndarray  # (nodes, outputs): what to add to a centre, or to each probability

    def leaves(self, completed: np.ndarray) -> np.ndarray:
        """(rows, joint) -> (trees, rows)."""
        nodes = np.repeat(self.roots[:, None], len(completed), 1)
        starts = np.arange(0, completed.size, completed.shape[1], dtype=np.int32)
        for _ in range(self.depth):
            above = completed.take(starts + self.features.take(nodes)) > self.thresholds.take(nodes)
            nodes = self.children.take(2 * nodes + above)
        return nodes

    def predict(self, completed: np.ndarray) -> np.ndarray:
        """(rows, joint) -> (rows, outputs)."""
        return self.values.take(self.leaves(completed), 0).sum(0, dtype=float)


def boosted(question: Question, autoencoder: Autoencoder, forests: tuple[Trees, ...]) -> Opinion:
    """It abstains for a target that has no trees."""
    scaled, cells, forecast = question
    schema, completed = autoencoder.schema, autoencoder.complete(scaled, forecast)
    centres, spreads, probabilities, answered, _ = Opinion.of(forecast, question)
    probabilities, answered = probabilities.copy(), ~answered
    bounds = np.searchsorted(cells.targets, np.arange(schema.targets + 1)).tolist()
    for trees in forests:
        own = slice(*bounds[trees.target : trees.target + 2])
        if own.start == own.stop:
            continue
        answered[own], predicted = True, trees.predict(completed[cells.rows[own]])
        if trees.target < schema.continuous:
            centres[own] += predicted[:, 0]
        else:
            at = cells.rows[own], schema.category_span(trees.target)
            shares = np.maximum(probabilities[at] + predicted, _LEAST_KEPT * probabilities[at])
            probabilities[at] = shares / shares.sum(1, keepdims=True)
    return Opinion(centres, spreads, probabilities, answered)
