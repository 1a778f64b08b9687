"""Train the thesis's denoising autoencoder."""

import torch

from tabdae import storage
from tabdae.dae.corruption import CorruptedRows
from tabdae.dae.device import choose_device
from tabdae.dae.thesis.initialisation import depth_warning
from tabdae.dae.thesis.training import train
from tabdae.pipeline.outputs import CURVES, write_csv
from tabdae.pipeline.params import Params
from tabdae.pipeline.progress import progress_bar
from tabdae.pipeline.stage import run, say


def main(params: Params) -> None:
    torch.set_num_threads(1)  # layers this small cost more to share out than to compute
    torch.set_flush_denormal(True)  # the weights of dead units decay to numbers that are slow
    training = storage.load("data/train.tabdae", "rows", CorruptedRows)
    validation = storage.load("data/validation.tabdae", "rows", CorruptedRows)
    if warning := depth_warning(params.train):
        say(f"warning: {warning}")
    say(f"training on {choose_device(params.train.device)}")
    with progress_bar("thesis") as progress:
        model, history = train(training, validation, params.train, progress)
    storage.save("models/thesis.tabdae", "thesis model", model)
    write_csv("plots/curves.csv", CURVES, history)


if __name__ == "__main__":
    run(main)
