from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from tabdae import Imputer


def make_fish(rows, seed):
    """Weight is 3 × length ± 1, and a fish is adult from length 10.5; `noise` tells nothing."""
    rng = np.random.default_rng(seed)
    length = rng.normal(10, 2, rows)
    return pd.DataFrame(
        {
            "length": length,
            "weight": 3 * length + rng.normal(0, 1, rows),
            "eggs": np.rint(np.maximum(20 * length + rng.normal(0, 20, rows), 0)).astype("int64"),
            "noise": rng.normal(size=rows),
            "stage": pd.Series(np.where(length > 10.5, "adult", "young"), dtype="str"),
            "lake": pd.Series(rng.choice(["Biel", "Thun", "Zug"], rows), dtype="str"),
        }
    )


@pytest.fixture(scope="session")
def fish():
    """An imputer fitted on a complete table, and new rows with and without gaps."""
    table, new = make_fish(1500, 0), make_fish(1500, 1)
    holed = new.mask(np.random.default_rng(2).random(new.shape) < 0.2)
    imputer = Imputer(random_state=0).fit(table)
    return SimpleNamespace(table=table, new=new, holed=holed, imputer=imputer)
