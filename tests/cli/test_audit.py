import io
import sys

import numpy as np
import pandas as pd
import pytest

from tabdae.cli import main

HEADER = "day;metres;price;size"


def lines(rows, seed):
    """Observations as a German spreadsheet writes them; every column follows the length."""
    generator = np.random.default_rng(seed)
    for metres in generator.uniform(1, 9, rows):
        day = pd.Timestamp("2024-01-01") + pd.Timedelta(days=round(30 * metres))
        price = 10 * metres + generator.normal()
        size = "long" if metres > 5 else "short"
        yield f"{day:%d.%m.%Y};{metres:.2f};{price:.2f};{size}".replace(".", ",").replace(
            ",", ".", 2
        )


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    (folder / "old.csv").write_text("\n".join([HEADER, *lines(200, seed=0)]))
    assert main(["fit", f"{folder}/old.csv", "-o", f"{folder}/m.tabdae", "--effort=fast"]) == 0
    return f"--model={folder}/m.tabdae"


def test_a_cell_is_named_by_its_line_and_shown_as_typed(tmp_path, capsys):
    path, rows = tmp_path / "cables.csv", list(lines(80, seed=1))
    path.write_text("\n".join([HEADER, *rows[:3], "", "01.03.2024;2,00;200,000;short", *rows[3:]]))
    assert main(["audit", str(path), "--effort=fast"]) == 0
    out, err = capsys.readouterr()
    header, worst, *others = map(str.split, out.splitlines())
    assert header == ["line", "column", "value", "expected", "score"]
    assert worst[:3] == ["6", "price", "200,000"]
    assert float(worst[3].replace(",", ".")) == pytest.approx(20, abs=4)
    assert len(others) == 19
    assert "of 324" in err


def test_piped_rows_are_judged_by_a_saved_model(model, monkeypatch, capsys):
    text = "\n".join([HEADER, "25.03.2042;2,80;28,00;short", "28.08.2024;8,00;80,00;lnog"])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert main(["audit", "-", model, "--top=2", "-o", "-"]) == 0
    date, label = pd.read_csv(io.StringIO(capsys.readouterr().out)).itertuples(index=False)
    assert date[:3] == (2, "day", "25.03.2042")
    assert date.expected.endswith((".03.2024", ".04.2024"))
    assert label[:4] == (3, "size", "lnog", "long")


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
def test_a_file_gets_every_present_cell(model, tmp_path, suffix):
    days = pd.to_datetime(["2024-03-01", "2024-08-28"])
    rows = {"day": days, "metres": [2.0, None], "price": [20.0, 800.5], "size": ["short", "long"]}
    path, output = tmp_path / f"new.{suffix}", tmp_path / "suspects.parquet"
    getattr(pd.DataFrame(rows), "to_excel" if suffix == "xlsx" else "to_parquet")(path, index=False)
    assert main(["audit", str(path), model, "-o", str(output)]) == 0
    listed = pd.read_parquet(output)
    assert len(listed) == 7
    assert listed.iloc[0, :3].tolist() == [3 if suffix == "xlsx" else 2, "price", "800.5"]


def test_the_table_is_never_overwritten(tmp_path, capsys):
    path, text = tmp_path / "cables.csv", "\n".join([HEADER, *lines(9, seed=2)])
    path.write_text(text)
    assert main(["audit", str(path), "-o", str(path)]) == 1
    assert "must not replace the input" in capsys.readouterr().err
    assert path.read_text() == text
