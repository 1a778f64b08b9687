"""DRRN beside a DQN with an output for each action slot, on a story such as Saving John."""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure
from torch import Tensor

from tabdae.methods.drrn import DRRN, Settings, Story, play
from tabdae.methods.drrn.agent import Tower
from tabdae.methods.drrn.games import Solo, features
from tabdae.methods.drrn.learning import Learner

CHECKPOINTS = (1, 10, 25, 50, 100, 200, 400, 700, 1000, 1500, 2000)  # in updates
EPISODES = 20  # at each checkpoint, since the order of the actions sways the DQN

Act = Callable[[str, list[str]], int]
Report = Callable[[int, Act], None]


class SlotNetwork(torch.nn.Module):
    """One tower over the state and all the actions side by side, with an output a slot."""

    def __init__(self, learner: Learner, slots: int, settings: Settings) -> None:
        super().__init__()
        self.slots = slots
        widths = [learner.states.shape[1] * (1 + slots), *settings.hidden, slots]
        self.tower = Tower(widths, settings.activation, learner.generator)

    def forward(self, states: Tensor, table: Tensor, actions: Tensor) -> Tensor:
        padded = torch.nn.functional.pad(actions, (0, self.slots - actions.shape[1]), value=-1)
        offered = table[padded] * (padded >= 0)[..., None]
        return self.tower(torch.cat([states, offered.flatten(1)], 1))[:, : actions.shape[1]]

    def act(self, state: str, actions: list[str]) -> int:
        bags = torch.tensor(np.stack([features(text, True) for text in (state, *actions)]))
        return int(self(bags[:1], bags[1:], torch.arange(len(actions))[None]).argmax())


def train_drrn(script: dict[str, Any], seed: int, report: Report) -> None:
    agent = DRRN(seed)
    agent.fit(script, lambda step: report(step, agent.act))


def train_dqn(script: dict[str, Any], seed: int, report: Report) -> None:
    """The same learner, settings and bags of words, with the other network."""
    settings = Settings()
    learner = Learner(Solo(Story(script, seed)), settings, seed)
    network = SlotNetwork(learner, max(len(s["actions"]) for s in script["states"]), settings)
    learner.train(network, lambda step: report(step, network.act))


def mean_return(script: dict[str, Any], act: Act, episodes: int = EPISODES) -> float:
    story = Story(script, random_state=1000)
    with torch.no_grad():
        return float(np.mean([play(story, act) for _ in range(episodes)]))


def run(train: Callable[..., None], script: dict[str, Any], seed: int) -> tuple[list[float], float]:
    """The return of greedy play at each checkpoint, and the seconds spent in training."""
    curve, spent = [], -time.process_time()

    def report(step: int, act: Act) -> None:
        nonlocal spent
        if step in CHECKPOINTS:
            spent += time.process_time()
            curve.append(mean_return(script, act))
            spent -= time.process_time()

    train(script, seed, report)
    return curve, spent + time.process_time()


def draw(curves: dict[str, np.ndarray], random: float, path: Path) -> None:
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, returns in curves.items():
        axes.plot(CHECKPOINTS, returns.mean(0), marker=".", label=name)
        axes.fill_between(CHECKPOINTS, returns.min(0), returns.max(0), alpha=0.15)
    axes.axhline(random, color="grey", linestyle=":", label="random play")
    axes.set(xscale="log", xlabel="updates", ylabel="return: mean and range over seeds")
    axes.legend()
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("story", type=Path, help="a JSON file in the form that Story reads")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--figure", type=Path, help="where to draw the learning curves")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    script = json.loads(arguments.story.read_bytes())
    curves, table = {}, {}
    for name, train in {"DRRN": train_drrn, "DQN, an output a slot": train_dqn}.items():
        returns, seconds = zip(
            *(run(train, script, s) for s in range(arguments.seeds)), strict=True
        )
        curves[name] = np.array(returns)
        means = dict(zip(CHECKPOINTS, curves[name].mean(0), strict=True))
        table[name] = {f"{step:,} updates": means[step] for step in (50, 200, 1000, 2000)}
        table[name] |= {"worst seed": curves[name][:, -1].min(), "seconds": np.median(seconds)}
    generator = np.random.default_rng(0)
    random = mean_return(script, lambda _, actions: int(generator.integers(len(actions))), 10_000)
    print(pd.DataFrame(table).T.to_markdown(floatfmt=".1f"))
    print(f"\nRandom play: {random:.1f}")
    if arguments.figure:
        draw(curves, random, arguments.figure)


if __name__ == "__main__":
    main()
