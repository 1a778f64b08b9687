"""Files that an earlier version saved still open, and still give the answers that they gave then.

Those of the present format give the same digits. Older ones are migrated, and are as accurate.
So a change to a constant that a saved model was trained or calibrated with fails here.

`make_saved.py` wrote them. If a test here fails, migrate in `storage.load`; never write them again.
"""

import datetime as dt
import json
from decimal import Decimal
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors

from tabdae import DRRN, PLSI, Imputer
from tabdae.imputer.advising import Advisor
from tabdae.schema import SMOOTHING
from tabdae.storage import FORMAT

pytestmark = pytest.mark.filterwarnings("ignore::tabdae.imputer.warning.UnfilledWarning")

SAVED = Path(__file__).parent / "saved"
SIZES = ["small", "medium", "large"]
# A label of each type that has a saved form of its own.
TAGS = [
    dt.datetime(2021, 3, 4, 5, 6),
    dt.date(2021, 3, 5),
    dt.time(9, 30),
    dt.timedelta(hours=3),
    Decimal("1.50"),
    b"\xff",
    (1, "a"),
    pd.Period("2021Q1"),
    pd.Interval(0, 2),
]
KINDS = {
    "number": ["length", "tail", "total", "claim", "fixed", "price"],
    "count": ["eggs", "stars"],
    "ordinal": ["size"],
    "category": ["lake", "zip", "tag"],
    "boolean": ["adult"],
    "date": ["born", "caught", "kept", "fed"],
    "text": ["note"],
    "identifier": ["id"],
    "empty": ["spare"],
}
OPTIONS = {
    "effort": "fast",
    "random_state": 7,
    "device": "cpu",
    "kinds": {"zip": "category"},
    "bounds": {"eggs": [0, 400]},
    "exclude": ["price"],
    "gce_q": 0.2,
}
# The further imputers that format 2 brought, and the columns whose probabilities are recorded.
CASES = {
    "rules": ["lake", "stars", "mesh"],
    "related": ["lake", "mood"],
    "large": ["bay", "age"],
    "pruned": ["loud"],
}


def read_rows(path):
    rows = pd.read_csv(path, dtype={"adult": "boolean"})
    return rows.assign(
        size=pd.Categorical(rows["size"], SIZES, ordered=True),
        tag=rows["tag"].map(dict(enumerate(TAGS))),
        born=pd.to_datetime(rows["born"]).dt.date,
        caught=pd.to_datetime(rows["caught"], utc=True).dt.tz_convert("Europe/Zurich"),
        kept=pd.to_timedelta(rows["kept"]),
    )


def imputer_answers(folder, lend):
    imputer, rows = Imputer.load(folder / "imputer.tabdae"), read_rows(folder / "rows.csv")
    reference = read_rows(folder / "reference.csv") if lend else None
    lower, upper = imputer.intervals(rows, 0.9, reference)
    return plain(
        fills=imputer.transform(rows, reference),
        lower=lower,
        upper=upper,
        errors=imputer.summary(lend)[["error", "naive_error"]],
        **{
            name: imputer.predict_proba(rows, name, reference) for name in ("lake", "adult", "size")
        },
    )


def read_table(path):
    return pd.read_csv(path, dtype={"adult": "boolean", "lead": "string"})


def read_case(folder, name):
    """An imputer, rows with gaps, and a reference."""
    tables = (read_table(folder / f"{name}_{part}") for part in ("rows.csv", "reference.csv.gz"))
    return Imputer.load(folder / f"{name}.tabdae"), *tables


def case_answers(folder, name, lend):
    imputer, rows, reference = read_case(folder, name)
    lent = imputer.lend(reference) if lend else None
    lower, upper = imputer.intervals(rows, 0.9, lent)
    return plain(
        fills=imputer.set_params(fill_censored=True).fill(rows, lent),
        lower=lower,
        upper=upper,
        errors=imputer.summary(lend)[["error", "naive_error"]],
        **{column: imputer.predict_proba(rows, column, lent).iloc[:, :5] for column in CASES[name]},
    )


def line_answers(folder):
    """An interval would hide a small change in a remainder, which is small beside its cell."""
    model = Imputer.load(folder / "rules.tabdae").fitted_.model
    levels = np.linspace(0, 1, 41)
    zeros = np.zeros((len(levels), model.schema.targets))
    quantiles = [line.predict(zeros, levels) for line in model.constraints.lines]
    return plain(remainders=pd.DataFrame(quantiles).T)


