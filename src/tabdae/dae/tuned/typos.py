"""Numbers that the rest of their row contradicts, and that would lead its other fills astray."""

from typing import NamedTuple

import torch
from torch import Tensor

_ODD, _ABSURD = 3.0, 7.0  # standard deviations, between which doubt grows
_MOST_DOUBT = 0.8


class Suspects(NamedTuple):
    rows: Tensor  # (suspects,)
    without: Tensor  # (suspects, slots): those rows, each with its worst number hidden
    doubt: Tensor  # (suspects, 1): the chance that this number is wrong


def contradicted(values: Tensor, residuals: Tensor) -> Suspects | None:
    """From scaled rows, (rows, slots), and their numbers' residuals, (rows, continuous).

    A number that is merely extreme is believed: only what its residual adds to that counts.
    """
    numbers = values[:, : residuals.shape[1]]
    excess = (residuals.square() - numbers.square()).nan_to_num()
    if not len(rows := (excess > _ODD**2).any(1).nonzero()[:, 0]):
        return None
    squares, worst = excess[rows].max(1, keepdim=True)
    doubt = _MOST_DOUBT * ((squares.sqrt() - _ODD) / (_ABSURD - _ODD)).clamp(max=1)
    return Suspects(rows, values[rows].scatter(1, worst, torch.nan), doubt)
