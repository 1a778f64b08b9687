import subprocess
import sys

import matplotlib.image
import pytest

from tabdae.cli import main


def line(layers=50, weight=1.0, bias=0.05, **others):
    options = {"layers": layers, "weight-variance": weight, "bias-variance": bias, **others}
    return ["depth", *(f"--{name}={value}" for name, value in options.items())]


def test_too_deep_a_network_is_told_the_critical_variance(capsys):
    assert main(line()) == 0
    verdict, _, _, *figures = capsys.readouterr().out.splitlines()
    assert "unlikely to train" in verdict
    assert "Set the weight variance to 1.76" in verdict
    values = [float(figure.split()[-1]) for figure in figures]
    assert values == pytest.approx([0.19359, 1, 0.75903, 1.74763, 3.62698, 21.762], rel=1e-3)


@pytest.mark.parametrize(("dropout", "words"), [(0, "should train"), (0.06, "is too much")])
def test_dropout_limits_the_critical_network(capsys, dropout, words):
    assert main(line(weight=1.760955, dropout=dropout)) == 0
    assert words in capsys.readouterr().out


@pytest.mark.parametrize("options", [{"dropout": 0.01}, {"weight": 0, "bias": 0}])
def test_the_phase_diagram_is_drawn(tmp_path, options):
    assert main(line(plot=tmp_path / "phases.png", **options)) == 0
    assert matplotlib.image.imread(tmp_path / "phases.png").std() > 0.05


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"layers": 0}, "--layers"),
        ({"weight": -1}, "must be between 0"),
        ({"bias": "nan"}, "got nan"),
        ({"dropout": 1}, "below 1"),
        ({"activation": "relu"}, "does not apply"),
        ({"plot": "phases.pdf"}, "must end in .png"),
        ({"plot": "absent/phases.png"}, "folder must exist"),
    ],
)
def test_a_bad_argument_is_named(capsys, monkeypatch, tmp_path, options, words):
    monkeypatch.chdir(tmp_path)
    assert main(line(**options)) != 0
    out, err = capsys.readouterr()
    assert words in err
    assert not out
    assert not list(tmp_path.iterdir())


def test_it_loads_neither_torch_nor_pandas():
    check = "assert not {'torch', 'pandas'} & {*sys.modules}"
    code = f"import sys; from tabdae.cli import main; assert main({line()}) == 0; {check}"
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
