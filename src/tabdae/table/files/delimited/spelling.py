"""How the columns of a large text table are spelled, decided from cells of all its pieces."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd
import pyarrow as pa

from tabdae.table.files.cells import TEXT, Grid, among, as_array
from tabdae.table.files.column_formats import SAMPLE, CellError, Reading, decide, with_habits
from tabdae.table.files.delimited.file import EXAMPLES
from tabdae.table.files.delimited.records import Delimited
from tabdae.table.files.gaps import markers_among_values
from tabdae.table.files.layout import Layout
from tabdae.table.files.options import ReadOptions
from tabdae.table.sample import draw_keys


class StrayError(Exception):
    """Its arguments are a column, and the `cell`, `part` and `line` that its reading refuses."""


@dataclass(frozen=True)
class Evidence:
    """For each column, a uniform sample of present cells, and the first few with their quotes.

    A sample has the columns `cell`, `part`, `line` and `key`; the lowest keys are kept.
    """

    rows: tuple[int, ...]  # observations in each piece
    samples: dict[str, pd.DataFrame]
    examples: dict[str, list[str]]

    @classmethod
    def of(cls, text: Delimited, layout: Layout, options: ReadOptions, part: int) -> Self:
        grid, markers, samples, examples = text.grid, markers_among_values(options), {}, {}
        first, lines = int(grid.lines[0]), grid.lines[layout.rows]
        keys = draw_keys(part, first, int(grid.lines[-1]) + 1 - first)[lines - first]
        order = keys.argsort()
        for name, position in layout.columns.items():
            cells = grid.column(layout.rows, position)
            present = ~among(cells, markers)
            rows = order[present[order]][:SAMPLE]
            found = {"cell": cells.take(rows).to_pandas(), "line": lines[rows], "key": keys[rows]}
            samples[name] = pd.DataFrame(found).assign(part=part)
            examples[name] = text.raw(grid.edges[layout.rows[present][:EXAMPLES]] + position)
        return cls((len(lines),), samples, examples)

    def merged(self, later: "Evidence") -> "Evidence":
        samples = {
            name: pd.concat([sample, later.samples[name]]).sort_values("key")[:SAMPLE]
            for name, sample in self.samples.items()
        }
        examples = {n: (own + later.examples[n])[:EXAMPLES] for n, own in self.examples.items()}
        return Evidence(self.rows + later.rows, samples, examples)

    def including(self, stray: StrayError) -> "Evidence":
        name, found = stray.args
        sample = pd.concat([self.samples[name], pd.DataFrame([found])])
        return replace(self, samples=self.samples | {name: sample})


@dataclass(frozen=True)
class Spelling:
    """All that a piece needs in order to be parsed and written as the others are."""

    readings: dict[str, Reading]
    decimal: str
    examples: dict[str, list[str]]

    @classmethod
    def decide(cls, evidence: Evidence, options: ReadOptions, parts: Sequence[str]) -> Self:
        """`parts` are the names of the files."""
        samples = {n: own.sort_values(["part", "line"]) for n, own in evidence.samples.items()}
        cells = {name: _cells(sample) for name, sample in samples.items()}
        options, readings = with_habits(cells, options), {}
        for name, sample in samples.items():
            try:
                readings[name] = decide(name, cells[name], options)
            except CellError as error:
                part, line = sample[["part", "line"]].iloc[error.index(cells[name])]
                raise error.at(f"{parts[part]}: line {line}", name) from None
        return cls(readings, options.decimal or ".", evidence.examples)

    @contextmanager
    def noting_strays(self, grid: Grid, layout: Layout, part: int) -> Iterator[None]:
        """Turn a refused cell into evidence, which may yet show another manner."""
        try:
            yield
        except CellError as error:
            row = layout.rows[error.index(grid.column(layout.rows, layout.columns[error.column]))]
            found = {"cell": error.cell, "part": part, "line": grid.lines[row]}
            raise StrayError(error.column, found) from None


def _cells(sample: pd.DataFrame) -> pa.Array:
    return as_array(sample["cell"].astype("str")).cast(TEXT)
