"""Workbooks, Parquet, one format into another, and the checks on an output."""

import os
import re
import zipfile
from datetime import date, datetime, timedelta
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.styles import Font
from openpyxl.worksheet.formula import ArrayFormula

from tabdae.table.files import ReadOptions, check_writable, read_table, write_frame


def save_sheet(path, rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(path)
    return path


@pytest.fixture
def workbook(tmp_path):
    def dress(sheet):
        sheet["A3"].font = Font(bold=True)
        sheet["A4"].data_type = "s"
        sheet["B4"].number_format = "0.000"
        sheet["F4"].number_format = "00000"
        sheet.parent.create_sheet("Other").append(["p", "q"])
        sheet.parent["Other"].append([1, 2])

    rows = [
        ["Parks"],
        [],
        ["note", "area", "opened", "twice", "free", "post"],
        ["=1+1", 1.234, datetime(2020, 1, 2), "=B4*2", True, 501],
        ["plain", 2.125, datetime(2020, 2, 3), 4.25, False, 10001],
        [None, "NA", None, None, None, None],
    ]
    return save_sheet(tmp_path / "in.xlsx", rows, dress)


def test_a_workbook_keeps_its_sheets_formats_and_formulas(workbook, tmp_path):
    table = read_table(workbook)
    assert (table.sheet, table.header_line, table.lines.tolist()) == ("Sheet", 3, [4, 5, 6])
    assert table.locked["twice"].tolist() == [0]
    fills = {"note": "=1+1", "area": 1.23456, "opened": datetime(2020, 1, 9), "twice": 3.0}
    filled = table.frame.fillna(fills | {"free": True, "post": "00501"})
    extra = pd.DataFrame({"=low": [None, None, 1.00049]})
    table.write(tmp_path / "out.xlsx", filled, extra, like={"=low": "area"})

    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    sheet = book["Sheet"]
    assert [c.value for c in sheet[6]] == ["=1+1", 1.235, datetime(2020, 1, 9), 3, True, 501, 1]
    assert [sheet[at].data_type for at in ("A4", "A6", "G3", "D4")] == ["s", "s", "s", "f"]
    assert (sheet["D4"].value, sheet["B6"].number_format) == ("=B4*2", "0.000")
    assert (sheet["A1"].value, sheet["A3"].font.bold, book["Other"]["B2"].value) == (
        "Parks",
        True,
        2,
    )


@pytest.mark.parametrize(
    ("kind", "stored", "style", "result"),
    [
        ("", "0.1234567890123456", "0.00", 0.1234567890123456),
        ("", "43832.5", "yyyy-mm-dd", datetime(2020, 1, 2, 12)),
        ("", "1.5", "[h]:mm", timedelta(hours=36)),
        (' t="str"', "=&lt;b&gt; &amp; é", "General", "=<b> & é"),
        (' t="b"', "0", "General", False),
        (' t="e"', "#DIV/0!", "General", "#DIV/0!"),
    ],
)
def test_formulas_keep_their_stored_results_on_every_sheet(tmp_path, kind, stored, style, result):
    def add_formulas(sheet):
        other = sheet.parent.create_sheet("Other")
        sheet.parent.calculation = None  # which some programs leave out
        sheet["C2"], other["A1"] = '=IF(B2<1,"",B2)', ArrayFormula("A1", "=Sheet!B2:B2")
        sheet["C2"].number_format = other["A1"].number_format = style

    rows = [["k", "x", "y"], ["a", 1.5], ["b", None]]
    bare = save_sheet(tmp_path / "bare.xlsx", rows, add_formulas)
    with zipfile.ZipFile(bare) as source, zipfile.ZipFile(tmp_path / "in.xlsx", "w") as target:
        for name in source.namelist():  # as a spreadsheet program would have saved it
            text = re.sub("(?=><f[ >])", kind, source.read(name).decode())
            target.writestr(name, re.sub("<v ?/>|<v></v>", f"<v>{stored}</v>", text))
    table = read_table(tmp_path / "in.xlsx")
    table.write(tmp_path / "out.xlsx", table.frame.fillna({"x": 2.5}))

    values = openpyxl.load_workbook(tmp_path / "out.xlsx", data_only=True)
    found = [values["Sheet"]["B3"], values["Sheet"]["C2"], values["Other"]["A1"]]
    assert [cell.value for cell in found] == [2.5, result, result]
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["C2"].value == '=IF(B2<1,"",B2)'


def test_a_sheet_is_chosen_by_name(workbook):
    assert list(read_table(workbook, ReadOptions(sheet="Other")).frame) == ["p", "q"]
    with pytest.raises(ValueError, match='no sheet "other"; did you mean "Other"'):
        read_table(workbook, ReadOptions(sheet="other"))


def test_a_cell_merged_down_holds_for_its_rows(tmp_path):
    rows = [["team", "n"], ["red", 1], [None, 2], ["blue", 3]]
    path = save_sheet(tmp_path / "in.xlsx", rows, lambda sheet: sheet.merge_cells("A2:A3"))
    assert read_table(path).frame["team"].tolist() == ["red", "red", "blue"]


def test_numbers_typed_as_text_are_filled_as_text(tmp_path):
    table = read_table(save_sheet(tmp_path / "in.xlsx", [["k", "x"], ["a", "1,50"], ["b", None]]))
    table.write(tmp_path / "out.xlsx", table.frame.fillna({"x": 2.0}))
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["B3"].value == "2,00"


@pytest.mark.parametrize("cell", ["12o5", "1,234", "1.234"])
def test_text_among_a_sheets_numbers_is_refused_by_row(tmp_path, cell):
    path = save_sheet(
        tmp_path / "in.xlsx", [["k", "x"], ["a", 1.5], ["b", cell], ["c", 2], ["d", 3]]
    )
    with pytest.raises(ValueError, match=f'row 3, column "x": "{cell}"'):
        read_table(path)


def test_a_vast_sheet_is_refused(tmp_path):
    path = save_sheet(tmp_path / "in.xlsx", [["a"]], lambda sheet: sheet.cell(10**6, 99, "x"))
    with pytest.raises(ValueError, match="10,000,000 cells at most"):
        read_table(path)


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


def test_a_frame_that_is_not_the_tables_is_refused(workbook, tmp_path):
    table = read_table(workbook)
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