def advisor_answers(folder):
    advisor = Advisor.load(folder / "advisor.tabdae")
    rows = read_rows(folder / "rows.csv").drop(columns=advisor.target)
    return plain(
        advice=pd.DataFrame({"next": advisor.advise(rows), "target": advisor.predict(rows)}),
        costs=pd.DataFrame([advisor.costs]),
        plan=pd.DataFrame({"columns": advisor.plan}),
    )


def agent_answers(folder, name):
    """Advice is one choice among few, which would hide a small change in what the agent reads."""
    advisor = Advisor.load(folder / f"{name}.tabdae")
    strategy, rows = advisor._strategy, pd.read_csv(folder / "reference.csv")
    rows = rows.reindex(columns=strategy.fitted.model.schema.names).assign(
        **{advisor.target: np.nan}
    )
    rows = rows.mask((np.arange(len(rows))[:, None] >> np.arange(rows.shape[1])) % 2 == 0)
    values = strategy.fitted.query(rows[:32]).values
    far = values[:8] * np.where(np.arange(values.shape[1]) == 0, 20, 1)  # very doubtful guesses
    worth = strategy._worth(np.vstack([values, far]))
    return plain(advice=advisor.advise(rows).to_frame(), worth=pd.DataFrame(worth))


def text_agent_answers(folder):
    values = DRRN.load(folder / "agent.tabdae").values(["A dark pond.", "Größe"], ["cast", "go on"])
    return plain(values=pd.DataFrame(values))


def index_answers(folder):
    index = PLSI.load(folder / "index.tabdae")
    return plain(scores=pd.DataFrame(index.similarity(["long heavy fish", "pale"]).T))


def topic_answers(folder):
    notes = read_rows(folder / "reference.csv")["note"][-16:]
    return plain(mixtures=pd.DataFrame(PLSI.load(folder / "index.tabdae").transform(notes)))


def plain(**frames):
    """A list for each column: of floats if it has a float dtype, or else of strings."""

    def column(cells):
        form = (lambda cell: float(f"{cell:.6g}")) if cells.dtype.kind == "f" else str
        return [None if pd.isna(cell) else form(cell) for cell in cells]

    return {
        f"{title}: {name}": column(cells)
        for title, frame in frames.items()
        for name, cells in frame.items()
    }


def near(cells):
    """Processors round differently, but by far less than this."""
    usual = np.median([abs(cell) for cell in cells if isinstance(cell, float)] or 0)
    close = partial(pytest.approx, rel=1e-4, abs=1e-4 * usual + 1e-6)
    return [close(cell) if isinstance(cell, float) else cell for cell in cells]


ANSWERS = {
    "alone": partial(imputer_answers, lend=False),
    "with a reference": partial(imputer_answers, lend=True),
    "lines": line_answers,
    "advisor": advisor_answers,
    "agent for a number": partial(agent_answers, name="advisor"),
    "agent for a label": partial(agent_answers, name="label_advisor"),
    "agent for texts": text_agent_answers,
    "text index": index_answers,
    "topics": topic_answers,
    **{f"{name} alone": partial(case_answers, name=name, lend=False) for name in CASES},
    **{f"{name} with a reference": partial(case_answers, name=name, lend=True) for name in CASES},
}


@pytest.fixture(params=range(1, FORMAT + 1))
def folder(request):
    return SAVED / f"format{request.param}"


def test_an_imputer_keeps_its_kinds_options_and_labels(folder):
    imputer = Imputer.load(folder / "imputer.tabdae")
    assert imputer.kinds_ == {name: kind for kind, names in KINDS.items() for name in names}
    assert imputer.get_params() == Imputer(**OPTIONS).get_params()
    assert set(imputer.predict_proba(read_rows(folder / "rows.csv"), "tag")) == set(TAGS)


def test_an_imputer_keeps_an_exact_relation(folder):
    rows = read_rows(folder / "reference.csv")
    totals = Imputer.load(folder / "imputer.tabdae").predict(rows, "total")
    assert totals.tolist() == pytest.approx(rows["length"] + rows["tail"])


def test_the_saved_shares_of_labels_give_back_their_counts():
    """As the audit works them out, to tell which labels are rare."""
    folder = SAVED / f"format{FORMAT}"
    fitted, rows = (
        Imputer.load(folder / "imputer.tabdae").fitted_,
        read_rows(folder / "reference.csv"),
    )
    shares = fitted.model.experts.frequencies[
        fitted.model.schema.category_span(fitted.target("zip"))
    ]
    counts = shares * (len(rows) + SMOOTHING * len(shares)) - SMOOTHING
    assert sorted(counts) == pytest.approx(sorted(rows["zip"].value_counts()), abs=1e-3)


