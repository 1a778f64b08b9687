from pathlib import Path

import pytest

from tabdae.imputer.advising import advisor

ONLY_AREA = "--target", "price", "--default-cost", "inf", "--cost", "area=0.2"


@pytest.fixture(autouse=True)
def short_practice(monkeypatch):
    monkeypatch.setitem(advisor._SETTINGS, "steps", 60)


@pytest.fixture
def survey(homes, tmp_path):
    """The first row lacks its price; the second has nothing that tells the price."""
    holed = homes.astype("str")
    holed.loc[0, "price"] = holed.loc[1, ["price", "area", "large", "built"]] = ""
    holed.to_csv(path := tmp_path / "survey.csv", index=False)
    return path


def test_each_row_that_lacks_the_target_is_advised(tabdae, survey):
    outcome = tabdae("advise", survey, *ONLY_AREA, "--effort", "fast")
    assert outcome.out == "new row: measure area\nrow 1: stop\nrow 2: measure area\n"


def test_the_table_comes_back_with_a_column_of_advice(tabdae, survey, homes_model, untrained):
    assert tabdae("advise", survey, *ONLY_AREA, "--model", homes_model, "-o", "out.csv").status == 0
    lines = [line.rpartition(",") for line in Path("out.csv").read_text().splitlines()]
    assert [line[0] for line in lines] == survey.read_text().splitlines()
    assert [line[2] for line in lines] == ["price_measure_next", "", "area", *[""] * 198]


def test_columns_that_a_new_table_lacks_are_unmeasured_at_their_costs(tabdae, homes_model):
    Path("new.csv").write_text("country,luck\nKE,0.3\nZA,-1.2\n")
    outcome = tabdae("advise", "new.csv", *ONLY_AREA, "--model", homes_model)
    assert outcome.out == "new row: measure area\nrow 1: measure area\nrow 2: measure area\n"


def test_earlier_advice_is_refused_before_training(tabdae, homes, untrained):
    homes.assign(price_measure_next="area").to_csv("advised.csv", index=False)
    outcome = tabdae("advise", "advised.csv", "--target", "price", "-o", "out.csv")
    assert (outcome.status, '"price_measure_next"' in outcome.err) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "Price"], 'did you mean "price"'),
        (["--target", "id"], "its kind is identifier"),
        (["--target", "price", "--cost", "areas=1"], 'did you mean "area"'),
        (["--target", "price", "--cost", "area"], "COLUMN=COST"),
        (["--target", "price", "--cost", "area=-1"], "got '-1'"),
        (["--target", "price", "--cost", "area=cheap"], "got 'cheap'"),
        (["--target", "price", "--default-cost", "nan"], "got 'nan'"),
        (["--target", "price", "-o", "survey.csv"], "--overwrite-input"),
    ],
)
def test_mistakes_are_refused_before_training(tabdae, survey, untrained, arguments, message):
    outcome = tabdae("advise", survey, *arguments)
    assert (outcome.status > 0, outcome.out) == (True, "")
    assert message in outcome.err
