from decimal import Decimal
from functools import reduce

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tabdae.table import sample as samples
from tabdae.table.encoder import Encoder
from tabdae.table.sample import Sample, Sampler

ROWS, SIZE = 40_000, 1000


@pytest.fixture(autouse=True)
def small_limit(monkeypatch):
    monkeypatch.setattr(samples, "MOST_ROWS", SIZE)


@pytest.fixture(scope="module")
def frame():
    """Sorted by time. In each of most columns, a row or two differ from all the rest."""
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "serial": np.arange(ROWS),
            "time": np.linspace(0, 1, ROWS),
            "bird": generator.choice(["crow", "gull"], ROWS),
            "shop_id": generator.integers(2, size=ROWS),
            "rating": generator.integers(2, 5, ROWS),
            "weight": generator.integers(20, 90, ROWS).astype(float),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(ROWS) // 100, "D"),
            "sparse": np.nan,
            "email": [f"p{number}@example.org" for number in range(ROWS)],
        }
    )
    frame.loc[31_000, "bird"], frame.loc[32_000, "shop_id"] = "dodo", 9
    frame.loc[[7, 39_000], "rating"], frame.loc[33_000, "weight"] = [1, 7], 50.5
    frame.loc[34_000, "day"] += pd.Timedelta(hours=5)
    frame.loc[35_000:35_019, "sparse"] = np.arange(20) / 7
    return frame


def fitted(frame):
    sample = Sampler(len(frame), 0).draw_all(frame)
    return sample, Encoder.fit(sample.frame, drawn_from=len(frame))


def test_kinds_labels_and_bounds_are_those_of_every_row(frame):
    encoder = fitted(frame)[1]
    assert encoder == Encoder.fit(frame)
    assert encoder.column("bird").categories == ("crow", "dodo", "gull")
    assert (encoder.column("rating").low, encoder.column("rating").high) == (1, 7)
    assert [encoder.column(name).kind for name in ("serial", "weight")] == ["identifier", "number"]


def test_training_rows_are_few_and_uniform_and_keep_what_is_rare(frame):
    sample, encoder = fitted(frame)
    learned = sample.learned(encoder)
    assert 0.9 * SIZE < len(learned) <= len(sample.frame) < 1.2 * SIZE
    assert learned["time"].quantile([0.1, 0.5, 0.9]).tolist() == pytest.approx(
        [0.1, 0.5, 0.9], abs=0.05
    )
    assert ("dodo" in {*learned["bird"]}, 9 in {*learned["shop_id"]}) == (True, True)
    assert learned["sparse"].count() == 20
    assert learned["rating"].max() == 4  # an extreme would weigh forty times its due


@pytest.mark.parametrize("length", [3001, 25_000])
def test_chunks_do_not_change_the_sample(frame, length):
    sampler = Sampler(ROWS, 0)
    drawn = [sampler.draw(frame[at : at + length], at) for at in range(0, ROWS, length)]
    whole = sampler.draw(frame, 0).frame.reset_index(drop=True)
    pd.testing.assert_frame_equal(reduce(Sample.merged, drawn).frame.reset_index(drop=True), whole)


def test_any_dtype_is_sampled():
    rows = np.arange(3 * SIZE)
    days = pd.Timestamp("1960-01-01") + pd.to_timedelta(rows % 50, "D")
    frame = pd.DataFrame(
        {
            "zoned": days.tz_localize("Europe/Zurich"),
            "arrow": pd.array(days.date, pd.ArrowDtype(pa.date32())),
            "wait": pd.to_timedelta(np.where(rows == 5, -1, rows % 9), "h"),
            "exact": [Decimal(-1 if row == 6 else int(row)) / 4 for row in rows],
            "level": pd.Categorical(rows % 3, ordered=True),
            "truth": pd.array(rows == 7, "boolean"),
            "lists": [[row] for row in rows],
        }
    ).mask(np.broadcast_to(rows[:, None] == 0, (len(rows), 7)))
    assert fitted(frame)[1] == Encoder.fit(frame)


def test_a_small_table_is_its_own_sample(frame):
    sample, encoder = fitted(small := frame[:SIZE])
    pd.testing.assert_frame_equal(sample.learned(encoder), small)


def test_a_categorical_stays_one_when_chunks_have_their_own_labels():
    sampler = Sampler(2, 0)
    first, second = (pd.DataFrame({"bird": pd.Categorical([bird])}) for bird in ("gull", "crow"))
    birds = sampler.draw(first, 0).merged(sampler.draw(second, 1)).frame["bird"]
    assert birds.cat.categories.tolist() == birds.tolist() == ["gull", "crow"]
