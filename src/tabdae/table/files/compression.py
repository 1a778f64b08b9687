"""Compressed files. An input is known by its first bytes, and an output by its last suffix."""

import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

_ARROWS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
_SIGNATURES = {
    ".gz": b"\x1f\x8b",
    ".bz2": b"BZh[1-9]1AY&SY",
    ".zst": b"[(]\xb5/\xfd",
    ".lz4": b"\x04\x22\x4d\x18",
    ".xz": b"\xfd7zXZ",
    ".zip": b"PK\x03\x04",
}
_DAMAGE = (EOFError, OSError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


def compression_of(path: str | Path) -> str:
    """The suffix that says how a file is compressed; empty if it is not."""
    suffix = Path(path).suffix.lower()
    return suffix if suffix in _SIGNATURES else ""


def uncompressed_name(path: str | Path) -> Path:
    """sales.csv for sales.csv.gz. A name such as sales.zip is taken for that of a CSV file."""
    if not compression_of(path):
        return Path(path)
    inner = Path(path).with_suffix("")
    return inner if inner.suffix else inner.with_suffix(".csv")


def compression_in(opening: bytes, name: str) -> str:
    """That of a file which starts so. A workbook is a zip file too, so there the name decides."""
    found = next((s for s, signature in _SIGNATURES.items() if re.match(signature, opening)), "")
    return "" if found == ".zip" != compression_of(name) else found


@contextmanager
def decompressing(packed: IO[bytes], suffix: str) -> Iterator[Callable[[int], bytes]]:
    """Yields the function that reads so many bytes of what `packed` holds, or all for -1."""

    def read(size: int) -> bytes:
        with _undamaged(suffix):
            return stream.read(size if size >= 0 else None)

    with _undamaged(suffix):
        stream = _unpacking(packed, suffix)
    with stream:
        yield read


@contextmanager
def compressing(stream: IO[bytes], path: str | Path) -> Iterator[Any]:
    """`stream`, compressed as `path` says. No time is stored, so a rerun gives the same bytes."""
    suffix = compression_of(path)
    if suffix == ".zip":
        name = uncompressed_name(path).name
        with (
            zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive,
            archive.open(name, "w", force_zip64=True) as member,
        ):
            yield member
    elif suffix == ".xz":
        with lzma.LZMAFile(stream, "w") as packed:
            yield packed
    elif suffix:
        with pa.CompressedOutputStream(stream, _ARROWS[suffix]) as packed:
            yield packed
    else:
        yield stream


def _unpacking(packed: IO[bytes], suffix: str) -> Any:
    if suffix in _ARROWS:
        return pa.CompressedInputStream(packed, _ARROWS[suffix])
    return lzma.LZMAFile(packed) if suffix == ".xz" else _only_member(zipfile.ZipFile(packed))


def _only_member(archive: zipfile.ZipFile) -> IO[bytes]:
    """macOS adds hidden files to an archive."""
    names = [n for n in archive.namelist() if n[-1] != "/" and not Path(n).name.startswith(".")]
    if len(names) != 1:
        raise ValueError(f"an archive must hold one table, got {len(names)} files")
    return archive.open(names[0])


@contextmanager
def _undamaged(suffix: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise ValueError(f"expected a whole {suffix} file with no password ({error})") from None
