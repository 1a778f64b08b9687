"""`tabdae fill`: the table again, with its gaps filled."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tabdae.cli.options import (
    Modelling,
    ModelPath,
    Output,
    Overwrite,
    Reading,
    SourcePath,
    Streaming,
    pairs,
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
            help="Add prediction intervals at this level, such as 0.9, as the columns NAME_low "
            "and NAME_high.",
        ),
    ] = None,
    draws: Annotated[
        int,
        typer.Option(
            metavar="N",
            show_default=False,
            help="Multiple imputation: also write N completed copies, OUT-1 to OUT-N.",
        ),
    ] = 0,
    stacked: Annotated[
        bool,
        typer.Option(
            "--stacked",
            help="Write the input and its draws in one long table, for mice, Stata or SPSS.",
        ),
    ] = False,
    shift: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=SDS",
            help="Delta adjustment, for a sensitivity analysis: move a column's draws by this "
            "many standard deviations. Repeatable.",
        ),
    ] = None,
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
        typer.Option("--fill-censored", help="Also impute censored values, such as <0.5."),
    ] = False,
    overwrite_input: Overwrite = False,
) -> None:
    """Impute a table's missing values, and leave every other cell as it was typed.

    \b
      tabdae fill survey.csv -o filled.csv
      tabdae fill survey.xlsx -o filled.xlsx --intervals 0.9 --record cells.csv
      tabdae fill survey.csv -o filled.csv --missing -999 --kind zip=category
      tabdae fill survey.csv -o draws.csv --draws 20 --stacked --shift income=-0.5
      tabdae fill - --model survey.tabdae < new.csv > filled.csv
    """
    from tabdae.cli import summary
    from tabdae.cli.jobs import fills, stacked_draws
    from tabdae.cli.jobs.draws import drawings_of
    from tabdae.cli.jobs.fill_request import Request
    from tabdae.cli.jobs.job import prepared
    from tabdae.cli.terminal import say
    from tabdae.report.wording import counted, error_in_units

    request = Request(output, intervals, draws, record, columns, stacked, _sizes(shift))
    request.check_paths([path, model], overwrite_input)
    with prepared(path, reading, modelling, streaming, model) as job:
        request.check_table(job)
        if not (job.read_summary.gaps.total() or model or draws or fill_censored):
            fills.copy(job, request)
            summary.show_copied(job.read_summary, request.paths)
            return
        job.imputer.set_params(columns=columns, fill_censored=fill_censored)
        learned = job.learn(one_off=True)
        stretches = job.stretches(learned)
        # A saved model fills a row alike in any file, so it does not consult the other rows.
        reference = None if stretches else job.imputer.lend(learned)
        censored = [
            n for n, c in job.columns.items() if fill_censored and getattr(c, "tails", None)
        ]
        holed = request.holed(job.read_summary, censored)
        work = fills.Filling(
            job.imputer,
            reference,
            request,
            holed,
            job.source.parts > 0,
            stretches,
            job.source.pieces if stretches else (),
        )
        offsets = request.offsets(job)
        drawings = drawings_of(job, work, modelling.seed, offsets)
        works: list[Any] = (
            stacked_draws.layers(job, output, drawings, censored) if stacked else [work, *drawings]
        )
        counts, unknown = job.write("Filling", *works, heavy=bool(stretches))
    rows = None if learned is None else len(learned.frame)
    summary.show_columns(job.read_summary, job.imputer, unknown, rows, counts, bool(stretches))
    summary.show_loss(job.read_summary, output)
    written = summary.outputs(request.paths)
    for variable, offset in offsets.items():
        column = job.imputer.fitted_.column(variable)
        size = error_in_units(column, abs(offset)).removeprefix("±")
        way = "down" if offset < 0 else "up"
        say(f"Shifted the draws of {column.name} {way} by {size}, as far as its constraints allow.")
    copies = f" in each of {counted(draws, 'draw')}" if stacked else ""
    say(f"Filled {counted(sum(counts.values()), 'cell')}{copies}, and wrote {written}.")
    if stacked and (advice := stacked_draws.advice(job, output)):
        say(advice)


def _sizes(given: list[str] | None) -> dict[str, float]:
    form = "COLUMN=SDS, such as income=-0.5"
    texts = pairs(given, "--shift", form)
    try:
        return {name: float(text) for name, text in texts.items()}
    except ValueError:
        raise ValueError(f"--shift takes {form}, got {' '.join(given or ())!r}") from None
