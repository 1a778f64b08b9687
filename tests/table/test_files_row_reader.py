"""Rows by their numbers, from pieces that can only be read from their start."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pandas as pd

from tabdae.table.files.row_reader import RowReader


@dataclass
class Piece:
    first: int
    rows: int
    read: int = 0
    is_open: bool = False

    def tables(self):
        self.is_open = True
        for part in np.array_split(self.first + np.arange(self.rows), 1 + self.rows // 7):
            self.read += len(part)
            yield SimpleNamespace(frame=pd.DataFrame({"number": part}))
        self.is_open = False


def pieces():
    return [Piece(0, 100), Piece(100, 0), Piece(100, 3), Piece(103, 97)]


def test_any_rows_come_in_any_order():
    reader, generator = RowReader(pieces()), np.random.default_rng(0)
    for start in generator.integers(200, size=200).tolist():
        stop = min(start + int(generator.integers(1, 40)), 200)
        rows = reader.between(start, stop)
        assert list(rows["number"]) == list(rows.index) == list(range(start, stop))


def test_overlapping_windows_read_each_row_once_and_leave_nothing_open():
    reader = RowReader(parts := pieces())
    for start in range(0, 200, 20):
        reader.between(max(start - 5, 0), min(start + 25, 200))
    assert [(part.read, part.is_open) for part in parts] == [(part.rows, False) for part in parts]


def test_pieces_before_the_rows_are_not_read():
    RowReader(parts := pieces()).between(150, 160)
    assert [part.read for part in parts[:3]] == [0, 0, 0]
