"""Rows that belong together, on a made-up clinic whose true series are known."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from tabdae import Imputer
from tabdae.grouping.series import Series
from tabdae.imputer.evaluating import evaluate
from tabdae.imputer.evaluating.timeline import Timeline
from tabdae.imputer.keys import Keys, find_keys
from tabdae.model.experts.related.smoother import Smoother
from tabdae.model.scaling import Scaling
from tabdae.report.page import render_page
from tabdae.table.encoder import Encoder

PATIENTS, VISITS = 60, 12
CELLS = ["weight", "pulse", "height", "sex", "mood"]


def make_clinic(seed=0):
    """Weight drifts smoothly, ± 0.05; pulse is a patient's level ± 1; mood changes once."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(PATIENTS), VISITS)
    day = rng.integers(5, 15, (PATIENTS, VISITS)).cumsum(1).ravel()
    level, phase, pulse, height = rng.normal(size=(4, PATIENTS))[:, who]
    return pd.DataFrame(
        {
            "patient_id": [f"P{7 * number:04}" for number in who],
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"),
            "weight": 70 + 5 * level + 3 * np.sin(day / 25 + 9 * phase) + rng.normal(0, 0.05, 720),
            "pulse": 70 + 5 * pulse + rng.normal(size=len(who)),
            "height": (170 + 8 * height).round(1),
            "sex": rng.choice(["f", "m"], PATIENTS)[who],
            "mood": np.where(day > rng.uniform(0, 120, PATIENTS)[who], "good", "bad"),
        }
    )


@pytest.fixture(scope="module")
def clinic():
    """The first two patients' heights and sexes were never recorded."""
    table = make_clinic()
    hidden = np.random.default_rng(1).random(table.shape) < 0.2
    holed = table.mask(hidden & table.columns.isin(CELLS))
    holed.loc[: 2 * VISITS - 1, ["height", "sex"]] = np.nan
    imputer = Imputer("fast", random_state=0, kinds={"patient_id": "identifier"}).fit(holed)
    filled = imputer.transform(holed, holed)
    return SimpleNamespace(table=table, holed=holed, imputer=imputer, filled=filled)


def rmse(clinic, filled, name):
    return np.sqrt(((filled[name] - clinic.table[name])[clinic.holed[name].isna()] ** 2).mean())


def found(frame, **options):
    encoder, options = (
        Encoder.fit(frame),
        {"group": "auto", "time": "auto", "exclude": ()} | options,
    )
    return find_keys(encoder, frame, encoder.encode(frame), options)


def test_related_rows_beat_interpolation(clinic):
    assert (clinic.imputer.group_, clinic.imputer.time_) == ("patient_id", "seen")
    series = clinic.holed.set_index("seen").groupby("patient_id")["weight"]
    linear = series.transform(lambda s: s.interpolate("time", limit_direction="both"))
    linear = linear.reset_index(drop=True).to_frame()
    assert rmse(clinic, clinic.filled, "weight") < 0.45 * rmse(clinic, linear, "weight")
    assert rmse(clinic, clinic.filled, "pulse") < 1.25
    assert (clinic.filled["mood"] == clinic.table["mood"]).mean() > 0.97


def test_intervals_are_as_narrow_as_the_related_rows_allow(clinic):
    lower, upper = (
        end["weight"] for end in clinic.imputer.intervals(clinic.holed, 0.9, clinic.holed)
    )
    gaps = clinic.holed["weight"].isna()
    assert 0.8 < clinic.table["weight"].between(lower, upper)[gaps].mean() < 0.99
    assert (upper - lower)[gaps].median() < 0.1 * clinic.table["weight"].std()


def test_a_constant_stays_so_even_where_it_was_never_recorded(clinic):
    draws = clinic.imputer.sample(clinic.holed, 3)  # a panel is its own reference
    for copy in [clinic.filled, *draws]:
        assert (copy.groupby("patient_id")[["height", "sex"]].nunique() == 1).all(axis=None)
        recorded = slice(2 * VISITS, None)
        assert copy[["height", "sex"]][recorded].equals(clinic.table[["height", "sex"]][recorded])
    assert len({copy["height"][0] for copy in draws}) == 3


def test_a_shift_moves_a_constant_only_where_it_was_never_recorded(clinic):
    plain, moved = (
        clinic.imputer.sample(clinic.holed, 1, clinic.holed, shift={"height": size})[0]["height"]
        for size in (0, 1)
    )
    expected = clinic.holed["height"].std() * (plain.index < 2 * VISITS)
    assert (moved - plain).tolist() == pytest.approx(expected.tolist(), rel=0.02)


def test_draws_of_a_run_of_gaps_are_as_smooth_as_the_series(clinic):
    inner = (clinic.table.index % VISITS > 2) & (clinic.table.index % VISITS < 10)
    holed = clinic.table.assign(weight=clinic.table["weight"].mask(inner))
    (drawn,) = clinic.imputer.sample(holed, 1, holed)
    bends = [t["weight"].diff().diff().shift(-1)[inner].std() for t in (drawn, clinic.table)]
    assert bends[0] < 1.6 * bends[1]


