import numpy as np
import pytest

from tabdae.constraints import Formula, quoted

NAMES = ["a", "b", "net `pay` (€)", "class"]
ROWS = np.array([[1.0, 4, 10, 0], [3, 9, 20, 1], [np.nan, 1, 30, 2]])


def parse(text):
    return Formula.parse(text, NAMES.index, lambda variable, constant: float(constant))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a + b * 2", [9, 21]),
        ("-a ** 2 / sqrt(b)", [-0.5, -3]),
        (f"{quoted(NAMES[2])} - {quoted(NAMES[3])}", [10, 19]),
    ],
)
def test_arithmetic_follows_the_usual_rules(text, expected):
    assert parse(text).evaluate(ROWS[:2].T).tolist() == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a != 1", [False, True, False]),
        ("1 < b <= 4 or `class` in [2, -5]", [True, False, True]),
        ("b not in (4,) and not b > 5", [False, False, True]),
    ],
)
def test_a_condition_holds_only_where_its_cells_are_known(text, expected):
    assert parse(text).holds(ROWS).tolist() == expected


@pytest.mark.parametrize(
    "text",
    [
        "print(a)",
        "a.real",
        "[a for a in b]",
        "a[0]",
        "lambda: a",
        "a = 1",
        "'x' * 9",
        "",
        "(" * 999,
    ],
)
def test_anything_but_arithmetic_and_comparisons_is_refused(text):
    with pytest.raises(ValueError, match="cannot read"):
        parse(text)


def test_a_saved_formula_can_name_no_other_operation():
    with pytest.raises(ValueError, match="no operation 'load'"):
        Formula("a", (("variable", 0), ("load", 0)))
