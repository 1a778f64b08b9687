"""Fail if dvc.lock does not describe today's code, parameters and committed results.

python -m tabdae.pipeline.freshness
"""

import json
import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from tabdae.pipeline.project import declared, dvc


def stale(status: dict[str, list[Any]], cached: Collection[str]) -> Iterator[str]:
    """Each reason in the JSON of `dvc status`, but for `cached` files, which a clone lacks."""
    for stage, reasons in status.items():
        for reason in reasons:
            if isinstance(reason, str):
                yield f"{stage}: {reason}"
                continue
            for paths in reason.values():
                for path, state in paths.items():
                    absent = state in ("deleted", "not in cache")
                    if not (absent and Path(path).as_posix() in cached):
                        yield f"{stage}: {path} {state}"


def main() -> None:
    cached = [path for path, options in declared("outs").items() if options.get("cache", True)]
    if reasons := list(stale(json.loads(dvc("status", "--json")), cached)):
        sys.exit(
            "\n".join([*reasons, "dvc.lock is stale: run `make repro`, and commit the changes"])
        )
    print("dvc.lock is fresh")


if __name__ == "__main__":
    main()
