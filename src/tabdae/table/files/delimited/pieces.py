"""Large CSV and TSV files as pieces, which are all read under one outline for each file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from tabdae.table.files.cells import Grid
from tabdae.table.files.chunks import Source, Spread, T
from tabdae.table.files.delimited.cutting import ENDS, Span, cut, read_span
from tabdae.table.files.delimited.dialect import Dialect
from tabdae.table.files.delimited.file import TextFile
from tabdae.table.files.delimited.records import Delimited
from tabdae.table.files.delimited.spelling import Evidence, Spelling, StrayError
from tabdae.table.files.layout import Layout, NoRowsError, Outline, find_layout
from tabdae.table.files.options import ReadOptions, check_known
from tabdae.table.files.parts import Part, check_alike
from tabdae.table.files.table import Table
from tabdae.table.files.typed import Typed


@dataclass(frozen=True)
class TextPiece:
    part: Part
    span: Span
    dialect: Dialect
    outline: Outline
    options: ReadOptions
    rows: int = 0
    spelling: Spelling | None = None

    def evidence(self) -> Iterator[Evidence]:
        with self.part.reading():
            text, layout = self._read()
        yield Evidence.of(text, layout, self.options, self.part.number)

    def tables(self) -> Iterator[Table]:
        spelling = self.spelling
        assert spelling
        with self.part.reading():
            text, layout = self._read()
        with spelling.noting_strays(text.grid, layout, self.part.number):
            typed = Typed.parse(text.grid, layout, spelling.readings, spelling.decimal)
        table = TextFile(text, typed, spelling.examples).table(self.part.name)
        yield replace(table, header_line=self.outline.header)

    def _read(self) -> tuple[Delimited, Layout]:
        text = read_span(self.part.path, self.span, self.dialect, self.options.skip)
        return text, self.outline.layout(text.grid)


class TextSource(Source):
    def __init__(self, parts: Sequence[Part], pieces: list[TextPiece], spread: Spread) -> None:
        self._names = [part.name for part in parts]
        self._evidence = reduce(Evidence.merged, spread(TextPiece.evidence, pieces))
        rows = self._evidence.rows
        self._unspelled = [replace(p, rows=n) for p, n in zip(pieces, rows, strict=True)]
        super().__init__(self._unspelled, spread)

    def scan(self, work: Callable[[Table], T], merge: Callable[[T, T], T]) -> T:
        """A cell that shows another format, such as a column's first fraction, starts it anew."""
        while True:
            spelling = Spelling.decide(self._evidence, self._unspelled[0].options, self._names)
            self.pieces = [replace(piece, spelling=spelling) for piece in self._unspelled]
            try:
                return super().scan(work, merge)
            except StrayError as stray:
                self._evidence = self._evidence.including(stray)


def read(parts: Sequence[Part], options: ReadOptions, size: int | None, spread: Spread) -> Source:
    if size is None or (len(parts) == 1 and parts[0].size <= size):
        with parts[0].reading():
            return Source.whole(TextFile.read(parts[0].read_bytes(), options).table(parts[0].name))
    pieces = text_pieces(parts, options, size)
    return TextSource(parts, pieces, spread) if pieces else Source([])


def text_pieces(parts: Sequence[Part], options: ReadOptions, size: int) -> list[TextPiece]:
    """All parts have the separator of the largest, and a header if that has one."""
    pieces: list[TextPiece] = []
    for part in sorted(parts, key=lambda part: -part.size):
        with part.reading():
            dialect, spans = cut(part.path, options, size)
            try:
                outline = _outline(part, spans, dialect, options)
            except NoRowsError as empty:
                # A lone row that is not the header must not vanish.
                if not pieces or {*empty.header} - {"", *pieces[0].outline.columns}:
                    raise
                continue
            check_known(options.kinds, list(outline.columns))
            if pieces:
                check_alike(list(outline.columns), list(pieces[0].outline.columns), pieces[0].part)
        options = replace(options, separator=dialect.separator, header=outline.header is not None)
        pieces += [TextPiece(part, span, dialect, outline, options) for span in spans]
    return sorted(pieces, key=lambda piece: piece.part.number)


def _outline(part: Part, spans: list[Span], dialect: Dialect, options: ReadOptions) -> Outline:
    if not spans:
        raise NoRowsError("a table needs at least one row, but this is empty")
    ends = [span for span in spans if span.start < ENDS or span.stop > spans[-1].stop - ENDS]
    grid = Grid.joined([read_span(part.path, span, dialect, options.skip).grid for span in ends])
    return Outline.of(grid, find_layout(grid, replace(options, separator=dialect.separator)))
