"""All that a fitted imputer holds, which is also its saved form."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from tabdae.imputer.censored import Tobit
from tabdae.imputer.keys import ROW_ORDER, Keys
from tabdae.model import Autoencoder, History, Model, Others, Reference
from tabdae.table import records
from tabdae.table.encoder import Encoder
from tabdae.table.frames import has_names, to_pandas
from tabdae.table.missing_codes import marked


class Query(NamedTuple):
    """A caller's rows, ready for the model."""

    frame: pd.DataFrame  # under the names of the fit, if it had none of its own
    values: np.ndarray  # (rows, slots)
    others: Others | None = None  # the similar rows that they may consult


@dataclass(frozen=True)
class Lent:
    """A reference, indexed for one model."""

    autoencoder: Autoencoder  # the model's
    similar: Reference | None  # None if it has no neighbours
    history: History | None  # None if rows are independent
    index: pd.Index  # of the history's frame

    def rows(self, frame: pd.DataFrame) -> np.ndarray | None:
        """Its rows that have the labels of `frame`'s, if it has them all."""
        if self.index.equals(frame.index):
            return np.arange(len(frame))
        if not self.index.is_unique or self.index.nlevels != frame.index.nlevels:
            return None
        rows = self.index.get_indexer(frame.index)
        return rows if (rows >= 0).all() else None


class Learned(NamedTuple):
    """The rows of a fit, as a reference that saves their encoding and their index."""

    frame: pd.DataFrame
    values: np.ndarray
    built: Reference | None  # their index
    table: Any  # that the fit was given, if these are all its rows


@dataclass(frozen=True)
class Fitted:
    """Weights, column summaries, labels and vocabulary; no row, identifier or text."""

    encoder: Encoder
    model: Model
    filled: tuple[int, ...]  # the targets whose gaps are filled
    named: bool  # false after a fit on an array, whose columns are known by position
    seed: int
    keys: Keys | None  # None if rows are independent
    censored: tuple[Tobit, ...]
    incomplete: tuple[str, ...]  # the columns that had gaps
    placeholders: dict[str, int | str]  # for those with no value

    @property
    def constants(self) -> list[str]:
        """The columns that are constant within each subject."""
        found = self.model.constants
        return [name for name, variable in self.model.schema.by_name.items() if variable in found]

    def query(self, table: Any, reference: Any = None, absent: Collection[Hashable] = ()) -> Query:
        """`table` may lack the `absent` columns, and those that are never inputs."""
        frame = self.frame(table)
        if isinstance(reference, Learned) and reference.table is table:
            values = reference.values
        else:
            never_read = np.array(self.model.schema.names)[self.model.withheld].tolist()
            values = self.encoder.encode(frame, [*absent, *never_read])
        is_own = reference is table and not absent
        lent = self.index(frame, values) if is_own else self.lend(reference)
        lacking = np.isin(self.model.schema.sources, list(map(self.encoder.index, absent)))
        unsure = np.flatnonzero(lacking).tolist()
        return Query(frame, values, self.others(frame, values, lent, unsure))

    def others(
        self,
        frame: pd.DataFrame,
        values: np.ndarray,
        lent: Lent | None,
        unsure: Collection[int] = (),
    ) -> Others | None:
        """What these rows may consult. Their own in the reference may differ in the `unsure`."""
        if not lent:
            return None
        similar = lent.similar.similar(self.model.scale(values), unsure) if lent.similar else None
        if not (lent.history and self.keys):
            return Others(similar)
        keys, in_order = self.keys.read(self.encoder, frame), self.keys.time == ROW_ORDER
        return Others(similar, lent.history.kin(keys, values, lent.rows(frame), unsure, in_order))

    def index(
        self, frame: pd.DataFrame, values: np.ndarray, built: Reference | None = None
    ) -> Lent | None:
        """A frame and its values as a reference; None if they could be of no use."""
        return self.lent(self.model.index(values, built), frame, values)

    def lent(
        self, similar: Reference | None, frame: pd.DataFrame, values: np.ndarray
    ) -> Lent | None:
        """The `similar` rows, with a frame and its values as the related ones."""
        keys, history = self.keys, None
        if keys and len(values):
            history = self.model.history(keys.read(self.encoder, frame), values)
        autoencoder = self.model.experts.autoencoder
        return Lent(autoencoder, similar, history, frame.index) if similar or history else None

    def lend(self, reference: Any) -> Lent | None:
        autoencoder = self.model.experts.autoencoder
        if isinstance(reference, Lent) and not autoencoder.equals(reference.autoencoder):
            raise ValueError("this reference was prepared by another imputer; call lend again")
        if reference is None or isinstance(reference, Lent):
            return reference
        if isinstance(reference, Learned):
            return self.index(self.frame(reference.frame), reference.values, reference.built)
        try:
            return self.index(*self.query(reference)[:2])
        except ValueError as error:
            raise ValueError(f"in the reference, {error}") from None

    def frame(self, table: Any) -> pd.DataFrame:
        """`table` in pandas. Where it or the fit has no names, columns match by position."""
        names = [column.name for column in self.encoder.columns]
        if records.are_records(table):
            return records.to_frame(table, dict.fromkeys(names))
        frame = to_pandas(table)
        if has_names(table) and (self.named or {*map(str, frame.columns)} <= {*names}):
            return frame
        if frame.shape[1] != len(names):
            raise ValueError(
                f"X has {frame.shape[1]} features, but Imputer is expecting {len(names)} features "
                "as input"
            )
        return frame.set_axis(names, axis=1)

    def with_missing(self, missing: Any) -> Self:
        """With further codes of gaps, which the model may have learned as values."""
        encoder, schema = self.encoder.with_missing(missing), self.model.schema
        banned = tuple(
            (variable, code)
            for variable in range(schema.continuous, schema.targets)
            for codes in [encoder.missing.get(schema.names[variable], ())]
            for code in np.flatnonzero(marked(self.column(variable).labels.array, codes)).tolist()
        )
        constraints = replace(self.model.constraints, banned=banned)
        return replace(self, encoder=encoder, model=replace(self.model, constraints=constraints))

    def target(self, column: Hashable) -> int:
        """The number of a column's variable, if it can be predicted."""
        return self.encoder.target(column)

    def column(self, variable: int) -> Any:
        """The encoder's record of a variable."""
        return self.encoder.column(self.model.schema.names[variable])
