"""Time and memory of the commands on made-up tables of 10 columns and any length.

    python -m benchmarks.scale 1_000_000 10_000_000 [--all]
    python -m benchmarks.scale 10_000_000 --missing 0.2 --effort fast --beside OTHER/src --cores 1 2

By default one cell in twenty is missing, so two rows in five have a gap; at 0.2, nine in ten do.
The rows are sorted by date, and prices drift with it. Everything runs in a temporary folder.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.isolation import ONE_THREAD

_BLOCK = 100_000
_MISSING = 0.05


def sales(
    start: int, count: int, total: int, missing: float = _MISSING, routes: bool = False
) -> pd.DataFrame:
    """Rows from position `start` of a table of `total` rows.

    With `routes`, rows of one distance share their luck, which only nearest neighbours can tell.
    """
    generator = np.random.default_rng(start)
    age = (start + np.arange(count)) / total
    size, taste, *noise = generator.normal(size=(7, count))
    frame = pd.DataFrame(
        {
            "day": pd.Timestamp("2015-01-01") + pd.to_timedelta((3650 * age).astype(int), "D"),
            "region": np.array(["north", "east", "south", "west"])[np.digitize(taste, [-1, 0, 1])],
            "member": size + noise[0] > 0,
            "items": pd.array(generator.poisson(np.exp(1 + size / 2)), "Int64"),
            "price": (50 + 40 * age + 8 * size + 2 * noise[1]).round(2),
            "weight": np.exp(size / 2 + noise[2] / 10).round(2),
            "distance": (100 + 20 * taste + 5 * noise[3]).round(1),
            "rating": pd.array(np.rint(3 + taste + noise[4] / 2).clip(1, 5), "Int64"),
            "margin": (size * taste / 10).round(4),
            "luck": generator.random(count).round(2),
        }
    ).astype({"member": "boolean"})
    if routes:
        frame["luck"] = (1e4 * np.sin(1e3 * frame["distance"]) % 1).round(2)
    hidden = generator.random(frame.shape) < missing
    return frame.mask(hidden & ~hidden.all(1, keepdims=True))  # an empty line is no row


def write_sales(path: Path, rows: int, missing: float = _MISSING, routes: bool = False) -> Path:
    starts = range(0, rows, _BLOCK)
    blocks = (_arrow(sales(at, min(_BLOCK, rows - at), rows, missing, routes)) for at in starts)
    first = next(blocks)
    if path.suffix == ".csv":
        options = pyarrow.csv.WriteOptions(quoting_style="none")
        writer = pyarrow.csv.CSVWriter(path, first.schema, write_options=options)
    else:
        writer = pq.ParquetWriter(path, first.schema)
    with writer:
        writer.write_table(first)
        for block in blocks:
            writer.write_table(block)
    return path


def _arrow(frame: pd.DataFrame) -> pa.Table:
    table = pa.table(frame).replace_schema_metadata()
    return table.set_column(0, "day", table["day"].cast(pa.date32()))


def _measure(label: str, rows: int, *arguments: object, cores: int = 1, source: str = "") -> None:
    """Print a row for one command, of this tabdae or of the one in the folder `source`."""
    settings = dict.fromkeys(ONE_THREAD, str(cores)) | ({"PYTHONPATH": source} if source else {})
    line = [sys.executable, "-m", "tabdae", *map(str, arguments)]
    began = time.perf_counter()
    child = subprocess.Popen(line, env=os.environ | settings)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{label} failed")
    wall, cpu = time.perf_counter() - began, usage.ru_utime + usage.ru_stime
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 2**30
    print(f"| {label} | {rows:,} | {cores} | {wall:.1f} | {cpu:.1f} | {peak:.2f} |", flush=True)


def _check_complete(path: Path, rows: int) -> None:
    options = pyarrow.csv.ConvertOptions(strings_can_be_null=True)
    found = gaps = 0
    for batch in pyarrow.csv.open_csv(path, convert_options=options):
        found, gaps = found + len(batch), gaps + sum(cells.null_count for cells in batch.columns)
    if (found, gaps) != (rows, 0):
        sys.exit(f"expected {rows:,} rows and no gap, got {found:,} and {gaps:,}")


def _run(folder: Path, rows: int, arguments: argparse.Namespace) -> None:
    write = partial(write_sales, rows=rows, missing=arguments.missing, routes=arguments.routes)
    text, filled, model = write(folder / "sales.csv"), folder / "filled.csv", folder / "model"
    effort = "--effort", arguments.effort
    fill = "fill", text, "-o", filled, *effort
    if arguments.beside:
        _measure("`fill`, CSV, the other code", rows, *fill, source=arguments.beside)
    for cores in arguments.cores:
        measure = partial(_measure, cores=cores)
        measure("`fill`, CSV", rows, *fill)
        _check_complete(filled, rows)
        if arguments.all:
            measure("`fill --intervals`, CSV", rows, *fill, "--intervals", 0.9)
            measure("`fit`, CSV", rows, "fit", text, "-o", model, *effort)
            for kind, table in (("CSV", text), ("Parquet", write(folder / "sales.parquet"))):
                options = "--model", model, "-o", table.with_stem("filled")
                measure(f"`fill --model`, {kind}", rows, "fill", table, *options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="+")
    parser.add_argument("--all", action="store_true", help="also intervals, fit, and saved models")
    parser.add_argument("--missing", type=float, default=_MISSING, help="the share of the cells")
    parser.add_argument("--routes", action="store_true", help="make nearest neighbours matter")
    parser.add_argument("--effort", default="default")
    parser.add_argument("--cores", type=int, nargs="+", default=[1])
    parser.add_argument("--beside", help="the PYTHONPATH of other code, to fill with on one core")
    arguments = parser.parse_args()
    print("| Command | Rows | Cores | Seconds | CPU seconds | Peak GiB |")
    print("|---|--:|--:|--:|--:|--:|", flush=True)
    for rows in arguments.rows:
        with tempfile.TemporaryDirectory() as name:
            _run(Path(name), rows, arguments)


if __name__ == "__main__":
    main()
