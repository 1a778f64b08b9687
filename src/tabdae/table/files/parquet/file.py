"""A table in a Parquet file, whose types and nulls are taken at their word."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tabdae.schema import check_width
from tabdae.table.files.cells import Positions
from tabdae.table.files.column_formats import sentinels
from tabdae.table.files.options import ReadOptions, check_distinct, check_known, shown
from tabdae.table.files.typed import Changes
from tabdae.table.spelling.arrays import TEXT, as_array


@dataclass(frozen=True)
class Parquet:
    table: pa.Table
    frame: pd.DataFrame
    markers: dict[str, dict[str, int]]

    @classmethod
    def read(cls, data: bytes, options: ReadOptions) -> "Parquet":
        with undamaged():
            file = pq.ParquetFile(pa.BufferReader(data))
            check_width(len(file.schema_arrow))
            table = file.read()
        return cls.of(table, options)

    @classmethod
    def of(cls, table: pa.Table, options: ReadOptions) -> "Parquet":
        check_distinct(table.column_names, "in the schema")
        names = [name for name in table.column_names if not name.startswith("__index_level_")]
        check_known(options.kinds, names)
        if not names or table.num_rows == 0:
            raise ValueError("a table needs at least one row, but this is empty")
        columns, markers = {}, {}
        for name in names:
            values = _series(table[name])
            numeric = values.dtype.kind in "iuf"
            marked = values.isin(sentinels(options.markers) if numeric else options.markers)
            counts = {"": values.isna().sum(), **values[marked].astype("str").value_counts()}
            markers[name] = {marker: int(count) for marker, count in counts.items() if count}
            columns[name] = values.mask(marked) if marked.any() else values
        return cls(table, pd.DataFrame(columns, copy=False), markers)

    def locked_gaps(self) -> dict[str, Positions]:
        """The gaps among lists, records or bytes, in the columns that have any."""
        opaque = (name for name in self.frame if _is_opaque(self.table[name].type))
        found = {str(name): np.flatnonzero(self.frame[name].isna()) for name in opaque}
        return {name: rows for name, rows in found.items() if len(rows)}

    def changed(self, changes: Changes, path: str | Path) -> pa.Table:
        table = self.table
        for name, values in changes.fills.items():
            source = np.arange(len(table))
            source[values.index] = len(table) + np.arange(len(values))
            fills = self._like(values, name)
            column = pa.concat_arrays([*table[name].cast(fills.type).chunks, fills])
            if pa.types.is_string_view(fills.type):  # which Arrow cannot take from
                column = column.cast(TEXT)
            column = column.take(source).cast(fills.type)
            field = table.field(name).with_type(fills.type)
            table = table.set_column(table.column_names.index(name), field, column)
        for title, values in changes.extra.items():
            like = changes.like.get(str(title))
            table = table.append_column(
                title, self._like(values, like) if like else as_array(values)
            )
        return table

    def rounded(self, values: pd.Series, like: str) -> pd.Series:
        """`values` as they would be read back from the column `like`."""
        return _series(pa.chunked_array([self._like(values, like)])).set_axis(values.index)

    def spell(self, values: pd.Series, like: str) -> pa.Array:
        return as_array(self.rounded(values, like).astype("str"))

    def as_typed(self, name: str) -> pd.Series:
        return self.frame[name].astype("str")

    def _like(self, values: pd.Series, name: str) -> pa.Array:
        """`values` in the type of a column."""
        wanted, array = self.table[name].type, as_array(values)
        if pa.types.is_null(wanted) or _is_opaque(wanted):  # there is no type to keep
            return array
        if pa.types.is_dictionary(array.type):
            array = array.dictionary_decode()
        try:
            if pa.types.is_dictionary(wanted):
                encoded = array.cast(wanted.value_type).dictionary_encode()
                return pa.DictionaryArray.from_arrays(
                    encoded.indices.cast(wanted.index_type),
                    encoded.dictionary,
                    ordered=wanted.ordered,
                )
            if pa.types.is_integer(wanted) and pa.types.is_floating(array.type):
                array = pc.round(array)
            return array.cast(wanted, safe=not pa.types.is_temporal(wanted))
        except pa.ArrowException as error:
            raise ValueError(f"column {shown(name)} holds {wanted}: {error}") from None


@contextmanager
def undamaged() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"expected a Parquet file, got a damaged one ({error})") from None


def _is_opaque(kind: pa.DataType) -> bool:
    """Whether cells are read as their printed form, from which they cannot be made again."""
    return pa.types.is_nested(kind) or "binary" in str(kind)


def _series(column: pa.ChunkedArray) -> pd.Series:
    """A column in a dtype that can hold gaps."""
    kind = column.type
    if _is_opaque(kind):
        return pd.Series([v if v is None else str(v) for v in column.to_pylist()], dtype="str")
    if pa.types.is_decimal(kind):
        return column.cast(pa.string()).cast(pa.float64()).to_pandas()
    if pa.types.is_time(kind):  # as objects, a column of nulls would lose its type
        return column.to_pandas(types_mapper=pd.ArrowDtype)
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        nullable = pd.array(np.zeros(0, kind.to_pandas_dtype())).dtype
        return column.to_pandas(types_mapper={kind: nullable}.get)
    return column.to_pandas(date_as_object=False)
