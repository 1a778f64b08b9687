"""Whatever the workbook, only its gaps change."""

import io
import random
import re
import zipfile
from datetime import datetime, timedelta
from xml.etree import ElementTree

import matplotlib.image
import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from tabdae.table.files import read_table

SHEET, MAIN = "xl/worksheets/sheet1.xml", "xl/workbook.xml"
FLAG = rb'<calcPr fullCalcOnLoad="1"/>| fullCalcOnLoad="1"'
# A number format, and how to draw a value.
KINDS = [
    ("0.00", lambda rng: rng.randrange(-9999, 9999) / 100 + 0.25),
    ("General", lambda rng: rng.randrange(10**6)),
    ("General", lambda rng: rng.choice(["=1+1", "<b> & 'é\"", "two\nlines", "</c>", "東京"])),
    ("General", lambda rng: rng.random() < 0.5),
    ("dd.mm.yyyy", lambda rng: datetime(2020, 1, 1) + timedelta(rng.randrange(999))),
    ("[h]:mm", lambda rng: timedelta(minutes=rng.randrange(9999))),
]
# How other programs spell the same sheet.
DIALECTS = [
    lambda xml: re.sub("<(/?)(?=[a-z])", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
    lambda xml: re.sub("(?=<(x:)?(c|row) )", "\r\n  <!-- <c r='A1'/> -->", xml),
    lambda xml: re.sub(r' ([rst])="(\w+)"', r" \1 = '\2'", xml),
    lambda xml: re.sub(r"<((x:)?c)( [^>]*)/>(?! -->)", r"<\1\3></\1 >", xml),
    lambda xml: re.sub("<(x:)?dimension[^>]*>", "", xml),
]


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, changes):
    """Pass some parts through a function of their text."""
    contents = parts(path)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, changes[name](content.decode()) if name in changes else content)


def without(xml, places):
    """A sheet's XML with the cells at `places` cut out."""
    start = f"<(x:)?c r ?= ?.({'|'.join(places)})[^0-9][^>]*?"
    return re.sub(start + "(?s:/>(?! -->)|(?<!/)>.*?</(x:)?c ?>)", "", xml.decode())


def assert_only_changed(before, after, places):
    before, after = parts(before), parts(after)
    assert list(after) == list(before)
    assert {name for name in before if before[name] != after[name]} <= {SHEET, MAIN}
    assert re.sub(FLAG, b"", after[MAIN]) == re.sub(FLAG, b"", before[MAIN])
    assert ElementTree.fromstring(after[MAIN]).find("{*}calcPr").get("fullCalcOnLoad") == "1"
    assert without(after[SHEET], places) == without(before[SHEET], places)


def random_workbook(path, rng):
    """Gives the table, and a value for the place of each gap."""
    top, left, height = rng.randrange(3), rng.choice([0, 1, 24]), rng.randrange(8, 14)
    settings = {"date_1904": rng.random() < 0.3, "strings_to_formulas": False}
    columns, gaps = {}, {}
    with xlsxwriter.Workbook(path, settings) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        kinds = rng.choices(KINDS, k=rng.randrange(1, 5))
        kinds.insert(full := rng.randrange(len(kinds) + 1), KINDS[0])
        for at, (code, draw) in enumerate(kinds):
            style, column = book.add_format({"num_format": code}), left + at
            sheet.write(top, column, name := f"name {'abcde'[at]}", bold)
            columns[name] = [draw(rng) for _ in range(height)]
            for row, value in enumerate(columns[name], top + 1):
                if at == full or row <= top + 4 or (row != top + 5 and rng.random() < 0.5):
                    sheet.write(row, column, value, style)
                    continue
                gaps[xlsxwriter.utility.xl_rowcol_to_cell(row, column)] = value
                sheet.write(
                    row, column, rng.choice(["", "", "n/a"]), rng.choice([None, bold, style])
                )
        book.add_worksheet().write_formula("A1", "=SUM(Sheet1!A:Z)")
    for dialect in DIALECTS:
        if rng.random() < 0.4:
            rewrite(path, {SHEET: dialect})
    flag = rng.choice(["", '<calcPr calcId="1"/>', '<calcPr calcId="1" fullCalcOnLoad="1"/>'])
    rewrite(path, {MAIN: lambda xml: re.sub("<calcPr[^>]*>", flag, xml)})
    return pd.DataFrame(columns), gaps


@pytest.mark.parametrize("seed", range(40))
def test_only_the_gaps_change(tmp_path, seed):
    before, after = tmp_path / "in.xlsx", tmp_path / "out.xlsx"
    whole, gaps = random_workbook(before, random.Random(seed))
    table = read_table(before)
    assert table.frame.isna().sum().sum() == len(gaps) > 0
    table.write(after, whole)
    assert_only_changed(before, after, gaps)
    sheet = openpyxl.load_workbook(after).active
    for place, value in gaps.items():
        assert sheet[place].value == (pytest.approx(value) if type(value) is float else value)
    for row in ElementTree.fromstring(parts(after)[SHEET]).iterfind(".//{*}row"):
        places = [cell.get("r") for cell in row]
        assert places == sorted(set(places), key=lambda place: (len(place), place))


