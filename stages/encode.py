"""Turn the table's columns into variables."""

from pathlib import Path

from tabdae import storage
from tabdae.pipeline.encoding import describe, encode
from tabdae.pipeline.params import Params
from tabdae.pipeline.stage import run, say


def main(params: Params) -> None:
    (table,) = Path("data/raw").glob("table*")
    encoder, dataset = encode(table, params.encode)
    storage.save("data/encoder.tabdae", "encoder", encoder)
    storage.save("data/encoded.tabdae", "dataset", dataset)
    say(describe(encoder))
    say(f"{len(dataset.values):,} observations of {len(dataset.schema)} variables")


if __name__ == "__main__":
    run(main)
