"""An encoded table."""

from dataclasses import dataclass

import numpy as np

from tabdae.schema import Schema


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    values: np.ndarray  # (observations, slots), unscaled, with NaN for a missing cell
