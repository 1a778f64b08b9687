"""How a text file is written, and the rows that its lines then hold."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabdae.table.files.delimited.separator import SEPARATORS, separator_of
from tabdae.table.files.grid import Positions
from tabdae.table.files.options import ReadOptions
from tabdae.table.spelling.arrays import TEXT, sliced

_ROWS = pa.large_list(TEXT)
_BATCH = 200  # rows; few enough that the garbage collector never sees them


@dataclass(frozen=True)
class Dialect:
    """`escape` stands before a quote inside a cell; it is empty if such a quote is left bare.

    A `strict` encoding was named by the user, so a byte that it lacks shows a mistake. Otherwise
    that byte is a stray, and is kept.
    """

    encoding: str
    separator: str
    quote: str
    escape: str = '"'
    strict: bool = False

    @classmethod
    def of(cls, opening: str, encoding: str, options: ReadOptions) -> Self:
        """The dialect of a file that starts with `opening`, below any skipped lines."""
        start = opening[:4096]
        if 20 * len(re.findall("[\0-\x08\x0e-\x19]", start)) > max(len(start), 20):
            raise ValueError(
                "expected a table, got binary data.\n"
                "If it is compressed, give it a name that says so; if it is text, pass --encoding"
            )
        # Apostrophes in the cells pass for quotes; a file that quotes with them opens with one.
        quote = "'" if re.match(f"'[^'\r\n]*'[\r\n {SEPARATORS}]", opening) else '"'
        separator = options.separator or separator_of(opening, quote)
        inside = f"[^\r\n{re.escape(separator)}]"
        if re.search(rf"\\{quote}{inside}", opening):
            escape = "\\"
        elif quote in opening and not re.search(
            f"(?<!{inside}) *{_quoted(quote)} *(?!{inside})", opening
        ):
            escape = ""
        else:
            escape = quote
        return cls(encoding, separator, quote, escape, options.encoding is not None)

    def split(self, text: str, first: int) -> tuple[pa.LargeListArray, Positions]:
        """The cells of each row; and the line on which each starts, and that below the last."""
        if self.quote not in text:  # then a line is a row, and numpy is ten times as fast
            rows = _unquoted(text, self.separator)
            if (pc.max(pc.binary_length(rows.values)).as_py() or 0) <= csv.field_size_limit():
                return rows, first + np.arange(len(rows) + 1)
        # Unlike StringIO, this does not take four bytes a character.
        stream = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
        found, batches, starts = self.rows(stream.readlines(), first), [], [first]
        while batch := list(islice(found, _BATCH)):
            cells, below = zip(*batch, strict=True)
            batches.append(pa.array(cells, _ROWS))
            starts += below
        return pa.concat_arrays(batches), np.array(starts, np.int64)

    def rows(
        self, lines: list[str], first: int, more: Iterable[str] = ()
    ) -> Iterator[tuple[list[str], int]]:
        """Each row's cells, and the line below it. `first` is the number of the first line.

        If the last row goes on, `lines` is extended from `more`.
        """
        done = 0
        while done < len(lines):
            start = done
            reader = csv.reader(
                chain(map(lines.__getitem__, range(start, len(lines))), _noted(more, lines)),
                delimiter=self.separator,
                quotechar=self.quote,
                skipinitialspace=self.separator != " ",
                strict=True,
            )
            try:
                for row in reader:
                    done = start + reader.line_num
                    yield row or [""], first + done
                    if done == len(lines):
                        return
            except csv.Error:
                yield self._irregular(lines[done], first + done), first + done + 1
                done += 1

    def _irregular(self, line: str, number: int) -> list[str]:
        """The cells of a line whose quotes are not RFC 4180's: "a \\"b\\"", or "Big" pipe."""
        quote, mark, cells = self.quote, re.escape(self.separator), []
        spaces = "" if self.separator == " " else " *"
        pattern = f"(?:{spaces}({_quoted(quote)}){spaces}|([^{mark}]*)){mark}"
        for quoted, bare in re.findall(pattern, line.rstrip("\r\n") + self.separator):
            if len(quoted + bare) > (limit := csv.field_size_limit()):
                raise ValueError(f"line {number} has a cell of over {limit:,} characters")
            if bare.lstrip().startswith(quote) and bare.count(quote) % 2:
                raise ValueError(
                    f"line {number} has a quote that is not closed at the end of its cell.\n"
                    "Correct it, or if it is a title, pass --skip"
                )
            cells.append(bare or re.sub(rf"[\\{quote}]{quote}", quote, quoted[1:-1]))
        return cells


def _unquoted(text: str, separator: str) -> pa.LargeListArray:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    data = np.frombuffer((text and text.removesuffix("\n") + "\n").encode(), np.uint8)
    breaks = (data == ord(separator)) | (data == ord("\n"))
    stops = np.flatnonzero(breaks)
    cells = sliced(data.compress(~breaks), np.append(0, stops - np.arange(len(stops))))
    edges = np.append(0, np.flatnonzero(data[stops] == ord("\n")) + 1)
    return pa.LargeListArray.from_arrays(edges, cells)


def _quoted(quote: str) -> str:
    """The pattern of a quoted cell on one line."""
    return rf"{quote}(?:[\\{quote}]{quote}|[^\r\n{quote}])*{quote}"


def _noted(lines: Iterable[str], notes: list[str]) -> Iterator[str]:
    for line in lines:
        notes.append(line)
        yield line
