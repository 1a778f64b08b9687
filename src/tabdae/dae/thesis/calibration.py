"""Calibrated probabilities from a network that generalized cross entropy has made too sure.

Theory scales the logits by 1 − q at the minimum of that loss. A fitted scale also holds short of
the minimum and at q = 1, and fitted offsets give back its share to a label that was pruned away.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from tabdae.schema import Schema


def fit_calibration(schema: Schema, logits: Tensor, values: Tensor, hidden: Tensor) -> Tensor:
    """A scale and an offset for each logit, from the hidden cells: (2, categories of all)."""
    parts = []
    for slot, scores in enumerate(logits.split(schema.categories, 1), schema.continuous):
        cells = hidden[:, slot] & ~values[:, slot].isnan()
        parts.append(_fit_variable(scores[cells].T.contiguous(), values[cells, slot].long()))
    return torch.cat(parts, 1)


def calibrate(schema: Schema, logits: Tensor, values: Tensor, calibration: Tensor) -> Tensor:
    """Mend the logits of the variables that `values` do not show; the others are only copies."""
    sizes = torch.tensor(schema.categories, device=values.device)
    unseen = values[:, schema.continuous : schema.targets].isnan().repeat_interleave(sizes, 1)
    scale, offset = calibration
    return torch.where(unseen, logits * scale + offset, logits)


def _fit_variable(logits: Tensor, labels: Tensor) -> Tensor:
    """The best of a grid of scales, each with the offsets that match the labels' frequencies.

    `logits` are (categories, cells).
    """
    offsets = torch.zeros(len(logits), 1)
    if not len(labels):
        return torch.cat([offsets + 1, offsets], 1).T
    log_counts = (labels.bincount(minlength=len(logits))[:, None] + 0.5).log()
    fits = []
    for scale in torch.logspace(-2, 0.6, 27):  # each starts from the offsets of the one before
        for _ in range(3):
            expected = (scale * logits + offsets).softmax(0).sum(1, keepdim=True)
            offsets = offsets + log_counts - (expected + 0.5).log()
        loss = F.cross_entropy((scale * logits + offsets)[None], labels[None])
        fits.append((loss.item(), torch.cat([scale.expand_as(offsets), offsets], 1).T))
    return min(fits, key=lambda fit: fit[0])[1]
