"""Each way of spelling a column is read to the right values, and a fill is spelled alike."""

import numpy as np
import pandas as pd
import pytest

from tabdae.table.files import ReadOptions, read_table
from tabdae.table.files.column_formats import CellError, decide
from tabdae.table.files.inference import SAMPLE
from tabdae.table.spelling.arrays import texts

T = pd.Timestamp


@pytest.fixture
def read(tmp_path):
    def read_cells(cells, **options):
        path = tmp_path / "in.tsv"
        path.write_text("k\tx\n" + "".join(f"r{i}\t{c}\n" for i, c in enumerate(cells)), "utf-8")
        return read_table(path, ReadOptions(separator="tab", **options))

    return read_cells


@pytest.mark.parametrize(
    ("cells", "values", "fill", "spelled"),
    [
        (["1.50", "-2.25"], [1.5, -2.25], 3.099, "3.10"),
        (["1.5", "2.125", "3", ".5", "+4."], [1.5, 2.125, 3, 0.5, 4], 2.50001, "2.5"),
        (["1,5", "2,0"], [1.5, 2], -0.01, "0,0"),
        (["12", "-7"], [12, -7], 8.6, "9"),
        (["1,234.50", "12.00"], [1234.5, 12], 1e6, "1,000,000.00"),
        (["1.234,5", "12,0"], [1234.5, 12], 2500, "2.500,0"),
        (["1\u00a0234", "12"], [1234, 12], 2500, "2\u00a0500"),
        (["1'234.5", "12.5"], [1234.5, 12.5], 2500, "2'500.0"),
        (["1,23,456", "12"], [123456, 12], 2500, "2,500"),
        (["$1,200.00", "($3.50)", "7.25"], [1200, -3.5, 7.25], -1500, "($1,500.00)"),
        (["12,50 €", "−3,00 €"], [12.5, -3], -4, "−4,00 €"),
        (["12%", "7%"], [12, 7], 30.2, "30%"),
        (["1.50E-07", "2.25E+03"], [1.5e-7, 2250], 0.000314, "3.14E-04"),
        (["0.5", "0.25", "1e-05"], [0.5, 0.25, 1e-5], 0.000031, "0.00003"),
        (["1.5", "inf", "-Inf"], [1.5, np.inf, -np.inf], 2, "2.0"),
        (["0.1"] * 9 + ["0.30000000000000004"], [0.1] * 9 + [0.1 + 0.2], 0.234, "0.2"),
        (["TRUE", "FALSE", "true"], [True, False, True], False, "FALSE"),
        (["True", "True"], [True, True], False, "False"),
        (["Yes", "No"], ["Yes", "No"], "No", "No"),
        (["00501", "10001"], ["00501", "10001"], "00501", "00501"),
        (["12345678901234567890", "1"], ["12345678901234567890", "1"], "1", "1"),
        (["40-47-84", "20-33-51"], ["40-47-84", "20-33-51"], "40-47-84", "40-47-84"),
        (["Zu\u0308rich", "Zürich"], ["Zürich"] * 2, "Zürich", "Zu\u0308rich"),
        (["1", "2"], [1, 2], "3a", "3a"),
    ],
)
def test_values_are_read_and_filled_in_their_columns_format(
    read, tmp_path, cells, values, fill, spelled
):
    table = read([*cells, ""])
    assert table.frame["x"][:-1].tolist() == values
    table.write(tmp_path / "out.tsv", pd.DataFrame({"x": [fill] * len(table.frame)}))
    lines = (tmp_path / "out.tsv").read_text("utf-8").splitlines()
    assert [line.split("\t")[1] for line in lines[1:]] == [*cells, spelled]


