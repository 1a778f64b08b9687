"""The advisor beside a random order and the best fixed set of measurements, on held-out rows."""

import argparse
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure
from sklearn.model_selection import KFold

from benchmarks.protocol import hide, load
from tabdae import Imputer
from tabdae.report import palette, style

# The design was chosen on other tables, and on other splits of these four.
TARGETS = {"abalone": "rings", "Computers": "price", "College": "Outstate", "hpc_data": "class"}
COSTS = (0.003, 0.01, 0.03)
FOLDS = 3
EXHAUSTIVE = 9  # with more columns, the best fixed set is found by adding, dropping and swapping
METHODS = {"advisor": palette.BLUE, "fixed set": palette.ORANGE, "random order": palette.GREY}


class Trial:
    """One table, split. All three methods predict with one imputer, fitted on rows with gaps."""

    def __init__(self, train: pd.DataFrame, test: pd.DataFrame, target: str, seed: int) -> None:
        self.train, self.test = train, test
        self.target, self.columns = target, train.columns.drop(target)
        self.holed = hide(self.train, rate=0.1, seed=seed)
        self.imputer = Imputer(random_state=seed).fit(self.holed)
        self.set_error = cache(self._set_error)

    def shown(self, rows: pd.DataFrame, measured: np.ndarray) -> pd.DataFrame:
        return rows[self.columns].where(np.broadcast_to(measured, (len(rows), len(self.columns))))

    def errors(self, rows: pd.DataFrame, measured: np.ndarray) -> np.ndarray:
        """Each row's distance from the target in standard deviations, or 1 for a wrong label."""
        truth = rows[self.target].to_numpy()
        predicted = self.imputer.predict(self.shown(rows, measured), self.target).to_numpy()
        if rows[self.target].dtype == "category":
            return (predicted != truth).astype(float)
        return abs(predicted - truth) / self.train[self.target].std()

    def outcomes(self, cost: float) -> np.ndarray:
        """The errors, and the numbers of measurements: (2, methods, held-out rows)."""
        plans = self.advised(cost), self.fixed_set(cost), self.random_order(cost)
        return np.array([[self.errors(self.test, plan) for plan in plans], np.sum(plans, 2)])

    def advised(self, cost: float) -> np.ndarray:
        """Which cells are measured when advice is followed from an empty row: (rows, columns)."""
        advisor = self.imputer.advisor(self.holed, self.target, cost)
        measured = np.zeros((len(self.test), len(self.columns)), bool)
        while (advice := advisor.advise(self.shown(self.test, measured))).notna().any():
            measured |= advice.to_numpy()[:, None] == self.columns.to_numpy()
        return measured

    def fixed_set(self, cost: float) -> np.ndarray:
        """The columns with the least error plus cost on the training rows, with no gaps."""
        count = len(self.columns)
        reach = count if count <= EXHAUSTIVE else 2
        moves = [frozenset(m) for k in range(reach + 1) for m in combinations(range(count), k)]
        chosen, best = None, frozenset[int]()
        while best != chosen:
            chosen = best
            near = [chosen ^ move for move in moves]
            best = min(near, key=lambda each: self.set_error(each) + cost * len(each))
        return np.tile(self._mask(best), (len(self.test), 1))

    def random_order(self, cost: float) -> np.ndarray:
        """An order of each row's own, cut at the length that does best on the training rows."""
        generator, count = np.random.default_rng(0), len(self.columns)
        train, test = (
            generator.random((len(rows), count)).argsort(1) for rows in (self.train, self.test)
        )
        totals = [self.errors(self.train, train < k).mean() + cost * k for k in range(count + 1)]
        return test < np.argmin(totals)

    def _mask(self, chosen: frozenset[int]) -> np.ndarray:
        return np.isin(np.arange(len(self.columns)), list(chosen))

    def _set_error(self, chosen: frozenset[int]) -> float:
        return float(self.errors(self.train, self._mask(chosen)).mean())


def trials(name: str, seed: int) -> list[Trial]:
    """Each row of the table is held out once."""
    table = load(name)
    folds = KFold(FOLDS, shuffle=True, random_state=seed).split(table)
    return [
        Trial(table.iloc[train], table.iloc[test], TARGETS[name], seed * FOLDS + number)
        for number, (train, test) in enumerate(folds)
    ]


def compare(folds: list[Trial], cost: float) -> pd.DataFrame:
    """Each method's means, and how far its total is above the advisor's, row by row."""
    errors, counts = np.concatenate([trial.outcomes(cost) for trial in folds], axis=-1)
    totals = errors + cost * counts
    gaps = totals - totals[0]
    means = {"error": errors, "count": counts, "total": totals, "gap": gaps}
    results = pd.DataFrame({name: each.mean(1) for name, each in means.items()})
    return results.assign(method=list(METHODS), cost=cost, se=gaps.std(1) / gaps.shape[1] ** 0.5)


def tabulate(results: pd.DataFrame) -> str:
    lines = []
    for (table, cost), rows in results.groupby(["table", "cost"], sort=False):
        line = {"table": table, "cost": cost}
        for row in rows.to_dict("records"):
            line[row["method"]] = f"{row['total']:.3f} ({row['count']:.1f})"
        for row in rows[1:].to_dict("records"):
            line[f"gain on {row['method']}"] = f"{row['gap']:+.4f} ± {row['se']:.4f}"
        lines.append(line)
    return pd.DataFrame(lines).to_markdown(index=False, disable_numparse=True)


def draw(results: pd.DataFrame, path: Path) -> None:
    with style.style():
        figure = Figure((10, 2.8), layout="constrained")
        tables = results.groupby("table", sort=False)
        for axes, (table, rows) in zip(figure.subplots(1, len(tables)), tables, strict=True):
            for method, colour in METHODS.items():
                own = rows[rows["method"] == method]
                axes.plot(own["count"], own["error"], "o-", color=colour, label=method, ms=4)
            axes.set(title=f"{table}: {TARGETS[str(table)]}", xlabel="measurements paid for, a row")
        figure.axes[0].set_ylabel("error")
        figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=3)
        style.save(figure, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2028, help="of the folds, gaps and fits")
    parser.add_argument("--figure", type=Path, help="where to draw error against cost")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    parts = []
    for name in TARGETS:
        folds = trials(name, arguments.seed)
        parts += [compare(folds, cost).assign(table=name) for cost in COSTS]
    results = pd.concat(parts)
    print(tabulate(results))
    if arguments.figure:
        draw(results, arguments.figure)


if __name__ == "__main__":
    main()
