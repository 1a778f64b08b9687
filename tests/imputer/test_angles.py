"""An angle is predicted as well near any one direction as near another."""

import numpy as np
import pandas as pd
import pytest

from tabdae import Imputer

NOISE = 0.15  # of a unit vector's two measured parts, and so the least error in radians
DIRECTIONS = {
    "uniform": lambda rng, rows: rng.uniform(0, 360, rows),
    "peaked": lambda rng, rows: rng.normal(0, 35, rows),
    "opposed": lambda rng, rows: rng.normal(0, 20, rows) + rng.choice([0, 180], rows),
}


def winds(shape, seed, rows):
    rng = np.random.default_rng(seed)
    degrees = DIRECTIONS[shape](rng, rows).round() % 360
    east, north = rng.normal([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))], NOISE)
    return pd.DataFrame({"east": east, "north": north, "wind_dir": degrees})


def misses(degrees, truth):
    return np.abs((degrees - truth + 180) % 360 - 180)


def rms(errors):
    return np.sqrt((errors**2).mean())


def coverage(imputer, holed, truth, reference=None):
    low, high = (end["wind_dir"] for end in imputer.intervals(holed, 0.9, reference))
    return ((truth - low) % 360 <= (high - low) % 360)[holed["wind_dir"].isna()].mean()


@pytest.fixture(
    scope="module",
    params=[
        ("uniform", "fast", 1),
        ("uniform", "default", 2),
        ("peaked", "fast", 3),
        ("opposed", "fast", 4),
    ],
    ids=str,
)
def case(request):
    """An imputer, and rows that it has not seen."""
    shape, effort, seed = request.param
    holed = winds(shape, seed, 1200)
    holed.loc[:250, "wind_dir"] = np.nan
    return Imputer(effort, random_state=seed).fit(holed), winds(shape, 0, 600)


def test_fills_draws_and_the_stated_error_reach_the_noise(case):
    imputer, rows = case
    holed, truth, least = rows.assign(wind_dir=np.nan), rows["wind_dir"], np.degrees(NOISE)
    errors = misses(imputer.fill(holed)["wind_dir"], truth)
    assert errors.max() < 6 * least
    assert rms(errors) < 1.15 * least
    assert imputer.summary().loc["wind_dir", "error"] == pytest.approx(rms(errors), rel=0.2)
    drawn = imputer.sample(holed, 1)[0]["wind_dir"]
    assert rms(misses(drawn, truth)) == pytest.approx(2**0.5 * rms(errors), rel=0.15)


@pytest.mark.parametrize("lacking", [[], ["east"], ["east", "north"]], ids=str)
def test_intervals_cover_with_any_predictors(case, lacking):
    imputer, rows = case
    holed = rows.assign(**dict.fromkeys(["wind_dir", *lacking], np.nan))
    assert 0.83 < coverage(imputer, holed, rows["wind_dir"]) < 0.99


def test_with_nothing_known_draws_follow_the_column(case):
    imputer, rows = case
    tables = rows, imputer.sample(rows * np.nan, 1)[0]
    true, drawn = (np.histogram(t["wind_dir"], 8, (0, 360))[0] / len(rows) for t in tables)
    assert np.abs(drawn - true).sum() / 2 < 0.12


def test_an_angle_predicts_other_columns(case):
    imputer, rows = case
    filled = imputer.fill(rows.assign(east=np.nan, north=np.nan))
    assert (rms((filled - rows)[["east", "north"]]) < 1.15 * NOISE).all()


def test_the_audit_finds_a_turned_angle_and_lists_each_cell_once(case):
    imputer, rows = case
    rows = rows[:100].copy()
    rows.loc[0, "wind_dir"] = (rows.loc[0, "wind_dir"] + 180) % 360
    found = imputer.audit(rows)
    assert len(found) == rows.size
    assert found["row"][0] == 0


def test_a_series_is_interpolated_across_every_direction():
    rng, step = np.random.default_rng(0), 15
    truth = pd.Series(rng.normal(0, step, 1500).cumsum().round() % 360)
    holed = pd.DataFrame({"hour": range(1500), "wind_dir": truth.mask(rng.random(1500) < 0.15)})
    imputer = Imputer("fast", time="hour", random_state=0).fit(holed)
    errors = misses(imputer.fill(holed, holed)["wind_dir"], truth)[holed["wind_dir"].isna()]
    assert rms(errors) < step  # between two known cells, the least is step / √2
    assert errors.max() < 4 * step
    assert coverage(imputer, holed, truth, holed) == pytest.approx(0.9, abs=0.06)


def test_a_rule_on_an_angle_holds_of_its_row(case):
    imputer, rows = case
    rules = imputer.explain(rows, "east", inputs=rows[["east", "wind_dir"]].assign(north=0))["rule"]
    assert rules.str.contains("wind_dir").mean() > 0.99  # a row at the threshold may have none
    for rule, own in rules.groupby(rules):
        assert own.index.isin(rows.query(rule).index).all()


def test_an_angle_is_explained_in_its_own_degrees(case):
    imputer, rows = case
    why = imputer.explain(rows, "wind_dir", threshold=90, inputs=rows)
    assert why["sentence"].str.contains("is at least 90").equals(why["prediction"] >= 90)
    why = imputer.explain(rows, "wind_dir", inputs=rows)
    sides = why["sentence"].str.extract(r"is (anti)?clockwise of (\d+) ").dropna(how="all")
    turns = (why["prediction"][sides.index] - sides[1].astype(int)) % 360
    assert len(sides) == len(rows)
    assert (turns >= 180).equals(sides[0].notna())
