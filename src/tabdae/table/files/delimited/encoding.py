"""The encoding of a text file, which charset-normalizer tells from among those that we state."""

import codecs
import math
import re
from collections import Counter
from typing import IO

from charset_normalizer import from_bytes

# The library finds £5 messier than Ł5, so its ranking only decides among the rarer encodings.
USUAL = ("utf_8", "cp1252")
RARER = ("cp1250", "mac_roman", "cp850")
BOM = "\ufeff"
_BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_NOT_ASCII = re.compile(b"[\x80-\xff]+")
_BLOCK = 2**16  # bytes
_ENOUGH = 500  # lines


def encoding_of(stream: IO[bytes], named: str | None) -> str:
    """An encoding that gives the same bytes back."""
    opening = stream.read(4)
    marked = next((name for bom, name in _BOMS.items() if opening.startswith(bom)), None)
    stream.seek(0)
    if not (named := named or marked):
        stated = [*USUAL, *RARER]
        fitting = from_bytes(
            _sample(stream), cp_isolation=stated, threshold=math.inf, preemptive_behaviour=False
        )
        ranked = [name for match in fitting for name in match.could_be_from_charset]
        named = next(name for name in (*USUAL, *ranked) if name in ranked)
    encoding = codecs.lookup(named).name.removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):  # under these names, writing would add a mark
        encoding += "-le"
    return (marked or encoding) if encoding.startswith("utf") else encoding


def _sample(stream: IO[bytes]) -> bytes:
    """The first lines that are not ASCII, however late they come.

    A letter recurs and a stray byte does not, so where any recurs, only those are shown.
    """
    lines: list[bytes] = []
    while len(lines) < _ENOUGH and (block := stream.read(_BLOCK) + stream.readline(_BLOCK)):
        if not block.isascii():
            lines += [line for line in block.splitlines() if not line.isascii()]
    sample = b"\n".join(lines[:_ENOUGH])
    counts = Counter(_NOT_ASCII.findall(sample))
    if max(counts.values(), default=0) < 2:
        return sample
    return _NOT_ASCII.sub(lambda found: found[0] if counts[found[0]] > 1 else b"", sample)