def test_shuffled_rows_and_batches_get_the_same_fills(clinic):
    shuffled = clinic.holed.sample(frac=1, random_state=0)
    expected = clinic.filled["weight"][shuffled.index].to_numpy()
    shuffled = shuffled.reset_index(drop=True)
    assert clinic.imputer.transform(shuffled, shuffled)["weight"].to_numpy() == pytest.approx(
        expected
    )
    batch = clinic.imputer.transform(shuffled[:50], clinic.holed)
    assert batch["weight"].to_numpy() == pytest.approx(expected[:50])


def test_without_a_reference_a_row_stands_alone(clinic):
    alone = clinic.imputer.transform(clinic.holed)
    assert rmse(clinic, alone, "weight") > 3
    one = clinic.holed[clinic.holed["weight"].isna()][:1]
    assert clinic.imputer.transform(one)["weight"].item() == pytest.approx(
        alone["weight"][one.index[0]]
    )


def test_a_prediction_does_not_read_its_own_cell(clinic):
    moved = clinic.table.copy()
    moved.loc[100, "pulse"] += 30
    predicted = clinic.imputer.predict(moved.drop(columns="pulse"), "pulse", moved)
    assert abs(predicted[100] - clinic.table["pulse"][100]) < 4


def test_odd_keys_are_filled(clinic):
    holed = clinic.holed.copy()
    holed.loc[30, "patient_id"], holed.loc[50, "patient_id"] = None, "alone"
    holed.loc[70, "seen"], holed.loc[90, "seen"] = pd.NaT, holed["seen"][91]
    holed.loc[[30, 50, 70, 90], "weight"] = np.nan
    with pytest.warns(UserWarning, match="patient_id"):
        filled = clinic.imputer.transform(holed, holed)
    assert filled[CELLS].notna().all(axis=None)
    assert (filled["weight"] - clinic.table["weight"])[[70, 90]].abs().max() < 4
    lower, upper = clinic.imputer.intervals(holed, 0.9, holed)
    assert (upper - lower)["weight"][[30, 50]].min() > 3


def test_a_saved_model_holds_no_key_and_fills_alike(clinic, tmp_path):
    clinic.imputer.save(tmp_path / "model")
    assert b"P0007" not in (tmp_path / "model").read_bytes()
    assert (
        Imputer.load(tmp_path / "model").transform(clinic.holed, clinic.holed).equals(clinic.filled)
    )


def test_keys_are_found_as_numbers_and_in_the_rows_order():
    table = make_clinic()
    plain = table.assign(patient_id=table.index // VISITS * 37 % 61, seen=table.index % VISITS)
    plain = plain.rename(columns={"patient_id": "a", "seen": "b"})
    assert found(plain.sample(frac=1, random_state=0)) == Keys("a", "b")
    assert found(table.drop(columns="seen")) == Keys("patient_id", "row order")
    assert found(table.drop(columns="seen").sample(frac=1, random_state=0)) == Keys("patient_id")
    assert found(table[["weight", "pulse"]]) == Keys(None, "row order")
    assert found(table, time=None) == Keys("patient_id")
    assert found(table, group=None, time=None) is None


def test_a_second_grouping_is_found_and_used():
    rng = np.random.default_rng(0)
    who, rater = rng.integers(50, size=600), rng.integers(30, size=600)
    score = rng.normal(size=50)[who] + rng.normal(size=30)[rater] + rng.normal(0, 0.2, 600)
    holed = pd.DataFrame({"subject": who, "rater": rater, "score": score})
    holed.loc[::5, "score"] = np.nan
    imputer = Imputer("fast", random_state=0, kinds=dict.fromkeys(holed.columns[:2], "identifier"))
    filled = imputer.fit(holed).transform(holed, holed)
    assert sorted(imputer.group_) == ["rater", "subject"]
    assert (filled["score"] - score)[::5].std() < 0.45


@pytest.mark.parametrize("by", [[], ["weight"], ["lake", "weight"], ["stage"]])
def test_nothing_is_found_in_independent_rows_sorted_with_blanks_last(fish, by):
    assert found(fish.holed.sort_values(by) if by else fish.holed) is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "patient"}, 'did you mean "patient_id"'),
        ({"time": "sex"}, "time needs numbers, dates or an order"),
        ({"group": "seen", "time": "seen"}, "both the group and the time"),
        ({"group": ["sex", "mood", "seen"]}, "two that cross"),
    ],
)
def test_bad_keys_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        Imputer(**options).fit(make_clinic())


