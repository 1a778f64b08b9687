"""The thesis's claims, the leak of splitting by row, and the spread over seeds.

    python -m benchmarks.claims [STUDY ...] [--seeds 3]

Each run is a `dvc exp run` in a temporary clone of the last commit. Only training and validation
errors are read.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import pandas as pd

Changes = dict[str, object]

# An epoch has 5 times the steps at δmax 2 and 28 times at 4; these runs have about as many in all.
HIDDEN = {
    1: {},
    2: {"corrupt.max_hidden": 2, "train.epochs": 20},
    4: {"corrupt.max_hidden": 4, "train.epochs": 4},
}
LARGER = {"train.widths": "[256,128,256]", "train.lr": 0.001}  # a network that overfits
GRADIENTS = ["median norm", "largest norm", "clipped", "partial rmse", "partial ce"]
ERRORS = ["full rmse", "partial rmse", "partial ce"]
STUDIES: dict[str, tuple[list[str], dict[str, Changes]]] = {
    "hidden": (
        GRADIENTS[:2] + ERRORS,
        {f"δmax {most}, no clip": {**run, "train.clip": "null"} for most, run in HIDDEN.items()},
    ),
    "clipping": (
        GRADIENTS,
        {
            f"δmax 4, lr {lr}, clip {clip}": {**HIDDEN[4], "train.lr": lr, "train.clip": clip}
            for lr, clips in ((5e-05, ("null", 5.0, 1.0)), (0.02, ("null", 1.0)))
            for clip in clips
        },
    ),
    "depth": (
        ERRORS,
        {
            "4 layers": {},
            "6 layers": {"train.widths": "[64,64,32,64,64]"},
            "8 layers": {"train.widths": "[64,64,64,32,64,64,64]"},
        },
    ),
    "leak": (
        ["rmse gap", "ce gap", "partial ce"],
        {
            f"{network}, by {by}": {"split.by": by, **changes}
            for network, changes in (("default", {}), ("larger", LARGER))
            for by in ("observation", "row")
        },
    ),
}


class Clone:
    """A copy of the project in which experiments run."""

    def __init__(self, folder: str) -> None:
        self.root = Path(folder)
        who = [f"--config=user.{key}" for key in ("name=claims", "email=claims@example.invalid")]
        subprocess.run(["git", "clone", "--quiet", *who, ".", folder], check=True)
        self.curves = cache(self._curves)

    def run(self, stage: str, *changes: str) -> None:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        options = [f"--set-param={change}" for change in changes]
        experiment = [sys.executable, "-m", "dvc", "exp", "run", "--quiet", stage, *options]
        for command in (["git", "checkout", "--quiet", "HEAD", "params.yaml"], experiment):
            done = subprocess.run(
                command, cwd=self.root, env=os.environ | {"PATH": path}, capture_output=True
            )
            if done.returncode:
                sys.exit(done.stderr.decode())

    def _curves(self, *changes: str) -> pd.DataFrame:
        self.run("train", *changes)
        return pd.read_csv(self.root / "plots/curves.csv")


def figures(curves: pd.DataFrame) -> dict[str, float]:
    """Norms over the whole run, and errors at its end; a gap is validation less training."""
    last = curves.iloc[-1]
    return {
        "median norm": curves.gradient_median.median(),
        "largest norm": curves.gradient_max.max(),
        "clipped": curves.clipped.mean(),
        "full rmse": last.validation_full_rmse,
        "partial rmse": last.validation_partial_rmse,
        "partial ce": last.validation_partial_ce,
        "rmse gap": last.validation_partial_rmse - last.train_partial_rmse,
        "ce gap": last.validation_partial_ce - last.train_partial_ce,
    }


def study(clone: Clone, name: str, seeds: int) -> pd.DataFrame:
    """Mean ± standard deviation over seeds: of the split for the leak, else of training."""
    columns, runs = STUDIES[name]
    seed_key, first = ("split.seed", 1) if name == "leak" else ("train.seed", 0)
    rows = {}
    for label, changes in runs.items():
        fixed = [f"{key}={value}" for key, value in changes.items()]
        results = pd.DataFrame(
            figures(clone.curves(*fixed, f"{seed_key}={seed}"))
            for seed in range(first, first + seeds)
        )
        rows[label] = {c: f"{results[c].mean():.3f} ± {results[c].std():.3f}" for c in columns}
    return pd.DataFrame(rows).T


def spread(clone: Clone, seeds: int) -> pd.DataFrame:
    """The validation metrics of the trained models over training seeds, for the gate."""
    runs = []
    for seed in range(seeds):
        clone.run("evaluate", f"train.seed={seed}", f"train_tuned.seed={seed}")
        run = {}
        for model in ("thesis", "tuned"):
            scopes = json.loads((clone.root / f"metrics/{model}.json").read_text())["validation"]
            run |= {f"{model} {s} {key}": scopes[s][key] for s in scopes for key in scopes[s]}
        errors = pd.read_csv(clone.root / "metrics/variables.csv", index_col=[0, 1, 2]).partial
        runs.append(run | {"thesis partial rings": errors["thesis", "validation", "rings"]})
    table = pd.DataFrame(runs).agg(["mean", "std", "min", "max"]).T
    # Two runs differ with a deviation √2 times that of one; the gate allows three of those.
    return table.assign(tolerance=3 * 2**0.5 * table["std"] / table["mean"]).round(4)


def main() -> None:
    names = [*STUDIES, "spread"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=names, help=", ".join(names))
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.studies) - set(names):
        parser.error(f"a study must be one of {names}, got {unknown.pop()!r}")
    with tempfile.TemporaryDirectory() as folder:
        clone = Clone(folder)
        for name in arguments.studies:
            seeds = arguments.seeds
            table = spread(clone, seeds) if name == "spread" else study(clone, name, seeds)
            print(f"## {name}\n\n{table.to_markdown()}\n", flush=True)


if __name__ == "__main__":
    main()
