"""A table read in chunks is the table read whole, and is written back alike."""

import io
import os
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tabdae.table.files import ReadOptions, inference
from tabdae.table.files.delimited import pieces
from tabdae.table.files.output import writing
from tabdae.table.files.source import open_source

ROWS = "".join(f"t{n},{n}\n" for n in range(1, 30))


@pytest.fixture(autouse=True)
def small_limits(monkeypatch, tmp_path):
    """As in a large file, most rows are in neither the sample nor the ends."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pieces, "ENDS", 130)
    monkeypatch.setattr(inference, "SAMPLE", 12)


def chunks(path, size=20, **options):
    with open_source(path, ReadOptions(**options), size) as source:
        return source.scan(lambda table: [table], list.__add__)


def frame_of(tables):
    return pd.concat([table.frame for table in tables], ignore_index=True)


def write(tables, path, fills):
    with ExitStack() as pending, writing([path], pending) as add:
        for table in tables:
            add(table.content(path, table.frame.fillna(fills)))


@pytest.mark.parametrize("size", [1, 25])
@pytest.mark.parametrize(
    ("encoding", "end"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")],
)
def test_only_the_gaps_change(tmp_path, encoding, end, size):
    lines = ["Parks of 2020;;", "", "town;note;area"]
    lines += [f'"t{n}";5" nail;"{n},50"' for n in range(12)]
    lines += ['"Chur";"two\nlines; ""quoted""";GAP', "", '"Genève";x;GAP', "Total;;9,00"]
    text = end.join([*lines, "Source: a made-up survey"])
    (tmp_path / "in.csv").write_bytes(text.replace("GAP", "n/a").encode(encoding))
    tables = chunks("in.csv", size)
    assert len(tables) > 5
    assert np.concatenate([table.lines for table in tables]).tolist() == [*range(4, 17), 19]
    assert frame_of(tables)["note"][12] == 'two\nlines; "quoted"'
    write(tables, "out.csv", {"area": 2.3456})
    assert (tmp_path / "out.csv").read_bytes() == text.replace("GAP", '"2,35"').encode(encoding)


def test_skipped_lines_may_hold_an_open_quote(tmp_path):
    (tmp_path / "in.csv").write_text('"a title\ntown,size\n' + ROWS)
    assert frame_of(chunks("in.csv", skip=1))["size"].tolist() == list(range(1, 30))


def test_an_encoding_is_told_by_a_late_byte(tmp_path):
    (tmp_path / "in.csv").write_bytes(
        f"town,size\n{('x' * 999 + ',1' + os.linesep) * 1100}Genève,2\n".encode("cp1252")
    )
    assert frame_of(chunks("in.csv", 500_000))["town"].iloc[-1] == "Genève"


@pytest.mark.parametrize(("cell", "values"), [("2.5", [29, 2.5]), ("00501", ["29", "00501"])])
def test_one_late_cell_settles_the_format_of_its_column(tmp_path, cell, values):
    (tmp_path / "in.csv").write_text(f"town,size\n{ROWS * 9}x,{cell}\n")
    assert frame_of(chunks("in.csv", 200))["size"].tolist()[-2:] == values


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"x,12o5", 'line 147, column "size": "12o5" is not a number'),
        (b"x,1,2", "line 147 has 3 cells where line 1 has 2"),
        (b'"xy,1', "line 147 has a quote that is not closed"),
        (b"\xff,1", "line 147 is not utf-8"),
    ],
)
def test_a_fault_in_the_middle_is_reported_by_line(tmp_path, line, message):
    rows = (ROWS * 5).encode()
    (tmp_path / "in.csv").write_bytes(b"town,size\n" + rows + line + b"\n" + rows)
    with pytest.raises(ValueError, match=f"^in.csv: {message}"):
        chunks("in.csv", 100, encoding="utf-8")


def test_a_column_that_neither_end_shows_is_not_dropped(tmp_path):
    rows = ROWS.replace(",", ",,")
    (tmp_path / "in.csv").write_text(f"town,,size\n{rows}x,y,1\n{rows}")
    with pytest.raises(ValueError, match="line 31 has a cell in column 2, which has no name"):
        chunks("in.csv")


