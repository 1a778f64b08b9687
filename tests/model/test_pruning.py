"""Which targets of a long table go on consulting other rows."""

from types import SimpleNamespace

import numpy as np
import pytest

from tabdae.model.pruning import gaining
from tabdae.schema import Schema, Variable

USUAL, SCANT = 1000, 100


def is_kept(after, kind="continuous"):
    """Every squared error was 1 before, and the error must fall by 3%."""
    schema = Schema((Variable("x", kind, 1 if kind == "continuous" else 2),))
    trials = SimpleNamespace(schema=schema, validation=SimpleNamespace(rows=range(USUAL)))
    after = np.asarray(after, float)[:, None]
    return gaining(trials, after * 0 + 1, after, 0.03).item()


@pytest.mark.parametrize(
    ("square", "kind", "kept"),
    [
        (0.96**2, "continuous", True),
        (0.98**2, "continuous", False),
        (0.96, "categorical", True),
        (0.98, "categorical", False),
    ],
)
def test_an_rmse_or_a_brier_score_must_fall_by_the_share(square, kind, kept):
    assert is_kept([square] * USUAL + [1] * SCANT, kind) == kept


def test_a_target_whose_error_lies_in_a_few_cells_gets_the_benefit_of_the_doubt():
    assert is_kept([40] + [0.97] * (USUAL - 1) + [1] * SCANT)


def test_a_gain_in_rows_of_many_gaps_counts_only_if_it_is_clear():
    assert is_kept([1] * USUAL + [0.1, 1] * (SCANT // 2))
    assert not is_kept([1] * USUAL + [0, 1.8] * (SCANT // 2))


def test_a_target_with_no_cell_is_not_kept():
    assert not is_kept([np.nan] * (USUAL + SCANT))
