"""Rule explanations beside LIME and KernelSHAP, for classifiers and for the Imputer."""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch
from lime.lime_tabular import LimeTabularExplainer
from shap import KernelExplainer
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.protocol import load
from tabdae import Imputer, RuleExplainer

ROWS = 1000
BACKGROUND = 100  # rows; the most that KernelSHAP takes without a warning about its speed
TARGETS = {"abalone": "rings", "College": "Outstate"}


def sampler(inputs: np.ndarray, seed: int) -> Callable[[int], np.ndarray]:
    """Draws from a kernel density estimate of `inputs`."""
    generator, width = np.random.default_rng(seed), 0.2 * inputs.std(0)

    def draw(count: int) -> np.ndarray:
        noise = generator.standard_normal((count, len(width)))
        return inputs[generator.integers(len(inputs), size=count)] + width * noise

    return draw


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def median_seconds(function: Callable[[int], object], rows: int) -> float:
    return float(np.median([timed(function, row)[1] for row in range(rows)]))


def peer_seconds(predict: Callable[[Any], Any], inputs: np.ndarray, mode: str) -> list[float]:
    """The time for a row of LIME and of KernelSHAP, at their defaults and with no set-up."""
    lime = LimeTabularExplainer(inputs, mode, random_state=0)
    shap = KernelExplainer(predict, inputs[-BACKGROUND:])
    return [
        median_seconds(lambda row: lime.explain_instance(inputs[row], predict), 15),
        median_seconds(lambda row: shap.shap_values(inputs[row], silent=True), 3),
    ]


def fresh_gap(answer: pd.DataFrame, fresh: pd.DataFrame, decisions: np.ndarray) -> str:
    """The mean and the greatest difference between a stated score and that on `fresh` rows."""
    gaps = []
    for (rule, decision), rows in answer.groupby(["rule", "decision"]):
        holds, same = np.asarray(fresh.eval(str(rule))), decisions == decision
        gaps += list(abs(holds[same].mean() - holds[~same].mean() - rows["score"]))
    return f"{np.mean(gaps):.3f} / {max(gaps):.3f}"


def speeds(peers: list[float], a_row: dict[str, float], total: float) -> dict[str, str]:
    def beside(seconds: float) -> str:
        return f"({', '.join(f'{peer / seconds:,.0f}×' for peer in peers)})"

    return {
        "LIME, KernelSHAP": ", ".join(f"{peer * 1e3:,.0f} ms" for peer in peers),
        **{name: f"{each * 1e6:,.0f} µs {beside(each)}" for name, each in a_row.items()},
        "1,000 rows and set-up": f"{total:.2f} s {beside(total / ROWS)}",
    }


def black_box(
    model: Any, inputs: np.ndarray, conditions: int, peers: list[float]
) -> dict[str, str]:
    rows, fresh = sampler(inputs, 1)(ROWS), sampler(inputs, 2)(100_000)
    explainer, sampling = timed(
        RuleExplainer, model.predict, sampler(inputs, 0), conditions=conditions
    )
    answer, scoring = timed(explainer.explain, rows)
    decided, others = model.predict(fresh), pd.DataFrame(fresh).add_prefix("x")
    a_row = {
        "a row among 1,000": timed(explainer.explain, fresh[:ROWS])[1] / ROWS,
        "alone, decision given": median_seconds(
            lambda row: explainer.explain_one(fresh[-row - 1], decided[-row - 1]), 100
        ),
        "alone": median_seconds(lambda row: explainer.explain_one(fresh[ROWS + row]), 50),
    }
    gap = fresh_gap(answer, others, decided)
    return speeds(peers, a_row, sampling + scoring) | {"gap on fresh rows": gap}


def imputer_cases(name: str, target: str) -> list[dict[str, str]]:
    """The table's numbers alone, since the peers take an array. Half of its rows are fresh."""
    table = load(name).select_dtypes("number").sample(frac=1, random_state=0, ignore_index=True)
    train, fresh = table[::2], table[1::2].drop(columns=target)
    imputer, rows = (
        Imputer(random_state=0).fit(train),
        fresh.sample(ROWS, replace=True, random_state=0),
    )
    cut = float(train[target].median())
    decided = imputer.predict(fresh, target).to_numpy() >= cut

    def predict(array: np.ndarray) -> np.ndarray:
        return imputer.predict(pd.DataFrame(array, columns=fresh.columns), target).to_numpy()

    peers = peer_seconds(predict, fresh.to_numpy(), "regression")
    singles = [fresh.iloc[[row]] for row in range(50)]

    def case(inputs: pd.DataFrame | None) -> dict[str, str]:
        def explain(frame: pd.DataFrame) -> pd.DataFrame:
            return imputer.explain(frame, target, threshold=cut, inputs=inputs)

        answer, total = timed(explain, rows)
        a_row = {
            "a row among 1,000": timed(explain, rows)[1] / ROWS,
            "alone": median_seconds(lambda row: explain(singles[row]), len(singles)),
            "`predict` alone": median_seconds(
                lambda row: imputer.predict(singles[row], target), len(singles)
            ),
        }
        gap = fresh_gap(answer.assign(decision=answer["prediction"] >= cut), fresh, decided)
        case = {"table": name, "inputs": "drawn" if inputs is None else "lent"}
        return case | speeds(peers, a_row, total) | {"gap on fresh rows": gap}

    return [case(None), case(train)]


def black_box_cases() -> list[dict[str, Any]]:
    inputs, labels = load_breast_cancer(return_X_y=True)
    models = {
        "logistic regression": make_pipeline(StandardScaler(), LogisticRegression()),
        "random forest": RandomForestClassifier(random_state=0),
    }
    results = []
    for name, model in models.items():
        peers = peer_seconds(model.fit(inputs, labels).predict_proba, inputs, "classification")
        for conditions in (1, 2):
            case = {"black box": name, "conditions": conditions}
            results.append(case | black_box(model, inputs, conditions, peers))
    return results


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    torch.set_num_threads(1)
    with threadpool_limits(1):
        imputers = [case for table in TARGETS.items() for case in imputer_cases(*table)]
        for results in (black_box_cases(), imputers):
            print(pd.DataFrame(results).to_markdown(index=False, disable_numparse=True), end="\n\n")


if __name__ == "__main__":
    main()
