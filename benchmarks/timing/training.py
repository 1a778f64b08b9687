"""The thesis's training step, its stage and the whole pipeline, beside the textbook loop.

Steps run on CUDA where there is one. They need neither DVC nor a network.
"""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.timing.case import Case, Work

_PROJECT = ["src", "stages", "data/bundled", "dvc.yaml", "params.yaml", ".dvcignore"]
_PREPARING = ["download", "encode", "corrupt", "split"]
_EPOCHS = 10


def cases() -> list[Case]:
    steps, table = f"Abalone, {412 * _EPOCHS:,} steps", "Abalone, 41,200 steps"
    brief, whole = (("the textbook loop", partial(_textbook, n)) for n in (_EPOCHS, 100))
    others = [*_PREPARING, "evaluate", "plot"]
    return [
        Case("thesis steps", "library", steps, partial(_steps, True), *brief),
        Case("thesis steps, not compiled", "library", steps, partial(_steps, False), *brief),
        Case("train stage, warm cache", "pipeline", table, partial(_train, True), *whole),
        Case("train stage, cold cache", "pipeline", table, partial(_train, False), *whole),
        Case("dvc repro --force", "pipeline", table, partial(_repro, []), *whole),
        Case("the same, but for training", "pipeline", table, partial(_repro, others), *whole),
    ]


def _textbook(epochs: int, folder: Path) -> Work:
    from benchmarks.textbook import prepare
    from tabdae.dae.device import choose_device

    return partial(prepare(str(choose_device("auto"))), epochs)


def _steps(compiled: bool, folder: Path) -> Work:
    from tabdae import storage
    from tabdae.dae.corruption import CorruptedRows
    from tabdae.dae.thesis.training import Recipe
    from tabdae.pipeline.params import load_params

    _prepare(folder)
    rows = storage.load(folder / "data/train.tabdae", "rows", CorruptedRows)
    recipe = Recipe(rows, load_params().train.model_copy(update={"compile": compiled}))
    recipe.runner.run(recipe.batches())
    return lambda: [recipe.runner.run(recipe.batches()).cpu() for _ in range(_EPOCHS)]


def _train(warm: bool, folder: Path) -> Work:
    _prepare(folder)
    work = partial(_run, folder, "python", "-m", "stages.train")
    if warm:
        work()
    else:
        os.environ.update(TABDAE_CACHE=f"{folder}/ours", TORCHINDUCTOR_CACHE_DIR=f"{folder}/torch")
    return work


def _repro(stages: list[str], folder: Path) -> Work:
    _prepare(folder)
    _run(folder, "git", "init")
    _run(folder, "dvc", "init")
    _run(folder, "dvc", "repro")
    return partial(
        _run, folder, "dvc", "repro", "--force", *(["--single-item", *stages] if stages else [])
    )


def _prepare(folder: Path) -> None:
    for name in _PROJECT:
        (shutil.copytree if Path(name).is_dir() else shutil.copy)(name, folder / name)
    for stage in _PREPARING:
        _run(folder, "python", "-m", f"stages.{stage}")


def _run(folder: Path, *line: str) -> None:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "DVC_NO_ANALYTICS": "1"}
    subprocess.run(line, cwd=folder, env=environment, check=True, capture_output=True)
