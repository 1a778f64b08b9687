"""RuleExplainer beside LIME, on classifiers of scikit-learn's breast cancer table."""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from lime.lime_tabular import LimeTabularExplainer
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from tabdae.methods.rules import RuleExplainer

ROWS = 1000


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


def lime_seconds(model: Any, inputs: np.ndarray, rows: np.ndarray) -> float:
    """LIME's median time for a row, at its defaults. Its own set-up is left out."""
    peer = LimeTabularExplainer(inputs, random_state=0)
    return float(np.median([timed(peer.explain_instance, r, model.predict_proba)[1] for r in rows]))


def fresh_gap(answer: pd.DataFrame, model: Any, fresh: np.ndarray) -> float:
    """The greatest difference between a rule's stated score and its score on `fresh` rows."""
    frame, decisions = pd.DataFrame(fresh).add_prefix("x"), model.predict(fresh)
    gaps = []
    for row in answer.drop_duplicates(["rule", "decision"]).itertuples():
        holds, same = np.asarray(frame.eval(row.rule)), decisions == row.decision
        gaps.append(abs(holds[same].mean() - holds[~same].mean() - row.score))
    return max(gaps)


def measure(model: Any, inputs: np.ndarray, conditions: int, lime: float) -> dict[str, str]:
    rows = sampler(inputs, 1)(ROWS)
    explainer, sampling = timed(
        RuleExplainer, model.predict, sampler(inputs, 0), conditions=conditions
    )
    answer, scoring = timed(explainer.explain, rows)
    batched = timed(explainer.explain, rows)[1] / ROWS
    alone = np.median([timed(explainer.explain, row[None])[1] for row in rows[:30]])
    total = sampling + scoring
    return {
        "LIME, a row": f"{lime * 1e3:.0f} ms",
        "a row among 1,000": f"{batched * 1e6:.0f} µs ({lime / batched:,.0f}×)",
        "a row alone": f"{alone * 1e3:.1f} ms ({lime / alone:,.0f}×)",
        "1,000 rows and set-up": f"{total:.1f} s ({ROWS * lime / total:,.0f}×)",
        "mean score": f"{answer['score'].mean():.3f}",
        "worst gap on fresh rows": f"{fresh_gap(answer, model, sampler(inputs, 2)(100_000)):.3f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lime-rows", type=int, default=20, help="rows on which LIME is timed")
    arguments = parser.parse_args()
    inputs, labels = load_breast_cancer(return_X_y=True)
    models = {
        "logistic regression": make_pipeline(StandardScaler(), LogisticRegression()),
        "random forest": RandomForestClassifier(random_state=0),
    }
    results = []
    with threadpool_limits(1):
        for name, model in models.items():
            lime = lime_seconds(model.fit(inputs, labels), inputs, inputs[: arguments.lime_rows])
            for conditions in (1, 2):
                case = {"black box": name, "conditions": conditions}
                results.append(case | measure(model, inputs, conditions, lime))
    print(pd.DataFrame(results).to_markdown(index=False, disable_numparse=True))


if __name__ == "__main__":
    main()