def test_a_file_must_not_change_between_passes(tmp_path):
    (tmp_path / "in.csv").write_text("town,size\n" + ROWS)
    with open_source("in.csv", ReadOptions(), 50) as source:
        (tmp_path / "in.csv").write_text("town,size\nx,1\n" + ROWS)
        with pytest.raises(ValueError, match="must not change while it is read"):
            source.scan(id, max)


def test_standard_input_is_cut_like_a_file(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"town,size\n{ROWS}".encode())))
    tables = chunks("-", 50)
    assert {table.name for table in tables} == {"standard input"}
    assert (len(tables) > 2, frame_of(tables)["size"].sum()) == (True, 29 * 15)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "_SUCCESS").touch()
    return tmp_path / "parts"


def test_parts_come_in_the_order_of_their_numbers(folder):
    parts = {"10": "town,size\nc,3.5\n", "2": "town,size\na,1\nb,2", "3": "town,size\n", "4": ""}
    for number, text in parts.items():
        (folder / f"part-{number}.csv").write_text(text)
    tables = chunks("parts", 1000)
    assert frame_of(tables).to_dict("list") == {"town": [*"abc"], "size": [1, 2, 3.5]}
    assert [table.start for table in tables] == [0, 2]


def test_a_part_of_one_row_is_data_where_the_others_have_no_header(folder):
    (folder / "a.csv").write_text("x,1\n")
    (folder / "b.csv").write_text(ROWS)
    assert frame_of(chunks("parts", 1000))["column_2"].tolist() == [1, *range(1, 30)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("b.csv", "town,area\nx,1\n", r'b\.csv: .* of parts.a\.csv, but only one .* "area"'),
        ("b.csv", "town,size\nx,1\ny,1o\n", r'b\.csv: line 3, column "size"'),
        ("b.csv", "x,1\n", r"b\.csv: a table needs at least one row below its header"),
        ("b.parquet", "PAR1\x15", "all CSV or all Parquet"),
        ("year=2020/b.csv", "town,size\nx,1\n", "must hold only files"),
    ],
)
def test_an_odd_part_is_named(folder, name, text, message):
    (folder / "a.csv").write_text("town,size\n" + ROWS)
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(text)
    with pytest.raises(ValueError, match=message):
        chunks("parts", 1000)


@pytest.mark.parametrize("group", [2, 100])
def test_parquet_keeps_its_schema_through_chunks(group):
    order = pd.CategoricalDtype(["low", "mid", "high"], ordered=True)
    frame = pd.DataFrame(
        {
            "size": pd.array([None] * 6 + [1, 2, 3], "Int8"),
            "level": pd.Series(["high", None, "high"] * 2 + ["low"] * 3, dtype=order),
        }
    )
    frame.to_parquet("in.parquet", row_group_size=group)
    tables = chunks("in.parquet", 100)
    assert len(tables) > 1
    assert np.concatenate([table.lines for table in tables]).tolist() == list(range(1, 10))
    write(tables, "out.parquet", fills := {"size": 7, "level": "mid"})
    assert pq.read_schema("out.parquet") == pq.read_schema("in.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), frame.fillna(fills))


def test_a_part_with_no_value_takes_the_type_of_the_others(folder):
    for number, cells in enumerate([[None], [1], [2.5]]):
        pq.write_table(pa.table({"size": cells}), folder / f"{number}.parquet")
    write(chunks("parts"), "out.parquet", {"size": 0.5})
    assert pq.read_table("out.parquet")["size"].to_pylist() == [0.5, 1, 2.5]


def test_a_bad_byte_among_the_first_lines_is_reported_by_line(tmp_path):
    (tmp_path / "in.csv").write_bytes(b"town,size\n\xff,1\n" + ROWS.encode())
    with pytest.raises(ValueError, match="line 2 is not utf-8"):
        chunks("in.csv", encoding="utf-8")
