import numpy as np
import pandas as pd
import polars as pl
import pytest

from tabdae import Imputer
from tabdae.imputer.evaluating import evaluate


def line(unit=1.0):
    """`y` is twice `x`, give or take 0.1."""
    x, noise = np.random.default_rng(0).normal(size=(2, 300))
    return pd.DataFrame({"x": x * unit, "y": (2 * x + 0.1 * noise) * unit})


@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_the_baselines_hold_at_any_magnitude(unit):
    result = evaluate(Imputer("fast", random_state=0), line(unit), rounds=1)
    y, hidden, scores = line()["y"], ~np.isnan(result.filled[:, 1]), result.scores.loc["y"]
    misses = y[hidden] - y[~hidden].mean()
    assert scores["naive_error"] / unit == pytest.approx(np.sqrt(np.mean(misses**2)))
    assert scores["linear_error"] < scores["naive_error"] / 2


def test_a_polars_frame_is_evaluated():
    scores = evaluate(Imputer("fast", random_state=0), pl.from_pandas(line()), rounds=1).scores
    assert scores["hidden"].to_dict() == {"x": 30, "y": 30}


def test_a_column_that_a_fitted_imputer_leaves_alone_is_said_to_be():
    imputer = Imputer("fast", random_state=0, columns=["y"]).fit(line()[:100])
    verdicts = evaluate(imputer, line()[100:]).scores["verdict"]
    assert verdicts.to_dict() == {"x": "never filled", "y": "predicted well"}
