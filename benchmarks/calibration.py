"""Whether stated errors and 90% intervals hold, by table, for each kind of gap."""

from functools import partial
from typing import get_args

from benchmarks import runner, trials
from benchmarks.protocol import Gaps

_HEADINGS = {
    "stated": "stated ÷ true",
    "stated alone": "stated ÷ true, no reference",
    "lowest stated": "its lowest column",
    "coverage": "coverage",
    "coverage alone": "coverage, no reference",
    "worst column": "its worst column",
    "width": "width in SDs",
}


def main() -> None:
    parser = runner.trial_parser(__doc__)
    parser.add_argument("--gaps", nargs="+", choices=get_args(Gaps), default=["random"])
    options = parser.parse_args()
    for method in options.methods:
        measure = partial(trials.ours, method, cache=runner.cache(options), draws=options.draws)
        for gaps in options.gaps:
            table = runner.by_table(options, gaps, measure)[[*_HEADINGS]].rename(columns=_HEADINGS)
            title = ["calibration", method, *options.tables, gaps, options.rate]
            runner.publish(table, title, options.write)


if __name__ == "__main__":
    main()
