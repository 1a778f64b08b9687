"""R's own missForest and mice, which `make peers` installs."""

import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.isolation import ONE_THREAD

Peer = Literal["missForest", "mice", "mice-cart", "mice-2l"]


class Imputations(NamedTuple):
    fills: np.ndarray  # (draws, missing cells), column after column; a label is its code
    seconds: float

    def completed(self, holed: pd.DataFrame) -> list[pd.DataFrame]:
        """A copy of `holed` for each draw."""
        codes, copies = _codes(holed).to_numpy(float), []
        for fills in self.fills:
            values = codes.T.copy()
            values[np.isnan(values)] = fills
            copies.append(pd.DataFrame(dict(map(_decode, holed.items(), values)), holed.index))
        return copies


def impute(peer: Peer, holed: pd.DataFrame, seed: int, draws: int = 1) -> Imputations:
    r = _r()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        _codes(holed).to_csv(path, index=False, na_rep="NA")
        print(peer, seed, draws, path, sep="\t", file=r.stdin, flush=True)
        if not (seconds := r.stdout.readline()):
            raise RuntimeError(f"R stopped while running {peer}; its message is above")
        fills = np.loadtxt(path, ndmin=2)
    if np.isnan(fills).any():
        raise RuntimeError(f"{peer} left some cells empty")
    return Imputations(fills, float(seconds))


@cache
def _r() -> subprocess.Popen[str]:
    """One process serves every call, and ends when its input closes with ours."""
    rscript = Path(os.environ.get("TABDAE_RSCRIPT", ".venv-r/bin/Rscript"))
    if not rscript.exists():
        raise FileNotFoundError(f"there is no {rscript}; run `make peers`, or set TABDAE_RSCRIPT")
    line, pipe = [rscript, Path(__file__).with_suffix(".R")], subprocess.PIPE
    return subprocess.Popen(line, stdin=pipe, stdout=pipe, text=True, env=os.environ | ONE_THREAD)


def _codes(holed: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for place, (_, column) in enumerate(holed.items()):
        if column.dtype == "category":
            columns[f"f{place}"] = column.cat.codes.where(column.notna())
        else:
            columns[f"n{place}"] = column
    return pd.DataFrame(columns)


def _decode(item: tuple[str, pd.Series], values: np.ndarray) -> tuple[str, object]:
    name, column = item
    if column.dtype == "category":
        return name, pd.Categorical.from_codes(values.astype(int), dtype=column.dtype)
    return name, values
