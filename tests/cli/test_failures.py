"""A mistake costs a line or two, before any training; an accident loses nothing."""

import errno
import io
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tabdae import __version__
from tabdae.cli import COMMANDS
from tabdae.imputer import fitting
from tabdae.table.files.output import _Sink


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fill absent.csv", "absent.csv: No such file"),
        ("fill homes.csv -o homes.csv", "--overwrite-input"),
        ("fill homes.csv -o absent/out.csv", "folder must exist"),
        ("fill homes.csv -o out.pdf", "must end in .csv"),
        ("fill homes.csv --record homes.csv", "must not replace the input"),
        ("fill homes.csv -o out.csv --record out.csv", "--record must differ"),
        ("fill homes.csv --draws 2", "needs -o"),
        ("fill homes.csv --intervals 90", "such as 0.9, got 90"),
        ("fill homes.csv --columns PRICE", 'did you mean "price"?'),
        ("fill homes.csv --kind zip", "COLUMN=KIND"),
        ("fill homes.csv --kind zip=categroy", 'did you mean "category"?'),
        ("fill homes.csv --bounds price=5", "LOW..HIGH"),
        ("fill homes.csv --effort most", "'most' is not one of"),
        ("fill homes.csv --model homes.csv", "not a tabdae imputer file"),
        ("fill homes.csv --model m.tabdae --exclude zip", "--exclude is settled by a saved model"),
        ("fit homes.csv -o other.csv", "a model needs a file of its own"),
        ("fit homes.csv -o absent/m.tabdae", "folder must exist"),
        ("evaluate homes.csv --report absent/page.html", "folder must exist"),
        ("evaluate homes.csv --report homes.csv", "must end in .html"),
        ("evaluate homes.csv -o scores.xlsm", "must end in .xlsx"),
        ("fill homes.csv --encoding rot13", "must name an encoding"),
        ("search homes.csv --column ZIP a", 'did you mean "zip"?'),
    ],
)
def test_a_mistake_is_named_before_training(tabdae, homes_csv, untrained, line, message):
    before = homes_csv.read_bytes()
    status, out, err = tabdae(*shlex.split(line))
    assert status in (1, 2)
    assert message in err
    assert len(err.splitlines()) <= 2
    assert (out, list(Path().iterdir()), homes_csv.read_bytes()) == (
        "",
        [Path("homes.csv")],
        before,
    )


def test_a_clash_with_the_names_of_intervals_is_found_before_training(tabdae, untrained):
    err = tabdae("fill", "-", "--intervals", 0.9, stdin="x,x_low\n1,2\n,3\n4,5\n").err
    assert '"x_low" 2 times' in err


def fill_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize(
    ("accident", "status", "message"),
    [
        (lambda: signal.raise_signal(signal.SIGINT), 130, "interrupted"),
        (lambda: signal.raise_signal(signal.SIGTERM), 130, "interrupted"),
        (lambda: signal.raise_signal(signal.SIGHUP), 130, "interrupted"),
        (fill_disk, 1, "No space left"),
    ],
)
def test_an_accident_while_writing_loses_nothing(
    tabdae, homes_csv, homes_model, monkeypatch, accident, status, message
):
    monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)  # so that it is restored
    monkeypatch.setattr(_Sink, "add", lambda sink, _: (sink._stream.write(b"id"), accident()))
    before = homes_csv.read_bytes()
    outcome = tabdae(
        "fill", homes_csv, "--model", homes_model, "-o", homes_csv, "--overwrite-input"
    )
    assert outcome.status == status
    assert message in outcome.err
    assert (list(Path().iterdir()), homes_csv.read_bytes()) == ([Path("homes.csv")], before)


def test_diverged_training_is_one_line(tabdae, homes_csv, monkeypatch):
    def diverge(*_, **__):
        raise FloatingPointError

    monkeypatch.setattr(fitting, "fit", diverge)
    status, _, err = tabdae("fill", homes_csv)
    assert (status, err.count("\n")) == (1, 1)
    assert "training diverged; try another --seed" in err


@pytest.mark.parametrize(
    ("is_terminal", "shown"), [(False, "Łódź ≤ 5".encode()), (True, b"\\u0141\xf3d\\u017a")]
)
def test_a_result_is_printed_whatever_the_encoding(tabdae, monkeypatch, is_terminal, shown):
    screen = type("Screen", (io.BytesIO,), {"isatty": lambda _: is_terminal})()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(screen, "cp1252", write_through=True))
    table = "note\nŁódź ≤ 5 parcel\nletter\n"
    assert tabdae("search", "-", "--column", "note", "parcel", stdin=table).status == 0
    assert shown in screen.getvalue()


@pytest.mark.parametrize("name", [command.__name__ for command in COMMANDS])
def test_each_command_s_help_has_an_example(tabdae, name):
    assert f"    tabdae {name} " in tabdae(name, "--help").out


def test_version(tabdae):
    assert tabdae("--version") == (0, f"tabdae {__version__}\n", "")


@pytest.mark.parametrize(("option", "status"), [("--version", 0), ("--verison", 2)])
def test_the_process_ends_with_its_output_its_status_and_the_libraries_clean_up(option, status):
    code = (
        "import atexit, tabdae.cli as cli; main = cli.main; "
        "cli.main = lambda: atexit.register(print, 'cleaned up') and main(); cli.run()"
    )
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    done = subprocess.run([sys.executable, "-c", code, option], capture_output=True, env=buffered)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (status, b"cleaned up")


def test_closed_streams_lose_no_file_and_give_no_traceback(tabdae, monkeypatch):
    Path("whole.csv").write_text("a,b\n1,2\n3,4\n")
    with monkeypatch.context() as patched:
        patched.setattr(sys, "stderr", None)
        assert tabdae("fill", "whole.csv", "-o", "copy.csv").status == 0
    assert Path("copy.csv").read_text() == "a,b\n1,2\n3,4\n"
    monkeypatch.setattr(sys, "stdout", None)
    assert "standard output is closed" in tabdae("fill", "whole.csv").err


def test_help_loads_nothing_heavy():
    code = "import sys; from tabdae.cli import main; main(['--help']); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, check=True, text=True
    )
    assert "tabdae.cli.fill" in loaded.stdout.split()
    assert not {"numpy", "pandas", "torch"} & set(loaded.stdout.split())
