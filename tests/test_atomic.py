import os
import signal

import pytest

from tabdae.atomic import interruptible, replacing
from tabdae.table.files import check_writable


def test_a_second_hangup_does_not_cut_the_clean_up_short(tmp_path):
    def write():
        with interruptible(), replacing(tmp_path / "out.csv"):
            try:
                signal.raise_signal(signal.SIGHUP)
            finally:
                signal.raise_signal(signal.SIGHUP)
                (tmp_path / "cleaned").touch()

    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    with pytest.raises(KeyboardInterrupt):
        write()
    assert signal.signal(signal.SIGHUP, before) == signal.SIG_DFL
    assert [path.name for path in tmp_path.iterdir()] == ["cleaned"]


def test_a_hangup_stays_ignored_under_nohup():
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    with interruptible():
        during = signal.getsignal(signal.SIGHUP)
    signal.signal(signal.SIGHUP, before)
    assert during == signal.SIG_IGN


def test_an_unwritable_folder_is_tried_once(tmp_path, monkeypatch):
    """On Windows, such a folder passes `os.access`, and `tempfile` would go on trying."""
    tries = []

    def refuse(path, *_, **__):
        tries.append(path)
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(os, "open", refuse)
    with pytest.raises(PermissionError, match="folder must be writable"):
        check_writable(tmp_path / "out.csv")
    assert len(tries) == 1
