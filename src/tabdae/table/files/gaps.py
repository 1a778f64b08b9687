"""Which cells mark a gap."""

import pyarrow as pa

from tabdae.table.files.cells import matching
from tabdae.table.files.options import ReadOptions

_WORDS = {"NA", "N/A", "n/a", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "(null)"}
_DASHES = {"-", "--", "---", "–", "—"}
_SPREADSHEET_ERRORS = {"#N/A", "#NV", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
_ANYWHERE = frozenset({"?", ".", r"\N", *_WORDS, *_DASHES, *_SPREADSHEET_ERRORS})
# Among labels these may be sodium, a name or a hypothesis.
_AMONG_VALUES = frozenset(["na", "Na", "N/a", "Nan", "NAN", "-nan", "Null", "??", "..", "...", "…"])


def markers_among_values(options: ReadOptions) -> frozenset[str]:
    """What marks a gap among numbers, dates or truth values: every marker there is."""
    return _adjusted(_ANYWHERE | _AMONG_VALUES, options)


def markers_among_labels(labels: pa.Array, options: ReadOptions) -> frozenset[str]:
    """What marks a gap in a column whose other cells are like `labels`."""
    markers = _ANYWHERE
    distinct = labels.unique()
    if 2 * matching(distinct, "[A-Z]{2}").sum() > len(distinct):
        markers -= {"NA"}  # Namibia, or North America
    if matching(distinct, r"\++").any():
        markers -= _DASHES  # a test's result, or a grade
    return _adjusted(markers, options)


def _adjusted(markers: frozenset[str], options: ReadOptions) -> frozenset[str]:
    return (markers - set(options.not_missing)) | options.markers | {""}
