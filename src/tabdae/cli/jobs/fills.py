"""`tabdae fill`: each chunk with its gaps filled, and any intervals and record of the fills."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import starmap
from typing import TYPE_CHECKING, Any

import pandas as pd

from tabdae.cli.jobs.fill_request import ENDS, Request
from tabdae.cli.jobs.job import Done, Job
from tabdae.imputer.warning import UnfilledWarning, ignoring
from tabdae.storage import Record
from tabdae.table.cells import STRING
from tabdae.table.files import Table
from tabdae.table.files.chunks import Piece
from tabdae.table.files.formats import Content
from tabdae.table.files.output import writing
from tabdae.table.files.row_reader import RowReader

if TYPE_CHECKING:
    from tabdae.imputer.estimator import Imputer
    from tabdae.imputer.fitted import Query
    from tabdae.imputer.stretches import Stretch, Stretches

_Part = tuple[pd.DataFrame, Any]  # some rows, and their reference


@dataclass(frozen=True)
class Filling(Record):
    """Completes the `holed` columns of a chunk. Every chunk consults the same `reference`.

    In a table that has `stretches`, related rows come from the `pieces` around the chunk instead.
    """

    imputer: "Imputer"
    reference: Any
    request: Request
    holed: list[str]
    in_folder: bool
    stretches: "Stretches | None" = None
    pieces: Sequence[Piece] = ()

    @property
    def paths(self) -> list[str]:
        return [self.request.output, *self.request.record_paths]

    def __call__(self, table: Table) -> Done:
        request = self.request
        parts = zip(*(self._filled(table, query) for query in self.queries(table)), strict=True)
        filled, *sides = (pd.concat(part) for part in parts)
        filled = filled[self.holed]
        # A cell that does not apply has no interval.
        sides = [side.where(filled.notna()) for side in sides]
        ends, like = _side_by_side(sides, self.holed) if sides else (None, {})
        contents = [table.content(request.output, filled, ends, like, self.in_folder)]
        fills = table.fills(filled)
        contents += _records(table, fills, request, self.in_folder)
        return Done(contents, {name: len(values) for name, values in fills.items()})

    def queries(self, table: Table) -> Iterator["Query"]:
        return starmap(self.imputer.fitted_.query, self._parts(table))

    def _parts(self, table: Table) -> Iterable[_Part]:
        """The chunk's rows, under the numbers by which a reference knows them, and that."""
        if self.stretches:
            return self.stretches.split(table.frame, table.start, self._stretch)
        numbers = pd.RangeIndex(table.start, table.start + len(table.frame))
        return [(table.frame.set_axis(numbers), self.reference)]

    @cached_property
    def _stretch(self) -> Callable[[int], "Stretch"]:
        """The last two are kept, since a chunk begins in the one where the chunk before ended."""
        assert self.stretches
        return lru_cache(2)(partial(self.stretches.stretch, RowReader(self.pieces).between))

    @ignoring(UnfilledWarning)  # the summary tells of such cells
    def _filled(self, table: Table, query: "Query") -> list[pd.DataFrame]:
        """The filled rows, and the lower and upper ends of any intervals."""
        from tabdae.imputer.intervals import fill_with_intervals
        from tabdae.imputer.predicting import fill

        fitted, censored = self.imputer.fitted_, self.imputer.fill_censored
        if level := self.request.level:
            filled, ends = fill_with_intervals(fitted, query, level, censored)
            frames = [filled, *ends]
        else:
            frames = [fill(fitted, query, True, censored)]
        names = dict(zip(query.frame.columns, table.frame.columns, strict=True))
        return [frame.rename(columns=names) for frame in frames]


def copy(job: Job, request: Request) -> None:
    """Write a table that has nothing to fill, for which no model is needed."""
    unchanged = partial(_unchanged, request, job.source.parts > 0)
    with ExitStack() as pending, writing(request.paths, pending) as add:
        for _, contents in job.source.passes([unchanged]):
            add(*contents)


def _unchanged(request: Request, in_folder: bool, table: Table) -> list[Content]:
    content = table.content(request.output, table.frame[[]], bare=in_folder)
    return [content, *_records(table, {}, request, in_folder)]


def _side_by_side(
    sides: Sequence[pd.DataFrame], names: Iterable[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    ends, like = {}, {}
    for name in names:
        for end, side in zip(ENDS, sides, strict=True):
            if name in side:
                ends[f"{name}_{end}"], like[f"{name}_{end}"] = side[name], name
    return pd.DataFrame(ends, sides[0].index), like


def _records(
    table: Table, fills: Mapping[str, pd.Series], request: Request, in_folder: bool
) -> list[Content]:
    """The record of the `fills`, if one is asked for."""
    if not request.record:
        return []
    cells = [
        (line, name, text)
        for name, values in fills.items()
        for line, text in zip(table.lines[values.index], table.spell(values, name), strict=True)
    ]
    types = {"line": "int64", "column": STRING, "value": STRING}  # even of a chunk with no fill
    record = pd.DataFrame(cells, columns=list(types)).astype(types)
    record = record.sort_values("line", kind="stable")
    return [record.assign(file=table.name) if in_folder else record]
