"""A condition in two forms: for `DataFrame.query`, and for a person."""

import keyword
import math
import re
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Wording(NamedTuple):
    query: str
    words: str


# A query cannot be a constant, and `index == index` is false wherever the index has a gap.
ALWAYS = Wording("index.isna() | index.notna()", "always true")


def both(first: Wording, second: Wording) -> Wording:
    return Wording(f"{first.query} and {second.query}", f"{first.words} and {second.words}")


def threshold(name: Hashable, at_least: bool, cut: float | pd.Timestamp | pd.Timedelta) -> Wording:
    if isinstance(cut, float):
        literal = words = repr(cut).removesuffix(".0")
    else:
        literal, words = repr(str(cut)), str(cut).removesuffix(" 00:00:00")
    operator, sign = (">=", "≥") if at_least else ("<", "<")
    return Wording(f"{_quoted(name)} {operator} {literal}", f"{name} {sign} {words}")


def membership(name: Hashable, labels: Sequence[Any]) -> Wording:
    labels = [label.item() if isinstance(label, np.generic) else label for label in labels]
    *others, last = words = [str(label) for label in labels]
    column = _quoted(name)
    if not all(map(_has_literal, labels)):
        column, labels = f"{column}.astype('object').map('{{}}'.format)", words
    # pandas takes a quote after a backslash for an escaped one, even if the backslash is escaped.
    literals = re.sub(r"\\([\\'])", lambda match: f"\\x{ord(match[1]):x}", repr(labels))
    choice = f"{', '.join(others)} or {last}" if others else last
    return Wording(f"{column} in {literals}", f"{name} is {choice}")


def check_names(names: Sequence[Hashable], among: Sequence[Hashable]) -> None:
    """Refuse the few names that pandas cannot spell in a query, or takes for another's."""
    spelled: dict[str, list[Hashable]] = {}
    for name in among:
        spelled.setdefault(_quoted(name).replace(" ", "_"), []).append(name)
    for name in names:
        alike = spelled[_quoted(name).replace(" ", "_")]
        probe = pd.DataFrame([range(len(alike))], columns=pd.Index(alike, tupleize_cols=False))
        try:
            found = len(probe.query(f"{_quoted(name)} == {alike.index(name)}"))
        except (KeyError, NameError, SyntaxError, ValueError):
            found = 0
        if not found:
            raise ValueError(
                f"a rule must be valid in frame.query, which cannot refer to column {name!r}; "
                "rename the column"
            )


def _quoted(name: Hashable) -> str:
    text = str(name)
    if text.isidentifier() and not keyword.iskeyword(text):
        return text
    return f"`{text.replace('`', '``')}`"


def _has_literal(label: Any) -> bool:
    return type(label) in (str, int, bool) or (type(label) is float and math.isfinite(label))
