"""The table that `transform` or `fill` returns, for rows in memory or in a Dask frame."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tabdae.imputer import dask_frames, predicting
from tabdae.imputer.fitted import Fitted, Learned
from tabdae.imputer.stretches import Stretches
from tabdae.imputer.unseen_labels import report_unseen
from tabdae.imputer.warning import UnfilledWarning, warn
from tabdae.table.cells import write
from tabdae.table.encoder import set_cells
from tabdae.table.frames import like, to_pandas

INDICATOR = "missingindicator_"  # scikit-learn's prefix


@dataclass(frozen=True)
class Completion:
    fitted: Fitted
    for_model: bool  # the next step takes no gap, so what does not apply is filled too
    censored: bool
    indicators: bool
    as_fitted: bool = False  # a pandas frame in the order of the fit, for scikit-learn to label

    def __call__(self, table: Any, reference: Any) -> Any:
        fitted, query = self.fitted, self.fitted.query(table, reference)
        report_unseen(fitted, query)
        given = query.frame
        if self.for_model and fitted.placeholders:
            query = query._replace(frame=_with_placeholders(fitted, given))
        filled = predicting.fill(fitted, query, not self.for_model, self.censored)
        filled = _in_fitted_order(fitted, filled) if self.as_fitted else renamed(table, filled)
        if self.indicators:
            filled = _with_indicators(fitted, given, filled)
        if not self.as_fitted:
            return like(table, filled)
        return filled if isinstance(table, pd.DataFrame) else filled.infer_objects()

    def lazily(self, frame: Any, reference: Any, kinds: Mapping[Hashable, str] | None) -> Any:
        fitted, stretches = self.fitted, None
        if dask_frames.is_lazy(reference):
            sample, is_own = dask_frames.sample(reference, fitted.seed, kinds), reference is frame
            reference = sample.learned(fitted.encoder)
            if is_own:
                learned = Learned(reference, fitted.query(reference).values, None, None)
                stretches = Stretches.of(fitted, learned, sample.sampler.rows)
                reference = learned
        lent = None if stretches else fitted.lend(reference)
        alone = dask_frames.each_partition(frame, partial(self, reference=lent))
        if not stretches:
            return alone
        work = partial(self._among, stretches)
        return dask_frames.each_with_surroundings(frame, stretches.needed, work, alone)

    def _among(
        self, stretches: Stretches, rows: pd.DataFrame, start: int, around: pd.DataFrame
    ) -> pd.DataFrame:
        """`around` holds the rows that are needed for those from `start`."""
        first, _ = stretches.needed(start, start + len(rows))
        stretch = partial(
            stretches.stretch, lambda low, high: around.iloc[low - first : high - first]
        )
        parts = stretches.split(rows, start, stretch)
        return pd.concat([self(*part) for part in parts]).set_axis(rows.index)


def renamed(table: Any, filled: pd.DataFrame) -> pd.DataFrame:
    """`filled` under the caller's names, which differ if columns were matched by position."""
    if isinstance(table, pd.DataFrame):
        filled.columns = table.columns
    elif hasattr(table, "columns"):
        filled.columns = to_pandas(table[:0]).columns
    return filled


def _in_fitted_order(fitted: Fitted, frame: pd.DataFrame) -> pd.DataFrame:
    names, labels = [column.name for column in fitted.encoder.columns], fitted.encoder.locate(frame)
    if odd := {*map(str, frame.columns)} ^ {*names}:
        raise ValueError(
            f"set_output needs just the columns of the fit; these differ: {sorted(odd)}"
        )
    return frame[[labels[name] for name in names]]


def _with_placeholders(fitted: Fitted, frame: pd.DataFrame) -> pd.DataFrame:
    """A constant in the gaps of each column that had no value at the fit."""
    frame, told = frame.copy(deep=False), []
    for position, (label, series) in enumerate(list(frame.items())):
        constant = fitted.placeholders.get(str(label))
        if constant is not None and (gaps := fitted.encoder.gaps(str(label), series.array)).any():
            fills = pd.Series(constant, range(gaps.sum())).array
            set_cells(frame, position, write(series.array, gaps, fills, exact=True))
            told.append(f'{constant!r} in "{label}"')
    if told:
        message = f"columns that had no value at the fit get a constant: {', '.join(told)}"
        warn(f"{message}; fill leaves them empty", UnfilledWarning)
    return frame


def _with_indicators(fitted: Fitted, given: pd.DataFrame, filled: pd.DataFrame) -> pd.DataFrame:
    """Then a column of 0 and 1 for each that had a gap at the fit; an absent one is all gaps."""
    names, labels = [INDICATOR + name for name in fitted.incomplete], fitted.encoder.locate(given)
    if taken := sorted({*names} & {*map(str, filled.columns)}):
        raise ValueError(f'add_indicator would add "{taken[0]}", but the table has that column')
    flags = np.ones((len(given), len(names)), np.int8)
    for position, name in enumerate(fitted.incomplete):
        if name in labels:
            flags[:, position] = fitted.encoder.gaps(name, given[labels[name]].array)
    return pd.concat([filled, pd.DataFrame(flags, filled.index, names)], axis=1)
