"""Learning what to measure next, and giving the advice. No library does the same."""

from functools import partial
from pathlib import Path

from benchmarks.protocol import hide, load
from benchmarks.timing.case import Case, Work, command


def _library(name: str, target: str, folder: Path) -> Work:
    from tabdae import Imputer

    table = hide(load(name))
    imputer = Imputer(random_state=0).fit(table)
    return lambda: imputer.advisor(table, target).advise(table.drop(columns=target))


def _command(name: str, target: str, folder: Path) -> Work:
    hide(load(name)).to_csv(path := folder / "table.csv", index=False)
    return command("advise", path, "--target", target)


def cases() -> list[Case]:
    small, large = "College, 777 × 18", "Computers, 6,259 × 10"
    return [
        Case("learn and advise", "library", small, partial(_library, "College", "Outstate")),
        Case("learn and advise", "library", large, partial(_library, "Computers", "price")),
        Case("fit, learn and advise", "command", small, partial(_command, "College", "Outstate")),
    ]
