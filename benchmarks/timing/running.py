"""Time one side of one case, inside the process that was started for it."""

import tempfile
import time
from importlib import import_module
from pathlib import Path

from benchmarks.timing.case import Case


def cases(group: str) -> list[Case]:
    return import_module(f"benchmarks.timing.{group}").cases()


def measure(group: str, number: int, side: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        work = getattr(cases(group)[number], side)(Path(folder))
        start = time.perf_counter()
        work()
        return {"seconds": time.perf_counter() - start}
