"""Train the library's model on the same training observations."""

import torch

from tabdae import storage
from tabdae.dae.corruption import CorruptedRows
from tabdae.dae.device import choose_device
from tabdae.model import fit_model
from tabdae.pipeline.params import Params
from tabdae.pipeline.progress import progress_bar
from tabdae.pipeline.stage import run, say


def main(params: Params) -> None:
    torch.set_num_threads(1)  # so that the result does not depend on the number of cores
    rows = storage.load("data/train.tabdae", "rows", CorruptedRows)
    say(f"training on {choose_device(params.train_tuned.device)}")
    with progress_bar("tuned") as progress:
        model = fit_model(rows.schema, rows.values, progress=progress, **dict(params.train_tuned))
    storage.save("models/tuned.tabdae", "tuned model", model)


if __name__ == "__main__":
    run(main)
