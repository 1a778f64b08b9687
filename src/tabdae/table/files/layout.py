"""Where the table lies in a file: below its titles, and above its totals and notes."""

import re
from dataclasses import dataclass

import numpy as np

from tabdae.table.files.cells import Grid, Positions
from tabdae.table.files.header import NOTE, Probe
from tabdae.table.files.options import ReadOptions, check_distinct, check_width, shown

_MAX_NOTES = 50
_TOTAL = re.compile(
    r"(?i)((grand |sub)?totals?|totale|totaal|sum|summe|gesamt|mean|average|合计|合計|итого) ?:?"
)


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


def find_layout(grid: Grid, options: ReadOptions) -> Layout:
    written = np.flatnonzero(grid.counts)
    if len(written) == 0:
        below = f" below {grid.unit} {options.skip}" if options.skip else ""
        raise ValueError(f"a table needs at least one row, but this is empty{below}")
    check_width(grid.counts.max())
    probe = Probe(grid, written, options)
    header, first = probe.start()
    rows = written[written >= first]
    if len(rows) == 0:
        raise ValueError(
            f"a table needs at least one row below its header, but {grid.place(first - 1)} is the "
            "last; pass --no-header if that is data"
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
    _check_even(grid, rows, model, positions[-1] + 1)
    names = options.names or [titles[p] or f"column_{p + 1}" for p in positions]
    if len(names) != len(positions):
        raise ValueError(f"names must name all {len(positions)} columns, got {len(names)} names")
    check_distinct(names, "in names" if options.names else f"on {grid.place(model)}")
    return dict(zip(names, positions, strict=True))


def _check_even(grid: Grid, rows: Positions, model: int, width: int) -> None:
    """Rows may differ only in empty cells at their end, and only if no cell can have shifted."""
    widths = grid.widths[rows]
    usual = np.bincount(widths).argmax()
    ragged = (widths < width) | ((widths > grid.widths[model]) & (widths != usual))
    for extra in range(width, max(usual, grid.widths[model])):
        ragged[widths > extra] |= grid.used[grid.edges[rows[widths > extra]] + extra]
    if ragged.any():
        row = rows[ragged.argmax()]
        raise ValueError(
            f"{grid.place(row)} has {grid.widths[row]} cells where {grid.place(model)} has "
            f"{grid.widths[model]}: {shown(' | '.join(grid.row(row)))}.\n"
            "Correct the line, or mend the reading with --separator or --skip"
        )
