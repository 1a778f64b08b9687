"""Generalized cross entropy (Zhang and Sabuncu, 2018): a loss that wrong labels sway less.

With p the probability of the given label, the loss is (1 − p^q) / q. Its gradient is that of
cross-entropy times p^q, so a label that the model disbelieves teaches it little.
"""

import math

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor


def box_cox_loss(log_p: Tensor, q: float, truncate: float = 0.0) -> Tensor:
    """(1 − max(p, truncate)^q) / q of each element, given ln p; −ln p at q = 0.

    No branch depends on the values of `log_p`, so the function can be traced.
    """
    if not 0 <= q <= 1:
        raise ValueError(f"q must be between 0 and 1, got {q}")
    if truncate:
        log_p = log_p.clamp(min=_log_floor(truncate))
    if q < torch.finfo(log_p.dtype).eps:  # the limit, before q · ln p can underflow
        return -log_p
    return torch.expm1(q * log_p) / -q


def generalized_cross_entropy(
    logits: Tensor | ArrayLike, labels: Tensor | ArrayLike, q: float = 0.7, truncate: float = 0.0
) -> Tensor:
    """The loss of each sample: logits (..., classes), labels (...) -> (...).

    It is cross-entropy in nats at q = 0, and half the absolute error of the probabilities at
    q = 1. A sample whose label has a probability below `truncate` has no gradient.
    """
    return box_cox_loss(_label_log_probability(logits, labels), q, truncate)


def prune(logits: Tensor | ArrayLike, labels: Tensor | ArrayLike, truncate: float = 0.5) -> Tensor:
    """Which samples to keep: logits (..., classes), labels (...) -> booleans (...).

    The truncated loss has no gradient in a fresh network, whose probabilities are all small. So it
    is minimised in turns: some epochs of the plain loss on the kept samples, then a new choice
    among all the samples.
    """
    return _label_log_probability(logits, labels) >= _log_floor(truncate)


def recalibrate(logits: Tensor, q: float) -> Tensor:
    """Logits of the true probabilities P, from logits that minimise the loss at `q`.

    The minimiser is proportional to P^(1 / (1 − q)). At q = 1 it keeps only the likeliest class.
    """
    if not 0 <= q < 1:
        raise ValueError(f"probabilities can be recovered only for 0 <= q < 1, got {q}")
    return logits * (1 - q)


def flip_labels(
    labels: ArrayLike, classes: int, rate: float, generator: np.random.Generator
) -> NDArray:
    """A copy of `labels` in which each has, with chance `rate`, become any one other class.

    Labels are codes from 0 to `classes` − 1, in any shape. NaN marks a missing one, and stays.
    """
    codes = np.asarray(labels)
    if not 0 <= rate <= 1:
        raise ValueError(f"the rate of label noise must be between 0 and 1, got {rate}")
    if classes < 1:
        raise ValueError(f"there must be at least one class, got {classes}")
    strays = codes[~np.isin(codes, np.arange(classes)) & (codes == codes)]
    if strays.size:
        raise _stray_label(strays[0], classes)
    flipped = generator.random(codes.shape) < rate
    shifts = generator.integers(1, max(classes, 2), codes.shape)
    return ((codes + flipped * shifts) % classes).astype(codes.dtype)


def _log_floor(truncate: float) -> float:
    if not 0 <= truncate < 1:
        raise ValueError(f"truncate must be at least 0 and below 1, got {truncate}")
    return math.log(truncate) if truncate else -math.inf


def _label_log_probability(logits: Tensor | ArrayLike, labels: Tensor | ArrayLike) -> Tensor:
    scores = _tensor(logits)
    codes = _tensor(labels).to(scores.device)
    if scores.ndim == 0 or codes.shape != scores.shape[:-1]:
        raise ValueError(
            "logits must have the shape of the labels and a last axis of classes, "
            f"got {tuple(scores.shape)} and {tuple(codes.shape)}"
        )
    classes = scores.shape[-1]
    valid = codes.long().clamp(0, classes - 1)
    if not torch.equal(valid, codes):
        raise _stray_label(codes[valid != codes][0], classes)
    if not scores.is_floating_point():
        scores = scores.float()
    return scores.log_softmax(-1).gather(-1, valid.unsqueeze(-1)).squeeze(-1)


def _stray_label(label: object, classes: int) -> ValueError:
    return ValueError(f"labels must be whole numbers from 0 to {classes - 1}, got {label}")


def _tensor(values: Tensor | ArrayLike) -> Tensor:
    if isinstance(values, Tensor):
        return values
    array = np.array(values)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"logits and labels must be numbers, got values of type {array.dtype}")
    return torch.from_numpy(array)
