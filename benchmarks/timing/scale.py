"""Tables that are sampled, read in chunks, or held by Dask."""

import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.scale import sales, write_sales
from benchmarks.timing.case import Case, Work, command
from tabdae import Imputer

_ROWS = 400_000

# The least that any streaming imputer does: read chunks, put something in the gaps, and write.
_SCRIPT = """
import sys, pandas
for number, chunk in enumerate(pandas.read_csv(sys.argv[1], chunksize=100_000)):
    chunk.ffill().to_csv(sys.argv[2], index=False, header=not number, mode="a" if number else "w")
"""


def cases() -> list[Case]:
    table, feature = f"made-up sales, {_ROWS:,} × 10", "fill --model in chunks"
    text, parquet = partial(_fill, "csv"), partial(_fill, "parquet")
    return [
        Case(f"{feature}, CSV", "command", table, text, "pandas, copying the cell above", _script),
        Case(f"{feature}, Parquet", "command", table, parquet),
        Case("fit from a sample", "library", table, _fit),
        Case("transform a Dask frame", "library", table, _transform),
    ]


def _model() -> Imputer:
    return Imputer("fast", random_state=0).fit(sales(0, 5000, 5000))


def _fill(suffix: str, folder: Path) -> Work:
    table, model = write_sales(folder / f"sales.{suffix}", _ROWS), folder / "sales.tabdae"
    _model().save(model)
    return command("fill", table, "--model", model, "-o", table.with_stem("filled"))


def _script(folder: Path) -> Work:
    table = write_sales(folder / "sales.csv", _ROWS)
    line = [sys.executable, "-c", _SCRIPT, str(table), str(folder / "filled.csv")]
    return lambda: subprocess.run(line, check=True, capture_output=True)


def _fit(folder: Path) -> Work:
    return partial(Imputer("fast", random_state=0).fit, sales(0, _ROWS, _ROWS))


def _transform(folder: Path) -> Work:
    import dask.dataframe as dd

    imputer, frame = _model(), dd.from_pandas(sales(0, _ROWS, _ROWS), npartitions=4)
    return lambda: imputer.transform(frame).compute(scheduler="synchronous")
