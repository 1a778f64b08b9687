"""CSV and TSV: bytes into a grid of cells, and new cells spliced into the same bytes."""

import codecs
import csv
import io
import math
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes
from clevercsv import Detector

from tabdae.table.files.cells import TEXT, Grid, Positions, matching, texts, trimmed
from tabdae.table.files.options import ReadOptions, check_width, shown

ENCODINGS = ("utf_8", "utf_16", "utf_32", "cp1252")  # of those that fit, the first is taken
SEPARATORS = (",", ";", "\t", "|")
_BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_BATCH = 500  # rows; few enough that the garbage collector never sees them


@dataclass(frozen=True)
class Delimited:
    """A text file. `head` is its byte-order mark and skipped lines; `body` the rest, in UTF-8.

    A *break* is a separator or a line end. `quoted_breaks` counts, for each cell and for the end,
    the breaks inside the cells before it; a file without quotes has none.
    """

    head: str
    body: bytes
    encoding: str
    separator: str
    quote: str
    grid: Grid
    quoted_breaks: Positions | None

    @classmethod
    def read(cls, data: bytes, options: ReadOptions) -> "Delimited":
        bom, text, encoding = _decode(data, options.encoding)
        skipped = (
            "".join(islice(io.StringIO(text, newline=""), options.skip)) if options.skip else ""
        )
        text = text[len(skipped) :]
        separator, quote = _dialect(text, options.separator)
        body, first = text.encode(), (options.skip or 0) + 1
        cells, widths, lines = _split(body, separator, quote, first)
        quoted = None
        if quote in text:
            breaks = f"\r\n|[\r\n]|\\x{ord(separator):02x}"
            quoted = np.append(0, np.cumsum(pc.count_substring_regex(cells, breaks).to_numpy()))
        grid = Grid(trimmed(cells), np.cumsum([0, *widths]), np.array(lines, np.int64))
        return cls(bom + skipped, body, encoding, separator, quote, grid, quoted)

    def dressed(self, cells: pa.Array, examples: Positions) -> pa.Array:
        """`cells` quoted where they must be, and quoted and indented as the `examples` all are."""
        raw = [
            self.body[start:stop].decode()
            for start, stop in zip(*self.spans(examples), strict=True)
        ]
        indent = " " if raw and all(cell.startswith(" ") for cell in raw) else ""
        special = f"(?s).*[\r\n{self.quote}\\x{ord(self.separator):02x}].*"
        always = raw and all(cell.lstrip().startswith(self.quote) for cell in raw)
        # Quotes that a cell needs show no habit.
        always = always and not matching(self.grid.cells.take(examples), special).all()
        cells = cells.fill_null("")
        doubled = pc.replace_substring(cells, self.quote, 2 * self.quote)
        needy = matching(cells, "(?s).+" if always else special)
        return joined(indent, pc.if_else(needy, joined(self.quote, doubled, self.quote), cells))

    def spans(self, cells: Positions) -> tuple[Positions, Positions]:
        """Where these cells of the grid start and stop in `body`, with their quotes and spaces."""
        starts, stops = self._breaks
        if self.quoted_breaks is None:
            return starts[cells], stops[cells]
        before, through = self.quoted_breaks[cells], self.quoted_breaks[cells + 1]
        return starts[cells + before], stops[cells + through]

    def spliced(self, starts: Positions, stops: Positions, cells: pa.Array) -> bytes:
        """The file with `cells` in place of the given spans of `body`."""
        order = np.lexsort((stops, starts))
        cuts = np.column_stack([starts[order], stops[order]]).ravel()
        offsets = np.concatenate([[0], cuts, [len(self.body)]]).astype(np.int64)
        pieces = pa.Array.from_buffers(
            TEXT, len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(self.body)]
        )
        chosen = np.arange(len(pieces))
        chosen[1::2] = len(pieces) + order
        result = pa.concat_arrays([pieces, cells]).take(chosen)
        size = pc.sum(pc.binary_length(result)).as_py()
        text = self.head + codecs.decode(memoryview(result.buffers()[2])[:size], "utf-8")
        try:
            return text.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise ValueError(
                f"the file's encoding, {self.encoding}, cannot hold "
                f"{shown(text[error.start : error.end])}; save the input as UTF-8"
            ) from None

    @cached_property
    def _breaks(self) -> tuple[Positions, Positions]:
        """Start and stop of each stretch between two breaks."""
        data = np.frombuffer(self.body + b"\0", np.uint8)
        feeds, returns = data == ord("\n"), data == ord("\r")
        pairs = returns[:-1] & feeds[1:]
        feeds[1:] &= ~pairs
        stops = np.flatnonzero(feeds | returns | (data == ord(self.separator)))
        return np.append(0, stops + 1 + pairs[stops]), np.append(stops, len(self.body))


