"""`tabdae predict`: one column predicted for every row, by a saved model."""

from pathlib import Path
from typing import Annotated

import typer

from tabdae.cli.options import Modelling, Output, Overwrite, Reading, TablePath
from tabdae.cli.terminal import say
from tabdae.report.wording import counted, error_in_units


def predict(
    path: TablePath,
    model: Annotated[
        Path, typer.Option("--model", metavar="FILE", help="A model saved by tabdae fit.")
    ],
    column: Annotated[
        str, typer.Option(metavar="NAME", help="The column to predict. TABLE need not have it.")
    ],
    reading: Reading,
    output: Output = "-",
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add a column NAME=LABEL for each category.")
    ] = False,
    overwrite_input: Overwrite = False,
) -> None:
    """Predict one column from the others, for every row.

    The table comes back with one more column: NAME, or NAME_predicted if it has NAME already.

    \b
      tabdae predict new.csv --model survey.tabdae --column income -o predicted.csv
    """
    from tabdae.cli import steps, summary
    from tabdae.table.files import check_writable

    check_writable(output, [path, model], overwrite_input)
    table, imputer = steps.prepare(path, reading, Modelling(), model)
    table.check_writable(output, overwrite_input)
    frame, columns = table.frame, steps.modelled(imputer, table)
    target = columns.get(column) or imputer.fitted_.encoder.column(column)
    cells = imputer.predict(frame, target.name)
    if column in columns:
        title, like = f"{column}_predicted", {f"{column}_predicted": column}
    else:
        title, like = column, {}
        if target.kind == "number":  # with no cell to set an example
            cells = cells.round(steps.decimals(imputer)[target.name])
    added = cells.to_frame(title)
    if probabilities:
        chances = imputer.predict_proba(frame, target.name)
        added = added.join(chances.round(4).add_prefix(f"{column}="))
    table.write(output, frame[[]], added, like)

    summary.show_reading(table, columns)
    errors = imputer.summary().to_dict("index")[target.name]
    error, naive = (error_in_units(target, errors[key]) for key in ("error", "naive_error"))
    say(f"Predicted {column} for {counted(len(frame), 'row')}, in the column {title}.")
    if error:
        say(f"The error to expect is {error}; that of the mean or mode is {naive}.")
