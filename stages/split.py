"""Deal the corrupted rows into a file for each split, so that training never opens the test's."""

import numpy as np

from tabdae import storage
from tabdae.dae.corruption import CorruptedRows
from tabdae.dae.split import split, with_label_noise
from tabdae.pipeline.outputs import write_json
from tabdae.pipeline.params import Params
from tabdae.pipeline.stage import run, say


def main(params: Params) -> None:
    rows = storage.load("data/corrupted.tabdae", "rows", CorruptedRows)
    generator = np.random.default_rng(params.split.seed)
    parts = split(rows, params.split.fractions, params.split.by, generator)
    parts["train"] = with_label_noise(parts["train"], params.split.label_noise, generator)
    for name, part in parts.items():
        storage.save(f"data/{name}.tabdae", "rows", part)
        say(f"{name}: {len(part):,} rows of {len(part.values):,} observations")
    sizes = {
        "observations": len(rows.values),
        "width": rows.schema.width,
        "corrupted_rows": len(rows),
        "rows": {name: len(part) for name, part in parts.items()},
    }
    write_json("metrics/data.json", sizes)


if __name__ == "__main__":
    run(main)