def joined(*parts: pa.Array | str) -> pa.Array:
    """The parts joined cell by cell."""
    typed = [pa.scalar(part, TEXT) if isinstance(part, str) else part for part in (*parts, "")]
    return pc.binary_join_element_wise(*typed)


def _decode(data: bytes, encoding: str | None) -> tuple[str, str, str]:
    """The byte-order mark, the text after it, and an encoding that gives the same bytes back."""
    not_text = "expected CSV, TSV, Parquet or .xlsx, got {}; if it is text, pass --encoding"
    if encoding is None:
        # Tables are not prose: the library's test for mess would refuse a column of "£5".
        fitting = from_bytes(
            data, cp_isolation=list(ENCODINGS), threshold=math.inf, preemptive_behaviour=False
        )
        names = {name for match in fitting for name in match.could_be_from_charset}
        encoding = next((name for name in ENCODINGS if name in names), None)
        if encoding is None:
            raise ValueError(not_text.format("bytes that are not UTF-8, UTF-16 or Windows-1252"))
    encoding = codecs.lookup(encoding).name.removesuffix("-sig")
    if encoding.startswith("utf"):
        encoding = next((name for bom, name in _BOMS.items() if data.startswith(bom)), encoding)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"line {line} is not {encoding}: it has the byte {data[error.start]:#x}; "
            "pass another --encoding"
        ) from None
    if 20 * len(re.findall("[\0-\x08\x0e-\x19]", text[:4096])) > max(len(text[:4096]), 20):
        raise ValueError(not_text.format("binary data"))
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    return bom, text[len(bom) :], encoding


def _dialect(text: str, separator: str | None) -> tuple[str, str]:
    """The separator and the quote."""
    lines = list(islice(io.StringIO(text[:50_000].replace("\0", ""), newline=None), 100))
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


def _split(
    body: bytes, separator: str, quote: str, first: int
) -> tuple[pa.Array, list[int], list[int]]:
    """All cells in one array, and each row's width and line."""
    reader = csv.reader(
        io.TextIOWrapper(io.BytesIO(body), "utf-8", newline=""),
        delimiter=separator,
        quotechar=quote,
        skipinitialspace=separator != " ",
        strict=True,
    )
    batches, lines = [texts([])], [first]
    widths: list[int] = []
    try:
        while True:
            rows = []
            for row in islice(reader, _BATCH):
                rows.append(row or [""])
                lines.append(first + reader.line_num)
            if not rows:
                return pa.concat_arrays(batches), widths, lines[:-1]
            widths.extend(map(len, rows))
            check_width(max(widths[-len(rows) :]))
            batches.append(texts(chain.from_iterable(rows)))
    except csv.Error as error:
        if "field limit" in str(error):
            problem = f"a cell of over {csv.field_size_limit():,} characters, or an unclosed quote"
        else:
            problem = "a quote that is not closed at the end of its cell"
        raise ValueError(
            f"line {lines[-1]} has {problem}.\nCorrect it, or if it is a title, pass --skip"
        ) from None
