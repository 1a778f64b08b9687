"""How a stage starts and ends."""

import gc
import sys
from collections.abc import Callable
from pathlib import Path

from tabdae.atomic import interruptible
from tabdae.pipeline.params import Params, load_params

OUTPUT_FOLDERS = ("data", "metrics", "models", "plots")


def run(stage: Callable[[Params], None]) -> None:
    """Call `stage` once all of params.yaml is found right; a mistake ends it with one message."""
    gc.freeze()  # or Python would search all that was imported for garbage, on its way out
    try:
        params = load_params()
        for folder in OUTPUT_FOLDERS:
            Path(folder).mkdir(exist_ok=True)
        with interruptible():
            stage(params)
    except (ValueError, OSError, FloatingPointError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        say("interrupted")
        sys.exit(130)


def say(message: str) -> None:
    print(message, file=sys.stderr)
