"""How real the draws of `sample` look, beside mice's trees, and how those of empty rows vary."""

from functools import partial

import pandas as pd

from benchmarks import runner, trials


def main() -> None:
    options = runner.trial_parser(__doc__).parse_args()
    cache, by_table = runner.cache(options), partial(runner.by_table, options, "random")
    peer = by_table(partial(trials.mice_cart, cache=cache))
    for method in options.methods:
        ours, columns = by_table(partial(trials.ours, method, cache=cache, draws=True)), {}
        for score in ["energy", "CRPS"]:
            columns[score] = ours[score] / peer[score]
            columns[f"{score}, no reference"] = ours[f"{score} alone"] / peer[score]
        columns["variance in empty rows"] = ours["variance"]
        columns["its lowest column"] = ours["lowest variance"]
        table = runner.with_geometric_mean(pd.DataFrame(columns))
        runner.publish(table, ["draws", method, *options.tables, options.rate], options.write)


if __name__ == "__main__":
    main()
