"""What a command prints. A table's own text is never taken for markup or control codes."""

import io
import sys
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

_UNWRAPPED = 10_000  # columns, where the output is not a terminal


def plain(value: object, most: int | None = None) -> str:
    """`value` on one line, with no control character, and cut to `most` characters."""
    text = "".join(
        char if char.isprintable() or unicodedata.name(char, "").startswith("ZERO WIDTH") else " "
        for char in str(value)
    )
    return text if most is None or len(text) <= most else f"{text[: most - 3]}..."


def allow_any_character() -> None:
    """A file or pipe gets UTF-8, as tables do. A terminal gets escapes for what it cannot show."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def say(text: str, *, result: bool = False) -> None:
    """Print to standard error, or a `result` to standard output."""
    _console(result).print("\n".join(map(plain, text.split("\n"))), soft_wrap=True)


def complain(message: str) -> None:
    say(f"tabdae: {message}")


def show_grid(
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    right: Collection[str] = (),
    result: bool = False,
) -> None:
    """Print aligned columns, those named in `right` flush right, to where `say` would."""
    from rich.table import Table

    grid = Table(box=None, pad_edge=False, header_style="bold")
    for title in header:
        grid.add_column(
            plain(title), justify="right" if title in right else "left", overflow="fold"
        )
    for row in rows:
        grid.add_row(*map(plain, row))
    console = _console(result)
    with console.capture() as captured:
        console.print(grid)
    print(*map(str.rstrip, captured.get().splitlines()), sep="\n", file=console.file)


@contextmanager
def progress(label: str, measured: bool = True) -> Iterator[Callable[[float], None]]:
    """A bar, shown only on a terminal. Yields the function that takes the share done, up to 1."""
    console = _console(result=False)
    if not console.is_terminal:  # where an older rich would print blank lines
        yield lambda share: None
        return
    from rich.progress import Progress

    with Progress(console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=1 if measured else None)
        yield lambda share: bar.update(task, completed=share)


def _console(result: bool) -> "Console":
    from rich.console import Console

    stream = (sys.stdout if result else sys.stderr) or io.StringIO()  # which may be closed
    width = None if stream.isatty() else _UNWRAPPED
    return Console(file=stream, width=width, markup=False, emoji=False, highlight=False)
