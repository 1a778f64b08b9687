from pathlib import Path

import pytest

from tabdae import PLSI

TEXTS = ["a cat chased a mouse", "the cat slept", "", "shares fell", "[red]bonds\x1b[2J rose"]
SEARCH = ("search", "notes.csv", "--column", "text", "--index", "notes.index")


def write(texts):
    # The day and month of these dates cannot be told apart, which is nothing to a search.
    rows = (f"00{number},01/02/2024,{text}\n" for number, text in enumerate(texts))
    Path("notes.csv").write_text("code,day,text\n" + "".join(rows))


def test_the_best_row_is_printed_as_text(tabdae):
    write(TEXTS)
    _, best = tabdae(*SEARCH, "bonds", "--top", 1).out.splitlines()
    line, _, code, text = best.split(maxsplit=3)
    assert (line, code, text) == ("6", "004", "[red]bonds [2J rose")
    assert (
        tabdae(*SEARCH, "mouse", "-o", "-").out.splitlines()[1].endswith(f",01/02/2024,{TEXTS[0]}")
    )


def test_an_index_is_used_again_but_never_for_other_texts(tabdae, monkeypatch):
    write(TEXTS)
    first = tabdae(*SEARCH, "mouse").out
    with monkeypatch.context() as patch:
        patch.setattr(PLSI, "fit", lambda *_: pytest.fail("indexed again"))
        assert tabdae(*SEARCH, "mouse").out == first
    write(TEXTS[::-1])
    _, out, err = tabdae(*SEARCH, "mouse")
    assert out.splitlines()[1].endswith(TEXTS[0])
    assert "made from other texts" in err


def test_a_file_that_is_no_index_is_left_alone(tabdae):
    write(TEXTS)
    Path("notes.index").write_text("precious")
    assert tabdae(*SEARCH, "mouse").status == 1
    assert Path("notes.index").read_text() == "precious"


def test_a_query_of_unknown_words_finds_nothing(tabdae):
    write(TEXTS)
    assert tabdae(*SEARCH, "zebra")[:2] == (1, "")
