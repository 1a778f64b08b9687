"""What is measured between epochs."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from tabdae.dae.corruption import CorruptedRows
from tabdae.dae.metrics import Answers, Errors, pool
from tabdae.dae.thesis.model import MinMax
from tabdae.dae.thesis.network import Network

TRACKED_ROWS = 50_000
_CHUNK = 2048  # few enough rows for a layer's output to stay in the processor's cache


class Tracker:
    """Up to `TRACKED_ROWS` of a split, scaled, hidden and put on the device once for all epochs."""

    def __init__(self, rows: CorruptedRows, scaling: MinMax, network: Network) -> None:
        self._network = network
        self._rows = replace(rows, values=scaling.scale(rows.values)).sample(TRACKED_ROWS)
        self._inputs, self._answers = [], []
        for values, hidden in self._rows.chunks(_CHUNK):
            shown = rows.schema.hide(values, hidden)
            self._inputs.append(torch.from_numpy(shown).to(network.layout.device))
            self._answers.append(Answers(rows.schema, values, hidden))

    def errors(self, weights: dict[str, Tensor], sharpness: Tensor | None) -> Errors:
        """In scaled units."""
        predictions = (self._network.predict(weights, shown, sharpness) for shown in self._inputs)
        return pool(self._rows.schema, zip(self._answers, predictions, strict=True))

    def fit_sharpness(self, weights: dict[str, Tensor]) -> Tensor:
        """The factor on each variable's logits that best calibrates its hidden cells.

        Theory gives 1 − q for a network at the minimum of generalized cross entropy. A fitted
        factor also holds short of that minimum, after pruning, and at q = 1.
        """
        schema = self._rows.schema
        values, hidden = map(torch.from_numpy, self._rows.expand())
        logits = torch.cat([self._network(weights, shown)[1] for shown in self._inputs]).cpu()
        factors = []
        for slot, scores in enumerate(logits.split(schema.categories, 1), schema.continuous):
            cells = hidden[:, slot] & ~values[:, slot].isnan()
            factors.append(_best_factor(scores[cells], values[cells, slot].long()))
        return torch.tensor(factors, device=self._network.layout.device)


def _best_factor(logits: Tensor, labels: Tensor) -> float:
    if not len(labels):
        return 1.0
    factors = torch.logspace(-2, 1, 61).tolist()
    return min(factors, key=lambda factor: F.cross_entropy(factor * logits, labels).item())
