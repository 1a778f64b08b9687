"""Groups of options that are declared once, as a dataclass, and taken by many commands."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any


def flattened(command: Callable[..., None]) -> Callable[..., None]:
    """`command` with each dataclass parameter spread into its fields, as Typer needs them."""
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {
        p.name: p.annotation for p in own if dataclasses.is_dataclass(p.annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}
    spread = [p for p in own if p.name not in groups]
    spread += [field for group in fields.values() for field in group.values()]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field: values.pop(field) for field in fields[name]})
        command(**values)

    keywords = [p.replace(kind=p.KEYWORD_ONLY) for p in spread]
    run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in spread}
    return run
