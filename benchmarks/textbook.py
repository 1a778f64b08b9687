"""The thesis's recipe as a tutorial would write it: the yardstick for our training loop."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from benchmarks.protocol import load

_OBSERVATIONS = 2924


def prepare(device: str) -> Callable[[int], float]:
    """A function that trains for so many epochs, and returns the last loss."""
    table = load("abalone").head(_OBSERVATIONS)
    numbers = table.drop(columns="sex")
    scaled = (numbers - numbers.min()) / (numbers.max() - numbers.min())
    clean = torch.tensor(np.hstack([scaled, pd.get_dummies(table["sex"])])).float()
    kept = 1 - torch.eye(9)[:, [*range(9), 8, 8]]
    dataset = TensorDataset((clean * kept[:, None]).flatten(0, 1), clean.repeat(9, 1))
    loader = DataLoader(dataset, batch_size=64, shuffle=True)
    layers = [m for a, b in pairwise([11, 64, 32, 64, 11]) for m in (nn.Linear(a, b), nn.ReLU())]
    network = nn.Sequential(*layers[:-1]).to(device)
    optimiser = torch.optim.Adam(network.parameters(), lr=5e-5, weight_decay=1e-6)

    def train(epochs: int) -> float:
        for _ in range(epochs):
            for corrupted, truth in loader:
                outputs, truth = network(corrupted.to(device)), truth.to(device)
                loss = 0.5 * F.cross_entropy(outputs[:, 8:], truth[:, 8:].argmax(1)) / math.log(2)
                for variable in range(8):
                    loss = loss + F.mse_loss(outputs[:, variable], truth[:, variable]).sqrt()
                optimiser.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(network.parameters(), 5.0)
                optimiser.step()
        return loss.item()

    return train
