"""`tabdae fit`: learn a table, and save the model."""

from pathlib import Path
from typing import Annotated

import typer

from tabdae.cli.options import Modelling, Reading, TablePath
from tabdae.cli.terminal import say


def fit(
    path: TablePath,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The model file to write.")
    ],
    modelling: Modelling,
    reading: Reading,
) -> None:
    """Learn a table, and save the model for later rows.

    \b
      tabdae fit survey.csv -o survey.tabdae
      tabdae fill new.csv --model survey.tabdae -o filled.csv
    """
    from tabdae.cli import steps, summary
    from tabdae.table.files import check_writable
    from tabdae.table.files.output import FORMATS

    if str(output) == "-" or output.suffix.lower() in FORMATS:
        raise ValueError(f"a model needs a file of its own, such as model.tabdae, got {output}")
    check_writable(output, [path], table=False)
    table, imputer = steps.prepare(path, reading, modelling)
    steps.learn(imputer, table)
    imputer.save(output)
    summary.show_columns(table, imputer, with_reference=False)
    say(f"Saved the model as {output}.")
