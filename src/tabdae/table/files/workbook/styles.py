"""The style of a new cell: one that the workbook has, wherever one will do."""

from datetime import datetime
from typing import Any

from tabdae.table.files.workbook.markup import Element, edited, offsets
from tabdae.table.files.workbook.package import Package
from tabdae.table.files.workbook.values import NumberFormat, shape_of, storable

_PLAIN = NumberFormat()
# The numbers of built-in formats.
_SHOWING = {"number": 0, "date": 14, "time": 21, "duration": 46}
_DATE_AND_TIME = 22


class Styles:
    def __init__(self, package: Package) -> None:
        self._package, self._formats, self._added = package, dict(package.formats), list[int]()

    def dressed(self, value: Any, usual: int | None, own: int) -> tuple[Any, int]:
        """What to store, and a style that shows it: the cell's `own`, or else its column's."""
        value = storable(value, self._package.epoch)
        if (shape := shape_of(value)) == "text":
            return value, own or usual or 0
        needed = self._formats.get(usual or 0, _PLAIN)
        if usual is None or (shape != "number" and not needed.temporal):
            needed = NumberFormat(shape)
        for style in (own or usual or 0, usual or 0, *self._formats):
            if self._formats.get(style, _PLAIN) == needed:
                return value, style
        if not self._formats:  # there is no part to add a style to
            return str(value), own
        self._added.append(_DATE_AND_TIME if isinstance(value, datetime) else _SHOWING[shape])
        self._formats[len(self._formats)] = needed
        return value, len(self._formats) - 1

    def changed_parts(self) -> dict[str, bytes]:
        """None, unless a workbook got its first date or time."""
        if not self._added:
            return {}
        part = self._package.style_parts[0]
        xml = self._package.part(part)
        styles = Element.at(xml, offsets(xml)["cellXfs"])
        added = (f'<{styles.prefix}xf numFmtId="{n}" applyNumberFormat="1"/>' for n in self._added)
        end = xml.rindex(b"<", 0, styles.end)
        count = styles.with_attribute("count", str(len(self._formats)))
        return {part: edited(xml, [count, (end, end, "".join(added).encode())])}
