"""Where results go: a file that is written whole or not at all, or standard output."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import pandas as pd

from tabdae.atomic import replacing
from tabdae.table.files.formats import STANDARD, Content, format_of
from tabdae.table.files.output_checks import check_holds

_HELD = 2**25  # bytes of standard output that wait in memory, and not in a temporary file


@contextmanager
def writing(paths: Iterable[str | Path], pending: ExitStack) -> Iterator[Callable[..., None]]:
    """Yields the function that takes a chunk's content for each path.

    The outputs are complete when the block ends, but show only if `pending` closes without an
    error. So all that share it appear together, the last first, or none does.
    """
    with ExitStack() as closing:
        sinks = [_Sink(path, _opened(path, closing, pending), closing) for path in paths]

        def add(*contents: Content) -> None:
            for sink, content in zip(sinks, contents, strict=True):
                sink.add(content)

        yield add


def write_frame(frame: Content, path: str | Path) -> None:
    """Write a frame without its index, in the format that the suffix names; "-" takes CSV."""
    with ExitStack() as pending, writing([path], pending) as add:
        add(frame)


def _opened(path: str | Path, closing: ExitStack, pending: ExitStack) -> IO[bytes]:
    if str(path) == STANDARD:
        return pending.enter_context(_held_back())
    return closing.enter_context(pending.enter_context(replacing(path)).open("wb"))


@contextmanager
def _held_back() -> Iterator[IO[bytes]]:
    if sys.stdout is None:
        raise ValueError("standard output is closed; name a file with -o")
    with tempfile.SpooledTemporaryFile(_HELD) as held:
        yield held
        held.seek(0)
        sys.stdout.flush()
        shutil.copyfileobj(held, sys.stdout.buffer)
        sys.stdout.buffer.flush()


class _Sink:
    def __init__(self, path: str | Path, stream: IO[bytes], closing: ExitStack) -> None:
        self._path, self._stream, self._rows = path, stream, 0
        self._write = closing.enter_context(format_of(path).backend.writer(stream, path))

    def add(self, content: Content) -> None:
        if isinstance(content, pd.DataFrame):
            self._rows += len(content)
            check_holds(self._path, self._rows)
        self._write(content)
