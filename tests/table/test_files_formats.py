"""One format into another, and the checks on an output."""

import os

import pandas as pd
import pytest

from tabdae.table.files import check_writable, read_table, write_frame


@pytest.mark.parametrize("source", [".csv", ".xlsx", ".parquet", ".sav", ".dta"])
@pytest.mark.parametrize("target", [".csv", ".tsv", ".xlsx", ".parquet", ".zsav", ".dta"])
@pytest.mark.filterwarnings("ignore:.*does not keep the input's display formats")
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
