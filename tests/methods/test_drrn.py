import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest
import torch

from tabdae.methods.drrn import DRRN, Situation, Story, play

SAVING_JOHN = Path(__file__).parents[3] / "shared/data/saving_john.json"


def state(text, reward=0, **actions):
    listed = [{"text": name.replace("_", " "), "next": to} for name, to in actions.items()]
    return {"text": text, "reward": reward, "actions": listed}


# The coin pays at once and the chest later. "Go on" is right in the hall, and fatal on the bridge.
CAVE = {
    "start": 0,
    "states": [
        state("A dark hall.", go_on=1, take_the_coin=3, wait=0),
        state("A rotten bridge.", go_on=4, climb_down=2),
        state("A chest by the river.", open_it=5, swim=4, wait=2, climb_up=1),
        state("You leave with a coin.", 2),
        state("You drown.", -10),
        state("Gold!", 10),
    ],
}


class Measuring:
    """Episodes in which each of some columns can be had once, for a gain that a hint reveals."""

    def __init__(self, episodes=64, columns=4, unit=1.0):
        self.shape, self.unit = (episodes, columns), unit
        self.action_features = np.eye(columns + 1)  # the last is to stop

    def reset(self, generator):
        self.generator = generator
        self.hints = generator.choice([-1.0, 1.0], self.shape)
        return self.situation()

    def step(self, slots):
        episodes, slots = np.arange(self.shape[0]), slots.numpy()
        assert self.situation().mask[episodes, slots].all()
        ended = slots == self.shape[1]
        going = episodes[~ended], slots[~ended]
        rewards = np.zeros(len(slots))
        rewards[~ended] = self.hints[going] + self.generator.normal(size=len(going[0]))
        self.hints[going] = 0
        self.hints[ended] = self.generator.choice([-1.0, 1.0], self.hints[ended].shape)
        return rewards * self.unit, ended, self.situation()

    def situation(self):
        mask = np.column_stack([self.hints != 0, np.ones(self.shape[0], bool)])
        return Situation(self.hints, np.indices(mask.shape)[1], mask)


class Nearest:
    """One move: of a few fresh vectors, take the one most in line with the state."""

    def __init__(self):
        self.generator = np.random.default_rng(0)

    def reset(self):
        self.aim = self.generator.normal(size=2)
        self.offered = self.generator.normal(size=(self.generator.integers(2, 6), 2))
        return 1000 * self.aim + 5000, self.offered

    def step(self, action):
        return self.aim, [], self.offered[action] @ self.aim


@pytest.fixture(scope="module")
def agent():
    return DRRN(steps=300, moves=3, hidden=(16, 16), batch_size=32, learning_rate=0.01).fit(CAVE)


def test_forgoes_the_coin_for_the_gold(agent):
    assert play(Story(CAVE, random_state=1), agent.act) == 10


def test_values_are_discounted_returns(agent):
    values = agent.values(["A dark hall.", "A rotten bridge."], ["go on", "take the coin"])
    assert [*values[0], values[1, 0]] == pytest.approx([0.9**2 * 10, 2, -10], abs=0.5)


def test_chooses_by_text_whatever_the_order_or_number_of_actions(agent):
    assert agent.act("A rotten bridge.", ["go on", "climb down"]) == 1
    assert agent.act("a rotten old bridge", ["Climb down!", "go on", "go on"]) == 0
    assert agent.act("", [""]) == 0


def test_learns_from_vectors_that_never_recur():
    game = Nearest()
    agent = DRRN(steps=150, moves=2, hidden=(16, 8), learning_rate=0.01).fit(game)
    hits = [agent.act(*game.reset()) == (game.offered @ game.aim).argmax() for _ in range(100)]
    assert np.mean(hits) > 0.85


@pytest.mark.parametrize("unit", [1e-3, 1e3])
def test_batched_episodes_learn_noisy_rewards_of_any_size(unit):
    environment = Measuring(unit=unit)
    agent = DRRN(
        steps=400, discount=1, hidden=(32, 16), batch_size=256, memory=10_000, learning_rate=0.01
    )
    agent.fit(environment)
    values = agent.values(np.array([[1, -1, 1, 0], [-1, 0, 0, -1]]), np.eye(5)) / unit
    assert values[0, [0, 1, 2, 4]] == pytest.approx([2, 1, 2, 0], abs=0.4)
    assert values[1, [0, 3, 4]] == pytest.approx([-1, -1, 0], abs=0.4)


