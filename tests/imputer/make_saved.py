"""Write the files of the present format that `test_saved_formats.py` opens, from made-up fish.

Run it once for each new format: python tests/imputer/make_saved.py

The tables are odd on purpose: each oddity brings into play a constant that answers depend on.
"""

import json
import warnings
from contextlib import contextmanager
from dataclasses import MISSING, fields, replace
from io import StringIO
from unittest import mock

import numpy as np
import pandas as pd
from test_saved_formats import ANSWERS, CASES, OPTIONS, SAVED, SIZES, TAGS, read_rows, read_table

from tabdae import DRRN, PLSI, Imputer
from tabdae.imputer.warning import UnfilledWarning
from tabdae.model.experts import boosting
from tabdae.model.plan import Plan
from tabdae.storage import FORMAT
from tabdae.table.kinds import COLUMN_KINDS

WORDS = [
    ["small", "pale", "thin", "naïve", "isn't", "小さい魚", "छोटी"],
    ["long", "heavy", "dark", "Größe", "well-fed", "x2", "a"],
]
CASE_OPTIONS = {
    "rules": {
        "group": None,
        "time": None,
        "missing": {"lake": "Biel"},
        "applies": {"depth": "length > 12"},
        "derived": {"girth": "sqrt(length * tail)"},
    },
    "related": {"group": ["fish", "keeper"], "time": "visit"},
    "large": {
        "group": None,
        "time": None,
        "kinds": {"bay": "category"},
        "bounds": {"age": [0, 99]},
    },
    "pruned": {"group": None, "kinds": {"day": "identifier"}},
}


def make_fish(rows, rng):
    """Nearly every column follows `length`."""
    length = rng.uniform(10, 50, rows).round(2)

    def like_length(low, high):
        return np.rint(np.interp(length + rng.normal(0, 3, rows), [10, 50], [low, high])).astype(
            int
        )

    tail, start = (length / 5 + rng.normal(0, 1, rows)).round(2), pd.Timestamp("2021-03-20")
    lake = np.array(["Biel", "Thun", "Zürich"])[like_length(0, 2)]
    return pd.DataFrame(
        {
            "id": range(1, rows + 1),
            "length": length,
            "tail": tail,
            "total": (length + tail).round(2),
            "claim": ((length > 40) * rng.gamma(4, 25, rows)).round(2),
            "fixed": 2.5,
            "price": (3 * length + rng.normal(0, 5, rows)).round(2),
            "eggs": like_length(20, 300),
            "stars": like_length(1, 5),
            "size": np.array(SIZES)[like_length(0, 2)],
            "lake": [lake[0].lower(), *lake[1:]],
            "zip": 1000 * like_length(1, 3),
            "tag": like_length(0, len(TAGS) - 1),
            "adult": like_length(0, 1).astype(bool),
            "born": start - pd.to_timedelta(like_length(30, 200), "D"),
            "caught": start.tz_localize("UTC") + pd.to_timedelta(like_length(0, 300), "h"),
            "kept": pd.to_timedelta(like_length(1, 50), "min"),
            "fed": [f"{m // 60 % 24}:{m % 60:02}" for m in 15 * like_length(84, 108)],
            "note": [" ".join(rng.choice(WORDS[side], 4)) for side in like_length(0, 1)],
            "spare": np.nan,
        }
    )


