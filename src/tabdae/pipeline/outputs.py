"""Metrics and curves as text, each file written whole or not at all."""

import csv
import json
import math
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from tabdae.atomic import replacing

VARIABLES = ("model", "split", "variable", "full", "partial")
CURVES = (
    *("epoch", "loss", "gradient_median", "gradient_p99", "gradient_max", "clipped"),
    *map("_".join, product(("train", "validation"), ("full", "partial"), ("rmse", "ce"))),
)


def write_json(path: str | Path, tree: dict[str, Any]) -> None:
    text = json.dumps(_rounded(tree), indent=2, allow_nan=False)
    with replacing(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8", newline="\n")


def write_csv(path: str | Path, columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> None:
    """A cell is left empty where its row has no such key, or holds NaN."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(map(_rounded, rows))


def _rounded(node: Any) -> Any:
    """Five significant digits: more would be rounding noise, and clutter each diff."""
    if isinstance(node, dict):
        return {key: _rounded(value) for key, value in node.items()}
    if isinstance(node, float):
        return None if math.isnan(node) else float(f"{node:.5g}")
    return node
