"""Excel workbooks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pandas as pd

from tabdae.table.files.chunks import Source, Spread
from tabdae.table.files.formats import Content
from tabdae.table.files.options import ReadOptions
from tabdae.table.files.parts import Part
from tabdae.table.files.table import Table
from tabdae.table.files.workbook.file import Workbook
from tabdae.table.files.workbook.new import write_sheet
from tabdae.table.files.workbook.package import undamaged


def read(parts: Sequence[Part], options: ReadOptions, size: int | None, spread: Spread) -> Source:
    """A workbook is always one chunk."""
    (part,) = parts
    with part.reading():
        book = Workbook.read(part.read_bytes(), options)
        with undamaged():
            lost = {".xlsx": ["macros"]} if book.package.has_macros else {}
    details = {"sheet": book.tab.title, "locked": book.locked_gaps(), "lost": lost}
    return Source.whole(Table.of_grid(part.name, "workbook", book.typed, book, **details))


@contextmanager
def writer(stream: IO[bytes], path: str | Path) -> Iterator[Callable[[Content], None]]:
    """A new workbook can only be written whole, so its chunks wait in memory."""
    contents: list[Content] = []
    yield contents.append
    if isinstance(contents[0], bytes):
        stream.write(contents[0])
    else:
        write_sheet(pd.concat(contents), stream)
