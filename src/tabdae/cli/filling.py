"""The steps of `tabdae fill`: check what is asked, complete the table, and write the results."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from tabdae.cli.steps import modelled
from tabdae.cli.terminal import progress
from tabdae.table.files import Table, check_writable, write_frame
from tabdae.table.files.options import check_distinct, check_known
from tabdae.table.files.output import STANDARD, check_holds

if TYPE_CHECKING:
    from tabdae.imputer.estimator import Imputer

MAX_DRAWS = 1000
_ENDS = ("low", "high")


@dataclass(frozen=True)
class Request:
    """What is to be filled and written. All that can be is checked before any training."""

    output: str
    level: float | None
    draws: int
    record: Path | None
    columns: Sequence[str] | None

    def __post_init__(self) -> None:
        if self.level is not None and not 0 < self.level < 1:
            raise ValueError(
                f"--intervals must be between 0 and 1, such as 0.9, got {self.level:g}"
            )
        if not 0 <= self.draws <= MAX_DRAWS:
            raise ValueError(f"--draws must be from 0 to {MAX_DRAWS:,}, got {self.draws}")
        if self.draws and self.output == STANDARD:
            raise ValueError("--draws writes a file for each draw, so it needs -o with a file name")

    @property
    def draw_paths(self) -> list[str]:
        path = Path(self.output)
        return [str(path.with_stem(f"{path.stem}-{n + 1}")) for n in range(self.draws)]

    @property
    def paths(self) -> list[str]:
        return [self.output, *self.draw_paths, *([str(self.record)] if self.record else [])]

    def check_paths(self, inputs: Sequence[str | Path], overwrite_input: bool) -> None:
        check_writable(self.output, inputs, overwrite_input)
        for path in self.paths[1:]:
            check_writable(path, inputs)
        if len({Path(path).resolve() for path in self.paths}) < len(self.paths):
            raise ValueError(f"--record must differ from the other outputs, got {self.record}")

    def check_table(self, table: Table) -> None:
        names = list(table.frame.columns)
        check_known(self.columns or (), names)
        table.check_writable(self.output, overwrite_input=True)
        if self.record:
            check_holds(self.record, int(table.frame.isna().sum().sum()))
        if self.level:
            numbers = table.frame[self.holed(table)].select_dtypes("number")
            added = (f"{name}_{end}" for name in numbers for end in _ENDS)
            check_distinct([*names, *added], "with the columns that --intervals adds")

    def holed(self, table: Table) -> list[str]:
        """The columns to fill that have gaps."""
        wanted = [name for name in table.frame.columns if name in (self.columns or [name])]
        return [name for name in wanted if table.frame[name].hasnans]


@dataclass(frozen=True)
class Result:
    """`ends` holds the intervals, and `like` the column that each of them is about."""

    filled: pd.DataFrame
    ends: pd.DataFrame
    like: Mapping[str, str]
    draws: list[pd.DataFrame]


def complete(imputer: "Imputer", table: Table, request: Request, lend: bool) -> Result:
    """The fills, intervals and draws that were asked for; with `lend`, from similar rows too."""
    from tabdae.imputer.predicting import UnfilledWarning

    frame, holed = table.frame, request.holed(table)
    like: dict[str, str] = {}
    ends, draws = frame[[]], []
    with progress("Filling") as advance:
        reference = imputer.lend(frame) if lend else None
        with warnings.catch_warnings(action="ignore", category=UnfilledWarning):
            filled = imputer.transform(frame, reference)[holed]
        advance(1 / (1 + bool(request.level) + request.draws))
        if request.level:
            names = {column.name: name for name, column in modelled(imputer, table).items()}
            sides = imputer.intervals(frame, request.level, reference)
            ends, like = _side_by_side([side.rename(columns=names) for side in sides], holed)
        if request.draws:
            draws = [draw[holed] for draw in imputer.sample(frame, request.draws, reference)]
    return Result(filled, ends, like, draws)


def write(table: Table, result: Result, request: Request) -> dict[str, int]:
    """Write every output, and give the number of cells filled in each column."""
    fills = table.fills(result.filled)
    for path, draw in zip(request.draw_paths, result.draws, strict=True):
        table.write(path, draw)
    if request.record:
        write_frame(_record(table, fills), request.record)
    # Last, because it may replace the input, which must outlive any failure above.
    table.write(request.output, result.filled, result.ends, result.like)
    return {name: len(values) for name, values in fills.items()}


def _side_by_side(
    sides: Sequence[pd.DataFrame], names: Iterable[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    ends, like = {}, {}
    for name in names:
        for end, side in zip(_ENDS, sides, strict=True):
            if name in side:
                ends[f"{name}_{end}"], like[f"{name}_{end}"] = side[name], name
    return pd.DataFrame(ends, sides[0].index), like


def _record(table: Table, fills: Mapping[str, pd.Series]) -> pd.DataFrame:
    cells = [
        (line, name, text)
        for name, values in fills.items()
        for line, text in zip(table.lines[values.index], table.spell(values, name), strict=True)
    ]
    record = pd.DataFrame(cells, columns=["line", "column", "value"])
    return record.sort_values("line", kind="stable")
