"""The progress bar of a training stage."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float], None]]:
    """Yields what to call with the share of the work that is done."""
    # Redrawing only when told spares a thread that would contend with the steps.
    with Progress(console=Console(stderr=True), auto_refresh=False) as bar:
        task = bar.add_task(description, total=1)
        yield lambda share: bar.update(task, completed=share, refresh=True)
