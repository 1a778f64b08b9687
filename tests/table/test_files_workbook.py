"""Workbooks: how their cells are read, and how fills are stored."""

import re
import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from openpyxl.styles import Font, PatternFill
from openpyxl.worksheet.formula import ArrayFormula

from tabdae.table.files import ReadOptions, read_table, write_frame

WORKBOOKS = Path(__file__).parents[3] / "shared" / "data" / "workbooks"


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


def save_column(path, cells, code, **settings):
    """Beside a column of names, `cells` in the number format `code`; None leaves a cell out."""
    with xlsxwriter.Workbook(path, settings) as book:
        sheet, style = book.add_worksheet(), book.add_format({"num_format": code})
        sheet.write_row(0, 0, ["k", "x"])
        for row, cell in enumerate(cells, 1):
            sheet.write(row, 0, f"k{row}")
            if cell is not None:
                sheet.write(row, 1, cell, style)
    return path


def filled_sheet(path, value):
    table = read_table(path)
    table.write(path.with_name("out.xlsx"), table.frame.fillna({"x": value}))
    return openpyxl.load_workbook(path.with_name("out.xlsx")).active


@pytest.mark.parametrize("from_1904", [False, True])
@pytest.mark.parametrize(
    ("code", "cells", "fill"),
    [
        ("d-mmm-yy", [datetime(2020, 1, 2), datetime(1999, 12, 31)], datetime(2010, 5, 6)),
        (22, [datetime(2020, 1, 2, 3, 4), datetime(2020, 1, 3)], datetime(2020, 1, 2, 9, 30)),
        ("[h]:mm", [timedelta(hours=36), timedelta(minutes=90)], timedelta(hours=49, minutes=5)),
        ("[mm]:ss", [timedelta(seconds=75), timedelta(seconds=9)], timedelta(seconds=61)),
        ('0.0 "days";[Red]0.0', [1.5, 2.5], 3.5),
        ("0.00E+00", [0.1234567890123456, 2.5], 1.25),
    ],
)
def test_a_fill_is_stored_as_its_column_is(tmp_path, code, cells, fill, from_1904):
    path = save_column(tmp_path / "in.xlsx", [*cells, None], code, date_1904=from_1904)
    assert read_table(path).frame["x"].dropna().tolist() == cells
    sheet = filled_sheet(path, fill)
    assert (sheet["B4"].value, sheet["B4"].number_format) == (fill, sheet["B2"].number_format)


def test_times_that_pass_a_day_are_durations_in_any_format(tmp_path):
    path = save_column(tmp_path / "in.xlsx", [1.25, 0.5, None], "h:mm")
    assert read_table(path).frame["x"].tolist()[:2] == [timedelta(hours=30), timedelta(hours=12)]


def test_early_1900_is_counted_as_excel_counts_it(tmp_path):
    path = save_column(tmp_path / "in.xlsx", [1, 61, None], "yyyy-mm-dd")
    assert read_table(path).frame["x"].tolist()[:2] == [datetime(1900, 1, 1), datetime(1900, 3, 1)]
    assert filled_sheet(path, datetime(1900, 2, 28))["B4"].value == datetime(1900, 2, 28)
    assert filled_sheet(path, datetime(1899, 5, 6))["B4"].value == "1899-05-06"


def stored(path, place):
    xml = zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml").decode()
    return re.search(f'<c r="{place}"[^>]*><v>(.*?)</v>', xml)[1]


@pytest.mark.filterwarnings("ignore:Cell B3 is marked as a date")
def test_digits_in_a_cell_with_a_date_format_are_kept(tmp_path):
    cells = [datetime(2020, 1, 5), 20200106, None]
    path = save_column(tmp_path / "in.xlsx", cells, "dd.mm.yyyy")
    assert read_table(path).frame["x"][1] == datetime(2020, 1, 6)
    filled_sheet(path, datetime(2020, 1, 7))
    assert [stored(tmp_path / "out.xlsx", place) for place in ("B3", "B4")] == ["20200106", "43837"]


@pytest.mark.parametrize("code", ["General", "dd.mm.yyyy"])
def test_dates_that_are_all_digits_are_filled_with_digits(tmp_path, code):
    path = save_column(tmp_path / "in.xlsx", [20200105, 20200131, None], code)
    table = read_table(path, ReadOptions(kinds={"x": "date"}))
    table.write(tmp_path / "out.xlsx", table.frame.fillna({"x": datetime(2020, 1, 7)}))
    assert stored(tmp_path / "out.xlsx", "B4") == "20200107"


def test_a_formatted_empty_cell_far_below_is_no_part_of_the_table(tmp_path):
    def colour(sheet):
        sheet["Z1048576"].fill = PatternFill("solid", "FFFF00")

    path = save_sheet(tmp_path / "in.xlsx", [["k", "x"], ["a", 1.5], ["b", None]], colour)
    sheet = filled_sheet(path, 2.5)
    assert (sheet["B3"].value, sheet["Z1048576"].fill.patternType) == (2.5, "solid")


