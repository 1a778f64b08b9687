"""The columns that say which rows belong together: found or declared, and read from a frame."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from itertools import filterfalse
from typing import Any

import numpy as np
import pandas as pd

from tabdae.constraints import Constraints
from tabdae.constraints.rules import Gate
from tabdae.duplicates import originals
from tabdae.grouping.series import Keyed
from tabdae.table.cells import valueless
from tabdae.table.continuous import Continuous
from tabdae.table.encoder import Encoder
from tabdae.table.kinds import name_words
from tabdae.table.options import as_list

AUTO, ROW_ORDER = "auto", "row order"
_FEW_SUBJECTS = 5
_GROUP_NAME = re.compile(
    r"\b(id|subject|patient|participant|person|school|cluster|site|cent(er|re)|firm|rater)$"
)
_TIME_NAME = re.compile(r"\b(time|date|year|quarter|month|week|day|visit|wave|period|t)\b")


@dataclass(frozen=True)
class Keys:
    """The names of those columns, and never a value of theirs."""

    group: str | None = None
    time: str | None = None  # or ROW_ORDER
    crossed: str | None = None  # a second group

    def __str__(self) -> str:
        groups = " and ".join(name for name in (self.group, self.crossed) if name is not None)
        order = "in the rows' order" if self.time == ROW_ORDER else f"in the order of {self.time}"
        return ", ".join(
            [f"grouped by {groups}"] * bool(groups) + [order] * (self.time is not None)
        )

    @property
    def names(self) -> list[str]:
        return [name for name in (self.group, self.time, self.crossed) if name is not None]

    def read(self, encoder: Encoder, frame: pd.DataFrame) -> np.ndarray:
        """As the model takes them: (rows, 3). A key that the frame lacks is unknown."""
        labels, keys = encoder.locate(frame), np.full((len(frame), 3), np.nan)
        for place, name in [(0, self.group), (2, self.crossed)]:
            if name in labels:
                keys[:, place] = _hashes(frame[labels[name]])
        if self.time in labels:
            keys[:, 1] = _times(encoder, self.time, frame[labels[self.time]])
        if self.group is None:
            keys[~np.isnan(keys[:, 1]) | (self.time == ROW_ORDER), 0] = 0
        if self.time == ROW_ORDER:
            keys[:, 1] = _ranks(keys[:, 0])
        return keys

    def keyed(self, encoder: Encoder, frame: pd.DataFrame, options: Mapping[str, Any]) -> Keyed:
        """As a fit under these `options` takes them."""
        variables = [at for at, name in enumerate(encoder.schema.names) if name in self.names]
        declared = any(options[role] not in (None, AUTO) for role in ("group", "time"))
        return Keyed(self.read(encoder, frame), variables, declared)


def find_keys(
    encoder: Encoder,
    frame: pd.DataFrame,
    values: np.ndarray,
    options: Mapping[str, Any],
    in_order: bool = True,
) -> Keys | None:
    """Those that the `options` declare, or else that rows are alike under.

    The order of the rows counts only if they are `in_order`, as those of a sample are not.
    """
    # A saved model never needs the search.
    from tabdae.grouping.search import Candidate, is_measurement, search

    group, time = options["group"], options["time"]
    given = [] if group in (None, AUTO) else as_list(group)
    if len(given) > 2:
        raise ValueError(f"group takes one column, or two that cross, got {group!r}")
    named = [encoder.column(label).name for label in given]
    schema, labels = encoder.schema, encoder.locate(frame)
    excluded = [encoder.column(label).name for label in as_list(options["exclude"])]
    variables = {name: at for at, name in enumerate(schema.names[: schema.targets])}
    if time not in (None, AUTO, ROW_ORDER):
        time = encoder.column(time).name
        if np.isnan(_times(encoder, time, frame[labels[time]])).all():
            raise ValueError(
                f'time needs numbers, dates or an order, but the kind of "{time}" is '
                f"{encoder.column(time).kind}; declare it an ordinal"
            )
    if time in named:
        raise ValueError(f'"{time}" cannot be both the group and the time')
    groups, times = [], []
    for name, label in labels.items():
        kind, cells, variable = encoder.column(name).kind, frame[label], variables.get(name)
        free, words = name not in (*excluded, *named, time), name_words(name)
        labelled = kind in ("identifier", "category", "ordinal", "count")
        if name in named[:1] or (group == AUTO and free and labelled):
            codes = _hashes(cells) if variable is None else values[:, variable]
            likely = kind == "identifier" or bool(_GROUP_NAME.search(words))
            quantity = kind in ("count", "ordinal")
            likely = likely and not (quantity and is_measurement(codes))
            groups.append(Candidate(name, codes, variable, likely, quantity))
        counter = kind == "identifier" and cells.dtype.kind in "iuf" and cells.is_unique
        timed = counter or kind in ("number", "count", "ordinal", "date")
        if name == time or (time == AUTO and free and timed):
            likely = counter or kind == "date" or bool(_TIME_NAME.search(words))
            keys = _times(encoder, name, cells) if variable is None else values[:, variable]
            times.append(Candidate(name, keys, variable, likely, counter=counter))
    if time == ROW_ORDER or (time == AUTO and in_order):
        order = np.arange(len(frame), dtype=float)
        times.insert(0, Candidate(ROW_ORDER, order, likely=True, counter=True))

    # A copy of a row is like it under any keys.
    beside = [one.keys for one in groups + times if one.variable is None and not one.counter]
    rows = np.unique(originals(np.column_stack([values, *beside]), schema.targets))
    groups, times = (
        [replace(one, keys=one.keys[rows]) for one in role] for role in (groups, times)
    )
    found = search(
        values[rows, : schema.targets],
        schema.continuous,
        groups,
        times,
        (group != AUTO, time != AUTO),
    )
    if found is None:
        return None
    return Keys(found.group.name, found.time.name, named[1] if named[1:] else found.crossed.name)


def without_chance_gates(constraints: Constraints, keyed: Keyed, values: np.ndarray) -> Constraints:
    """Drop the found rules that a column does not apply, where they rest on a few of many subjects.

    A subject in which a column was never recorded gives many empty rows, but is one instance.
    """

    def subjects(rows: np.ndarray | slice) -> int:
        return len(np.unique(keyed.keys[rows, 0]))

    def by_chance(gate: Gate) -> bool:
        found = gate.value is None and not gate.declared
        few = found and subjects(gate.condition.holds(values)) < _FEW_SUBJECTS
        return few and subjects(slice(None)) >= 4 * _FEW_SUBJECTS

    return replace(constraints, gates=tuple(filterfalse(by_chance, constraints.gates)))


def _hashes(cells: pd.Series) -> np.ndarray:
    """A number for each label, which is the same in any frame, as for 7, 7.0 and "7"."""
    try:
        codes, labels = pd.factorize(cells.mask(valueless(cells.array)))
    except (TypeError, NotImplementedError):  # lists and dicts
        return np.full(len(cells), np.nan)
    words = np.array(list(map(_spelled, labels.tolist())), object)
    return np.append(pd.util.hash_array(words, categorize=False) >> 12, np.nan)[codes]


def _spelled(label: Hashable) -> str:
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def _times(encoder: Encoder, name: str, cells: pd.Series) -> np.ndarray:
    if isinstance(column := encoder.column(name), Continuous):
        return column.encode(cells.array)
    times = pd.to_numeric(cells.astype(object), errors="coerce").to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(times), times, np.nan)


def _ranks(groups: np.ndarray) -> np.ndarray:
    return pd.Series(groups).groupby(groups, dropna=False).cumcount().to_numpy(float)
