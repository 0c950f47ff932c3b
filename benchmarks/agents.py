"""The bandit beside river's, and rankings beside evalica's."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import evalica
import hedgerow as hr
import numpy as np
import pandas as pd
from common import best_time, heading, row, seconds, versus
from river import bandit, proba

ROUNDS = 20_000
TIME = np.arange(ROUNDS)[:, None]
CASES: dict[str, Any] = {
    "0.03, 0.04, 0.05": [0.03, 0.04, 0.05],
    "0.95, 0.97, 0.99": [0.95, 0.97, 0.99],
    "nine of 0.5, and 0.6": [0.5] * 9 + [0.6],
    "0.7, and 0.9 falling to 0.2 half-way": np.where(TIME < ROUNDS / 2, [0.7, 0.9], [0.7, 0.2]),
    "0.7, and 0.2 rising to 0.9 half-way": np.where(TIME < ROUNDS / 2, [0.7, 0.2], [0.7, 0.9]),
    "three waves of 0.5 ± 0.3": 0.5 + 0.3 * np.sin(2 * np.pi * (TIME / 8000 + np.arange(3) / 3)),
    "100 from 0.1 to 0.8": np.linspace(0.1, 0.8, 100),
}


def ours(method: str, rewards: list[list[bool]], seed: int) -> list[int]:
    learner, chosen = hr.Bandit(len(rewards[0]), method=method, seed=seed), []
    for own in rewards:
        decision = learner.choose()
        learner.reward(decision.id, own[decision.index])
        chosen.append(decision.index)
    return chosen


def thompson(rewards: list[list[bool]], seed: int) -> list[int]:
    learner: Any = bandit.ThompsonSampling(proba.Beta(), seed=seed)
    arms, chosen = list(range(len(rewards[0]))), []
    for own in rewards:
        chosen.append(learner.pull(arms))
        learner.update(chosen[-1], own[chosen[-1]])
    return chosen


def play(learner: Callable[[list[list[bool]], int], list[int]], arms: Any, seeds: int) -> tuple[float, float]:
    """The mean regret, and the median seconds of a step."""
    chances, regrets, times = np.broadcast_to(arms, (ROUNDS, np.shape(arms)[-1])), [], []
    for seed in range(1000, 1000 + seeds):
        rewards = (np.random.default_rng(seed).random(chances.shape) < chances).tolist()
        start = time.perf_counter()
        chosen = learner(rewards, seed)
        times.append((time.perf_counter() - start) / ROUNDS)
        regrets.append((chances.max(axis=1) - chances[np.arange(ROUNDS), chosen]).sum())
    return float(np.mean(regrets)), float(np.median(times))


def ranking(agents: int, count: int) -> None:
    random = np.random.default_rng(0)
    strengths, left = random.normal(size=agents), random.integers(agents, size=count)
    right = (left + random.integers(1, agents, size=count)) % agents
    won = random.random(count) < 1 / (1 + np.exp(strengths[right] - strengths[left]))
    log = pd.DataFrame({"left": left.astype(str), "right": right.astype(str), "winner": np.where(won, "left", "right")})
    winners = [evalica.Winner.X if own else evalica.Winner.Y for own in won]
    plain, peer = partial(hr.rank, log, resamples=0), partial(evalica.bradley_terry, log.left, log.right, winners)
    theirs = np.log10(peer().scores) * 400
    ratings = [own.rating or 0 for own in plain().agents]
    np.testing.assert_allclose(ratings, 1000 + np.sort(theirs - theirs.mean())[::-1], atol=0.1)
    whole = best_time(partial(hr.rank, log, resamples=1000))
    versus(f"{agents:,} × {count:,}", best_time(plain), best_time(peer), seconds(whole))


def main() -> None:
    heading("The bandit", "Arms' chances", "default", "EXP3", "Thompson", "a step", "Thompson's", "speed")
    for name, arms in CASES.items():
        (own, step), (exp3, _) = (play(partial(ours, method), arms, 40) for method in ("auto", "exp3"))
        peer, peer_step = play(thompson, arms, 5)
        times = map(seconds, (step, peer_step))
        row(name, *(f"{regret:,.0f}" for regret in (own, exp3, peer)), *times, f"{peer_step / step:.0f}×")
    heading("Ranking", "Agents × battles", "hedgerow", "evalica", "speed", "with 1,000 resamples")
    for shape in [(10, 1000), (60, 10_000), (200, 1_000_000)]:
        ranking(*shape)


if __name__ == "__main__":
    main()
