"""The other rows that a question's rows may consult."""

from typing import NamedTuple

import numpy as np

from tabdae.model.experts.neighbours.search import Similar
from tabdae.model.experts.related.history import Kin


class Others(NamedTuple):
    similar: Similar | None  # None if the model has no neighbours
    kin: Kin | None = None  # None if rows are independent

    def take(self, index: np.ndarray | slice) -> "Others":
        return Others(self.similar and self.similar.take(index), self.kin and self.kin.take(index))
