"""Average precision at finding spoiled cells: `Imputer.audit`, z-scores and cleanlab."""

import argparse
import time

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import average_precision_score
from sklearn.model_selection import KFold

import tabdae
from benchmarks.protocol import GROUPS, load

ROWS, RATE = 2000, 0.05
KINDS = ("flipped", "slipped", "borrowed")


def flipped(column: pd.Series, generator: np.random.Generator) -> pd.Index:
    """For each cell, one of the column's other labels."""
    labels = column.cat.categories
    steps = generator.integers(1, max(len(labels), 2), len(column))
    return labels[(column.cat.codes + steps) % len(labels)]


def spoil(table: pd.DataFrame, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table with a share `RATE` of its cells spoiled, and the kind of each change, or "".

    Half of them take another row's value. The others, if labels, flip to any other label, and if
    numbers, slip their decimal point one place either way.
    """
    generator, spoiled, kinds = np.random.default_rng(seed), table.copy(), {}
    for name, column in table.items():
        if column.dtype == "category":
            kind, changed = "flipped", flipped(column, generator)
        else:
            kind, changed = "slipped", column * generator.choice([0.1, 10], len(table))
        chosen, borrowed = generator.random((2, len(table))) < [[RATE], [0.5]]
        wrong = np.where(borrowed, generator.permutation(column.to_numpy()), changed)
        spoiled.loc[chosen, name] = wrong[chosen]
        kinds[name] = np.where(spoiled[name] == column, "", np.where(borrowed, "borrowed", kind))
    return spoiled, pd.DataFrame(kinds)


def ours(table: pd.DataFrame) -> pd.DataFrame:
    ranked = tabdae.Imputer(random_state=0).fit(table).audit(table)
    scores = ranked.pivot(index="row", columns="column", values="score")
    return scores.reindex_like(table).fillna(scores.min(axis=None))


def z_scores(table: pd.DataFrame) -> pd.DataFrame:
    """Distance from the mean in standard deviations; for a label, that of its indicator."""
    scores = {}
    for name, column in table.items():
        if column.dtype == "category":
            share = column.map(column.value_counts(normalize=True)).astype(float)
            scores[name] = np.sqrt((1 - share) / share)
        else:
            scores[name] = (column - column.mean()).abs() / column.std()
    return pd.DataFrame(scores).fillna(0)


def cleanlab(table: pd.DataFrame) -> pd.DataFrame:
    """Each column in turn as the label, with five-fold predictions from gradient boosting."""
    from cleanlab import rank
    from cleanlab.regression import rank as regression_rank

    qualities = {}
    for name, column in table.items():
        if column.dtype == "category":
            codes = column.cat.remove_unused_categories().cat.codes.to_numpy(int)
            chances = _cross_validated(table.drop(columns=name), codes)
            qualities[name] = rank.get_label_quality_scores(codes, chances)
        else:
            numbers = column.to_numpy()
            predictions = _cross_validated(table.drop(columns=name), numbers)
            qualities[name] = regression_rank.get_label_quality_scores(numbers, predictions)
    return 1 - pd.DataFrame(qualities)


def _cross_validated(inputs: pd.DataFrame, target: np.ndarray) -> np.ndarray:
    """Probabilities of integer codes, or medians of floats, which outliers sway less than means."""
    labels = target.dtype.kind == "i"
    found = np.zeros((len(target), target.max() + 1) if labels else len(target))
    trees = {"max_iter": 50, "max_leaf_nodes": 12, "l2_regularization": 1.0, "random_state": 0}
    for train, test in KFold(5, shuffle=True, random_state=0).split(inputs):
        if labels:
            model = HistGradientBoostingClassifier(**trees).fit(inputs.iloc[train], target[train])
            found[test[:, None], model.classes_] = model.predict_proba(inputs.iloc[test])
        else:
            model = HistGradientBoostingRegressor("absolute_error", learning_rate=0.2, **trees)
            found[test] = model.fit(inputs.iloc[train], target[train]).predict(inputs.iloc[test])
    return found


def precisions(kinds: pd.DataFrame, scores: pd.DataFrame) -> dict[str, float]:
    """Over all cells in one ranking; a mean over columns ranked apart; and for each kind alone."""
    wrong, flat, ranked = kinds != "", kinds.to_numpy().ravel(), scores.to_numpy().ravel()
    apart = [average_precision_score(wrong[c], scores[c]) for c in kinds if wrong[c].any()]
    found = {"all": average_precision_score(flat != "", ranked), "by column": np.mean(apart)}
    for kind in (kind for kind in KINDS if kind in flat):
        kept = np.isin(flat, ["", kind])
        found[kind] = average_precision_score(flat[kept] == kind, ranked[kept])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["abalone", *GROUPS["extra"]])
    results = {}
    for name in parser.parse_args().tables:
        table = load(name)
        table = table.sample(min(len(table), ROWS), random_state=0, ignore_index=True)
        spoiled, kinds = spoil(table)
        for method, score in {"tabdae": ours, "z-scores": z_scores, "cleanlab": cleanlab}.items():
            start, scores = time.process_time(), score(spoiled)
            seconds = time.process_time() - start
            results[name, method] = precisions(kinds, scores) | {"CPU seconds": seconds}
    figures = pd.DataFrame(results).T.rename_axis(["table", "method"])
    by_table = figures["all"].unstack(sort=False)
    print("Average precision\n", by_table.to_markdown(floatfmt=".3f"), sep="\n", end="\n\n")
    means = figures.groupby("method", sort=False).mean()
    print("Means over the tables\n", means.to_markdown(floatfmt=".3f"), sep="\n")


if __name__ == "__main__":
    main()
