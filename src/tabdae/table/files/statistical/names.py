"""The names and labels that SPSS and Stata allow."""

import re
from collections.abc import Sequence
from itertools import chain, count

_FORBIDDEN = {"spss": r"[^\w.@#$]|\.$", "stata": r"\W"}
_RESERVED = {
    "spss": "(?i:all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with|_.*)",
    "stata": r"byte|double|float|if|in|int|long|strL|str\d+|using|with"
    r"|_(all|b|coef|cons|n|N|pi|pred|rc|skip)",
}
# In bytes for SPSS, and in characters for Stata.
_LONGEST = {
    "spss": {"name": 64, "file": 64, "variable": 256, "value": 120, "note": 80},
    "stata": {"name": 32, "file": 80, "variable": 80, "value": 32_000},
}


def cut(text: str, program: str, role: str, end: str = "") -> str:
    """As much of a name, a label or a line of notes as the program holds, followed by `end`."""
    most = _LONGEST[program][role] - len(end)
    kept = text[:most] if program == "stata" else text.encode()[:most].decode(errors="ignore")
    return kept + end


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
    return cut(name, program, "name", end)
