"""Parquet, one format into another, and the checks on an output."""

import os
from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tabdae.table.files import ReadOptions, check_writable, read_table, write_frame


def test_parquet_keeps_its_schema(tmp_path):
    grades = pa.DictionaryArray.from_arrays(
        pa.array([1, None], pa.int8()), ["lo", "hi"], ordered=True
    )
    columns = {
        "big": pa.array([2**60 + 1, None]),
        "small": pa.array([-999, 3], pa.int16()),
        "price": pa.array([Decimal("1.50"), None], pa.decimal128(5, 2)),
        "day": pa.array([date(2020, 1, 2), None]),
        "ok": pa.array([True, None]),
        "grade": grades,
        "land": pa.array(["NA", None]),
        "tags": pa.array([[1], None]),
    }
    pq.write_table(pa.table(columns, metadata={"by": "parks"}), tmp_path / "in.parquet")
    table = read_table(tmp_path / "in.parquet", ReadOptions(missing=[-999]))
    assert table.markers["small"] == {"-999": 1}
    fills = {"big": 5, "small": 4, "price": 2.126, "day": datetime(2020, 3, 4), "ok": False}
    filled = table.frame.fillna(fills | {"grade": "lo", "land": "KE"})
    table.write(tmp_path / "out.parquet", filled)

    before, after = (pq.read_table(tmp_path / f"{name}.parquet") for name in ("in", "out"))
    assert after.schema.equals(before.schema, check_metadata=True)
    assert after["grade"].chunk(0).dictionary.to_pylist() == ["lo", "hi"]
    assert [list(row.values()) for row in after.to_pylist()] == [
        [2**60 + 1, 4, Decimal("1.50"), date(2020, 1, 2), True, "hi", "NA", [1]],
        [5, 3, Decimal("2.13"), date(2020, 3, 4), False, "lo", "KE", None],
    ]


@pytest.mark.parametrize("source", [".csv", ".xlsx", ".parquet"])
@pytest.mark.parametrize("target", [".csv", ".tsv", ".xlsx", ".parquet"])
def test_any_format_is_written_as_any_other(tmp_path, source, target):
    frame = pd.DataFrame(
        {
            "code": ["007", "=1+1", None],
            "n": pd.array([1, None, 3], "Int64"),
            "x": [1.25, None, 2.5],
            "day": pd.to_datetime([None, "2020-01-02", "2020-03-04"]).as_unit("us"),
        }
    )
    write_frame(frame, tmp_path / f"in{source}")
    filled, extra = frame.bfill().ffill(), pd.DataFrame({"low": [0.2, 1.7, 3.0]})
    read_table(tmp_path / f"in{source}").write(
        tmp_path / f"out{target}", filled, extra, {"low": "n"}
    )
    table = read_table(tmp_path / f"out{target}")
    assert table.frame.to_dict("list") == filled.assign(low=[0, 2, 3]).to_dict("list")
    assert table.separator == {".csv": ",", ".tsv": "\t"}.get(target)


def test_a_frame_that_is_not_the_tables_is_refused(tmp_path):
    (tmp_path / "in.csv").write_text("town,area\nSion,1.5\nChur,\nBern,2\n")
    table = read_table(tmp_path / "in.csv")
    with pytest.raises(ValueError, match="3 rows, got 2"):
        table.write(tmp_path / "out.xlsx", table.frame[:2])
    with pytest.raises(ValueError, match='"area" 2 times'):
        table.write(tmp_path / "out.xlsx", table.frame, table.frame[["area"]])


def test_an_output_is_checked_beforehand(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("a\n1\n")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for name, message in [
        ("in.csv", "replace the input"),
        ("soft.csv", "replace the input"),
        ("hard.csv", "replace the input"),
        ("out.doc", "must end in"),
        ("out.xlsm", "no macros"),
        ("absent/out.csv", "folder must exist"),
        (".", "must be a file"),
    ]:
        with pytest.raises((ValueError, OSError), match=message):
            read_table(source).check_writable(tmp_path / name)
    check_writable(source, [source], overwrite_input=True)
    check_writable(tmp_path / "model.tabdae", [source, "-"], table=False)
    assert len(list(tmp_path.iterdir())) == 3


def test_an_unwritable_folder_is_found_beforehand(tmp_path):
    tmp_path.chmod(0o500)
    if os.access(tmp_path, os.W_OK):
        pytest.skip("this user may write anywhere")
    with pytest.raises(PermissionError, match="folder must be writable"):
        check_writable(tmp_path / "out.csv")
