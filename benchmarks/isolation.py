"""Run a function in a process of its own, on one thread and in bounded memory."""

import json
import os
import resource
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

PEERS_PYTHON = Path(".venv-peers/bin/python")  # for miceforest, which needs pandas below 3
_MEMORY = 8 * 2**30
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


def isolated(function: str, *arguments: Any, peers: bool = False) -> dict[str, Any] | None:
    """The dict that `module:function` returns, with its `peak` in MiB; None if out of memory."""
    python = str(PEERS_PYTHON) if peers else sys.executable
    line = [python, "-W", "ignore", "-m", __name__, function, json.dumps(arguments)]
    done = subprocess.run(line, env=os.environ | ONE_THREAD, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{function}{arguments} failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def _serve(function: str, arguments: str) -> dict[str, Any] | None:
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    module, name = function.split(":")
    try:
        result = getattr(import_module(module), name)(*json.loads(arguments))
    except MemoryError:
        return None
    uses = map(resource.getrusage, [resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN])
    return result | {"peak": max(use.ru_maxrss for use in uses) / 1024}


if __name__ == "__main__":
    print(json.dumps(_serve(*sys.argv[1:])))
