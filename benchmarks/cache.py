"""A folder of results, so that nothing is measured twice."""

import hashlib
import pickle
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd

from tabdae.atomic import replacing

Key = tuple[object, ...]  # the method, then what it ran on


@dataclass(frozen=True)
class Cache:
    """A peer's results hold for good, and ours until tabdae's source changes, unless `stale`."""

    folder: Path
    stale: bool = False

    def peer(self, key: Key, measure: Callable[[], Any]) -> Any:
        path = self._path("peers", key)
        if not path.exists():
            _store(path, measure)
        return pd.read_pickle(path)

    def ours(self, key: Key, measure: Callable[[], Any]) -> Any:
        path, source = self._path("tabdae", key), _source_digest()
        if not (path.exists() and (self.stale or pd.read_pickle(path)[0] == source)):
            _store(path, lambda: (source, measure()))
        return self.recorded(key)

    def recorded(self, key: Key) -> Any:
        """Our result from whichever source, or None."""
        path = self._path("tabdae", key)
        return pd.read_pickle(path)[1] if path.exists() else None

    def forget(self, key: Key) -> None:
        self._path("tabdae", key).unlink()

    def _path(self, side: str, key: Key) -> Path:
        method, *case = map(str, key)
        return self.folder / side / method / f"{'-'.join(case)}.pickle"


def _store(path: Path, measure: Callable[[], Any]) -> None:
    start, result = time.perf_counter(), measure()
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial:
        partial.write_bytes(pickle.dumps(result))
    print(f"{path.parent.name} {path.stem}: {time.perf_counter() - start:.1f} s", file=sys.stderr)


@cache
def _source_digest() -> str:
    files = sorted(Path(find_spec("tabdae").origin).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
