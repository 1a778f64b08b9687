"""Ask DVC about the project in the working directory."""

import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml


def dvc(*arguments: str) -> str:
    """What a DVC command prints."""
    command = [sys.executable, "-m", "dvc", *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise OSError(f"dvc {' '.join(arguments)} failed: {done.stderr.strip()}")
    return done.stdout


def declared(field: str) -> dict[str, dict[str, Any]]:
    """The paths that the stages of dvc.yaml list under `field`, such as "outs", with options."""
    stages = yaml.safe_load(Path("dvc.yaml").read_text(encoding="utf-8"))["stages"]
    paths: dict[str, dict[str, Any]] = {}
    for stage in stages.values():
        for entry in stage.get(field, []):
            paths |= entry if isinstance(entry, dict) else {entry: {}}
    return paths
