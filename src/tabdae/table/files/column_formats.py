"""The format of a column, under which any run of its cells can be parsed alone."""

import shlex
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from tabdae.messages import shown
from tabdae.table.files.censored import Censored
from tabdae.table.files.missing_markers import markers_among_labels, markers_among_values
from tabdae.table.files.options import Known, ReadOptions
from tabdae.table.files.strings import DECLARED_TRUTHS, TRUTHS, Booleans, Strings
from tabdae.table.missing_codes import marked
from tabdae.table.spelling import AmbiguousError, Conventions, spelling_of
from tabdae.table.spelling.arrays import among, blanked, texts
from tabdae.table.spelling.dates import Dates
from tabdae.table.spelling.numbers import MOST_DIGITS, Numbers

ColumnFormat = Numbers | Dates | Booleans | Strings

ENOUGH_EXAMPLES = 10  # cells, to show how many decimals their column has
_REMEDIES = {
    "decimal": "Name the decimal mark with --decimal . or --decimal ,",
    "list": "Pass --decimal , for a decimal, or --kind COLUMN=category for a list",
    "day_first": "Pass --day-first or --month-first",
}


class CellError(ValueError):
    """A cell that cannot be read without a guess. The caller knows on which line it stands."""

    def __init__(self, cell: str, problem: str) -> None:
        super().__init__(cell, problem)
        self.cell, self.problem = cell, problem

    def index(self, cells: pa.Array) -> int:
        return int(among(cells, [self.cell]).argmax())

    def at(self, place: str, column: str) -> ValueError:
        return ValueError(f"{place}, column {shown(column)}: {shown(self.cell)} {self.problem}")


@dataclass(frozen=True)
class ColumnReading:
    """All that is needed to parse a column: its format, and what marks a gap in it."""

    name: str
    format: ColumnFormat
    markers: frozenset[str]
    settled: bool = False  # whether the kind is a saved model's, which --kind cannot change

    def parse(self, cells: pa.Array) -> tuple[pd.Series, dict[str, int]]:
        """The values of `cells`, and how often each marker was counted as a gap."""
        encoded = cells.dictionary_encode()  # so that each distinct cell is parsed once
        distinct, codes = encoded.dictionary, encoded.indices.to_numpy()
        gaps = among(distinct, self.markers)
        values = self.format.parse(blanked(distinct, gaps))
        if (strays := values.isna().to_numpy() & ~gaps).any():
            raise self._stray(distinct[strays.argmax()].as_py(), strays[codes].sum())
        codes_of_gaps = [marker for marker in self.markers if marker[-1:].isdigit()]
        if isinstance(self.format, Numbers | Dates) and codes_of_gaps:
            gaps = gaps | marked(values.array, codes_of_gaps)  # -999 marks -999.00 too
            values = values.mask(gaps)
        counts = np.bincount(codes, minlength=len(distinct))[gaps].tolist()
        markers = Counter(dict(zip(distinct.filter(gaps).to_pylist(), counts, strict=True)))
        return pd.Series(values.array.take(codes), copy=False), dict(markers.most_common())

    def _stray(self, cell: str, count: int) -> CellError:
        noun = {Numbers: "number", Dates: "date"}.get(type(self.format), "truth value")
        others = f" (nor are {count - 1:,} more)" if count > 1 else ""
        if self.settled:
            return CellError(
                cell,
                f"is not a {noun}, which the model expects{others}.\n"
                "Correct it, or count it as a gap with --missing",
            )
        return CellError(
            cell,
            f"is not a {noun} like the rest of its column{others}.\nCorrect it, count it as a gap "
            f"with --missing, or pass --kind {shlex.quote(f'{self.name}=category')}",
        )


def decide(name: str, cells: pa.Array, options: ReadOptions) -> ColumnReading:
    """How to read the column of which `cells` are present cells."""
    kind, known = options.kind(name), options.known.get(name, Known(""))
    if kind == "date" and len(cells) == 0:
        cells = texts([known.example])
    try:
        format = _format(cells, kind, Conventions(options.decimal, options.day_first, known.year))
        if isinstance(format, Numbers) and len(cells) < ENOUGH_EXAMPLES:
            fewest, most = format.decimals
            decimals = fewest, max(most, known.decimals)
            format = replace(format, decimals=decimals, significant=MOST_DIGITS)
        if format:
            reading = ColumnReading(
                name, format, markers_among_values(options), name in options.known
            )
            reading.parse(cells)
            return reading
    except CellError:
        if kind not in ("category", "ordinal"):
            raise
    spared = known.labels - options.markers - {""}
    return ColumnReading(name, Strings.of(cells), markers_among_labels(cells, options) - spared)


def _format(cells: pa.Array, kind: str | None, conventions: Conventions) -> ColumnFormat | None:
    """The format of a column of values, or None for one of labels."""
    if kind in ("text", "identifier"):
        return None
    if kind not in ("number", "count") and (
        truths := Booleans.of(cells, DECLARED_TRUTHS if kind == "boolean" else TRUTHS)
    ):
        return truths
    try:
        return Censored.among(cells, kind, conventions) or spelling_of(cells, kind, conventions)
    except AmbiguousError as error:
        raise CellError(error.cell, f"{error.problem}.\n{_REMEDIES[error.convention]}") from None
