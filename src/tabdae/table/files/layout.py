"""Where the table lies in a file: below its titles, and above its totals and notes."""

import re
from dataclasses import dataclass

import numpy as np

from tabdae.table.files.cells import Grid, Positions, matching, texts
from tabdae.table.files.dates import look_dated
from tabdae.table.files.gaps import markers_among_values
from tabdae.table.files.manners import present
from tabdae.table.files.numbers import look_numeric
from tabdae.table.files.options import ReadOptions, check_distinct, check_width, shown

_PROBE = 200  # rows that are looked at to find the header
_TOTAL = re.compile(
    r"(?i)((grand |sub)?totals?|totale|totaal|sum|summe|gesamt|mean|average|合计|合計|итого) ?:?"
)
_NOTE = re.compile(r"(?i)[#*©]\s|```|(sources?|notes?|quelle)\s*:")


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
    probe = _Probe(grid, written[:_PROBE], options)
    header, first = probe.start()
    rows = written[written >= first]
    rows = rows[: _end(grid, rows, probe)]
    if len(rows) == 0:
        raise ValueError(
            f"a table needs at least one row below its header, but {grid.place(first - 1)} is the "
            "last; pass --no-header if that is data"
        )
    columns = _columns(grid, header, rows, options)
    outside = (written < rows[0]) | (written > rows[-1])
    return Layout(header, rows, columns, written[outside & (written != header)])


class _Probe:
    """The first rows of a grid, and which of their columns hold numbers or dates."""

    def __init__(self, grid: Grid, rows: Positions, options: ReadOptions) -> None:
        self.grid, self.rows, self.options = grid, rows, options
        self.markers = markers_among_values(options)
        self.looks = {}
        lower = rows[max(1, len(rows) // 4) :]
        for position in range(grid.widths[lower].max(initial=0)):
            cells = present(grid.column(lower, position), options)
            for looks in (look_numeric, look_dated):
                if len(cells) and 2 * looks(cells).sum() > len(cells):
                    self.looks[position] = looks

    def split(self, row: int) -> tuple[list[str], list[str], list[str]]:
        """A row's values, its words where values belong, and its cells in other columns."""
        values, words, others = [], [], []
        for position, cell in enumerate(self.grid.row(row)):
            if cell in self.markers:
                continue
            if position not in self.looks:
                others.append(cell)
            elif self.looks[position](texts([cell]))[0]:
                values.append(cell)
            else:
                words.append(cell)
        return values, words, others

    def start(self) -> tuple[int | None, int]:
        """The row of the header, if there is one, and the row from which observations count."""
        options, rows = self.options, self.rows
        top = 0 if options.skip is not None else self._below_titles()
        if self._is_header(top) if options.header is None else options.header:
            has_units = top + 2 < len(rows) and self._is_units(rows[top + 1])
            return int(rows[top]), int(rows[top + has_units]) + 1
        while top and self._is_sparse_data(rows[top - 1], rows[top]):
            top -= 1
        titles = [row for row in rows[:top] if not _NOTE.match(self.grid.row(row)[0])]
        if titles and options.header is None:
            raise ValueError(
                f"{self.grid.place(rows[top])} looks like data, but has a title and no header above "
                "it.\nPass --header or --no-header, or mend the reading with --skip or --separator"
            )
        return None, int(rows[top])

    def _below_titles(self) -> int:
        """The first row that is about as full as the table's, or a fuller header below it."""
        grid, rows = self.grid, self.rows
        counts = grid.counts[rows]
        top = int(np.argmax(2 * counts > np.quantile(counts, 0.9, method="higher")))
        for index in range(top + 1, min(top + 30, len(rows) - 1)):
            values, words, _ = self.split(rows[index])
            apart = rows[index] > rows[index - 1] + 1
            if words and not values and counts[index] + apart > counts[top]:
                return index
            if (
                values
                and counts[index] > counts[top] - 1
                and counts[index] >= np.median(counts)
                and not self._is_ragged(rows[index])
            ):
                break
        return top

    def _is_ragged(self, row: int) -> bool:
        return self.grid.widths[row] < np.median(self.grid.widths[self.rows])

    def _is_header(self, top: int) -> bool:
        row, below = self.rows[top], self.rows[top + 1 :]
        values, words, _ = self.split(row)
        if words or len(below) == 0:
            return True
        if values:
            return _count_up(values) and not _count_up(self.split(below[0])[0])
        cells = self.grid.row(row)
        recurring = [
            cell in self.markers
            if position in self.looks
            else cell in self.grid.column(below, position).to_pylist()
            for position, cell in enumerate(cells)
            if cell
        ]
        return 2 * sum(recurring) <= len(recurring)

    def _is_units(self, row: int) -> bool:
        values, words, others = self.split(row)
        cells = set(self.grid.row(row))
        if (
            values
            or cells & self.markers - {"", "-"}
            or any(re.match(r"[<>]?\d", w) for w in words)
        ):
            return False
        return all(cell[0] in "([" for cell in others) and (bool(words) or cells == {"", "-"})

    def _is_sparse_data(self, row: int, below: int) -> bool:
        values, words, others = self.split(row)
        if self.grid.widths[row] != self.grid.widths[below] or words:
            return False
        return bool(values) or not any(" " in cell for cell in others)


def _count_up(values: list[str]) -> bool:
    """Whether numbers are a row of names, as years or 0, 1, 2 are."""
    cells = texts(values)
    if len(values) < 2 or not matching(cells, "[0-9]{1,9}").all():
        return False
    steps = np.diff([int(value) for value in values])
    if matching(cells, "(19|20)[0-9]{2}").all():
        return bool((steps > 0).all() or (steps < 0).all())
    return len(steps) > 1 and steps[0] > 0 and bool((steps == steps[0]).all())


def _end(grid: Grid, rows: Positions, probe: _Probe) -> int:
    """How many of `rows` stand above the totals and notes."""
    end = len(rows)
    while end > 1 and _is_total_or_note(grid, rows[:end], probe):
        end -= 1
    return end


def _is_total_or_note(grid: Grid, rows: Positions, probe: _Probe) -> bool:
    """Whether the last of `rows` is no observation."""
    last = rows[-1]
    values, words, others = probe.split(last)
    if len(words + others) != 1 or grid.widths[rows[0]] == 1:
        return False
    (text,) = words + others
    if _TOTAL.fullmatch(text) and values:
        return text not in grid.column(rows[:-1], grid.row(last).index(text)).to_pylist()
    if grid.counts[last] > 1:
        return False
    near = rows[-10:]
    below_blank = (
        near[np.flatnonzero(grid.counts[near] > 1).max(initial=0)]
        + len(near)
        - 1
        - np.flatnonzero(grid.counts[near] > 1).max(initial=0)
        < last
    )
    return bool(_NOTE.match(text)) or (" " in text and (below_blank or grid.widths[last] == 1))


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
    for extra in range(width, widths.max() if not ragged.any() else 0):
        ragged[widths > extra] |= grid.used[grid.edges[rows[widths > extra]] + extra]
    if ragged.any():
        row = rows[ragged.argmax()]
        raise ValueError(
            f"{grid.place(row)} has {grid.widths[row]} cells where {grid.place(model)} has "
            f"{grid.widths[model]}: {shown(' | '.join(grid.row(row)))}.\n"
            "Correct the line, or mend the reading with --separator or --skip"
        )
