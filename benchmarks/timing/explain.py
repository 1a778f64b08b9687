"""Explanations, beside LIME, the faster of the two usual peers."""

from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.protocol import load
from benchmarks.timing.case import Case, Work, command

_TABLES = {"College": ("Outstate", "777 × 17"), "Computers": ("price", "6,259 × 7")}
_ROWS = 100  # LIME takes seconds for these; ours is mostly set-up


def _numbers(name: str) -> tuple[pd.DataFrame, str]:
    return load(name).select_dtypes("number"), _TABLES[name][0]


def _library(name: str, folder: Path) -> Work:
    from tabdae import Imputer

    table, target = _numbers(name)
    Imputer(random_state=0).fit(table).save(path := folder / "model.tabdae")
    # A model that is loaded afresh has no set-up left from an earlier run.
    return lambda: Imputer.load(path).explain(table[:_ROWS], target)


def _lime(name: str, folder: Path) -> Work:
    from lime.lime_tabular import LimeTabularExplainer

    from tabdae import Imputer

    table, target = _numbers(name)
    imputer, inputs = Imputer(random_state=0).fit(table), table.drop(columns=target)

    def predict(rows: object) -> object:
        return imputer.predict(pd.DataFrame(rows, columns=inputs.columns), target).to_numpy()

    def work() -> object:
        lime = LimeTabularExplainer(inputs.to_numpy(), "regression", random_state=0)
        return [lime.explain_instance(row, predict) for row in inputs.to_numpy()[:_ROWS]]

    return work


def _command(name: str, folder: Path) -> Work:
    table, target = _numbers(name)
    table.to_csv(path := folder / "table.csv", index=False)
    return command("explain", path, "--column", target)


def cases() -> list[Case]:
    found = []
    for name, (_, size) in _TABLES.items():
        table, ours, peer = f"{name}, {size}", partial(_library, name), partial(_lime, name)
        found.append(
            Case(f"explain {_ROWS} rows, with set-up", "library", table, ours, "LIME", peer)
        )
        found.append(Case("fit, and explain every row", "command", table, partial(_command, name)))
    return found
