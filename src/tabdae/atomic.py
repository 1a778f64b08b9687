"""Write a file whole or not at all."""

import os
import secrets
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Asked to stop; the terminal closed; Ctrl-Break. Each system has only some of them.
_STOPS = [stop for stop in signal.Signals if stop.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a draft path that takes the place of `path` once the block ends without an error.

    The draft has the same suffix. A file that is replaced keeps its permissions, and a link keeps
    pointing at it.
    """
    target = Path(path).resolve()
    try:
        draft = new_draft(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        if target.exists():  # or a power cut could leave neither the old content nor the new
            with draft.open("ab") as stream:
                os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def new_draft(target: Path) -> Path:
    """Make an empty file beside `target`, in one try.

    On Windows, `tempfile` tries an unwritable folder billions of times (python/cpython#66305).
    """
    draft = target.with_name(f".partial-{secrets.token_hex(4)}{target.suffix}")
    draft.touch()
    return draft


@contextmanager
def interruptible() -> Iterator[None]:
    """Turn a signal to stop into KeyboardInterrupt, so that drafts are removed on the way out.

    A signal that is ignored, as under `nohup`, stays so.
    """

    def interrupt(*_: object) -> None:
        for stop in before:  # a closing terminal signals twice, which would cut the clean-up short
            signal.signal(stop, signal.SIG_IGN)
        raise KeyboardInterrupt

    before = {stop: old for stop in _STOPS if (old := signal.getsignal(stop)) != signal.SIG_IGN}
    try:
        for stop in before:
            signal.signal(stop, interrupt)
        yield
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)
