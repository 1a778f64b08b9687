"""The one saved form: a tree of dataclasses as safetensors, with JSON for all but the arrays.

A file holds data only, so opening one runs none of its author's code. Field names are part of
the format: renaming one needs a new `FORMAT` and a migration.
"""

import dataclasses
import json
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import ConfigDict, TypeAdapter, ValidationError

from tabdae.atomic import replacing

FORMAT = 1
_HEADER = "tabdae"
_ARRAY = "$array"

T = TypeVar("T")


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

    header = json.dumps({"format": FORMAT, "kind": kind, "record": record}, default=plain)
    with replacing(path) as draft:
        draft.write_bytes(safetensors.numpy.save(arrays, {_HEADER: header}))


def load(path: str | Path, kind: str, record_type: type[T]) -> T:
    """Read what `save` wrote, checked against the annotations of `record_type`."""
    Path(path).open("rb").close()  # safetensors words a missing or unreadable file poorly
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
    if found != kind:
        raise ValueError(f"{path} holds a saved {found}, not a saved {kind}")
    # A dataclass takes no configuration of its own here, but inherits that of a container.
    adapter: TypeAdapter[list[T]] = TypeAdapter(
        list[record_type],  # type: ignore[valid-type]
        config=ConfigDict(arbitrary_types_allowed=True),
    )
    try:
        return adapter.validate_python([record])[0]
    except ValidationError as error:
        raise ValueError(f"{path} is damaged: {error.errors()[0]['msg']}") from error
