"""Times of day and blank cells, from a file and back."""

import datetime as dt
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tabdae import Imputer

MINUTES = np.random.default_rng(0).integers(8 * 60, 17 * 60, 200)
TIMES = [dt.time(*divmod(minute, 60)) for minute in MINUTES.tolist()]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Most of its times were blank. `sun` counts the minutes since midnight."""
    cells = [f"{time.hour}:{time.minute:02}" for time in TIMES[:80]] + [" "] * 120
    path = tmp_path_factory.mktemp("model") / "times.tabdae"
    Imputer("fast", random_state=0).fit(pd.DataFrame({"sun": MINUTES, "at": cells})).save(path)
    return path


def test_what_is_counted_as_filled_holds_a_time(tabdae, model):
    _, out, err = tabdae("fill", "-", "--model", model, stdin="sun,at\n545, \n600,9.12\n810,\n")
    assert out == "sun,at\n545,9:05\n600,9.12\n810,13:30\n"
    assert "Filled 2 cells" in err
    assert 'In at, the model could read no time of day in 1 cell: "9.12"' in err


def test_a_few_times_may_be_declared_a_quantity(tabdae):
    rows = "".join(f"{60 * hour},{hour:02}:00\n" for hour in [6, 14, 22] * 30)
    options = ("--kind", "at=date", "--bounds", "at=08:00..", "--effort", "fast")
    assert tabdae("fill", "-", *options, stdin=f"sun,at\n{rows}360,\n").out.endswith("360,08:00\n")


def test_a_workbook_gets_a_time(tabdae, model):
    book = openpyxl.Workbook()
    for row in [("sun", "at"), (600, dt.time(10)), (545, None)]:
        book.active.append(row)
    book.save("in.xlsx")
    tabdae("fill", "in.xlsx", "--model", model, "-o", "out.xlsx")
    assert openpyxl.load_workbook("out.xlsx").active["B3"].value == dt.time(9, 5)


@pytest.mark.parametrize("first", [dt.time(10), None])
def test_parquet_gets_a_time(tabdae, model, first):
    table = pa.table({"sun": [600, 545], "at": pa.array([first, None], pa.time32("ms"))})
    pq.write_table(table, "in.parquet")
    tabdae("fill", "in.parquet", "--model", model, "-o", "out.parquet")
    tabdae("fill", "in.parquet", "--model", model, "-o", "out.csv")
    assert pq.read_table("out.parquet").schema == table.schema
    assert pq.read_table("out.parquet")["at"].to_pylist() == [dt.time(10), dt.time(9, 5)]
    assert Path("out.csv").read_text() == "sun,at\n600,10:00:00\n545,09:05:00\n"
