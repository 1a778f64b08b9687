"""tabdae beside its peers, on tables with hidden cells: error, time and intervals."""

import argparse
import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.isolation import isolated
from benchmarks.peers import PEERS
from benchmarks.protocol import MAIN, UNSEEN

_CACHE = Path("benchmarks/.cache")
_MEAN = "**geometric mean**"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", default=["main"], help="main, unseen, or names")
    parser.add_argument("--gaps", choices=["random", "dependent"], default="random")
    parser.add_argument("--rate", type=float, default=0.2)
    parser.add_argument("--efforts", nargs="*", default=["fast", "default", "best"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--resume", action="store_true", help="keep the trials of the last run")
    parser.add_argument("--write", type=Path, help="a page whose marked tables are replaced")
    options = parser.parse_args()
    groups = {"main": list(MAIN), "unseen": list(UNSEEN)}
    names = [name for given in options.tables for name in groups.get(given, [given])]
    trials = {name: _trials(name, options) for name in names}
    if not options.efforts:
        return
    tables = {"error": _errors(trials), "time": _times(trials)}
    if "default" in options.efforts:
        tables["intervals"] = _intervals(trials)
    for title, table in tables.items():
        print(f"{title}\n\n{table}\n")
        if options.write:
            mark = f"{title} {options.tables[0]} {options.gaps} {options.rate}"
            block = re.compile(f"(<!-- {mark} -->\n).*?(<!-- end -->)", re.DOTALL)
            options.write.write_text(block.sub(rf"\1{table}\n\2", options.write.read_text()))


Trials = dict[str, dict[str, list[dict[str, Any]]]]  # by table and method; one for each seed


def _trials(table: str, options: argparse.Namespace) -> dict[str, list[dict[str, Any]]]:
    def run(function: str, method: str, *seed: int) -> dict[str, Any] | None:
        arguments = (method, table, options.gaps, options.rate, *seed)
        path = _CACHE / f"{'-'.join(map(str, arguments))}.json"
        if not (options.resume and path.exists()):
            _CACHE.mkdir(exist_ok=True)
            result = isolated(
                f"benchmarks.trials:{function}", *arguments, peers=method == "miceforest"
            )
            path.write_text(json.dumps(result))
        return json.loads(path.read_text())

    runs = {name: [run("peer", name)] for name in PEERS}
    runs |= {e: [run("ours", e, seed) for seed in range(options.seeds)] for e in options.efforts}
    return {method: [one for one in results if one] for method, results in runs.items()}


def _measure(trials: Trials, key: str, seeds: int | None = None) -> pd.DataFrame:
    """Tables by methods, NaN where a method ran out of memory."""
    means = {
        table: {
            m: np.mean([r[key] for r in rs[:seeds]])
            for m, rs in runs.items()
            if rs and key in rs[0]
        }
        for table, runs in trials.items()
    }
    frame = pd.DataFrame(means).T
    return frame[[method for method in next(iter(trials.values())) if method in frame]]


def _errors(trials: Trials) -> str:
    scores = _measure(trials, "score")
    if "default" in scores:
        scores["default, networks alone"] = _measure(trials, "alone")["default"]
    ratios = scores.div(scores.filter(list(PEERS)).min(axis=1), axis=0)
    ratios.loc[_MEAN] = np.exp(np.log(ratios).mean(skipna=False))
    ratios.insert(0, "best peer's score", scores.filter(list(PEERS)).min(axis=1))
    return _markdown(ratios, ".3f")


def _times(trials: Trials) -> str:
    seconds = _measure(trials, "seconds", seeds=1)
    seconds.loc[_MEAN] = np.exp(np.log(seconds).mean(skipna=False))
    for peer, effort in [("missForest", "default"), ("miceforest", "fast")]:
        if effort in seconds:
            seconds[f"{peer} ÷ {effort}"] = seconds[peer] / seconds[effort]
    return _markdown(seconds, ".1f")


def _intervals(trials: Trials) -> str:
    def summarise(runs: list[dict[str, Any]]) -> dict[str, float]:
        alone, lent = (
            pd.DataFrame([r[key] for r in runs])
            for key in ["intervals", "intervals_with_reference"]
        )
        return {
            "coverage": alone["coverage"].mean(),
            "with reference": lent["coverage"].mean(),
            "worst column": min(alone["worst_column"].mean(), lent["worst_column"].mean()),
            "its z": min(alone["worst_z"].mean(), lent["worst_z"].mean()),
            "width with more gaps": alone["widening"].mean(),
        }

    return _markdown(
        pd.DataFrame({t: summarise(runs["default"]) for t, runs in trials.items()}).T, ".3f"
    )


def _markdown(table: pd.DataFrame, style: str) -> str:
    cells = table.map(lambda value: "" if pd.isna(value) else format(value, style))
    return cells.rename_axis("table").to_markdown(disable_numparse=True)


if __name__ == "__main__":
    main()
