"""Where the table lies in a file: below its titles, and above its totals and notes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabdae.table.files.cells import Grid, Positions
from tabdae.table.files.header import NOTE, Probe
from tabdae.table.files.options import ReadOptions, check_distinct, check_width, shown

_MAX_NOTES = 50
_TOTAL = re.compile(
    r"(?i)((grand |sub)?totals?|totale|totaal|sum|summe|gesamt|mean|average|合计|合計|итого) ?:?"
)


class NoRowsError(ValueError):
    """A file with no observation, which a folder of parts may have."""

    def __init__(self, message: str, header: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.header = header


@dataclass(frozen=True)
class Layout:
    """Rows of a grid: the `header`, the observations, and those `left_out` though not blank.

    `columns` gives the position of each named column.
    """

    header: int | None
    rows: Positions
    columns: dict[str, int]
    left_out: Positions

    @property
    def width(self) -> int:
        return max(self.columns.values()) + 1


@dataclass(frozen=True)
class Outline:
    """A layout by lines of the file, under which any run of its rows can be laid out alone."""

    header: int | None
    first: int
    last: int
    columns: dict[str, int]
    shape: "_Shape"

    @classmethod
    def of(cls, grid: Grid, layout: Layout) -> "Outline":
        header = None if layout.header is None else int(grid.lines[layout.header])
        first, last = grid.lines[layout.rows[[0, -1]]].tolist()
        return cls(header, first, last, layout.columns, _Shape.of(grid, layout.header, layout.rows))

    def layout(self, grid: Grid) -> Layout:
        written = np.flatnonzero(grid.counts)
        lines = grid.lines[written]
        inside, is_header = (self.first <= lines) & (lines <= self.last), lines == self.header
        header = int(written[is_header][0]) if is_header.any() else None
        layout = Layout(header, written[inside], self.columns, written[~inside & ~is_header])
        self.shape.check(grid, layout.rows, layout.width)
        for position in sorted({*range(layout.width)} - {*self.columns.values()}):
            if (used := grid.used[grid.edges[layout.rows] + position]).any():
                raise ValueError(
                    f"{grid.place(layout.rows[used.argmax()])} has a cell in column "
                    f"{position + 1}, which has no name; name it in a header"
                )
        return layout


def find_layout(grid: Grid, options: ReadOptions) -> Layout:
    written = np.flatnonzero(grid.counts)
    if len(written) == 0:
        below = f" below {grid.unit} {options.skip}" if options.skip else ""
        raise NoRowsError(f"a table needs at least one row, but this is empty{below}")
    check_width(grid.counts.max())
    probe = Probe(grid, written, options)
    header, first = probe.start()
    rows = written[written >= first]
    if len(rows) == 0:
        raise NoRowsError(
            f"a table needs at least one row below its header, but {grid.place(first - 1)} is the "
            "last; pass --no-header if that is data",
            [] if header is None else grid.row(header),
        )
    rows = _above_notes(grid, rows, probe)
    while len(rows) > 1 and _ends_in_total(grid, rows, probe):
        rows = rows[:-1]
    columns = _columns(grid, header, rows, options)
    outside = (written < rows[0]) | (written > rows[-1])
    return Layout(header, rows, columns, written[outside & (written != header)])


def _above_notes(grid: Grid, rows: Positions, probe: Probe) -> Positions:
    """`rows` without the notes at their end. A last row with only its name filled in is no note."""
    end = len(rows)
    if grid.counts[probe.rows].max() == 1:
        return rows
    for index in range(end - 1, max(0, end - _MAX_NOTES), -1):
        row = rows[index]
        values, words, labels = probe.sorted(row)
        text = " ".join(labels + words)
        if values or (grid.counts[row] > 1 and not NOTE.match(text)):
            break
        stands_apart = grid.widths[row] == 1 or row > rows[index - 1] + 1
        if NOTE.match(text) or (" " in text and stands_apart):
            end = index
    return rows[:end]


def _ends_in_total(grid: Grid, rows: Positions, probe: Probe) -> bool:
    """Whether the last row has values under a word such as "Total", which no other row has."""
    values, words, labels = probe.sorted(rows[-1])
    text = "|".join(labels + words)
    if not values or not _TOTAL.fullmatch(text):
        return False
    return text not in grid.column(rows[:-1], grid.row(rows[-1]).index(text)).to_pylist()


def _columns(
    grid: Grid, header: int | None, rows: Positions, options: ReadOptions
) -> dict[str, int]:
    """Name and position of every column that has a name or a cell."""
    model = rows[0] if header is None else header
    titles = [""] * grid.widths[model] if header is None else grid.row(header)
    positions = [
        position
        for position, title in enumerate(titles)
        if title
        or len(options.names or ()) == len(titles)
        or grid.used[grid.edges[rows[grid.widths[rows] > position]] + position].any()
    ]
    _Shape.of(grid, header, rows).check(grid, rows, positions[-1] + 1)
    names = options.names or [titles[p] or f"column_{p + 1}" for p in positions]
    if len(names) != len(positions):
        raise ValueError(f"names must name all {len(positions)} columns, got {len(names)} names")
    check_distinct(names, "in names" if options.names else f"on {grid.place(model)}")
    return dict(zip(names, positions, strict=True))


@dataclass(frozen=True)
class _Shape:
    """The place and the cells of the header or first row, and the `usual` number of cells."""

    place: str
    cells: int
    usual: int

    @classmethod
    def of(cls, grid: Grid, header: int | None, rows: Positions) -> "_Shape":
        model = rows[0] if header is None else header
        usual = np.bincount(grid.widths[rows]).argmax()
        return cls(grid.place(model), int(grid.widths[model]), int(usual))

    def check(self, grid: Grid, rows: Positions, width: int) -> None:
        """Rows may differ only in empty cells at their end, if no cell can have shifted."""
        widths = grid.widths[rows]
        ragged = (widths < width) | ((widths > self.cells) & (widths != self.usual))
        for extra in range(width, max(self.usual, self.cells)):
            ragged[widths > extra] |= grid.used[grid.edges[rows[widths > extra]] + extra]
        if ragged.any():
            row = rows[ragged.argmax()]
            raise ValueError(
                f"{grid.place(row)} has {grid.widths[row]} cells where {self.place} has "
                f"{self.cells}: {shown(' | '.join(grid.row(row)))}.\n"
                "Correct the line, or mend the reading with --separator or --skip"
            )