def add_features(book, sheet):
    picture = io.BytesIO()
    matplotlib.image.imsave(picture, np.eye(2))
    sheet.write_row("A1", ["x", "done", "photo", "spilled", "twice"])
    sheet.write_column("A2", [1.5, 2.5, None, 4.5])
    for row in (1, 2, 3):
        sheet.insert_checkbox(row, 1, row == 1)
    sheet.write_blank("B5", None, book.add_format({"checkbox": True}))
    sheet.embed_image("C2", "eye.png", {"image_data": picture})
    sheet.write_column("C3", ["none", "none", "none"])
    sheet.write_dynamic_array_formula("D2:D5", "=SORT(A2:A5)")
    sheet.write_formula("E2", "=A4*2", None, "")
    sheet.write_column("E3", [5, 6, 7])
    sheet.add_sparkline("G1", {"range": "A2:A5"})
    sheet.data_validation("C3:C5", {"validate": "list", "source": "=Sheet2!$A$2:$A$5"})
    sheet.write_comment("A4", "ask again")
    sheet.insert_textbox("H2", "a shape")


@pytest.fixture
def featured(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "in.xlsx") as book:
        for _ in range(2):
            add_features(book, book.add_worksheet())
    # A number of 17 digits, and a spilled cell with no result.
    rewrite(path, {SHEET: lambda xml: xml.replace("<v>1.5<", "<v>1.2345678901234567<")})
    rewrite(path, {SHEET: lambda xml: xml.replace('<c r="D4"><v>0</v></c>', "")})
    return path


@pytest.mark.filterwarnings("ignore:.*extension is not supported")
def test_sparklines_lists_pictures_checkboxes_and_dynamic_arrays_stay(featured, tmp_path):
    table = read_table(featured)
    assert table.frame["x"][0] == 1.2345678901234567
    locked = {name: rows.tolist() for name, rows in table.locked.items()}
    assert locked == {"photo": [0], "spilled": [2], "twice": [0]}
    fills = {"x": 3.5, "done": True, "photo": "none", "spilled": 1, "twice": 1}
    table.write(tmp_path / "out.xlsx", table.frame.fillna(fills))
    assert_only_changed(featured, tmp_path / "out.xlsx", ["A4", "B5"])
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert (sheet["A4"].value, sheet["B5"].value) == (3.5, True)
    assert sheet["B5"].style_id == sheet["B2"].style_id != 0


def test_with_no_fill_every_part_stays(featured, tmp_path):
    table = read_table(featured)
    table.write(tmp_path / "out.xlsx", table.frame)
    assert parts(tmp_path / "out.xlsx") == parts(featured)


def bare_sheet(path, rows, rest="", encoding="utf-8"):
    openpyxl.Workbook().save(path)
    names = "".join(f'<c t="inlineStr"><is><t>{name}</t></is></c>' for name in "kx")
    sheet = (
        '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
        f'<dimension ref="A1:B3"/><sheetData><row>{names}</row>{rows}</sheetData>{rest}</worksheet>'
    )
    rewrite(path, {SHEET: lambda _: sheet.encode(encoding)})
    return read_table(path)


def rows_of(path):
    return list(openpyxl.load_workbook(path, read_only=True).active.values)[1:]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_cells_that_state_no_place_are_filled_and_added_to(tmp_path, encoding):
    rows = "<row><c/><c><v>2</v></c></row><row><c><v>3</v></c></row>"
    table = bare_sheet(tmp_path / "in.xlsx", rows, encoding=encoding)
    table.write(tmp_path / "out.xlsx", table.frame.fillna(9), pd.DataFrame({"y": [5, 6]}))
    assert rows_of(tmp_path / "out.xlsx") == [(9, 2, 5), (3, 9, 6)]


@pytest.mark.parametrize("last", ["", '<row r="3"/>'])
def test_a_row_that_holds_only_a_merged_cell_is_filled(tmp_path, last):
    rows = f"<row><c><v>1</v></c><c><v>2</v></c></row>{last}<row r='4'><c><v>3</v></c></row>"
    merged = '<mergeCells><mergeCell ref="A2:A3"/></mergeCells>'
    table = bare_sheet(tmp_path / "in.xlsx", rows, merged)
    table.write(tmp_path / "out.xlsx", table.frame.fillna(9))
    assert rows_of(tmp_path / "out.xlsx") == [(1, 2), (None, 9), (3, 9)]


def test_macros_stay_only_in_a_workbook_that_may_hold_them(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsm") as book:
        book.add_worksheet().write_column("A1", ["x", 1, "n/a", 3])
        book.add_vba_project(io.BytesIO(b"code"), is_stream=True)
    table = read_table(tmp_path / "in.xlsm")
    table.write(tmp_path / "out.xlsm", table.frame.fillna(2))
    assert_only_changed(tmp_path / "in.xlsm", tmp_path / "out.xlsm", ["A3"])
    with pytest.warns(UserWarning, match="macros"):
        table.write(tmp_path / "out.xlsx", table.frame.fillna(2))
    plain = parts(tmp_path / "out.xlsx")
    assert "xl/vbaProject.bin" not in plain
    assert not re.search(b"macroEnabled|vbaProject.bin", b"".join(plain.values()))
