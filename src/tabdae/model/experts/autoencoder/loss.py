"""The autoencoder's loss, which covers hidden cells alone."""

from dataclasses import dataclass

from torch import Tensor

from tabdae.dae.runner import Weights
from tabdae.methods.gce import box_cox_loss
from tabdae.model.experts.autoencoder.network import Basis, Network


@dataclass(frozen=True)
class Loss:
    """β-NLL with β = ½ (Seitzer et al., 2022) for numbers, and cross-entropy for labels.

    Plain likelihood would give up on cells that are hard at first, by widening their spread.
    """

    network: Network
    q: float

    def __call__(self, weights: Weights, *tensors: Tensor) -> Tensor:
        """A label whose log-probability is below `floor` is pruned."""
        *basis, table, floor, rows, hidden = tensors
        layout, values = self.network.layout, table.index_select(0, rows)
        continuous, targets = layout.schema.continuous, layout.schema.targets
        outputs = self.network(weights, Basis(*basis), layout.hide(values, hidden))
        scored = (hidden[:, :targets] & ~values[:, :targets].isnan()).float()

        spreads = outputs.log_spreads.exp()
        misses = (outputs.centres - values[:, :continuous].nan_to_num()) / spreads
        numbers = (0.5 * misses.square() + outputs.log_spreads) * spreads.detach()
        total = (numbers * scored[:, :continuous]).sum()
        if layout.schema.categories:
            labels = values.expand(len(outputs.logits), -1, -1)
            log_chances = layout.at_labels(layout.log_probabilities(outputs.logits), labels)
            kept = scored[:, continuous:] * (log_chances >= floor)
            total = total + (box_cox_loss(log_chances, self.q) * kept).sum()
        return total / len(rows)