def test_a_workbook_with_no_date_gets_a_style_for_its_first(tmp_path):
    table = read_table(save_column(tmp_path / "in.xlsx", [1.5, 2.5], "0.0"))
    days = [datetime(2020, 1, 2), datetime(2020, 1, 3)]
    table.write(tmp_path / "out.xlsx", table.frame, pd.DataFrame({"day": days}))
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [cell.value for cell in sheet["C"]] == ["day", *days]
    assert sheet["B2"].number_format == "0.0"


def test_a_gap_keeps_its_own_look(tmp_path):
    def embolden(sheet):
        sheet["B3"].font = Font(bold=True)

    path = save_sheet(tmp_path / "in.xlsx", [["k", "x"], ["a", 1.5], ["b", None]], embolden)
    assert filled_sheet(path, 2.5)["B3"].font.bold


@pytest.mark.parametrize(("below", "lines"), [(["see", "also"], [2, 3]), (["c", 3, 4], [2, 3, 5])])
def test_a_range_formatted_as_a_table_ends_above_its_notes(tmp_path, below, lines):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet, columns = book.add_worksheet(), [{"header": name} for name in "kxy"]
        sheet.add_table("A1:C3", {"data": [["a", 1, 2], ["b", 2, 3]], "columns": columns})
        sheet.write_row("A5", below)
    assert read_table(tmp_path / "in.xlsx").lines.tolist() == lines


def test_a_new_workbook_holds_each_value_or_else_its_text(tmp_path):
    cases = [
        (0.1 + 0.2, 0.1 + 0.2),
        (2**60 + 1, "1152921504606846977"),
        (date(2020, 1, 2), datetime(2020, 1, 2)),
        (datetime(2020, 1, 2, 3, 4, 5), datetime(2020, 1, 2, 3, 4, 5)),
        (datetime(1583, 1, 1), "1583-01-01"),
        (pd.Timestamp("2020-01-02 03:00+01:00"), "2020-01-02 03:00:00+01:00"),
        (time(9, 5), time(9, 5)),
        (timedelta(hours=36), timedelta(hours=36)),
        (True, True),
        (float("inf"), "inf"),
        (" <é&> ", " <é&> "),
    ]
    values, expected = zip(*cases, strict=True)
    write_frame(pd.DataFrame({"x": pd.Series(values, dtype=object)}), tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [cell.value for cell in sheet["A"]] == ["x", *expected]


def test_characters_that_xml_lacks_come_back(tmp_path):
    labels = ["a\x1bb", "a\rb", "_x0041_", "😀"]
    write_frame(pd.DataFrame({"x": labels, "n": range(4)}), tmp_path / "out.xlsx")
    assert read_table(tmp_path / "out.xlsx").frame["x"].tolist() == labels


@pytest.mark.parametrize(
    ("old", "new"),
    [("</sheetData>", ""), ("<v>1.5", "<v>one"), ('t="s"><v>', 't="s"><v>9'), ("<work", "DTD")],
)
def test_a_damaged_sheet_is_refused(tmp_path, old, new):
    whole = save_column(tmp_path / "whole.xlsx", [1.5, 2.5], "0.0")
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(tmp_path / "in.xlsx", "w") as target:
        for name in source.namelist():
            text, new = source.read(name).decode(), new.replace("DTD", "<!DOCTYPE a><work")
            target.writestr(name, text.replace(old, new) if "sheet1" in name else text)
    with pytest.raises(ValueError, match="got a damaged one"):
        read_table(tmp_path / "in.xlsx")


@pytest.mark.skipif(not WORKBOOKS.exists(), reason="../shared/data/workbooks is absent")
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_workbooks_of_other_programs_are_read_as_pandas_reads_them(tmp_path):
    no_table = {"richtext-coloured", "dates-1900-LibreOffice"}  # one row, or equal names
    paths = [path for path in sorted(WORKBOOKS.iterdir()) if path.stem not in no_table]
    assert paths
    for path in paths:
        for title, cells in pd.read_excel(path, None, header=None, dtype=object).items():
            table = read_table(path, ReadOptions(sheet=title))
            theirs = cells.iloc[table.lines - 1].set_axis(cells.iloc[table.header_line - 1], axis=1)
            for name, ours in table.frame.items():
                expected = theirs[name].astype(ours.dtype).reset_index(drop=True)
                pd.testing.assert_series_equal(ours, expected, rtol=1e-15, atol=0)
            table.write(tmp_path / "out.xlsx", table.frame, pd.DataFrame({"added": table.lines}))
            after = pd.read_excel(tmp_path / "out.xlsx", title, header=None, dtype=object)
            assert after.iloc[table.lines - 1, -1].tolist() == table.lines.tolist()
            assert after.iloc[:, :-1].equals(cells)
