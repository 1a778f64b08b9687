"""A condition in two forms: for `DataFrame.query`, and for a person."""

import keyword
import math
import re
import warnings
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Wording(NamedTuple):
    query: str
    words: str


# A query cannot be a constant, and `index == index` is false wherever the index has a gap.
ALWAYS = Wording("index not in []", "always true")
NO_REASON = "no simple rule sets it apart"


def joined(parts: Iterable[Wording]) -> Wording:
    queries, words = list(zip(*parts, strict=True)) or ([ALWAYS.query], [ALWAYS.words])
    return Wording(" and ".join(queries), " and ".join(words))


def threshold(name: Hashable, at_least: bool, cut: Any, cast: str = "") -> Wording:
    """`cut` is a float or a time. `cast` is a call that makes the column comparable with it."""
    literal = repr(cut).removesuffix(".0") if isinstance(cut, float) else repr(str(cut))
    query = f"{_quoted(name)}{cast} {'>=' if at_least else '<'} {literal}"
    return Wording(query, comparison(name, at_least, literal if isinstance(cut, float) else cut))


def comparison(name: Hashable, at_least: bool, cut: Any) -> str:
    return f"{name} {'≥' if at_least else '<'} {shown(cut)}"


def shown(value: Any) -> str:
    """A value in words, with no time of day at midnight."""
    if isinstance(value, pd.Timestamp) and value == value.normalize():
        return str(value.date())
    return str(value).removesuffix(" 00:00:00")


def membership(name: Hashable, labels: Sequence[Any], spellings: Sequence[Any] = ()) -> Wording:
    """The query also admits other `spellings` of the labels."""
    *others, last = [str(label) for label in labels]
    choice = f"{', '.join(others)} or {last}" if others else last
    cells = [
        cell.item() if isinstance(cell, np.generic) else cell for cell in (*labels, *spellings)
    ]
    column = _quoted(name)
    if not all(map(_has_literal, cells)):
        column, cells = f"{column}.astype('object').map('{{}}'.format)", list(map(str, cells))
    elif len({isinstance(cell, str) for cell in cells}) > 1:  # Arrow compares with one type only
        column = f"{column}.astype('object')"
    cells = list(dict.fromkeys(cells))
    # pandas takes a quote after a backslash for an escaped one, even if the backslash is escaped.
    literals = re.sub(r"\\([\\'])", lambda match: f"\\x{ord(match[1]):x}", repr(cells))
    return Wording(f"{column} in {literals}", f"{name} is {choice}")


def reason(condition: str, share: float, rest: float, group: str) -> str:
    return f"{condition}, true of {share:.0%} of {group} and {rest:.0%} of the rest"


def queryable(names: Sequence[Hashable], among: Sequence[Hashable]) -> list[Hashable]:
    """`names`, less the few that pandas cannot spell in a query, or takes for another's."""
    spelled: dict[str, list[Hashable]] = {}
    for name in among:
        spelled.setdefault(_quoted(name).replace(" ", "_"), []).append(name)
    works = {name: _is_found(name, spelled[_quoted(name).replace(" ", "_")]) for name in names}
    if lost := [name for name in names if not works[name]]:
        message = f"no rule will name {lost}, since frame.query cannot; rename such columns"
        warnings.warn(message, stacklevel=3)
    return [name for name in names if works[name]]


def _is_found(name: Hashable, alike: list[Hashable]) -> bool:
    probe = pd.DataFrame([range(len(alike))], columns=pd.Index(alike, tupleize_cols=False))
    try:
        return len(probe.query(f"{_quoted(name)} == {alike.index(name)}")) > 0
    except (KeyError, NameError, SyntaxError, ValueError):
        return False


def _quoted(name: Hashable) -> str:
    text = str(name)
    if text.isidentifier() and not keyword.iskeyword(text):
        return text
    return f"`{text.replace('`', '``')}`"


def _has_literal(label: Any) -> bool:
    return type(label) in (str, int, bool) or (type(label) is float and math.isfinite(label))
