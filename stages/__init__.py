"""The stages of dvc.yaml, each run from the project's root as `python -m stages.NAME`."""

import gc
import sys
from pathlib import Path

# `dvc exp run --temp` and `--queue` run a copy of the project. Without this line an editable
# install would give them the workspace's code, and they would report its numbers as their own.
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "src"))

# Imports make many objects and little garbage; searching them for it takes a third of their time.
gc.set_threshold(1_000_000)
