"""The names that SPSS and Stata allow a variable."""

import re
from collections.abc import Sequence
from itertools import chain, count

_FORBIDDEN = {"spss": r"[^\w.@#$]|\.$", "stata": r"\W"}
_RESERVED = {
    "spss": "(?i:all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with|_.*)",
    "stata": r"byte|double|float|if|in|int|long|strL|str\d+|using|with"
    r"|_(all|b|coef|cons|n|N|pi|pred|rc|skip)",
}


def valid_names(names: Sequence[str], program: str) -> list[str]:
    """Each name as it is, or else the nearest that is valid and is no other's."""
    fold = str.casefold if program == "spss" else str
    kept = {fold(name): name for name in reversed(names) if _mended(name, program) == name}
    taken, result = set(kept), []
    for name in names:
        if kept.get(fold(name)) != name:
            ends = chain([""], (f"_{number}" for number in count(2)))
            tries = (_mended(name, program, end) for end in ends)
            name = next(each for each in tries if fold(each) not in taken)
            taken.add(fold(name))
        result.append(name)
    return result


def _mended(name: str, program: str, end: str = "") -> str:
    name = re.sub(_FORBIDDEN[program], "_", name)
    if not re.match(r"[^\W\d]", name) or re.fullmatch(_RESERVED[program], name):
        name = f"v_{name}"
    if program == "stata":
        return name[: 32 - len(end)] + end
    return name.encode()[: 64 - len(end)].decode(errors="ignore") + end
