"""Test accuracy under uniform label noise, for each q of the generalized cross entropy."""

import argparse
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure
from sklearn.datasets import load_digits
from torch import Tensor

from benchmarks.protocol import load
from tabdae.methods.gce import flip_labels, generalized_cross_entropy, prune

PRUNED = "q = 0.7, truncated"
LOSSES = {"cross-entropy": 0.0, "q = 0.4": 0.4, "q = 0.7": 0.7, "q = 1": 1.0, PRUNED: 0.7}
RATES = (0.0, 0.2, 0.4, 0.6)
BATCH = 128
FIRST_PRUNING, PRUNING_PERIOD = 40, 10

Part = tuple[Tensor, Tensor]  # inputs (runs, rows, features) and labels (runs, rows)


def tables() -> dict[str, tuple[np.ndarray, np.ndarray, int]]:
    """The inputs, labels and hidden width of each problem."""
    pixels, digits = load_digits(return_X_y=True)
    abalone = load("abalone")
    sex = abalone.pop("sex").cat.codes.to_numpy(np.int64)
    return {"Digits": (pixels, digits, 128), "Abalone's sex": (abalone.to_numpy(), sex, 64)}


def split(inputs: np.ndarray, labels: np.ndarray, seeds: int) -> list[Part]:
    """Training, validation and test parts of each run; only the test labels are clean.

    Runs are ordered by loss, rate and seed. All the losses see the same rows and labels.
    """
    runs = []
    for rate in RATES:
        for seed in range(seeds):
            generator = np.random.default_rng(seed)
            cuts = [int(0.65 * len(labels)), int(0.8 * len(labels))]
            train, validation, test = np.split(generator.permutation(len(labels)), cuts)
            spread = inputs[train].std(0)
            scaled = (inputs - inputs[train].mean(0)) / np.maximum(spread, np.median(spread))
            noisy = flip_labels(labels, labels.max() + 1, rate, generator)
            parts = (train, noisy), (validation, noisy), (test, labels)
            runs.append([(scaled[rows], given[rows]) for rows, given in parts])
    return [
        (torch.tensor(np.stack(x)).float(), torch.tensor(np.stack(y)))
        for x, y in (zip(*part, strict=True) for part in zip(*runs * len(LOSSES), strict=True))
    ]


class Networks(torch.nn.Module):
    """One ReLU network a run, all multiplied at once. Adam keeps them independent."""

    def __init__(self, runs: int, widths: list[int]) -> None:
        super().__init__()
        self.weights, self.biases = torch.nn.ParameterList(), torch.nn.ParameterList()
        for fan_in, fan_out in pairwise(widths):
            start = torch.randn(runs // len(LOSSES), fan_in, fan_out) / fan_in**0.5
            self.weights.append(start.repeat(len(LOSSES), 1, 1))
            self.biases.append(torch.zeros(runs, 1, fan_out))

    def forward(self, x: Tensor) -> Tensor:
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            x = torch.baddbmm(bias, x.relu() if depth else x, weight)
        return x


def train(parts: list[Part], width: int, epochs: int) -> np.ndarray:
    """Validation and test accuracy in percent: (2, losses, rates, seeds, epochs)."""
    (inputs, labels), *held_out = parts
    networks = Networks(len(inputs), [inputs.shape[-1], width, width, int(labels.max()) + 1])
    optimiser = torch.optim.Adam(networks.parameters(), lr=1e-3, fused=True)
    kept = torch.ones_like(labels, dtype=torch.bool)
    pruned = torch.tensor([name == PRUNED for name in LOSSES])
    pruned = pruned.repeat_interleave(len(inputs) // len(LOSSES))
    history = []
    for epoch in range(epochs):
        if epoch >= FIRST_PRUNING and epoch % PRUNING_PERIOD == 0:
            kept[pruned] = prune(networks(inputs), labels)[pruned]
        for rows in torch.randperm(labels.shape[1]).split(BATCH):
            logits, given = networks(inputs[:, rows]), labels[:, rows]
            groups = logits.chunk(len(LOSSES)), given.chunk(len(LOSSES)), LOSSES.values()
            losses = torch.cat(list(map(generalized_cross_entropy, *groups)))
            optimiser.zero_grad()
            (losses * kept[:, rows]).mean(1).sum().backward()
            optimiser.step()
        with torch.no_grad():
            history.append([(networks(x).argmax(-1) == y).numpy().mean(1) for x, y in held_out])
    return 100 * np.moveaxis(history, 0, -1).reshape(2, len(LOSSES), len(RATES), -1, epochs)


def summary(validation: np.ndarray, test: np.ndarray) -> pd.DataFrame:
    """Mean test accuracy at the last epoch, and at the best one by the noisy validation labels."""
    last = test[..., -1].mean(-1)
    best = np.take_along_axis(test, validation.argmax(-1, keepdims=True), -1).mean((-1, -2))
    cells = np.char.add(np.char.mod("%.1f", last), np.char.mod(" (%.1f)", best))
    return pd.DataFrame(cells, pd.Index(LOSSES, name="loss"), [f"η = {rate}" for rate in RATES])


def draw(curves: dict[str, np.ndarray], path: Path) -> None:
    figure = Figure(figsize=(11, 5.5), layout="constrained")
    grid = figure.subplots(len(curves), len(RATES), sharex=True, sharey="row")
    for row, (table, test) in zip(grid, curves.items(), strict=True):
        row[0].set_ylabel(f"{table}: test accuracy, %")
        for axes, rate, losses in zip(row, RATES, test.mean(2).swapaxes(0, 1), strict=True):
            axes.plot(np.arange(test.shape[-1]) + 1, losses.T, linewidth=1, label=list(LOSSES))
            axes.set_title(f"η = {rate}")
    figure.supxlabel("epoch")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=300)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--figure", type=Path, help="where to draw the learning curves")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # fitted samples have gradients so small that they are slow
    curves = {}
    for name, (inputs, labels, width) in tables().items():
        parts = split(inputs, labels, arguments.seeds)
        validation, curves[name] = train(parts, width, arguments.epochs)
        print(f"{name}: test accuracy at the last epoch (and at the best), %\n")
        print(summary(validation, curves[name]).to_markdown(), end="\n\n", flush=True)
    if arguments.figure:
        draw(curves, arguments.figure)


if __name__ == "__main__":
    main()
