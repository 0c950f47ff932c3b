"""The bandit: its regret, rewards that wait, and arms that come and go."""

import pickle

import hedgerow as hr
import numpy as np
import pytest

ROUNDS = 20_000
TIME = np.arange(ROUNDS)[:, None]


def steady(chances):
    return np.broadcast_to(chances, (ROUNDS, len(chances)))


def regret(chances, seed, rewards=None):
    random = np.random.default_rng(seed)
    rewards = (random.random(chances.shape) < chances).astype(float) if rewards is None else rewards
    bandit, chosen = hr.Bandit(chances.shape[1], seed=seed), []
    for row in rewards:
        decision = bandit.choose()
        bandit.reward(decision.id, row[decision.index])
        chosen.append(decision.index)
    return (chances.max(axis=1) - chances[np.arange(len(chosen)), chosen]).sum()


def thompson_regret(chances, seed):
    random, counts, lost = np.random.default_rng(seed), np.ones((2, len(chances))), 0.0
    for coin in random.random(ROUNDS):
        arm = random.beta(*counts).argmax()
        counts[int(coin >= chances[arm]), arm] += 1
        lost += chances.max() - chances[arm]
    return lost


@pytest.mark.parametrize(
    ("chances", "reference"),
    [
        (steady([0.03, 0.04, 0.05]), 40),
        (steady([0.95, 0.97, 0.99]), 14),
        (steady([0.5] * 9 + [0.6]), 203),
        (np.where(TIME < ROUNDS / 2, [0.7, 0.9], [0.7, 0.2]), 52),
        (np.where(TIME < ROUNDS / 2, [0.7, 0.2], [0.7, 0.9]), 558),
        (0.5 + 0.3 * np.sin(2 * np.pi * (TIME / 8000 + np.arange(3) / 3)), 266),
    ],
)
def test_regret_is_near_that_of_plain_maillard_sampling_with_restarts(chances, reference):
    assert np.mean([regret(chances, seed) for seed in range(20)]) <= 1.25 * reference


def test_many_arms_and_rewards_that_are_no_coins():
    chances = np.random.default_rng(0).uniform(0.1, 0.8, 100)
    ours = np.mean([regret(steady(chances), seed) for seed in range(4)])
    assert ours <= 1.25 * np.mean([thompson_regret(chances, seed) for seed in range(4)])
    means = np.array([0.5, 0.52, 0.55])
    rewards = np.random.default_rng(1).normal(steady(means), 0.05).clip(0, 1)
    assert regret(steady(means), 0, rewards) < thompson_regret(means, 0) / 2


@pytest.mark.parametrize("method", ["auto", "exp3", "exp4"])
@pytest.mark.parametrize("delay", [2000, None])
def test_a_late_or_lost_reward_makes_no_arm_look_better(method, delay):
    bandit = hr.Bandit(2, experts=2) if method == "exp4" else hr.Bandit(2, method=method)
    due, chosen = {}, 0
    for now, coin in enumerate(np.random.default_rng(0).random(10_000)):
        decision = bandit.choose(np.eye(2) if method == "exp4" else None)
        if decision.index == 0:
            bandit.reward(decision.id, coin < 0.9)
        elif delay:
            due[now + delay] = (decision.id, coin < 0.45)
        if now in due:
            bandit.reward(*due.pop(now))
        chosen += decision.index
    assert bandit.method == method and chosen / 10_000 < 0.08


def test_one_straggler_among_lost_rewards_does_not_hide_a_change():
    bandit, chosen = hr.Bandit(2), []
    for now, (coin, lost) in enumerate(np.random.default_rng(0).random((16_000, 2))):
        decision = bandit.choose()
        if now and lost > 0.002:
            bandit.reward(decision.id, coin < (0.7 if decision.index == (now > 11_000) else 0.3))
        if now == 10_000:
            bandit.reward(0, 1)
        chosen.append(decision.index)
    assert np.mean(chosen[12_000:]) > 0.95


@pytest.mark.parametrize("method", ["auto", "exp3"])
def test_the_probabilities_are_those_of_the_draws(method):
    bandit, expected, counts = hr.Bandit(3, method=method), np.zeros(3), np.zeros(3)
    for coin in np.random.default_rng(0).random(5000):
        weights, decision = bandit.weights, bandit.choose()
        assert decision.probability == weights[decision.arm] and sum(weights.values()) == pytest.approx(1)
        expected += list(weights.values())
        counts[decision.index] += 1
        bandit.reward(decision.id, coin < 0.5 + 0.02 * decision.index)
    assert (abs(counts - expected) < 4 * np.sqrt(expected)).all()


@pytest.mark.parametrize("method", ["auto", "exp3"])
def test_arms_come_and_go_and_a_save_changes_nothing(cli, method):
    pays = {"a": 0.2, "b": 0.5, "c": 0.9}

    def play(reopen):
        bandit, waiting, chosen = hr.Bandit(["a", "b"], method=method), [], []
        for now in range(900):
            if now == 300:
                bandit.add("c")
            if now == 600:
                bandit.retire("c")
            waiting.append(bandit.choose())
            chosen.append(waiting[-1].arm)
            if len(waiting) > 3:
                decision = waiting.pop(now % 3)
                bandit.reward(decision.id, pays[decision.arm])
            bandit = reopen(bandit)
        return bandit, chosen

    bandit, chosen = play(lambda own: own)
    assert chosen == play(lambda own: pickle.loads(pickle.dumps(own)))[1]
    assert chosen[500:600].count("c") > 70 and "c" not in chosen[600:] and set(bandit.weights) == {"a", "b"}
    bandit.save(cli.folder / "s")
    cli.run("retire", "s", "a")
    assert cli.json("inspect", "s")["arms"] == ["b"] and hr.inspect(cli.folder / "s").method == method
    assert cli.error("retire", "s", "b")


def test_memory_does_not_grow_with_the_rounds():
    bandit, sizes = hr.Bandit(5), []
    for now in range(100_001):
        decision = bandit.choose()
        bandit.reward(decision.id, 0.3 + 0.1 * decision.index)
        sizes += [len(pickle.dumps(bandit))] if now in (1000, 100_000) else []
    assert sizes[1] <= sizes[0] + 20


def test_mistakes_are_refused():
    for call in (lambda: hr.Bandit(["a", "a"]), lambda: hr.Bandit(["a"]).add("a"), lambda: hr.Bandit("ab").retire("c")):
        with pytest.raises(ValueError, match='"[ac]"'):
            call()
    with pytest.raises(ValueError, match="exp3"):
        hr.Bandit(2, method="thompson")
