"""Write a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a draft path that takes the place of `path` once the block ends without an error.

    The draft has the same suffix. A file that is replaced keeps its permissions, and a link keeps
    pointing at it.
    """
    target = Path(path).resolve()
    draft = target.with_name(f".partial-{secrets.token_hex(4)}{target.suffix}")
    try:
        draft.touch()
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
