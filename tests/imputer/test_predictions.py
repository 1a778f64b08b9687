import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

from tabdae import Imputer, fill


@pytest.mark.parametrize("effort", ["fast", "default", "best"])
def test_each_effort_learns_a_curve_from_a_table_with_gaps(effort):
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, 250)
    truth = x**2 + rng.normal(0, 0.1, 250)
    filled = fill(
        pd.DataFrame({"x": x, "y": np.r_[[np.nan] * 50, truth[50:]]}), effort=effort, random_state=0
    )
    assert np.std(filled["y"][:50] - truth[:50]) < 0.35  # a line errs by 1.2


def test_a_predicted_column_is_hidden_or_absent(fish):
    predicted = fish.imputer.predict(fish.new, "weight")
    assert_series_equal(fish.imputer.predict(fish.new.drop(columns="weight"), "weight"), predicted)
    assert_series_equal(fish.imputer.predict(fish.new.assign(weight=0.0), "weight"), predicted)


def test_a_row_does_not_read_its_answer_from_itself_in_the_reference(fish):
    predicted = fish.imputer.predict(fish.new, "noise", reference=fish.new)
    assert abs(predicted.corr(fish.new["noise"])) < 0.1
    for altered in (fish.new.drop(columns="noise"), fish.new.assign(noise=0.0)):
        assert_series_equal(fish.imputer.predict(altered, "noise", fish.new), predicted)


def test_similar_rows_recall_what_the_networks_cannot_hold():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(np.repeat(rng.normal(size=(400, 2)), 5, 0), columns=["key", "value"])
    holed = table.assign(value=table["value"].mask(rng.random(2000) < 0.1))
    imputer = Imputer(random_state=0).fit(holed)
    alone, lent = ((imputer.transform(holed, r) - table)["value"].std() for r in (None, holed))
    assert lent < 0.3 * alone


def test_probabilities_are_sure_only_where_the_row_tells(fish):
    stage = fish.imputer.predict_proba(fish.new, "stage")
    assert stage.columns.tolist() == ["adult", "young"]
    assert np.allclose(stage.sum(axis=1), 1)
    assert stage["adult"][fish.new["length"] > 11.5].min() > 0.9
    assert (fish.imputer.predict_proba(fish.new, "lake") - 1 / 3).abs().mean(axis=None) < 0.06


def test_a_column_of_zeros_and_ones_has_probabilities_and_unbiased_draws():
    rng = np.random.default_rng(0)
    group = rng.choice(["a", "b"], 2000)
    table = pd.DataFrame(
        {"group": group, "won": rng.random(2000) < np.where(group == "a", 0.1, 0.7)}
    )
    imputer = Imputer("fast", random_state=0).fit(table.astype({"won": int}))
    chances = imputer.predict_proba(table[["group"]], "won")[1].groupby(group).mean()
    drawn = imputer.sample(table.assign(won=np.nan), 1)[0]["won"].groupby(group).mean()
    assert chances.tolist() == pytest.approx([0.1, 0.7], abs=0.06)
    assert drawn.tolist() == pytest.approx([0.1, 0.7], abs=0.08)


def test_columns_limits_what_is_filled_and_exclude_what_is_read(fish):
    holed = fish.holed.head(300)
    imputer = Imputer("fast", random_state=0, columns=["weight", "length"], exclude="length").fit(
        holed
    )
    filled = imputer.transform(holed, fish.table)
    assert filled.notna().all().tolist() == [True, True, False, False, False, False]
    altered = imputer.transform(holed.assign(length=-5.0), fish.table.assign(length=3.0))
    assert_series_equal(altered["weight"], filled["weight"])
    assert (filled["length"] - fish.new["length"].head(300))[holed["length"].isna()].std() < 1


def test_the_summary_tells_the_error_to_expect(fish):
    summary = fish.imputer.summary()
    assert summary["kind"].tolist() == [
        "number",
        "number",
        "count",
        "number",
        "category",
        "category",
    ]
    assert summary.loc["noise", "error"] == pytest.approx(1, abs=0.2)
    assert summary.loc["weight", "error"] < 2 < 5 < summary.loc["weight", "naive_error"]


def test_rows_that_are_alike_have_embeddings_that_are_alike(fish):
    row = fish.new.head(1)
    rows = pd.concat([row, row.assign(length=row["length"] + 0.01), row.assign(length=2.0)])
    first, near, far = fish.imputer.embed(rows).to_numpy()
    assert 10 * np.linalg.norm(near - first) < np.linalg.norm(far - first)


def test_a_lent_reference_gives_the_same_fills_but_only_to_its_own_imputer(fish):
    lent = fish.imputer.lend(fish.table)
    assert_frame_equal(
        fish.imputer.transform(fish.holed, lent), fish.imputer.transform(fish.holed, fish.table)
    )
    with pytest.raises(ValueError, match="another imputer"):
        Imputer("fast", random_state=1).fit(fish.new.head(50)).transform(fish.holed, lent)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"effort": "hard"}, "effort must be one of"),
        ({"device": "cuda:99"}, "no such GPU"),
        ({"random_state": -1}, "random_state must be"),
        ({"columns": ["Weight"]}, 'did you mean "weight"'),
        ({"exclude": ["fins"]}, 'no column "fins"'),
        ({"kinds": ["number"]}, "kinds must be a dict"),
        ({"gce_q": 2}, "gce_q must be between"),
    ],
)
def test_a_wrong_option_is_named(fish, options, message):
    with pytest.raises(ValueError, match=message):
        fill(fish.holed, **options)
