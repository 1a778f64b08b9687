import numpy as np
import pytest

from tabdae.dae.corruption import corrupt
from tabdae.dae.split import split, with_label_noise
from tabdae.schema import Schema, Variable

THESIS = {"train": 0.7, "validation": 0.2, "test": 0.1}


def table(observations, continuous=8):
    """Shaped as Abalone is; the first variable numbers the observations."""
    numbers = [Variable(f"x{i}", "continuous") for i in range(continuous)]
    values = np.zeros((observations, continuous + 1))
    values[:, 0] = np.arange(observations)
    return Schema((*numbers, Variable("label", "categorical", 3))), values


def parts(by="observation", seed=0):
    return split(corrupt(*table(4177), 1), THESIS, by, np.random.default_rng(seed))


@pytest.mark.parametrize(("max_hidden", "rows"), [(1, 37_593), (2, 187_965), (9, 4177 * 511)])
def test_the_number_of_rows_is_the_thesis_s(max_hidden, rows):
    assert len(corrupt(*table(4177), max_hidden)) == rows


def test_each_observation_meets_each_set_of_variables_once():
    values, hidden = corrupt(*table(2, continuous=2), 2).expand()
    found = [(row[0], *np.flatnonzero(mask)) for row, mask in zip(values, hidden, strict=True)]
    sets = [(0,), (1,), (2,), (0, 1), (0, 2), (1, 2)]
    assert sorted(found) == sorted((number, *each) for number in (0, 1) for each in sets)


def test_topics_are_never_hidden():
    schema = Schema((Variable("x", "continuous"), Variable("note", "topics", 4)))
    assert corrupt(schema, np.zeros((3, 5)), 1).masks.tolist() == [[True, False]]


@pytest.mark.parametrize(
    ("continuous", "max_hidden", "message"),
    [(8, 10, "number of variables, 9, got 10"), (69, 35, "this table allows 2")],
)
def test_a_max_hidden_too_large_is_refused_by_name(continuous, max_hidden, message):
    with pytest.raises(ValueError, match=rf"corrupt\.max_hidden .*{message}"):
        corrupt(*table(3000, continuous), max_hidden)


def test_no_observation_is_in_two_splits():
    train, validation, test = (set(part.values[:, 0]) for part in parts().values())
    assert (len(train), len(validation), len(test)) == (2924, 835, 418)
    assert train | validation | test == set(range(4177))
    assert [len(part) for part in parts().values()] == [26_316, 7_515, 3_762]


def test_splitting_by_row_shares_observations_but_no_row():
    train, validation, test = (
        set(zip(part.expand()[0][:, 0], part.mask, strict=True)) for part in parts("row").values()
    )
    assert len(train) + len(validation) + len(test) == len(train | validation | test) == 37_593
    assert {number for number, _ in train} & {number for number, _ in validation}


def test_the_seed_decides_the_split():
    first, again, other = (parts(seed=seed)["test"].values for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_an_empty_split_is_refused():
    with pytest.raises(ValueError, match=r"split\.test must get at least one observation"):
        split(corrupt(*table(4), 1), THESIS, "observation", np.random.default_rng(0))


def test_label_noise_flips_its_share_of_labels_and_nothing_else():
    clean = parts("row")
    clean["train"].values[::2, -1] = np.nan
    noisy = with_label_noise(clean["train"], 0.4, np.random.default_rng(0)).values
    assert np.bincount(noisy[1::2, -1].astype(int)) / len(noisy[1::2]) == pytest.approx(
        [0.6, 0.2, 0.2], abs=0.03
    )
    assert np.isnan(noisy[::2, -1]).all()
    assert np.array_equal(noisy[:, :-1], clean["train"].values[:, :-1])
    assert not clean["validation"].values[:, -1].any()  # though it shares these observations
