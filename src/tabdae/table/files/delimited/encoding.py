"""The encoding of a text file: as it or its user states, or as chardet tells."""

import codecs
from itertools import filterfalse
from typing import IO

# Left to choose among code pages, a detector reads Genève as Genčve, and £5 as Ł5.
ENCODINGS = ("utf-8", "cp1252")
BOM = "\ufeff"
_MARKED = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_BLOCK = 2**16  # bytes


def encoding_of(stream: IO[bytes], named: str | None) -> str:
    """An encoding that gives the same bytes back."""
    opening = stream.read(4)
    marked = next((name for name in _MARKED if opening.startswith(BOM.encode(name))), None)
    stream.seek(0)
    told = named or marked
    if not told and (line := _line(stream)):
        import chardet

        told = chardet.detect(line, include_encodings=ENCODINGS)["encoding"]
    encoding = codecs.lookup(told or "utf-8").name.removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):  # under these names, writing would add a mark
        encoding += "-le"
    return (marked or encoding) if encoding.startswith("utf") else encoding


def _line(stream: IO[bytes]) -> bytes:
    """The first that is not ASCII, however late it comes."""
    blocks = iter(lambda: stream.read(_BLOCK) + stream.readline(_BLOCK), b"")
    block = next(filterfalse(bytes.isascii, blocks), b"")
    return next(filterfalse(bytes.isascii, block.splitlines(keepends=True)), b"")
