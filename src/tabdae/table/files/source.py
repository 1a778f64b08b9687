"""A table of any size, as a run of chunks. Each is a `Table`, and a small file is just one."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import accumulate, chain, product
from pathlib import Path
from typing import Any, TypeVar

from tabdae.table.files.delimited.pieces import TextPiece, text_pieces
from tabdae.table.files.delimited.spelling import Evidence, Spelling, StrayError
from tabdae.table.files.options import ReadOptions
from tabdae.table.files.output import STANDARD
from tabdae.table.files.parquet.pieces import parquet_pieces
from tabdae.table.files.parts import Part, parts_in
from tabdae.table.files.table import PIPED, Table, format_in, read_bytes

T = TypeVar("T")
# Calls a function on each piece, here or on other machines, and chains the results in order.
Spread = Callable[[Callable[[Any], Iterable[Any]], Sequence[Any]], Iterator[Any]]


def here(work: Callable[[Any], Iterable[T]], pieces: Sequence[Any]) -> Iterator[T]:
    return chain.from_iterable(map(work, pieces))


@dataclass(frozen=True)
class _Whole:
    table: Table

    def tables(self, spelling: None) -> Iterator[Table]:
        yield self.table


@dataclass
class Source:
    """`rows` counts the observations, and `parts` the files of a folder, if it is one."""

    name: str
    rows: int
    parts: int
    _pieces: Sequence[Any]
    _spread: Spread = here
    _evidence: Evidence | None = None
    _decide: Callable[[Any], Spelling | None] = lambda evidence: None
    _spelling: Spelling | None = None

    def passes(self, works: Sequence[Callable[[Table], T]]) -> Iterator[tuple[int, T]]:
        """Each work in turn on each chunk in order, as the work's number and its result.

        A `scan` must come first, to settle the reading.
        """
        tasks = list(product(range(len(works)), self._pieces))
        return self._spread(partial(_on_tables, works, self._spelling), tasks)

    def scan(self, work: Callable[[Table], T], merge: Callable[[T, T], T]) -> T:
        """The merged `work` on every chunk. What cannot be read raises ValueError with its line.

        A cell that shows another manner, such as the first fraction of a column, starts it anew.
        """
        while True:
            self._spelling = self._decide(self._evidence)
            try:
                return reduce(merge, (result for _, result in self.passes([work])))
            except StrayError as stray:
                assert self._evidence is not None
                self._evidence = self._evidence.including(stray)


@contextmanager
def open_source(
    path: str | Path, options: ReadOptions, size: int, spread: Spread = here
) -> Iterator[Source]:
    """A file, a folder of parts, or standard input for "-", in chunks of about `size` bytes.

    A workbook is always one chunk.
    """
    folder = Path(path)
    if str(path) != STANDARD and folder.is_dir():
        parts = parts_in(folder)
        yield replace(_cut(str(path), parts, options, size, spread), parts=len(parts))
    elif str(path) != STANDARD and folder.is_file():
        yield _file(Part.of(str(path), folder), options, size, spread)
    else:
        with _piped(str(path), options, size) as source:
            yield source


@contextmanager
def _piped(path: str, options: ReadOptions, size: int) -> Iterator[Source]:
    """A pipe can be read only once, so a long one is copied to a file, on this machine alone."""
    with ExitStack() as stack:
        pipe = sys.stdin.buffer if path == STANDARD else stack.enter_context(Path(path).open("rb"))
        name, data = PIPED if path == STANDARD else path, pipe.read(size + 1)
        if len(data) <= size:
            yield _whole(read_bytes(name, data, options))
            return
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "table"
        with copy.open("wb") as stream:
            stream.write(data)
            shutil.copyfileobj(pipe, stream)
        yield _file(Part.of(name, copy), options, size, here)


def _whole(table: Table) -> Source:
    return Source(table.name, len(table.frame), 0, [_Whole(table)])


def _file(part: Part, options: ReadOptions, size: int, spread: Spread) -> Source:
    kind = _format(part, options)
    # Compressed, a small Parquet file may hold a large table.
    if kind == "parquet" or (kind == "text" and part.size > size):
        return _cut(part.name, [part], options, size, spread)
    return _whole(read_bytes(part.name, part.path.read_bytes(), options))


def _cut(name: str, parts: list[Part], options: ReadOptions, size: int, spread: Spread) -> Source:
    kinds = {_format(part, options) for part in parts}
    if len(kinds) > 1 or "workbook" in kinds:
        raise ValueError(f"parts must be all CSV or all Parquet, but {name} holds {sorted(kinds)}")
    pieces: Any = (parquet_pieces if "parquet" in kinds else text_pieces)(parts, options, size)
    if not pieces:
        raise ValueError(f"{name}: a table needs at least one row, but this is empty")
    if "parquet" in kinds:
        rows = [piece.rows for piece in pieces]
        return Source(name, sum(rows), 0, _placed(pieces, rows), spread)
    evidence = reduce(Evidence.merged, spread(TextPiece.evidence, pieces))
    names = [part.name for part in parts]
    decide = partial(Spelling.decide, options=pieces[0].options, parts=names)
    placed = _placed(pieces, evidence.rows)
    return Source(name, sum(evidence.rows), 0, placed, spread, evidence, decide)


def _placed(pieces: Sequence[Any], rows: Sequence[int]) -> list[Any]:
    starts = accumulate(rows, initial=0)
    return [replace(piece, start=start) for piece, start in zip(pieces, starts, strict=False)]


def _format(part: Part, options: ReadOptions) -> str:
    with part.reading(), part.path.open("rb") as stream:
        head = stream.read(8)
        stream.seek(max(0, part.size - 4))
        return format_in(head + stream.read(), options)


def _on_tables(
    works: Sequence[Callable[[Table], T]], spelling: Spelling | None, task: tuple[int, Any]
) -> Iterator[tuple[int, T]]:
    number, piece = task
    return ((number, works[number](table)) for table in piece.tables(spelling))
