"""How a text file is written: its encoding, its separator and its quote."""

import codecs
import csv
import io
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes
from clevercsv import Detector

from tabdae.table.files.cells import TEXT, Positions, texts

ENCODINGS = ("utf_8", "utf_16", "utf_32", "cp1252")  # of those that fit, the first is taken
SEPARATORS = (",", ";", "\t", "|")
PROBED = 50_000  # characters that show the separator
BOM = "\ufeff"
_BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_ROWS = pa.large_list(TEXT)
_BATCH = 200  # rows; few enough that the garbage collector never sees them
_NOT_TEXT = "expected CSV, TSV, Parquet or .xlsx, got {}; if it is text, pass --encoding"


@dataclass(frozen=True)
class Dialect:
    encoding: str
    separator: str
    quote: str

    @classmethod
    def of(cls, text: str, encoding: str, separator: str | None) -> Self:
        """The dialect of a file that starts with `text`, below any skipped lines."""
        if 20 * len(re.findall("[\0-\x08\x0e-\x19]", text[:4096])) > max(len(text[:4096]), 20):
            raise ValueError(_NOT_TEXT.format("binary data"))
        return cls(encoding, *_marks(text, separator))

    def split(self, text: str, first: int) -> tuple[pa.LargeListArray, Positions]:
        """The cells of each row; and the line on which each starts, and that below the last."""
        if self.quote not in text:  # then a line is a row, and Arrow is six times as fast
            ended = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")
            lines = pc.split_pattern(texts([ended] if text else []), "\n").flatten()
            rows = pc.split_pattern(lines, self.separator).cast(_ROWS)
            if (pc.max(pc.binary_length(rows.values)).as_py() or 0) <= csv.field_size_limit():
                return rows, first + np.arange(len(rows) + 1)
        # Unlike StringIO, this does not take four bytes a character.
        stream = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
        found, batches, starts = self.rows(stream, first), [], [first]
        while batch := list(islice(found, _BATCH)):
            cells, below = zip(*batch, strict=True)
            batches.append(pa.array(cells, _ROWS))
            starts += below
        return pa.concat_arrays(batches), np.array(starts, np.int64)

    def rows(self, lines: Iterable[str], first: int) -> Iterator[tuple[list[str], int]]:
        """Each row's cells, and the line below it. `first` is the number of the first line."""
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            skipinitialspace=self.separator != " ",
            strict=True,
        )
        line = first
        try:
            for row in reader:
                line = first + reader.line_num
                yield row or [""], line
        except csv.Error as error:
            problem = "a quote that is not closed at the end of its cell"
            if "field limit" in str(error):
                limit = csv.field_size_limit()
                problem = f"a cell of over {limit:,} characters, or an unclosed quote"
            raise ValueError(
                f"line {line} has {problem}.\nCorrect it, or if it is a title, pass --skip"
            ) from None


def marked_encoding(data: bytes) -> str | None:
    """The encoding that a byte-order mark at the start of `data` names."""
    return next((name for bom, name in _BOMS.items() if data.startswith(bom)), None)


def choose_encoding(data: bytes, named: str | None) -> str:
    """An encoding that gives the same bytes back."""
    if named is None:
        # Tables are not prose: the library's test for mess would refuse a column of "£5".
        fitting = from_bytes(
            data, cp_isolation=list(ENCODINGS), threshold=math.inf, preemptive_behaviour=False
        )
        names = {name for match in fitting for name in match.could_be_from_charset}
        named = next((name for name in ENCODINGS if name in names), None)
        if named is None:
            raise ValueError(_NOT_TEXT.format("bytes that are not UTF-8, UTF-16 or Windows-1252"))
    encoding = codecs.lookup(named).name.removesuffix("-sig")
    return (marked_encoding(data) or encoding) if encoding.startswith("utf") else encoding


def decode(data: bytes, encoding: str, first: int = 1) -> str:
    """`first` is the number of the line on which `data` starts."""
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = first + data.count(b"\n", 0, error.start)
        raise ValueError(
            f"line {line} is not {encoding}: it has the byte {data[error.start]:#x}; "
            "pass another --encoding"
        ) from None


def behead(text: str, skip: int | None) -> tuple[str, str]:
    """A file's byte-order mark and skipped lines, and the rest."""
    start = len(BOM) if text.startswith(BOM) else 0
    if skip:
        start += sum(map(len, islice(io.StringIO(text[start:], newline=""), skip)))
    return text[:start], text[start:]


def _marks(text: str, separator: str | None) -> tuple[str, str]:
    """The separator and the quote."""
    lines = list(islice(io.StringIO(text[:PROBED].replace("\0", ""), newline=None), 100))
    found = Detector().detect("".join(lines), [separator] if separator else SEPARATORS)
    # Apostrophes in the cells pass for quotes; a file that quotes with them opens with one.
    quote = "'" if found and found.quotechar == text[:1] == "'" else '"'
    if separator:
        return separator, quote
    if found is None:
        raise ValueError("the separator cannot be told; name it with --separator")
    if found.delimiter == "," and len({line.count(";") for line in lines}) == 1 and ";" in lines[0]:
        raise ValueError('both "," and ";" part every line evenly; name one with --separator')
    if not found.delimiter and len(lines) > 1 and all(" " in line.strip() for line in lines):
        raise ValueError('only spaces part the lines; pass --separator " ", or "," for one column')
    return found.delimiter or ",", quote
