"""The progress bar of a training stage."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress


@contextmanager
def epoch_bar(epochs: int) -> Iterator[Callable[[dict[str, float]], None]]:
    """Yields what to call with each epoch's record."""
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    # Redrawing once an epoch spares a thread that would contend with the steps.
    with Progress(*columns, console=Console(stderr=True), auto_refresh=False) as bar:
        task = bar.add_task("starting", total=epochs)
        yield lambda epoch: bar.update(
            task, advance=1, description=f"loss {epoch['loss']:.4f}", refresh=True
        )
