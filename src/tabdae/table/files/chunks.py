"""A table of any size, as a run of chunks. Each is a `Table`, and a small file is just one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import accumulate, chain, product
from typing import Any, Protocol, TypeVar

from tabdae.table.files.table import Table

T = TypeVar("T")
# Calls a function on each piece, here or on other machines, and chains the results in order.
Spread = Callable[[Callable[[Any], Iterable[Any]], Sequence[Any]], Iterator[Any]]


def here(work: Callable[[Any], Iterable[T]], pieces: Sequence[Any]) -> Iterator[T]:
    return chain.from_iterable(map(work, pieces))


class Piece(Protocol):
    """Rows of a file that can be read alone, perhaps on another machine."""

    @property
    def rows(self) -> int: ...

    def tables(self) -> Iterator[Table]: ...


@dataclass(frozen=True)
class _Whole:
    table: Table

    @property
    def rows(self) -> int:
        return len(self.table.frame)

    def tables(self) -> Iterator[Table]:
        yield self.table


@dataclass
class Source:
    """`parts` counts the files of a folder, if the table is one."""

    pieces: Sequence[Piece]
    spread: Spread = here
    parts: int = 0

    @staticmethod
    def whole(table: Table) -> "Source":
        """A table in memory, as one chunk."""
        return Source([_Whole(table)])

    @property
    def rows(self) -> int:
        return sum(piece.rows for piece in self.pieces)

    def passes(self, works: Sequence[Callable[[Table], T]]) -> Iterator[tuple[int, T]]:
        """Each work in turn on each chunk in order, as the work's number and its result.

        A `scan` must come first, to settle the reading.
        """
        starts = accumulate((piece.rows for piece in self.pieces), initial=0)
        tasks = product(range(len(works)), zip(starts, self.pieces, strict=False))
        return self.spread(partial(_on_tables, works), list(tasks))

    def scan(self, work: Callable[[Table], T], merge: Callable[[T, T], T]) -> T:
        """The merged `work` on every chunk. What cannot be read raises ValueError with its line."""
        return reduce(merge, (result for _, result in self.passes([work])))

    def only(self) -> Table:
        """The chunk of a table that has just one."""
        (table,) = self.scan(lambda table: [table], list.__add__)
        return table


def _on_tables(
    works: Sequence[Callable[[Table], T]], task: tuple[int, tuple[int, Piece]]
) -> Iterator[tuple[int, T]]:
    number, (start, piece) = task
    for table in piece.tables():
        yield number, works[number](replace(table, start=start))
        start += len(table.frame)
