"""`tabdae depth`: whether a network will train, by mean-field theory."""

from pathlib import Path
from typing import Annotated

import typer

from tabdae.cli.terminal import say, show_grid


def depth(
    layers: Annotated[int, typer.Option(min=1, metavar="N", help="The network's depth.")],
    weight_variance: Annotated[
        float, typer.Option(metavar="W", help="The variance of a weight, times the layer's width.")
    ],
    bias_variance: Annotated[float, typer.Option(metavar="B", help="The variance of a bias.")],
    dropout: Annotated[float, typer.Option(metavar="P", help="The share of units dropped.")] = 0.0,
    activation: Annotated[
        str, typer.Option(metavar="NAME", help="tanh, erf, sigmoid, hardtanh, softsign or arctan.")
    ] = "tanh",
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the phase diagram, as a PNG.")
    ] = None,
) -> None:
    """Say whether a deep network will train, and if not, what to change.

    \b
      tabdae depth --layers 50 --weight-variance 1 --bias-variance 0.05
      tabdae depth --layers 50 --weight-variance 1.76 --bias-variance 0.05 --plot phases.png
    """
    from tabdae.methods.mean_field import MeanField, verdict

    field = MeanField(weight_variance, bias_variance, dropout, activation)
    judged = verdict(field, layers)
    if plot is not None:
        from tabdae.report.phases import draw_phases
        from tabdae.table.files import check_writable

        if plot.suffix.lower() != ".png":
            raise ValueError(f"the name given to --plot must end in .png, got {plot}")
        check_writable(plot, table=False)
        draw_phases(field, layers, plot)
        say(f"Saved the phase diagram as {plot}.")
    quantities = {
        "settled variance, q*": field.variance,
        "settled correlation, c*": field.correlation,
        "gradient's factor a layer, chi": field.chi,
        "depth scale of the variance": field.variance_depth,
        "depth scale of the correlation": field.correlation_depth,
        "greatest trainable depth": field.trainable_depth,
    }
    say(f"{judged}\n", result=True)
    rows = [(name, f"{value:.4g}") for name, value in quantities.items()]
    show_grid(["quantity", "value"], rows, right=["value"], result=True)