def with_rules(fish):
    """A column for each kind of rule, and for each way in which values are restricted."""
    born, eggs, lot = pd.to_datetime(fish["born"]), fish["eggs"], fish["id"]
    return fish[["length", "tail", "total", "adult", "lake"]].assign(
        eggs=eggs.where(fish["adult"]),
        price=fish["price"] * fish["adult"],
        born=born,
        named=born + pd.to_timedelta(eggs % 30, "D"),
        stars=fish["stars"].mask(eggs % 9 == 0, 99),
        heading=(3 * fish["length"] - 90).round() % 360,
        wind=(9 * fish["length"] + eggs % 23 * 8).round(1) % 360,
        bearing=(2 * fish["length"] + eggs % 7 - 50).round(1) % 360,
        lead=(fish["tail"] / 4).round(2).astype("str").mask(fish["tail"] < 4, "<1"),
        status=np.array([200, 301, 404, 500, -999])[lot % 5],
        mesh=np.array([7, 14, 28, 90])[fish["stars"].clip(1, 4) - 1],
        score=(3 * fish["length"] + eggs % 17).round().clip(upper=100),
        depth=(eggs % 41 + 2.5).where(fish["length"] > 12),
        girth=(fish["length"] * fish["tail"].abs()).pow(0.5).round(2),
        released=(lot * 7919 % 1000).astype(float),
        returned=lot * 7919 % 1000 + eggs % 13 / 10,
        fee=[f"${number:,.2f}" for number in 40 * fish["price"]],
        stocked=(born - pd.to_timedelta(60 * eggs, "D")).dt.strftime("%d/%m/%y"),
        seen=[f"{hour % 12 + 1}:{hour % 4 * 15:02} {'AP'[hour // 12]}M" for hour in eggs // 16],
    )


def with_gaps(rows, rng):
    """The first row hides nothing, and the last everything."""
    return rows.mask(rng.random(rows.shape) < np.linspace(0, 1, len(rows))[:, None] ** 2)


def rules_tables(rng):
    """Like the next three, it gives a table to learn, rows with gaps, and a reference."""
    table = with_rules(make_fish(424, rng))
    rows = table[:24].mask(np.arange(24)[:, None] % 6 == np.arange(table.shape[1]) % 6)
    rows.loc[1:3, "stocked"] = ["01/01/43", "01/01/44", "01/01/45"]  # where its century turns
    reference = table.iloc[[*range(24, 144), *[24] * 8]]  # with copies, which count once
    return table[24:], pd.concat([rows, with_gaps(table[:12], rng)]), reference


def related_tables(rng):
    """Fish that grow over uneven visits; two of them for longer than a prediction looks back."""
    fish = np.repeat(np.arange(42), [90, 90, *[8] * 40])
    visit = pd.Series(rng.choice([1, 1, 2, 5], len(fish))).groupby(fish).cumsum().to_numpy()
    size, keeper = rng.normal(size=42), rng.integers(6, size=len(fish))
    size[-1] = 6  # far from all others

    def noise(deviation):
        return rng.normal(0, deviation, len(fish))

    appetite = np.sin(visit / 4 + 3 * size[fish]) + noise(0.15)
    table = pd.DataFrame(
        {
            "fish": fish,
            "visit": visit,
            "keeper": keeper,
            "length": np.exp(3 + size[fish] / 2 + visit / 100 + noise(0.01)),
            "feed": appetite + size[fish] + keeper / 3 + np.cos(visit) / 2,
            "pulse": 60 + 5 * rng.normal(size=42)[fish] + 3 * appetite + noise(2),
            "drift": pd.Series(noise(1)).groupby(fish).cumsum(),
            "lice": np.exp(4 + size[fish] / 2 + noise(1.8)),
            "mood": np.array(["calm", "shy", "wild"])[np.digitize(appetite, [-0.4, 0.4])],
            "lake": np.array(["Biel", "Thun", "Zürich"])[np.digitize(size, [-0.4, 0.4])][fish],
            # Constants that the other columns tell ever less of.
            **{f"gene{n}": (size + rng.normal(0, n / 10, 42))[fish] for n in (0, 4, 20, 500)},
        }
    ).round(3)
    table.loc[fish >= 38, "lake":] = np.nan  # never recorded
    keys = ["fish", "visit", "keeper"]
    holed = table.mask((rng.random(table.shape) < 0.3) & ~table.columns.isin(keys))
    rows = holed[::-16]
    reference = table.drop(rows.index)
    # One fish leaps about, which leaves its gaps more doubtful than any that were learned.
    leaping = reference.index[reference["fish"] == 3]
    reference.loc[leaping, "length"] = np.resize([1, 400], len(leaping))
    unseen = table.loc[leaping[:2], keys].assign(visit=[0, 40])
    return table, pd.concat([rows, unseen]), reference


def large_tables(rng):
    """So many rows that they are searched in part, and more labels than the Gaussian takes."""
    count = 4700
    east, north = rng.uniform(0, 20, (2, count)).round(1)

    def noise(deviation):
        return rng.normal(0, deviation, count)

    table = pd.DataFrame(
        {
            "east": east,
            "north": north,
            "bay": (20 * east.clip(max=19.9).astype(int) + north.clip(max=19.9).astype(int)),
            "depth": (np.sin(east) * np.cos(north) * 5 + noise(0.3)).round(1),
            "tide": (east + north + noise(0.8)).round(1),
            "catch": np.exp(east / 4 + noise(1.5)).round(1) + 0.1,
            "age": (2 * east + 3 * north + noise(5)).clip(0, 99).round(),
            "salt": np.where(east < 2, east + north / 4 + noise(1), np.nan).round(1),  # shifted
            "rare": np.where(np.arange(count) % 1000 == 99, east + noise(1), np.nan).round(1),
            "scarce": np.where(np.arange(count) % 450 == 99, north + noise(1), np.nan).round(1),
        }
    )
    # So rarely other than 0 that it then lies farther out than the search tells apart.
    table["surge"] = np.select([table.index % 300 == 60, table.index % 300 == 210], [-9.0, 9.0])
    typos = table.index % 50 == 0
    table.loc[typos, "tide"] += rng.choice([-1, 1], typos.sum()) * rng.uniform(3, 20, typos.sum())
    rows = with_gaps(table.iloc[[48, *range(23)]], rng)
    rows.iloc[0, 3] = np.nan  # like the row that the reference repeats
    odd = table[24:36].assign(age=np.nan, north=np.nan, bay=np.nan)
    odd["tide"] += np.geomspace(2, 300, len(odd)).round()
    slips = table[36:48].assign(east=np.nan, depth=np.nan)
    slips["tide"] -= np.geomspace(4, 300, len(slips)).round()
    surging = table[:8].assign(depth=np.nan, catch=np.nan, surge=[-9, 9] * 4)
    table.loc[4000:, "surge"] = np.linspace(-9, 9, count - 4000)  # in the reference alone
    table = table.round(1)
    reference = table.iloc[[*range(48, count), *[48] * 80]]
    return table[48:4000], pd.concat([rows, odd, slips, surging]).round(1), reference


def pruned_tables(rng):
    """Only neighbours can tell `depth`, only adjacent days `level`, and neither `noise`."""
    count = 900
    site, day = rng.integers(40, size=count), np.arange(count)
    east, depth = rng.normal(size=(2, 40))[:, site]
    level, noise = np.sin(day / 9) + rng.normal(0, 0.1, count), rng.normal(size=count)
    table = pd.DataFrame({"day": day, "east": east, "depth": depth, "level": level})
    table = table.assign(noise=noise, loud=noise + rng.normal(0, 0.5, count) > 0).round(2)
    rows = table[:200:10]
    return table, with_gaps(rows, rng).assign(day=rows["day"]), table[:200].drop(rows.index)


@contextmanager
def small_models(members, **more):
    """Narrow networks and shallow trees have the form of any others, in a tenth of the bytes."""
    choose, start = Plan.choose, DRRN.__init__

    def narrow_plan(*args, **options):
        plan = choose(*args, **options)
        return replace(plan, members=members, blocks=2, width=8, boosting_rounds=3, **more)

    def narrow_agent(*args, **settings):
        start(*args, **settings | {"hidden": (8, 8)})

    with (
        mock.patch.object(Plan, "choose", narrow_plan),
        mock.patch.object(DRRN, "__init__", narrow_agent),
        mock.patch.object(boosting, "_DEPTH", 3),
    ):
        yield


def write_fish(folder, rng):
    """An imputer with every kind of column, an advisor and a text index."""
    make_fish(120, rng).to_csv(folder / "reference.csv", index=False)
    rows = make_fish(8, rng)
    rows.loc[1, "note"] = "pale " * 1600 + "dark " * 800  # longer than is read
    rows.loc[2:, "note"] += " " + rows["note"][7] + " pale long"  # topics that are slow to settle
    with_gaps(rows, rng).to_csv(folder / "rows.csv", index=False)
    table = read_rows(folder / "reference.csv")
    Imputer(**OPTIONS).fit(table).save(folder / "imputer.tabdae")
    few = table[["length", "tail", "eggs", "lake", "stars", "price"]]
    imputer = Imputer("fast", random_state=0, device="cpu").fit(few)
    costs = {"length": 0.2, "stars": 2, "lake": 2.01}  # on either side of what is affordable
    imputer.advisor(few, "price", costs=costs).save(folder / "advisor.tabdae")
    # Untempered, the topics of a query are slow to settle.
    PLSI((2, 8), beta=1, random_state=0).fit(table["note"][:24]).save(folder / "index.tabdae")


def write_label_advisor(folder, rng):
    """For a target with more labels than the agent reads."""
    table = make_fish(400, rng)[["length", "tail", "eggs"]]
    table["reef"] = [f"reef {size:.0f}" for size in table["length"] + rng.normal(0, 0.5, 400)]
    imputer = Imputer("fast", random_state=0, device="cpu", kinds={"reef": "category"}).fit(table)
    imputer.advisor(table, "reef", costs=0.002).save(folder / "label_advisor.tabdae")


def write_text_agent(folder):
    """An advisor's agent reads vectors, so only this one depends on how words are hashed."""
    pond = {"text": "A dark pond.", "actions": [{"text": "cast", "next": 1}]}
    story = {"states": [pond, {"text": "A fish!", "reward": 1}]}
    DRRN(hidden=(2,), steps=5).fit(story).save(folder / "agent.tabdae")


def write_case(folder, name, table, rows, reference):
    rows.to_csv(folder / f"{name}_rows.csv", index=False)
    undated = {"method": "gzip", "mtime": 0}
    reference.to_csv(folder / f"{name}_reference.csv.gz", index=False, compression=undated)
    imputer = Imputer("fast", random_state=0, device="cpu", **CASE_OPTIONS[name])
    imputer.fit(read_table(StringIO(table.to_csv(index=False))))
    imputer.save(path := folder / f"{name}.tabdae")
    if name == "rules":
        Imputer.load(path, missing={"status": 500}).save(path)  # a label that it has learned


def unused(folder):
    """The kinds of column, fields of columns and constraints, and rare parts that no file uses."""
    fits = [Imputer.load(folder / f"{name}.tabdae").fitted_ for name in (*CASES, "imputer")]
    columns = [column for fitted in fits for column in fitted.encoder.columns]
    rules = fits[0].model.constraints
    used = {}
    for record in (*columns, rules, *rules.gates):
        for field in fields(record):
            name, value = f"{type(record).__name__}.{field.name}", getattr(record, field.name)
            used[name] = used.get(name) or field.default is MISSING or value != field.default
    large = fits[2].model
    used["wide labels"] = "outside" in large.experts.autoencoder.weights
    used["covariate shift"] = len(large.covariate_shift.targets)
    pruned = fits[3].model.experts
    used["pruned neighbours"] = 0 < pruned.neighbours.answered.mean() < 1
    used["pruned related rows"] = 0 < pruned.related.roles.answered.mean() < 1
    used["a column that is not serial"] = not pruned.related.smoother.serial.all()
    lacking = {*COLUMN_KINDS} - {column.kind for column in columns}
    return sorted(lacking | {name for name in used if not used[name]})


def main():
    warnings.filterwarnings("ignore", category=UnfilledWarning)
    folder, rng = SAVED / f"format{FORMAT}", np.random.default_rng(0)
    folder.mkdir(parents=True)  # the files of a released format must never be written anew
    write_text_agent(folder)
    with small_models(members=2):
        write_fish(folder, rng)
    with small_models(members=1):
        write_label_advisor(folder, rng)
        write_case(folder, "rules", *rules_tables(np.random.default_rng(1)))
        write_case(folder, "related", *related_tables(np.random.default_rng(2)))
        write_case(folder, "large", *large_tables(np.random.default_rng(3)))
    with small_models(members=1, least_gain=0.1):
        write_case(folder, "pruned", *pruned_tables(np.random.default_rng(4)))
    assert not unused(folder), f"no saved file holds {unused(folder)}"
    answers = {part: answer(folder) for part, answer in ANSWERS.items()}
    (folder / "answers.json").write_text(json.dumps(answers, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
