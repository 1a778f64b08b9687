"""Large CSV and TSV files as pieces, which are all read under one outline for each file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tabdae.table.files.cells import Grid
from tabdae.table.files.delimited.cutting import ENDS, Span, cut, read_span
from tabdae.table.files.delimited.dialect import Dialect
from tabdae.table.files.delimited.file import TextFile
from tabdae.table.files.delimited.records import Delimited
from tabdae.table.files.delimited.spelling import Evidence, Spelling
from tabdae.table.files.layout import Layout, NoRowsError, Outline, find_layout
from tabdae.table.files.options import ReadOptions, check_known
from tabdae.table.files.parts import Part, check_alike
from tabdae.table.files.table import Table, from_text
from tabdae.table.files.typed import Typed


@dataclass(frozen=True)
class TextPiece:
    """`start` is the position of its first observation among those of all parts."""

    part: Part
    span: Span
    dialect: Dialect
    outline: Outline
    options: ReadOptions
    start: int = 0

    def evidence(self) -> Iterator[Evidence]:
        with self.part.reading():
            text, layout = self._read()
        yield Evidence.of(text, layout, self.options, self.part.number)

    def tables(self, spelling: Spelling) -> Iterator[Table]:
        with self.part.reading():
            text, layout = self._read()
        with spelling.noting_strays(text.grid, layout, self.part.number):
            typed = Typed.parse(text.grid, layout, spelling.readings, spelling.decimal)
        table = from_text(self.part.name, TextFile(text, typed, spelling.examples))
        yield replace(table, start=self.start, header_line=self.outline.header)

    def _read(self) -> tuple[Delimited, Layout]:
        text = read_span(self.part.path, self.span, self.dialect, self.options.skip)
        return text, self.outline.layout(text.grid)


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
