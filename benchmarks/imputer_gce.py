"""What the Imputer's `gce_q` and `gce_truncate` do to accuracy and calibration."""

from itertools import product

import numpy as np
import pandas as pd

from benchmarks.protocol import load
from tabdae import Imputer
from tabdae.methods.gce import flip_labels

TARGETS = {"penguins": "species", "hpc_data": "class", "diamonds": "cut"}
LOSSES = {
    "default": {},
    "gce_q=0.7": {"gce_q": 0.7},
    "and gce_truncate=0.5": {"gce_q": 0.7, "gce_truncate": 0.5},
}
RATES, SEEDS, ROWS = (0.0, 0.4), 2, 2000


def measure(name: str, rate: float, loss: str, seed: int) -> dict[str, float]:
    """Accuracy is on the true labels of new rows; the rest on labels as noisy as those learned."""
    table, target = load(name), TARGETS[name]
    table = table.sample(min(len(table), ROWS), random_state=seed, ignore_index=True)
    truth, labels = table[target].cat.codes.to_numpy(int), table[target].cat.categories
    noisy = flip_labels(truth, len(labels), rate, np.random.default_rng(seed))
    table[target], cut = pd.Categorical.from_codes(noisy, labels), len(table) * 2 // 3
    imputer = Imputer(random_state=seed, **LOSSES[loss]).fit(table[:cut])
    chances = imputer.predict_proba(table[cut:], target)[list(labels)].to_numpy()
    guesses, given = chances.argmax(1), noisy[cut:]
    return {
        "accuracy, %": 100 * np.mean(guesses == truth[cut:]),
        "overconfidence, points": 100 * np.mean(chances.max(1) - (guesses == given)),
        "cross-entropy, bits": -np.log2(chances[np.arange(len(given)), given]).mean(),
    }


def main() -> None:
    runs = product(TARGETS, RATES, LOSSES, range(SEEDS))
    results = pd.DataFrame({run: measure(*run) for run in runs}).T
    results.index.names = "table", "η", "loss", "seed"
    for levels in (["table", "η", "loss"], ["η", "loss"]):
        means = results.groupby(levels, sort=False).mean().reset_index()
        print(means.to_markdown(index=False, floatfmt=".2f"), end="\n\n")


if __name__ == "__main__":
    main()
