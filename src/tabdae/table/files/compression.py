"""Compressed files, which are known by their last suffix."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, Literal

import pyarrow as pa

_Mode = Literal["r", "w"]
_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4", ".xz": "xz", ".zip": "zip"}
DAMAGE = (EOFError, OSError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


def compression_of(path: str | Path) -> str:
    """The suffix that says how a file is compressed; empty if it is not."""
    suffix = Path(path).suffix.lower()
    return suffix if suffix in _CODECS else ""


def uncompressed_name(path: str | Path) -> Path:
    """sales.csv for sales.csv.gz. A name such as sales.zip is taken for that of a CSV file."""
    if not compression_of(path):
        return Path(path)
    inner = Path(path).with_suffix("")
    return inner if inner.suffix else inner.with_suffix(".csv")


def open_compressed(stream: IO[bytes], path: str | Path, mode: _Mode) -> Any:
    """The plain bytes of `stream`, the file at `path`. A rerun writes the same: no time is kept."""
    match _CODECS.get(compression_of(path)):
        case None:
            return nullcontext(stream)
        case "zip":
            return _only_member(stream, uncompressed_name(path).name, mode)
        case "xz":
            return lzma.open(stream, mode)
        case codec:
            return (pa.input_stream if mode == "r" else pa.output_stream)(stream, codec)


@contextmanager
def _only_member(stream: IO[bytes], name: str, mode: _Mode) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(stream, mode, zipfile.ZIP_DEFLATED) as archive:
        # macOS adds hidden files to an archive.
        found = [n for n in archive.namelist() if n[-1] != "/" and Path(n).name[0] != "."]
        names = found if mode == "r" else [name]
        if len(names) != 1:
            raise ValueError(f"an archive must hold one table, got {len(names)} files")
        with archive.open(names[0], mode, force_zip64=True) as member:
            yield member