def test_evaluate_hides_runs_and_shows_interpolation():
    table = make_clinic()
    runs = np.random.default_rng(0).random(len(table) // 4).repeat(4) < 0.2
    holed = table.assign(weight=table["weight"].mask(runs))
    result = evaluate(Imputer("fast", random_state=0), holed, 1)
    hidden = ~np.isnan(result.filled + result.observed)
    follows = (hidden[1:] & hidden[:-1]).sum(0) / hidden.sum(0).clip(min=1)
    assert follows[result.encoder.index("weight")] > 0.6 > follows[result.encoder.index("pulse")]
    pulse = result.scores.loc["pulse"]  # the mean of two cells errs by √1.5 times their noise
    assert pulse["error"] < pulse["interpolation_error"] == pytest.approx(1.25, abs=0.2)
    assert result.scores.loc["seen", "verdict"] == "a key, never hidden"
    page = render_page(result, "clinic")
    assert page.count("<polyline") == 3
    assert "P00" not in page


def test_the_audit_finds_a_jump_that_is_ordinary_for_the_column(clinic):
    table = clinic.table.copy()
    table.loc[[101, 305], "weight"] += [3, -3]
    table.loc[500, "sex"] = {"f": "m", "m": "f"}[table.loc[500, "sex"]]
    ranked = clinic.imputer.audit(table)
    worst = set(zip(ranked["row"][:4], ranked["column"][:4], strict=True))
    assert worst >= {(101, "weight"), (305, "weight"), (500, "sex")}


def test_a_series_that_touches_zero_is_not_taken_to_logarithms():
    rng = np.random.default_rng(0)
    growth = np.exp(rng.normal(0, 0.1, (400, 20)).cumsum(0))
    growth[100, 10:] = 0  # which comes back from the model's scale as a rounding error
    frame = pd.DataFrame(growth)
    schema, series = Encoder.fit(frame).schema, Series(np.c_[np.zeros(400), np.arange(400)])
    scaling = Scaling.fit(schema, growth)
    logs = Smoother.fit(schema, scaling, series, scaling.scale(schema, growth), 1000, rng).logs
    assert np.isnan(logs[10:]).all()
    assert np.isfinite(logs[:10]).any()


def test_a_label_that_changes_once_in_a_long_series_is_no_constant():
    rng = np.random.default_rng(0)
    level = rng.normal(size=400).cumsum()
    table = pd.DataFrame({"level": level, "regime": np.repeat(["before", "after"], 200)})
    holed = table.assign(regime=table["regime"].mask(rng.random(400) < 0.2))
    filled = Imputer("fast", random_state=0, time="row order").fit(holed).transform(holed, holed)
    assert (filled["regime"] == table["regime"]).mean() > 0.98


def test_new_rows_are_not_drawn_as_a_series_because_the_fitted_ones_were():
    level = np.random.default_rng(0).normal(size=400).cumsum()
    table = pd.DataFrame({"level": level, "twice": 2 * level + np.sin(level)})
    imputer = Imputer("fast", random_state=0, time="row order").fit(table)
    new = table.sample(60, random_state=0, ignore_index=True)
    new.loc[::3, "twice"] = np.nan
    (whole,), (first,) = imputer.sample(new, 1), imputer.sample(new[:1], 1)
    assert first["twice"][0] == pytest.approx(whole["twice"][0])


def test_evaluate_hides_the_last_visits_where_subjects_drop_out():
    table, rng = make_clinic(), np.random.default_rng(0)
    gone = table.index % VISITS >= rng.integers(6, 18, PATIENTS).repeat(VISITS)
    holed = table[["patient_id", "seen", "weight", "pulse"]].copy()
    holed.loc[gone, ["weight", "pulse"]] = np.nan
    encoder = Encoder.fit(holed)
    values = encoder.encode(holed)[:, : encoder.schema.targets]
    timeline = Timeline(Keys("patient_id", "seen"), encoder, holed, values)
    folds = timeline.in_runs(-np.isnan(values).astype(int), np.arange(len(holed)), 10, rng)
    weight, pulse = (folds[:, encoder.index(name)] for name in ("weight", "pulse"))
    assert (weight == pulse).all()
    for fold in range(3):
        lacking = ((weight == fold) | gone).reshape(PATIENTS, VISITS)
        assert lacking.sum() > gone.sum()
        assert (lacking[:, 1:] >= lacking[:, :-1]).all()
        assert not lacking[:, 0].any()


def test_a_growing_series_is_not_followed_or_drawn_far_past_all_its_values():
    rng, who = np.random.default_rng(0), np.repeat(np.arange(60), 8)
    size, visit = rng.normal(size=60)[who], np.tile(np.arange(8), 60)
    dose = np.exp(size + visit / 2 + rng.normal(0, 0.3, 480))
    table = pd.DataFrame({"id": who, "visit": visit, "dose": dose, "debt": np.exp(3 * size)})
    table["count"] = dose**2 * np.exp(rng.normal(0, 0.05, 480))
    imputer = Imputer("fast", random_state=0, group="id", time="visit", derived=False).fit(table)
    holed = table.copy()
    holed.loc[who == who[size.argmax()], ["dose", "count", "debt"]] *= [2, 4, np.nan]
    holed.loc[dose.argmax(), ["dose", "count"]] = 4 * dose.max(), np.nan
    most = np.fmax(holed.max(), table.max())
    assert (imputer.transform(holed, holed).max() / most).max() < 1.5
    assert (pd.concat(imputer.sample(holed, 20)).max() / most).max() < 5
