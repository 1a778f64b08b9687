"""Generalized cross entropy, `MeanField` and `tabdae depth`."""

from functools import partial
from pathlib import Path

from benchmarks.timing.case import Case, Work, command

BATCHES = ((128, 10, 2000), (4096, 1000, 10))  # samples, classes and repeats
NETWORK = ("--layers", 100, "--weight-variance", 1, "--bias-variance", 0.05, "--dropout", 0.01)


def _loss(generalized: bool, samples: int, classes: int, repeats: int, folder: Path) -> Work:
    import torch

    from tabdae import generalized_cross_entropy

    generator = torch.Generator().manual_seed(0)
    logits = torch.randn(samples, classes, generator=generator, requires_grad=True)
    labels = torch.randint(classes, (samples,), generator=generator)
    plain = partial(torch.nn.functional.cross_entropy, reduction="none")
    loss = generalized_cross_entropy if generalized else plain

    def work() -> None:
        for _ in range(repeats):
            torch.autograd.grad(loss(logits, labels).mean(), logits)

    return work


def _fields(count: int, folder: Path) -> Work:
    from tabdae import MeanField

    variances = [0.5 + 3.5 * (step + 1) / count for step in range(count)]
    return lambda: [MeanField(variance, 0.05, 0.01).correlation_depth for variance in variances]


def _depth(plot: bool, folder: Path) -> Work:
    return command("depth", *NETWORK, *(["--plot", folder / "phases.png"] if plot else []))


def cases() -> list[Case]:
    losses = [
        Case(
            "generalized cross entropy, with its gradient",
            "library",
            "{2:,} batches of {0:,} × {1:,}".format(*batch),
            partial(_loss, True, *batch),
            "torch's plain cross-entropy",
            partial(_loss, False, *batch),
        )
        for batch in BATCHES
    ]
    return [
        *losses,
        Case("MeanField", "library", "1 initialisation", partial(_fields, 1)),
        Case("MeanField", "library", "200 initialisations", partial(_fields, 200)),
        Case("depth", "command", "100 layers", partial(_depth, False)),
        Case("depth --plot", "command", "100 layers", partial(_depth, True)),
    ]
