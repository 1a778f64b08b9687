"""Cells as typed: Arrow arrays of text."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabdae.table.cells import SPACES, Mask

TEXT = pa.large_string()
_FEW = 200  # cells, which Python gets through before Arrow has prepared a pattern or a set
_TO_ONES = bytes.maketrans(b"23456789", 8 * b"1")


def texts(values: Iterable[str | None]) -> pa.Array:
    return pa.array(list(values), TEXT)


def sliced(data: bytes | np.ndarray, offsets: np.ndarray) -> pa.Array:
    """The cells that lie between each two `offsets` of some UTF-8, which is not copied."""
    buffers = [None, pa.py_buffer(offsets.astype(np.int64, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(TEXT, len(offsets) - 1, buffers)


def as_array(values: pd.Series) -> pa.Array:
    array = pa.array(values)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def trimmed(cells: pa.Array) -> pa.Array:
    signed = np.frombuffer(cells.buffers()[2], np.int8)  # negative where it is not ASCII
    return pc.utf8_trim(cells, SPACES) if (signed <= ord(" ")).any() else cells


def as_mask(flags: pa.Array) -> Mask:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def matching(cells: pa.Array, pattern: str) -> Mask:
    """Which cells match `pattern` whole. It must mean the same to Python and to RE2."""
    if len(cells) <= _FEW:
        match = re.compile(pattern, re.ASCII).fullmatch
        return np.array([c is not None and bool(match(c)) for c in cells.to_pylist()], bool)
    return as_mask(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def among(cells: pa.Array, values: Iterable[str]) -> Mask:
    if len(cells) <= _FEW:
        wanted = set(values)
        return np.array([cell in wanted for cell in cells.to_pylist()], bool)
    return as_mask(pc.is_in(cells, texts(values)))


def shapes(cells: pa.Array) -> pa.Array:
    """`cells` with 1 for every digit but 0. A column of many numbers has few shapes."""
    cells = pa.concat_arrays([cells])  # or a slice would bring its whole array along
    validity, offsets, data = cells.buffers()
    ones = pa.py_buffer(data.to_pybytes().translate(_TO_ONES))
    return pa.Array.from_buffers(cells.type, len(cells), [validity, offsets, ones])


def blanked(cells: pa.Array, where: Mask) -> pa.Array:
    """`cells` with nulls at `where`."""
    return pc.if_else(where, pa.scalar(None, cells.type), cells) if where.any() else cells


def tally(cells: pa.Array) -> dict[str, int]:
    """How often each distinct cell occurs, the commonest first."""
    values, counts = pc.value_counts(cells).flatten()
    pairs = zip(values.to_pylist(), counts.to_pylist(), strict=True)
    return dict(sorted(pairs, key=lambda pair: -pair[1]))


def joined(*parts: pa.Array | str) -> pa.Array:
    """The parts joined cell by cell."""
    typed = [pa.scalar(part, TEXT) if isinstance(part, str) else part for part in (*parts, "")]
    return pc.binary_join_element_wise(*typed)
