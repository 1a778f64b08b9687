"""All the experts of a model. A new one is a file beside this one, and a line in `opinions`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabdae.model.experts import baselines
from tabdae.model.experts.autoencoder.ensemble import Autoencoder
from tabdae.model.experts.neighbours.votes import Neighbours
from tabdae.model.experts.opinion import Cells, Opinion, Question
from tabdae.model.experts.others import Others
from tabdae.model.experts.outliers import without_outlier
from tabdae.model.experts.related.expert import Related
from tabdae.model.experts.related.history import Kin
from tabdae.model.experts.trees import Forest, Trees
from tabdae.storage import Record


@dataclass(frozen=True)
class Experts(Record):
    autoencoder: Autoencoder
    frequencies: np.ndarray  # (categories of all variables,)
    trees: tuple[Trees, ...]
    neighbours: Neighbours | None  # None if rows are not compared
    related: Related | None = None  # None if rows are independent

    def question(self, scaled: np.ndarray, asked: np.ndarray) -> Question:
        """About the `asked` cells, (rows, targets), of a batch."""
        return Question(scaled, Cells.where(asked), self.autoencoder.predict(scaled))

    def opinions(self, question: Question, others: Others) -> dict[str, Opinion]:
        autoencoder, own = self.autoencoder, Opinion.of(question.forecast, question)
        forest = self._forest
        opinions = {
            "autoencoder": own,
            "average": baselines.average(question, self.frequencies),
            "linear": baselines.linear(question, own),
            "without outlier": without_outlier(question, autoencoder),
            "trees": forest.opinion(question, autoencoder, own) if forest else own.abstaining,
        }
        if self.neighbours and others.similar:
            opinions["neighbours"] = self.neighbours.opinion(question, others.similar)
        return opinions | self.of_kin(question, others.kin)

    def of_kin(self, question: Question, kin: Kin | None) -> dict[str, Opinion]:
        """The opinion of related rows, if there are any."""
        if not (self.related and kin):
            return {}
        schema = self.autoencoder.schema
        return {"related": self.related.opinion(question, schema, self.frequencies, kin)}

    def located(self, questions: Sequence[Question], others: list[Others]) -> list[Others]:
        """Each question's `others`, with the nearest rows of all of them sought together."""
        similar = [own.similar for own in others if own.similar]
        if not (self.neighbours and similar):
            return others
        found = self.neighbours.located(questions, similar)
        return [own._replace(similar=near) for own, near in zip(others, found, strict=True)]

    def unknown(self, scaled: np.ndarray) -> np.ndarray:
        """The share of each row's inputs that is missing: (rows,)."""
        missing = self.autoencoder.schema.missing(scaled)[:, ~self.autoencoder.withheld]
        return missing.mean(1) if missing.shape[1] else np.ones(len(scaled))

    @cached_property
    def _forest(self) -> Forest | None:
        return Forest(self.trees, self.autoencoder.schema.targets) if self.trees else None