@pytest.mark.parametrize("version", range(2, FORMAT + 1))
def test_an_imputer_keeps_its_rules(version):
    imputer, _, rows = read_case(SAVED / f"format{version}", "rules")
    filled = imputer.fill(rows.assign(total=np.nan, price=np.nan, named=None))
    assert (imputer.codes_["stars"], imputer.kinds_["heading"]) == ([99], "angle")
    assert filled["total"].tolist() == pytest.approx(rows["total"])
    assert filled["eggs"].isna().equals(filled["price"] == 0)
    assert (pd.to_datetime(filled["named"]) >= pd.to_datetime(filled["born"])).all()
    assert "Biel" not in set(filled["lake"])


@pytest.mark.parametrize("version", range(2, FORMAT + 1))
def test_an_imputer_keeps_what_it_learned_of_related_rows(version):
    imputer, _, rows = read_case(SAVED / f"format{version}", "related")
    rows = rows[rows["fish"] != 3]  # whose length leaps about
    holed = rows.assign(**rows[["length", "lake"]].mask(rows["visit"] == 2))
    filled, known = imputer.transform(holed, holed), rows[["length", "lake"]].dropna()
    assert (imputer.group_, imputer.time_) == (["fish", "keeper"], "visit")
    assert filled["length"][known.index].tolist() == pytest.approx(known["length"], rel=0.1)
    assert filled["lake"][known.index].equals(known["lake"])


def field_paths(path):
    """Such as "/fitted/model/counts", for all that a file holds."""

    def paths(node, above):
        if isinstance(node, dict):
            return {above}.union(*(paths(child, f"{above}/{name}") for name, child in node.items()))
        children = node if isinstance(node, list) else []
        return {above}.union(*(paths(child, above) for child in children))

    with safetensors.safe_open(path, "numpy") as file:
        return paths(json.loads(file.metadata()["tabdae"])["record"], "")


@pytest.mark.parametrize("name", ["imputer", *CASES, "advisor", "index", "agent"])
def test_no_saved_field_is_passed_over(name, tmp_path):
    """A field that is renamed, and has a default, would lose its value without an error."""
    path = SAVED / f"format{FORMAT}/{name}.tabdae"
    kind = {"advisor": Advisor, "index": PLSI, "agent": DRRN}.get(name, Imputer)
    kind.load(path).save(tmp_path / name)
    assert not field_paths(path) - field_paths(tmp_path / name)


def recorded(folder):
    return json.loads((folder / "answers.json").read_text())


@pytest.mark.parametrize(
    ("version", "part"),
    [*((FORMAT, part) for part in ANSWERS), *((older, "text index") for older in range(1, FORMAT))],
)
def test_the_answers_are_those_that_were_recorded(version, part):
    folder = SAVED / f"format{version}"
    expected = {name: near(cells) for name, cells in recorded(folder)[part].items()}
    assert ANSWERS[part](folder) == expected


@pytest.mark.parametrize("part", ["alone", "with a reference", "advisor"])
@pytest.mark.parametrize("version", range(1, FORMAT))
def test_a_migrated_model_gives_nearly_the_answers_that_it_gave(version, part):
    """But for the last rows, all but empty, whose intervals were too narrow in format 1."""
    folder = SAVED / f"format{version}"
    before, after = recorded(folder)[part], ANSWERS[part](folder)
    assert before.keys() == after.keys()
    deviations, labels = read_rows(folder / "reference.csv").std(numeric_only=True), []
    for name, cells in before.items():
        title, column = name.split(": ")
        if any(isinstance(cell, float) for cell in cells):
            slack = {"fills": 0.1, "lower": 0.8, "upper": 0.8, "errors": 0}.get(title, 0.15)
            slack *= (
                deviations["price" if title == "advice" else column]
                if column in [*deviations.index, "target"]
                else 1
            )
            assert after[name][:6] == pytest.approx(cells[:6], abs=slack + 1e-6), name
        elif column not in KINDS["date"]:
            labels += [old == new for old, new in zip(cells, after[name], strict=True)]
    assert sum(labels) > 0.95 * len(labels)


def test_a_model_of_format_1_errs_as_little_as_it_did():
    """The figures are from the version that saved it."""
    imputer = Imputer.load(SAVED / "format1/imputer.tabdae")
    rows = read_rows(SAVED / "format1/reference.csv")
    names = ["length", "tail", "claim", "price", "eggs", "stars"]
    for reference, before in [(None, 0.2301), (rows, 0.2202)]:
        misses = [(imputer.predict(rows, n, reference) - rows[n]) / rows[n].std() for n in names]
        assert np.mean(np.sqrt(np.mean(np.square(misses), 1))) < 1.02 * before
