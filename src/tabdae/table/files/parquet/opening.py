"""Open a Parquet file so that every value is read as it was written."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from tabdae.schema import check_width
from tabdae.table.files.parts import Part

_BUFFER = 2**16  # bytes for each column, so that a huge row group is never held whole


@contextmanager
def opened(part: Part, unit: str) -> Iterator[pq.ParquetFile]:
    """Its INT96 times are read in this `unit`."""
    source = part.path if part.data is None else pa.BufferReader(part.data)
    settings = {"buffer_size": _BUFFER, "pre_buffer": False, "coerce_int96_timestamp_unit": unit}
    try:
        with pq.ParquetFile(source, **settings) as file:
            check_width(len(file.schema_arrow))
            yield file
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"expected a Parquet file, got a damaged one ({error})") from None


def int96_unit(part: Part) -> str:
    """INT96 holds nanoseconds of any year. Arrow holds microseconds, or the years 1678 to 2261."""
    finer = farther = False
    with opened(part, "us") as coarse:
        names = [c.path for c in coarse.schema if c.physical_type == "INT96" and c.path == c.name]
        if not names:
            return "us"
        with opened(part, "ns") as fine:
            batches = (file.iter_batches(columns=names) for file in (coarse, fine))
            for pair in zip(*batches, strict=True):
                for columns in zip(*(batch.columns for batch in pair), strict=True):
                    us, ns = (column.drop_null().cast(pa.int64()).to_numpy() for column in columns)
                    finer |= bool((us * 1000 != ns).any())  # both overflow alike
                    farther |= bool((abs(us) >= 2**63 // 1000).any())
    if finer and farther:
        raise ValueError(
            "INT96 times must lie in the years 1678 to 2261 if any has nanoseconds; "
            "round them to microseconds"
        )
    return "ns" if finer else "us"
