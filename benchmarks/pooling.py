"""Whether pooled intervals from `sample` cover a regression's true slope, beside IterativeImputer.

y = x + z + noise, with x and z correlated. 30% of x is missing, more often where y is high.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

from tabdae import Imputer

_SLOPE = 1.0


def simulate(rows: int, generator: np.random.Generator) -> pd.DataFrame:
    z, own, noise = generator.standard_normal((3, rows))
    x = 0.5 * z + 0.75**0.5 * own
    table = pd.DataFrame({"x": x, "z": z, "y": _SLOPE * x + z + noise})
    table.loc[generator.random(rows) < 0.6 * table["y"].rank(pct=True), "x"] = np.nan
    return table


def pool(draws: list[np.ndarray]) -> tuple[float, float]:
    """The slope of x, and half the width of its 95% interval by Rubin's rules."""
    slopes, variances = [], []
    for x, z, y in (draw.T for draw in draws):
        design = np.column_stack([x, z, np.ones_like(x)])
        fit, (squares,), *_ = np.linalg.lstsq(design, y)
        slopes.append(fit[0])
        variances.append(squares / (len(y) - 3) * np.linalg.inv(design.T @ design)[0, 0])
    within, between = np.mean(variances), (1 + 1 / len(draws)) * np.var(slopes, ddof=1)
    freedom = (len(draws) - 1) * (1 + within / between) ** 2
    return np.mean(slopes), stats.t.ppf(0.975, freedom) * np.sqrt(within + between)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--rows", type=int, default=500)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    results = []
    for seed in range(options.seed, options.seed + options.repeats):
        table = simulate(options.rows, np.random.default_rng(seed))
        imputer = Imputer(random_state=seed).fit(table)
        peer = IterativeImputer(
            sample_posterior=True, max_iter=3, random_state=np.random.RandomState(seed)
        )
        methods = {
            "sample": imputer.sample(table, options.draws),
            "sample, with reference": imputer.sample(table, options.draws, table),
            "IterativeImputer": [peer.fit_transform(table) for _ in range(options.draws)],
        }
        results += [(name, *pool([*map(np.asarray, draws)])) for name, draws in methods.items()]
    frame = pd.DataFrame(results, columns=["method", "slope", "half width"])
    frame["coverage"] = (frame["slope"] - _SLOPE).abs() <= frame["half width"]
    print(frame.groupby("method", sort=False).mean().to_markdown(floatfmt=".3f"))


if __name__ == "__main__":
    main()
