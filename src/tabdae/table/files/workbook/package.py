"""The archive of a workbook: its parts, what they share, and a copy with one sheet changed."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.parsers.expat import ExpatError

from tabdae.table.files.options import MAX_WORKBOOK_BYTES
from tabdae.table.files.workbook.markup import Element, edited, offsets, unescaped
from tabdae.table.files.workbook.values import EPOCH, NumberFormat

PLAIN = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
_WITH_MACROS = "application/vnd.ms-excel.sheet.macroEnabled.main+xml"
_TYPES = "[content_types].xml"
_MACRO_ENTRY = re.compile(rb"<(?:Override|Relationship)\s[^>]*vbaProject[^>]*/>")
_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, LookupError, ValueError)


@contextmanager
def undamaged() -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, OverflowError, ExpatError, ElementTree.ParseError) as error:
        raise ValueError(
            f"expected an .xlsx workbook, got a damaged one or another archive ({error})"
        ) from error


@dataclass(frozen=True)
class Tab:
    """A sheet of cells, as the workbook lists it."""

    title: str
    part: str
    visible: bool


class Package:
    """Each part is read when it is asked for, so do that under `undamaged`."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        with undamaged(), self._archive() as archive:
            self._members = {_key(member.filename): member for member in archive.infolist()}
        if (size := sum(m.file_size for m in self._members.values())) > MAX_WORKBOOK_BYTES:
            raise ValueError(
                f"a workbook may unpack to {MAX_WORKBOOK_BYTES:,} bytes at most, got {size:,}"
            )

    def part(self, name: str) -> bytes:
        """The XML of a part, in an encoding that extends ASCII."""
        with self._archive() as archive:
            xml = archive.read(self._members[name])
        if xml.startswith((b"\xff\xfe", b"\xfe\xff")):
            return ElementTree.canonicalize(xml).encode()
        return xml

    def tabs(self) -> list[Tab]:
        """In their order, without those that are a chart."""
        parts, tabs = self._related(self._main, "worksheet"), []
        for sheet in self._tree(self._main).iterfind("{*}sheets/{*}sheet"):
            link = next((value for key, value in sheet.items() if key.endswith("}id")), "")
            if link in parts:
                visible = sheet.get("state", "visible") == "visible"
                tabs.append(Tab(unescaped(sheet.attrib["name"]), parts[link], visible))
        if not tabs:
            raise LookupError("it has no sheet")
        return tabs

    def tables(self, tab: Tab) -> list[dict[str, str]]:
        """The attributes of each range of a sheet that is formatted as a table."""
        return [self._tree(part).attrib for part in self._related(tab.part, "table").values()]

    @cached_property
    def strings(self) -> list[str]:
        """The text that cells share, without the phonetic guides of Japanese."""
        return [
            unescaped("".join(_runs(string)))
            for part in self._related(self._main, "sharedStrings").values()
            for string in self._tree(part)
        ]

    @property
    def style_parts(self) -> list[str]:
        return list(self._related(self._main, "styles").values())

    @cached_property
    def formats(self) -> dict[int, NumberFormat]:
        """The number format of each style."""
        formats = {}
        for part in self.style_parts:
            tree = self._tree(part)
            own = tree.iterfind("{*}numFmts/{*}numFmt")
            codes = {int(code.attrib["numFmtId"]): code.get("formatCode", "") for code in own}
            for style, element in enumerate(tree.iterfind("{*}cellXfs/{*}xf")):
                formats[style] = NumberFormat.of(int(element.get("numFmtId", 0)), codes)
        return formats

    @cached_property
    def epoch(self) -> datetime:
        settings = self._tree(self._main).iterfind("{*}workbookPr")
        from_1904 = any(element.get("date1904") in ("1", "true") for element in settings)
        return datetime(1904, 1, 1) if from_1904 else EPOCH

    @property
    def has_macros(self) -> bool:
        return bool(self._related(self._main, "vbaProject"))

    def saved(self, changed: dict[str, bytes], macros: bool) -> bytes:
        """A copy with these `changed` parts, of the type that may hold `macros` or not."""
        parts = dict(changed)
        if changed:  # a formula may read a cell that is now filled
            parts[self._main] = _recalculating(self.part(self._main))
        old, new = (PLAIN, _WITH_MACROS) if macros else (_WITH_MACROS, PLAIN)
        if old.encode() in (types := self.part(_TYPES)):
            parts[_TYPES] = types.replace(old.encode(), new.encode())
        if dropping := self.has_macros and not macros:  # Excel opens no .xlsx that has any
            for name in (_TYPES, _links_of(self._main)):
                parts[name] = _MACRO_ENTRY.sub(b"", parts.get(name) or self.part(name))
        result = io.BytesIO()
        with self._archive() as source, zipfile.ZipFile(result, "w") as target:
            target.comment = source.comment
            for member in source.infolist():
                name = _key(member.filename)
                if not (dropping and "vbaproject" in name):
                    target.writestr(copy(member), parts.get(name) or source.read(member))
        return result.getvalue()

    @cached_property
    def _main(self) -> str:
        for part in self._related("", "officeDocument").values():
            return part
        raise LookupError("it has no workbook")

    def _related(self, name: str, kind: str) -> dict[str, str]:
        """The parts of this kind that a part links to, by the id of the link."""
        folder, links = posixpath.dirname(name), _links_of(name)
        found = {
            link.attrib["Id"]: _key(posixpath.join(folder, link.attrib["Target"]))
            for link in (self._tree(links) if links in self._members else ())
            if link.get("Type", "").endswith(f"/{kind}")
        }
        return {link: part for link, part in found.items() if part in self._members}

    def _tree(self, name: str) -> ElementTree.Element:
        return ElementTree.fromstring(self.part(name))

    def _archive(self) -> zipfile.ZipFile:
        return zipfile.ZipFile(io.BytesIO(self._data))


def _key(name: str) -> str:
    """Names of parts are equal whatever their case."""
    return posixpath.normpath(unquote(name).replace("\\", "/")).lstrip("/").lower()


def _links_of(name: str) -> str:
    folder, file = posixpath.split(name)
    return posixpath.join(folder, "_rels", f"{file}.rels")


def _runs(string: ElementTree.Element) -> Iterator[str]:
    for child in string:
        if child.tag.endswith("}t"):
            yield child.text or ""
        elif child.tag.endswith("}r"):
            yield from _runs(child)


def _recalculating(xml: bytes) -> bytes:
    """A workbook's main part, asking that its formulas be worked out again on opening."""
    found = offsets(xml)
    if "calcPr" in found:
        edit = Element.at(xml, found["calcPr"]).with_attribute("fullCalcOnLoad", "1")
    else:
        last = Element.at(xml, max(found.get(name, 0) for name in _BEFORE_CALCULATION))
        edit = last.followed(f'<{last.prefix}calcPr fullCalcOnLoad="1"/>'.encode())
    return edited(xml, [edit])