@pytest.mark.parametrize(
    ("cell", "value", "spelled"),
    [
        ("2021-03-25", "2021-03-25", "2022-01-02"),
        ("2021/3/25", "2021-03-25", "2022/1/02"),
        ("25.03.2021", "2021-03-25", "02.01.2022"),
        ("3/25/21", "2021-03-25", "1/02/22"),
        ("5 Mar 2021", "2021-03-05", "2 Jan 2022"),
        ("25MAR2021", "2021-03-25", "02JAN2022"),
        ("March 5, 2021", "2021-03-05", "January 2, 2022"),
        ("2021-03-25 14:30", "2021-03-25 14:30", "2022-01-02 03:04"),
        ("3/25/2021 2:30 PM", "2021-03-25 14:30", "1/02/2022 3:04 AM"),
        ("2021-03-25T14:30:00.250", "2021-03-25 14:30:00.25", "2022-01-02T03:04:05.000"),
        ("2021-03-25T14:30:00Z", "2021-03-25 14:30Z", "2022-01-02T03:04:05Z"),
        ("2021-03-25 14:30:00+02:00", "2021-03-25 12:30Z", "2022-01-02 05:04:05+02:00"),
    ],
)
def test_dates_are_read_and_spelled_alike(cell, value, spelled):
    reading = decide("x", texts([cell]), ReadOptions())
    assert reading.parse(texts([cell, "NA"]))[0].tolist() == [T(value), pd.NaT]
    fill = pd.Series([T("2022-01-02 03:04:05", tz=T(value).tz)])
    assert reading.format.spell(fill).to_pylist() == [spelled]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["927", "12o5", "868"], r'line 3, column "x": "12o5" is not a number(?s:.*)x=category'),
        ([*map(str, range(20)), *["~5"] * 15], r'line 22.*"~5".*14 more'),
        (["1.5", "2.5", "3,5"], r'line 4.*"3,5"'),
        (["$5", "$6", "€7"], r'line 4.*"€7"'),
        (["50%", "20%", "0.3"], r'line 4.*"0.3"'),
        (["12", "1,234"], r'line 3.*"1,234"(?s:.*)--decimal'),
        (["1.234"] * 20 + ["3,45"], "--decimal"),
        (["01/02/2024", "03/04/2024"], r'line 2.*"01/02/2024"(?s:.*)--day-first'),
        (["21-03-01", "21-03-25"], "--day-first"),
        (["2024-01-05", "2024-02-30", "2024-03-01"], r'line 3.*"2024-02-30" is not a date'),
        (["2024-01-05", "today", "2024-03-01"], '"today" is not a date'),
        (["13/01/2024", "14/01/2024", "01/15/2024"], '"01/15/2024" is not a date'),
    ],
)
def test_what_needs_a_guess_is_refused_by_line_and_value(read, cells, message):
    with pytest.raises(ValueError, match=message):
        read(cells)


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1,234"], {"decimal": "."}, [1234]),
        (["1,234"], {"decimal": ","}, [1.234]),
        (["01/02/2024"], {"day_first": True}, [T("2024-02-01")]),
        (["01/02/2024"], {"day_first": False}, [T("2024-01-02")]),
        (["1", "2", "2a"], {"kinds": {"x": "category"}}, ["1", "2", "2a"]),
        (["007", "012"], {"kinds": {"x": "number"}}, [7, 12]),
        (["20240131"], {"kinds": {"x": "date"}}, [T("2024-01-31")]),
        (["y", "N"], {"kinds": {"x": "boolean"}}, [True, False]),
        (["1.5", "-999", "-999.0", "refused"], {"missing": [-999, "refused"]}, [1.5]),
        (["a", "?"], {"not_missing": ["?"]}, ["a", "?"]),
        (["KE", "NA", "n/a"], {}, ["KE", "NA"]),
        (["male", "NA", "None", "Na"], {}, ["male", "None", "Na"]),
        (["+", "-", "?"], {}, ["+", "-"]),
        (["1", "NA", "?", "n/a", "NULL", "-", " ", "#DIV/0!", "na"], {}, [1]),
    ],
)
def test_options_and_markers_decide_what_is_a_value(read, cells, options, values):
    assert read(cells, **options).frame["x"].dropna().tolist() == values


def test_markers_are_counted_by_column(read):
    assert read(["1", "NA", "NA", ""]).markers == {"k": {}, "x": {"NA": 2, "": 1}}
    assert read(["KE", "NA", "NA", "?"]).kept == {"x": {"NA": 2}}


def test_one_column_settles_another(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("a;b;c;d\n1,5;1.234;25/01/2024;01/02/2024\n2,5;987;26/01/2024;03/02/2024\n")
    assert read_table(path).frame.iloc[0].tolist() == [1.5, 1234, T("2024-01-25"), T("2024-02-01")]


@pytest.mark.parametrize(("cell", "value"), [("2.5", 2.5), ("007", "007")])
def test_a_cell_outside_the_sample_still_counts(read, cell, value):
    assert read(["12"] * 4 * SAMPLE + [cell]).frame["x"].iloc[-1] == value


def test_a_reading_parses_later_chunks_alike_or_refuses():
    reading = decide("x", texts(["1.234,5", "7,0"]), ReadOptions())
    assert reading.parse(texts(["2.000", "3"]))[0].tolist() == [2000, 3]
    with pytest.raises(CellError):
        reading.parse(texts(["2.5"]))


def test_a_few_fractions_do_not_give_every_fill_decimals(tmp_path):
    ages = ["0.92", "1.5", "", "", *map(str, range(20, 40))]
    (tmp_path / "in.csv").write_text("who,age\n" + "".join(f"a,{age}\n" for age in ages))
    assert read_table(tmp_path / "in.csv").spell(pd.Series([45.16, 0.337]), "age") == ["45", "0.34"]


def test_a_fill_near_a_half_is_rounded_as_by_python():
    halves = [(2 * step + 1) / 200 for step in range(1000)]
    format = decide("x", texts(["123.45", "678.91"]), ReadOptions()).format
    assert format.spell(pd.Series(halves)).to_pylist() == [f"{half:.2f}" for half in halves]
