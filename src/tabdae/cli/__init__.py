"""The `tabdae` command: a module for each subcommand, which imports what it needs as it runs."""

import atexit
import errno
import gc
import os
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from tabdae import __version__
from tabdae.atomic import interruptible
from tabdae.cli import advise, audit, depth, evaluate, explain, fill, fit, inspect, predict, search
from tabdae.cli.option_groups import flattened
from tabdae.cli.terminal import allow_any_character, complain

COMMANDS = (
    inspect.inspect,
    fill.fill,
    fit.fit,
    predict.predict,
    evaluate.evaluate,
    audit.audit,
    explain.explain,
    advise.advise,
    search.search,
    depth.depth,
)
_INTERRUPTED = 130
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

app = typer.Typer(
    name="tabdae",
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in COMMANDS:
    app.command()(flattened(command))


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"tabdae {__version__}")
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Impute the missing values of a table: CSV, Parquet, Excel, SPSS, Stata or SAS.

    \b
      tabdae inspect survey.csv
      tabdae fill survey.csv -o filled.csv
      tabdae evaluate survey.csv --report survey.html
    """


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and give its exit status. A user's mistake is a line or two, no traceback."""
    arguments = sys.argv[1:] if arguments is None else arguments
    allow_any_character()
    try:
        with interruptible():
            status = app(list(arguments) or ["--help"], "tabdae", standalone_mode=False) or 0
    except typer.TyperException as error:
        complain(f"{error.format_message()}\nSee --help for the commands and their options.")
        return error.exit_code
    except (FloatingPointError, MemoryError, OSError, ValueError) as error:
        complain(_cause(error))
        if isinstance(error, OSError) and error.errno in _FULL:
            # A library's half-closed writer would report the same again, with a traceback.
            sys.unraisablehook = lambda failure: None
        return 1
    if status == _INTERRUPTED:
        complain("interrupted; no file is left half written")
    return status


def run() -> NoReturn:
    """The entry point of a process that does nothing else.

    The libraries make a million lasting objects. Searching those for garbage, and freeing them at
    exit, would take a third of a short command's time.
    """
    gc.set_threshold(50_000)
    # Arrow's own allocator keeps about 50 MiB for each thread that has read a chunk.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    status = None

    @atexit.register  # before the libraries do, so that their handlers run first
    def leave() -> None:
        if status == 0:
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(0)
        gc.freeze()

    sys.exit(status := main())


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory; try fewer rows or columns"
    if isinstance(error, FloatingPointError):
        return "training diverged; try another --seed, or look for extreme values in the table"
    if isinstance(error, OSError) and error.strerror:
        if error.filename:
            return f"{error.filename}: {error.strerror}"
        return f"the output could not be written: {error.strerror}"
    return str(error)
