"""With 5% of one column's labels flipped, the share that `audit` finds, beside LightGBM.

Each ranks that column's cells, and is scored on as many of its first cells as were flipped.
"""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.model_selection import cross_val_predict

from benchmarks import runner, trials
from benchmarks.audit import RATE, ROWS, flipped
from benchmarks.cache import Cache
from benchmarks.protocol import load

_COLUMNS = {
    "penguins": "species",
    "credit_data": "Status",
    "wa_churn": "contract",
    "diamonds": "cut",
    "hpc_data": "class",
    "Computers": "cd",
    "mlc_churn": "churn",
}


def _lightgbm(table: pd.DataFrame, column: str, seed: int) -> np.ndarray:
    """One less the five-fold probability of each given label, at LightGBM's default settings."""
    from lightgbm import LGBMClassifier

    labels = table[column].cat.remove_unused_categories().cat.codes.to_numpy()
    trees = LGBMClassifier(random_state=seed, n_jobs=1, verbose=-1)
    chances = cross_val_predict(trees, table.drop(columns=column), labels, method="predict_proba")
    return 1 - chances[np.arange(len(labels)), labels]


def _audit(effort: str, table: pd.DataFrame, column: str, seed: int) -> np.ndarray:
    ranked = trials.imputer(effort, seed).fit(table).audit(table)
    scores = ranked[ranked["column"] == column].set_index("row")["score"]
    return scores.reindex(table.index, fill_value=-np.inf).to_numpy()


def _shares_found(name: str, seed: int, efforts: list[str], cache: Cache) -> dict[str, float]:
    table, column, generator = load(name), _COLUMNS[name], np.random.default_rng(seed)
    table = table.sample(min(len(table), ROWS), random_state=0, ignore_index=True)
    wrong = generator.permutation(len(table)) < RATE * len(table)
    table.loc[wrong, column] = flipped(table[column], generator)[wrong]
    case, given = ("flipped", name, column, seed), (table, column, seed)
    scores = {"LightGBM": cache.peer(("LightGBM", *case), partial(_lightgbm, *given))}
    scores |= {e: cache.ours((e, *case), partial(_audit, e, *given)) for e in efforts}
    return {method: wrong[np.argsort(-s)[: wrong.sum()]].mean() for method, s in scores.items()}


def main() -> None:
    parser = runner.parser(__doc__, runner.EFFORTS)
    parser.add_argument("--tables", nargs="+", choices=_COLUMNS, default=list(_COLUMNS))
    options = parser.parse_args()
    shares = partial(_shares_found, efforts=options.methods, cache=runner.cache(options))
    means = {
        f"{name}, `{_COLUMNS[name]}`": pd.DataFrame(shares(name, s) for s in options.seeds).mean()
        for name in options.tables
    }
    table = pd.DataFrame(means).T.rename_axis("table and column")
    table.loc["**mean**"] = table.mean()
    runner.publish(table, ["flipped labels"], options.write, ".2f")


if __name__ == "__main__":
    main()
