"""XML that is read with its byte offsets, so that it can be edited in place."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from operator import itemgetter
from typing import Self
from xml.parsers import expat

# The bytes from one offset to another, and what takes their place.
Edit = tuple[int, int, bytes]

_VALUE = rb"""\s*=\s*(?:"[^"]*"|'[^']*')"""
_TAG = re.compile(rb"<(?P<name>[^\s/>]+)(?:\s+[^\s=]+%s)*\s*(?P<close>/?>)" % _VALUE)
# A workbook writes the characters that XML lacks as _x001B_.
_ESCAPED = re.compile("_x(?![Dd][89A-Fa-f])([0-9A-Fa-f]{4})_")
_TO_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


@dataclass(frozen=True)
class Element:
    """An element of a document, with no other of its name inside it."""

    tag: re.Match[bytes]

    @classmethod
    def at(cls, xml: bytes, offset: int) -> Self:
        tag = _TAG.match(xml, offset)
        assert tag is not None
        return cls(tag)

    @property
    def prefix(self) -> str:
        """Of its namespace, with the colon; most programs write none."""
        return "".join(self.tag["name"].decode().rpartition(":")[:2])

    @property
    def end(self) -> int:
        if self.tag["close"] == b"/>":
            return self.tag.end()
        closing = re.compile(rb"</%s\s*>" % re.escape(self.tag["name"]))
        return next(closing.finditer(self.tag.string, self.tag.end())).end()

    def replaced(self, markup: bytes) -> Edit:
        return self.tag.start(), self.end, markup

    def followed(self, markup: bytes) -> Edit:
        return self.end, self.end, markup

    def opened(self, markup: bytes) -> Edit:
        """With `markup` before all else that it holds."""
        closing = b"</%s>" % self.tag["name"] if self.tag["close"] == b"/>" else b""
        return *self.tag.span("close"), b">" + markup + closing

    def with_attribute(self, name: str, value: str) -> Edit:
        old = re.compile(rb"\s%s%s" % (name.encode(), _VALUE))
        found = old.search(self.tag.string, *self.tag.span())
        start, stop = found.span() if found else (self.tag.start("close"),) * 2
        return start, stop, f' {name}="{value}"'.encode()


def edited(xml: bytes, edits: Iterable[Edit]) -> bytes:
    """Insertions at one offset keep their order, and come before a replacement there."""
    pieces, done = list[bytes](), 0
    for start, stop, markup in sorted(edits, key=itemgetter(0, 1)):
        pieces += xml[done:start], markup
        done = stop
    return b"".join([*pieces, xml[done:]])


def new_parser() -> expat.XMLParserType:
    def refuse(*_: object) -> None:  # what its entities hold would have no offset
        raise expat.ExpatError("a part declares a document type")

    parser = expat.ParserCreate()
    parser.buffer_text, parser.StartDoctypeDeclHandler = True, refuse
    return parser


def offsets(xml: bytes) -> dict[str, int]:
    """Where the first element of each name starts."""
    parser, found = new_parser(), dict[str, int]()
    parser.StartElementHandler = lambda name, _: found.setdefault(
        name.rpartition(":")[2], parser.CurrentByteIndex
    )
    parser.Parse(xml, True)
    return found


def escaped(text: str) -> str:
    return _TO_ESCAPE.sub(lambda char: f"_x{ord(char[0]):04X}_", text).translate(_ENTITIES)


def unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text
