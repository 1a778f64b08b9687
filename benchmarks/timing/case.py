"""One thing to time."""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Work = Callable[[], object]
Setup = Callable[[Path], Work]


@dataclass(frozen=True)
class Case:
    """`ours` and `peer` each run in a process of their own, with one thread.

    They take a scratch folder, prepare their input untimed, and return the work to time.
    """

    feature: str
    interface: str  # library, command or pipeline
    table: str  # with its size
    ours: Setup
    peer_name: str = ""
    peer: Setup | None = None


def command(*arguments: object) -> Work:
    """The work of running `tabdae` with these arguments, imports included."""
    line = [str(Path(sys.executable).with_name("tabdae")), *map(str, arguments)]
    return lambda: subprocess.run(line, check=True, capture_output=True)
