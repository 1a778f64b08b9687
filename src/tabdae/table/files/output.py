"""Where results go: a file that is written whole or not at all, or standard output."""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

import pandas as pd

from tabdae.atomic import replacing
from tabdae.table.files.sheets import MAX_ROWS, write_sheet

Format = Literal["text", "parquet", "workbook"]

STANDARD = "-"
FORMATS: dict[str, Format] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".dat", ".data"), "text"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm"), "workbook"),
}
TABBED = (".tsv", ".tab")


def suffix_of(path: str | Path) -> str:
    return Path(path).suffix.lower()


def format_of(path: str | Path) -> Format:
    """The format in which a table is written to `path`."""
    if str(path) == STANDARD:
        return "text"
    if suffix_of(path) not in FORMATS:
        raise ValueError(f"a table's name must end in .csv, .tsv, .parquet or .xlsx, got {path}")
    return FORMATS[suffix_of(path)]


def check_writable(
    path: str | Path,
    inputs: Iterable[str | Path] = (),
    overwrite_input: bool = False,
    *,
    table: bool = True,
) -> None:
    """Raise now whatever can be foreseen about writing to `path`.

    With `table=False` any suffix will do, as for a model or a report.
    """
    if str(path) == STANDARD:
        return
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"the output must be a file, got the folder or device {path}")
    if table:
        format_of(path)
    if not target.parent.is_dir():
        raise FileNotFoundError(f"the output's folder must exist, got {target.parent}")
    if target.exists():
        sources = [Path(source) for source in inputs if str(source) != STANDARD]
        if not overwrite_input and any(s.exists() and s.samefile(target) for s in sources):
            raise ValueError(
                f"the output must not replace the input unless asked, got {path}.\n"
                "Name another file; fill and predict also take --overwrite-input"
            )
        if not os.access(target, os.W_OK):
            raise PermissionError(f"the output must be writable, got the read-only file {path}")
    try:
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise type(error)(
            f"the output's folder must be writable, got {target.parent} ({error.strerror})"
        ) from None


def check_holds(path: str | Path, rows: int) -> None:
    """Raise unless a new file at `path` can hold a table of so many rows."""
    if suffix_of(path) == ".xlsm":
        raise ValueError(f"a new workbook has no macros, so must end in .xlsx, got {path}")
    if format_of(path) == "workbook" and rows > MAX_ROWS:
        raise ValueError(f"a sheet holds {MAX_ROWS:,} rows at most, got {rows:,}; write .csv")


@contextmanager
def opened(path: str | Path) -> Iterator[BinaryIO]:
    if str(path) == STANDARD:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with replacing(path) as draft, draft.open("wb") as stream:
            yield stream


def write_frame(frame: pd.DataFrame, path: str | Path) -> None:
    """Write a frame without its index, in the format that the suffix names; "-" takes CSV."""
    kind = format_of(path)
    check_holds(path, len(frame))
    with opened(path) as stream:
        if kind == "parquet":
            frame.rename(columns=str).to_parquet(stream, index=False)
        elif kind == "workbook":
            write_sheet(frame, stream)
        else:
            separator = "\t" if suffix_of(path) in TABBED else ","
            stream.write(frame.to_csv(sep=separator, index=False, lineterminator="\n").encode())
