"""Text that was taken for Windows-1252. Its bytes survive any mistake, but its letters do not."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from tabdae.messages import shown

ASSUMED = "cp1252"
_OTHER_SCRIPTS = ("cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030")
_SURE = 0.05  # chardet's confidence; it gives Western words less in these encodings
_EXAMPLES = 200


def beyond_ascii(cells: pa.Array) -> tuple[str, ...]:
    """The first distinct cells whose letters depend on the code page."""
    return tuple(
        cells.filter(pc.invert(pc.string_is_ascii(cells))).unique()[:_EXAMPLES].to_pylist()
    )


def check_convertible(assumed: Sequence[str]) -> None:
    """Raise if chardet finds another script in these cells, which a new file would garble."""
    if not assumed:
        return
    import chardet

    data = " ".join(assumed).encode(ASSUMED, "ignore")
    found = chardet.detect(data, include_encodings=(ASSUMED, *_OTHER_SCRIPTS))
    if found["encoding"] != "Windows-1252" and found["confidence"] > _SURE:
        raise ValueError(
            f"the input does not state its encoding, and as {ASSUMED} it reads "
            f"{shown(assumed[0])}.\nName the encoding, such as --encoding {found['encoding']}"
        )
