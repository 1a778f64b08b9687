import pytest

from tabdae.report.wording import percent


@pytest.mark.parametrize(
    ("share", "words"),
    [
        (0, "0%"),
        (3e-7, "<0.1%"),
        (0.004, "0.4%"),
        (0.0098, "1%"),
        (0.5, "50%"),
        (0.996, "99.6%"),
        (0.9999, ">99.9%"),
        (1, "100%"),
    ],
)
def test_only_none_is_0_percent_and_only_all_is_100(share, words):
    assert percent(share) == words
