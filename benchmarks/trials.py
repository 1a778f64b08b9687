"""One method filling one table: its score and time, and for tabdae its intervals."""

import time
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.peers import PEERS
from benchmarks.protocol import Gaps, column_scores, hide, load

_CONTINUOUS = 20  # distinct values; with fewer, whole-number ends cover more than they promise


def peer(name: str, table_name: str, gaps: Gaps, rate: float) -> dict[str, Any]:
    table = load(table_name)
    holed = hide(table, gaps, rate)
    start = time.perf_counter()
    filled = PEERS[name](holed, 0)
    seconds = time.perf_counter() - start
    return {"score": column_scores(table, holed, filled).mean(), "seconds": seconds}


def ours(effort: Any, table_name: str, gaps: Gaps, rate: float, seed: int) -> dict[str, Any]:
    """`seconds` covers just what `tabdae.fill` does, with no option but effort and seed."""
    from tabdae import Imputer

    table = load(table_name)
    holed = hide(table, gaps, rate)
    start = time.perf_counter()
    imputer = Imputer(effort, random_state=seed, device="cpu").fit(holed)
    filled = imputer.transform(holed, reference=holed)
    seconds = time.perf_counter() - start
    return {
        "score": column_scores(table, holed, filled).mean(),
        "seconds": seconds,
        "alone": column_scores(table, holed, imputer.transform(holed)).mean(),
        "intervals": _coverage(table, holed, *imputer.intervals(holed)),
        "intervals_with_reference": _coverage(table, holed, *imputer.intervals(holed, 0.9, holed)),
    }


def _coverage(
    table: pd.DataFrame, holed: pd.DataFrame, lower: pd.DataFrame, upper: pd.DataFrame
) -> dict[str, float]:
    """Of 90% intervals over the hidden cells of continuous columns."""
    names = [n for n in lower if table[n].nunique() > _CONTINUOUS and holed[n].isna().any()]
    truth, hidden = table[names], holed[names].isna()
    covered = (lower[names] <= truth) & (truth <= upper[names]) & hidden
    widths = ((upper[names] - lower[names]) / truth.std()).where(hidden).mean(axis=1)
    gaps = holed.isna().sum(axis=1)[widths.notna()]
    shares, counts = covered.sum() / hidden.sum(), hidden.sum()
    # Both the cells that are scored and the half as many that calibrated are a sample.
    errors = np.sqrt(0.09 * (1 / counts + 1 / (holed[names].count() / 10).clip(upper=1000)))
    return {
        "coverage": covered.sum().sum() / counts.sum(),
        "worst_column": shares.min(),
        "worst_z": ((shares - 0.9) / errors).min(),
        "widening": widths[gaps.index[gaps > gaps.median()]].mean()
        / widths[gaps.index[gaps <= gaps.median()]].mean(),
    }
