"""The declared order of an ordinal's levels."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from tabdae.table.cells import valueless
from tabdae.table.labels import fold


def ordered(series: pd.Series, levels: Sequence[Any]) -> pd.Series:
    """An ordered categorical. A level may be given as text, and in another case."""
    names = [] if isinstance(levels, str) else [fold(str(level)) for level in levels]
    if len(set(names)) < max(2, len(names)):
        raise ValueError(f'the order of "{series.name}" must list distinct levels, got {levels!r}')
    labels, ranks = list(levels), {}
    for label in series[~valueless(series.array)].value_counts().loc[lambda n: n > 0].index[::-1]:
        name = fold(str(label))
        if name not in names and (name := name.removesuffix(".0")) not in names:
            raise ValueError(
                f'the order of "{series.name}" must list every level, but lacks {label!r}'
            )
        labels[names.index(name)], ranks[label] = label, names.index(name)
    codes = series.astype(object).map(ranks).fillna(-1).astype(int)
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(labels), True), name=series.name)