class Lottery:
    """One of two tickets pays a prize at a chance of a tenth, and the state says how large."""

    action_features = np.eye(2)
    prizes = np.array([0.02, 10])

    def reset(self, generator):
        self.generator, self.large = generator, generator.integers(2, size=256)
        slots = np.tile([0, 1], (256, 1))
        return Situation(np.eye(2)[self.large], slots, slots >= 0)

    def step(self, slots):
        won = slots.numpy() * (self.generator.random(256) < 0.1)
        return won * self.prizes[self.large], np.ones(256, bool), self.reset(self.generator)


def test_a_resolution_keeps_the_mean_of_small_skewed_rewards_beside_large_ones():
    agent = DRRN(steps=300, batch_size=256, resolution=0.002, temperature=1).fit(Lottery())
    values = DRRN.from_policy(agent.policy).values(np.eye(2), np.eye(2))
    assert values[:, 1] == pytest.approx([0.002, 1], rel=0.3)
    assert values[0, 0] == pytest.approx(0, abs=0.0003)


def test_a_seed_fixes_the_agent_and_leaves_global_state_alone():
    before = torch.get_rng_state()
    with torch.no_grad():
        agents = [DRRN(seed, steps=3, batch_size=4).fit(CAVE) for seed in (1, 1, 2)]
    first, again, other = (each.values(["A dark hall."], ["wait"]) for each in agents)
    assert first == again != other
    assert torch.equal(before, torch.get_rng_state())


def test_an_endless_game_is_cut_short():
    loop = {"states": [state("Again.", 1, stay=0)]}
    assert play(Story(loop), DRRN(steps=2).fit(loop).act) == 200


def test_a_saved_agent_gives_the_same_values(agent, tmp_path):
    agent.save(tmp_path / "agent")
    loaded, question = DRRN.load(tmp_path / "agent"), (["A dark hall."], ["go on", "wait"])
    np.testing.assert_array_equal(loaded.values(*question), agent.values(*question))
    assert loaded.settings == agent.settings


def test_a_failed_fit_keeps_the_agent_as_it_was(agent):
    copy = DRRN.from_policy(agent.policy)
    with pytest.raises(ZeroDivisionError):
        copy.fit(Nearest(), progress=lambda step: 1 / 0)
    assert play(Story(CAVE), copy.act) == 10


@pytest.mark.skipif(not SAVING_JOHN.exists(), reason="Saving John is not beside the repository")
def test_saves_john():
    agent = DRRN(steps=300).fit(SAVING_JOHN)
    assert play(Story(json.loads(SAVING_JOHN.read_bytes())), agent.act) == 20


def spoiled(**parts):
    environment = Measuring()
    environment.situation = lambda: Measuring.situation(environment)._replace(**parts)
    return environment


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: DRRN(discount=1.1), "discount .* got 1.1"),
        (lambda _: DRRN(steps=0), "steps .* got 0"),
        (lambda _: DRRN(hidden=64), "hidden .* got 64"),
        (lambda _: DRRN(temperature=0), "temperature .* got 0"),
        (lambda _: DRRN(resolution=0), "resolution .* got 0"),
        (lambda _: DRRN().act("a", ["b"]), "fitted or loaded first"),
        (lambda _: DRRN().fit(3), "reset and step, got 3"),
        (lambda _: DRRN().fit({"states": [state("End.")]}), "at least one action"),
        (lambda _: DRRN().fit({"states": [state("A.", go=4)]}), "no state number 4"),
        (lambda _: DRRN().fit({"states": [{"reward": 1}]}), "states.0.text"),
        (lambda _: DRRN().fit(Measuring(unit=np.nan)), "rewards must be one finite number"),
        (lambda _: DRRN().fit(spoiled(mask=np.zeros((64, 5), bool))), "must offer an action"),
        (lambda _: DRRN().fit(spoiled(actions=np.full((64, 5), 7))), "5 action features, got 7"),
        (lambda _: DRRN().fit(spoiled(states=np.zeros(64))), r"got \[\(64,\)"),
        (lambda _: DRRN().fit(spoiled(states=np.full((64, 1), np.nan))), "must be finite"),
        (lambda _: DRRN(steps=1).fit(Measuring()).act([1], np.eye(5)), "vector of 4 finite"),
        (lambda agent: agent.act("A dark hall.", []), "at least one"),
        (lambda agent: agent.act("A dark hall.", "wait"), "list .* got 'wait'"),
        (lambda agent: agent.values("A dark hall.", ["wait"]), "list .* got 'A dark hall.'"),
        (lambda agent: agent.act([1, 2], ["wait"]), r"expected a text, got \[1, 2\]"),
        (lambda agent: DRRN.from_policy(dataclasses.replace(agent.policy, weights={})), "damaged"),
    ],
)
def test_bad_arguments_are_named(agent, call, message):
    with pytest.raises(ValueError, match=message):
        call(agent)
