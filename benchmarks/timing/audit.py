"""`Imputer.audit` and `tabdae audit`, from the table alone, beside cleanlab."""

from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.timing.case import Case, Work, command

TABLES = {"Boston": "506 × 14", "Computers": "6,259 × 10"}


def _spoiled(name: str) -> pd.DataFrame:
    from benchmarks.audit import spoil
    from benchmarks.protocol import load

    return spoil(load(name))[0]


def _library(name: str, folder: Path) -> Work:
    from benchmarks.audit import ours
    from tabdae import Imputer  # noqa: F401 - so that loading it is not timed

    return partial(ours, _spoiled(name))


def _peer(name: str, folder: Path) -> Work:
    import cleanlab.regression.rank  # so that loading it is not timed

    from benchmarks.audit import cleanlab

    return partial(cleanlab, _spoiled(name))


def _command(name: str, folder: Path) -> Work:
    _spoiled(name).to_csv(folder / "table.csv", index=False)
    return command("audit", folder / "table.csv", "-o", folder / "suspects.csv")


def cases() -> list[Case]:
    found = []
    for name, size in TABLES.items():
        table, peer = f"{name}, {size}", partial(_peer, name)
        found += [
            Case("audit", "library", table, partial(_library, name), "cleanlab", peer),
            Case("audit", "command", table, partial(_command, name)),
        ]
    return found
