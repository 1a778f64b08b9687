"""The one saved form: a tree of dataclasses as safetensors, with JSON for all but the arrays.

A file holds data only, so opening one runs none of its author's code. Field names are part of
the format: renaming one needs a new `FORMAT` and a migration.
"""

import dataclasses
import hashlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import ConfigDict, TypeAdapter, ValidationError

from tabdae.atomic import replacing

FORMAT = 2
_HEADER = "tabdae"
_ARRAY = "$array"
_BLANK = "0" * 64  # stands where the checksum will, while that is computed

T = TypeVar("T")
Migrations = Mapping[int, Callable[[Any], Any]]  # for a plain record, from a format to the next


class Record:
    """A base for dataclasses that cache what they derive: a pickle holds their fields alone."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}  # type: ignore[attr-defined]


def save(path: str | Path, kind: str, record: Any) -> None:
    """Write a dataclass of arrays, scalars, sequences, dicts and more dataclasses to `path`.

    `kind` says in a word what the file holds, such as "imputer".
    """
    arrays: dict[str, np.ndarray] = {}

    def plain(node: Any) -> Any:
        if isinstance(node, np.ndarray):
            name = str(len(arrays))
            arrays[name] = np.asarray(node, order="C")
            return {_ARRAY: name}
        if isinstance(node, np.generic):
            return node.item()
        return {field.name: getattr(node, field.name) for field in dataclasses.fields(node)}

    header = {"format": FORMAT, "checksum": _BLANK, "kind": kind, "record": record}
    content = safetensors.numpy.save(arrays, {_HEADER: json.dumps(header, default=plain)})
    with replacing(path) as draft:
        draft.write_bytes(content.replace(_BLANK.encode(), _checksum(content).encode(), 1))


def load(
    path: str | Path, kind: str, record_type: type[T], migrations: Migrations | None = None
) -> T:
    """Read what `save` wrote in any format, checked against the annotations of `record_type`."""
    content = Path(path).read_bytes()
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads(
                (file.metadata() or {})[_HEADER],
                object_hook=lambda node: file.get_tensor(node[_ARRAY]) if _ARRAY in node else node,
            )
        version, found, record = int(header["format"]), header["kind"], header["record"]
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not a tabdae {kind} file, or it is cut short") from error
    if version > FORMAT:
        raise ValueError(f"{path} has format {version}, newer than {FORMAT}; upgrade tabdae")
    if version != 1 or "checksum" in header:  # format 1 has none
        stated = str(header.get("checksum"))
        if _checksum(content.replace(stated.encode(), _BLANK.encode(), 1)) != stated:
            raise ValueError(
                f"{path} is damaged: its checksum does not match; copy or fit it again"
            )
    if found != kind:
        raise ValueError(f"{path} holds a saved {found}, not a saved {kind}")
    try:
        for older in range(version, FORMAT):
            record = (migrations or {}).get(older, lambda same: same)(record)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged: it is no {kind} of format {version}") from error
    # A dataclass takes no configuration of its own here, but inherits that of a container.
    adapter: TypeAdapter[list[T]] = TypeAdapter(
        list[record_type],  # type: ignore[valid-type]
        config=ConfigDict(arbitrary_types_allowed=True),
    )
    try:
        return adapter.validate_python([record])[0]
    except ValidationError as error:
        raise ValueError(f"{path} is damaged: {error.errors()[0]['msg']}") from error


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
