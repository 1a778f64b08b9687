"""`tabdae fill`: the table again, with its gaps filled."""

from pathlib import Path
from typing import Annotated

import typer

from tabdae.cli.options import (
    Modelling,
    ModelPath,
    Output,
    Overwrite,
    Reading,
    SourcePath,
    Streaming,
)


def fill(
    path: SourcePath,
    modelling: Modelling,
    reading: Reading,
    streaming: Streaming,
    output: Output = "-",
    model: ModelPath = None,
    intervals: Annotated[
        float | None,
        typer.Option(
            metavar="LEVEL",
            help="Add NAME_low and NAME_high for numbers with gaps, which hold the truth this "
            "often, such as 0.9.",
        ),
    ] = None,
    draws: Annotated[
        int,
        typer.Option(
            metavar="N",
            show_default=False,
            help="Also write OUT-1 to OUT-N, whose fills are drawn, for multiple imputation.",
        ),
    ] = 0,
    record: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write a table of the cells that were filled."),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Fill only this column. Repeatable."),
    ] = None,
    fill_censored: Annotated[
        bool,
        typer.Option(
            "--fill-censored", help="Replace cells such as <0.5 by a value past the bound."
        ),
    ] = False,
    overwrite_input: Overwrite = False,
) -> None:
    """Fill the gaps of a table, and leave every other cell as it was typed.

    \b
      tabdae fill survey.csv -o filled.csv
      tabdae fill survey.xlsx -o filled.xlsx --intervals 0.9 --record cells.csv
      tabdae fill survey.csv -o filled.csv --missing -999 --kind zip=category
      tabdae fill - --model survey.tabdae < new.csv > filled.csv
    """
    from tabdae.cli import filling, summary
    from tabdae.cli.streaming import prepared
    from tabdae.cli.terminal import say
    from tabdae.report.wording import counted

    request = filling.Request(output, intervals, draws, record, columns)
    request.check_paths([path, model], overwrite_input)
    with prepared(path, reading, modelling, streaming, model) as job:
        request.check_table(job)
        job.imputer.set_params(columns=columns, fill_censored=fill_censored)
        learned = job.learn(one_off=True)
        # A saved model fills a row alike in any file, so it does not consult the other rows.
        reference = job.imputer.lend(learned)
        stretches = job.stretches(learned)
        censored = [
            n for n, c in job.columns.items() if fill_censored and getattr(c, "tails", None)
        ]
        holed = request.holed(job.read_summary, censored)
        work = filling.Filling(
            job.imputer,
            reference,
            request,
            holed,
            job.source.parts > 0,
            stretches,
            job.source.pieces if stretches else (),
        )
        drawings = [
            filling.Drawing(work, modelling.seed, number, [name])
            for number, name in enumerate(request.draw_paths)
        ]
        counts, unknown = job.write("Filling", work, *drawings)
    rows = None if learned is None else len(learned)
    summary.show_columns(job.read_summary, job.imputer, unknown, rows, counts, bool(stretches))
    summary.show_loss(job.read_summary, output)
    written = summary.listed("standard output" if p == "-" else p for p in request.paths)
    say(f"Filled {counted(sum(counts.values()), 'cell')}, and wrote {written}.")
