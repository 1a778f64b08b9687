"""A table in a CSV or TSV file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from tabdae.table.files.cells import Positions, texts
from tabdae.table.files.delimited.records import Delimited, joined
from tabdae.table.files.layout import find_layout
from tabdae.table.files.options import ReadOptions
from tabdae.table.files.table import Table
from tabdae.table.files.typed import Changes, Typed

EXAMPLES = 50


@dataclass(frozen=True)
class TextFile:
    """A chunk takes its `examples` of how cells are quoted from its whole table."""

    text: Delimited
    typed: Typed
    examples: Mapping[str, Sequence[str]] | None = None

    @classmethod
    def read(cls, data: bytes, options: ReadOptions) -> "TextFile":
        text = Delimited.read(data, options)
        options = replace(options, separator=text.dialect.separator)
        return cls(text, Typed.read(text.grid, find_layout(text.grid, options), options))

    def table(self, name: str) -> Table:
        encoding, separator = self.text.dialect.encoding, self.text.dialect.separator
        return Table.of_grid(name, "text", self.typed, self, encoding=encoding, separator=separator)

    def changed(self, changes: Changes, path: str | Path) -> bytes:
        layout, edges = self.typed.layout, self.text.grid.edges
        nowhere = np.zeros(0, np.int64)
        edits = [(nowhere, nowhere, texts([]))]
        for name, values in changes.fills.items():
            cells = edges[layout.rows[values.index]] + layout.columns[name]
            spelled = self.text.dressed(self.typed.spell(values, name), self._examples(name))
            edits.append((*self.text.spans(cells), spelled))
        if len(changes.extra.columns):
            edits += self._appended(changes)
        starts, stops, spelled = zip(*edits, strict=True)
        return self.text.spliced(np.hstack(starts), np.hstack(stops), pa.concat_arrays(spelled))

    def _appended(self, changes: Changes) -> list[tuple[Positions, Positions, pa.Array]]:
        """Insertions after the last column, of the extra cells and of their names."""
        text, layout = self.text, self.typed.layout
        separator, last = text.dialect.separator, text.grid.edges[:-1] + layout.width - 1
        parts: list[pa.Array | str] = []
        for name, values in changes.extra.items():
            like = changes.like.get(str(name))
            cells = text.dressed(self.typed.spell(values, like), self._examples(like))
            parts += [separator, cells]
        ends = text.spans(last[layout.rows])[1]
        edits = [(ends, ends, joined(*parts))]
        if layout.header is not None:
            title = last[[layout.header]]
            names = text.dressed(texts(changes.extra.columns), text.raw(title)).to_pylist()
            end = text.spans(title)[1]
            edits.append((end, end, texts([separator + separator.join(names)])))
        return edits

    def _examples(self, name: str | None) -> Sequence[str]:
        """Some present cells of a column, with their quotes and spaces."""
        if name is None:
            return ()
        if self.examples is not None:
            return self.examples[name]
        layout = self.typed.layout
        rows = layout.rows[self.typed.frame[name].notna().to_numpy()][:EXAMPLES]
        return self.text.raw(self.text.grid.edges[rows] + layout.columns[name])
