"""Rows of a table by their numbers, wherever its chunks end."""

import threading
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

import pandas as pd

from tabdae.table.files.chunks import Piece


class RowReader(threading.local):
    """Of a table that has been scanned. Each thread reads on from where it stopped.

    A piece can only be read from its start, and a Parquet row group may have millions of rows.
    """

    _held: list[pd.DataFrame]  # the rows from `_start` to `_stop`
    _start: int
    _stop: int
    _frames: Iterator[pd.DataFrame]  # those that follow

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._pieces = pieces
        self._firsts = list(accumulate((piece.rows for piece in pieces), initial=0))
        self._seek(0)

    def between(self, start: int, stop: int) -> pd.DataFrame:
        """Under their numbers."""
        piece = bisect_right(self._firsts, start) - 1
        if start < self._start or self._stop < self._firsts[piece]:
            self._seek(piece)
        # Reading past the last row closes the file.
        while self._stop <= stop and (frame := next(self._frames, None)) is not None:
            numbers = pd.RangeIndex(self._stop, self._stop + len(frame))
            self._held.append(frame.set_axis(numbers))
            self._stop = numbers.stop
            while self._start + len(self._held[0]) < min(2 * start - stop, self._stop):
                self._start += len(self._held.pop(0))
        parts = (frame.loc[start : stop - 1] for frame in self._held)
        return pd.concat([part for part in parts if len(part)])

    def _seek(self, piece: int) -> None:
        tables = (table for each in self._pieces[piece:] for table in each.tables())
        self._frames = (table.frame for table in tables)
        self._held = []
        self._start = self._stop = self._firsts[piece]
