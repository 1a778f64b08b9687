import io
from pathlib import Path

import pandas as pd
import pytest


def test_scores_are_in_each_column_s_units_and_noise_is_called_noise(tabdae, homes, homes_csv):
    options = ("--effort", "fast", "--rounds", 3, "-o", "scores.csv", "--report", "page.html")
    status, out, err = tabdae("evaluate", homes_csv, *options)
    scores = pd.read_csv("scores.csv", index_col="column")
    assert status == 0
    assert scores["hidden"]["luck"] == 60
    # A model that had seen the hidden cells would get noise nearer than its spread of 1.
    assert scores["error"]["luck"] == pytest.approx(1, abs=0.25)
    assert scores["naive_error"]["price"] == pytest.approx(homes["price"].std(), rel=0.2)
    assert scores["naive_error"]["country"] == pytest.approx(2 / 3, abs=0.15)
    assert (scores.loc["price", ["error", "linear_error"]] < 100).all()
    assert scores["coverage"].mean() == pytest.approx(0.9, abs=0.09)
    assert scores["verdict"][["id", "price"]].tolist() == ["never filled", "predicted well"]
    assert out.splitlines()[-1].endswith("cannot be predicted")
    assert "Cannot be predicted from the other columns: luck." in err
    assert "homes.csv: how far to trust the fills" in Path("page.html").read_text()


def test_a_saved_model_is_scored_as_it_is(tabdae, homes_csv, homes_model, untrained):
    _, out, err = tabdae("evaluate", homes_csv, "--model", homes_model, "--rounds", 1, "-o", "-")
    assert pd.read_csv(io.StringIO(out), index_col="column")["error"]["price"] < 100
    assert "the errors are too low" in err
