"""Make a row for each observation and each set of hidden variables."""

from tabdae import storage
from tabdae.dae.corruption import corrupt
from tabdae.dae.dataset import Dataset
from tabdae.pipeline.params import Params
from tabdae.pipeline.stage import run, say


def main(params: Params) -> None:
    dataset = storage.load("data/encoded.tabdae", "dataset", Dataset)
    rows = corrupt(dataset.schema, dataset.values, params.corrupt.max_hidden)
    storage.save("data/corrupted.tabdae", "rows", rows)
    say(f"{len(rows):,} corrupted rows")


if __name__ == "__main__":
    run(main)
