"""Every rule, loss, oracle and job on one thread: from Rust, from Python and from the command line."""

import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import hedgerow as hr
import numpy as np
import polars as pl
from common import ROOT, SCRATCH, best_time, heading, row, run, seconds

random = np.random.default_rng(0)
# A name that the Rust benchmark has too, the work from Python, and the arguments of the command.
Case = tuple[str, Callable[[], object], list[object] | None]


def from_rust() -> dict[str, float]:
    # With the same crates as the set-up, nothing is built again for other features.
    command = ["cargo", "bench", "--quiet", "--locked", "--workspace", "--bench", "crate"]
    lines = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    return {case: float(time) for case, time in (line.split("\t") for line in lines)}


def saved(name: str, columns: Any) -> object:
    pl.DataFrame(columns).write_csv(SCRATCH / name, float_precision=4)
    return SCRATCH / name


def combining(series: int, rounds: int, experts: int) -> Iterator[Case]:
    outcomes = random.uniform(90, 110, (series, rounds))
    forecasts = outcomes[..., None] + random.uniform(-1, 1, experts) + random.uniform(-3, 3, (series, rounds, experts))
    keys = dict(zip(["series", "time"], np.indices(outcomes.shape).reshape(2, -1), strict=True))
    path = saved(
        "t.csv", {**keys, "y": outcomes.ravel(), **{f"e{k}": forecasts[..., k].ravel() for k in range(experts)}}
    )
    for rule in ["auto", "mlpol"]:
        work = partial(hr.combine_arrays, forecasts, outcomes, experts=None, rule=rule, threads=1)
        yield f"{rule}, {series} × {rounds} × {experts}", work, ["combine", path, "--rule", rule]


def steps() -> Iterator[Case]:
    rounds = [{f"e{k}": value for k, value in enumerate(own)} for own in random.uniform(90, 110, (1000, 10)).tolist()]

    def combine() -> None:
        live = hr.Combiner()
        for own in rounds:
            live.predict(own)
            live.update(100.0)

    def choose() -> None:
        bandit = hr.Bandit(10)
        for _ in rounds:
            decision = bandit.choose()
            bandit.reward(decision.id, decision.index / 10)

    yield "1000 steps of a combiner", combine, None
    yield "1000 steps of a bandit", choose, None


def play(losses: Any) -> None:
    hr.Hedge(losses.shape[1]).play(losses)


def other_jobs() -> Iterator[Case]:
    for rounds, actions in [(100, 5), (200_000, 10), (2000, 1000)]:
        losses = random.random((rounds, actions))
        yield f"hedge, {rounds} × {actions}", partial(play, losses), ["hedge", saved("t.csv", losses)]
    for size in [10, 1000]:
        game = random.random((size, size))
        yield f"solve, {size} × {size}", partial(hr.solve, game, threads=1), ["solve", saved("t.csv", game)]
    for name in ["rectangles:4x4", "rectangles:10x10"]:
        yield f"dimension, {name}", partial(hr.dimension, name, threads=1), ["dimension", name]
    for points, rounds in [(10, 100), (100, 5000)]:
        name = f"intervals:{points}"
        stream = pl.DataFrame({"point": random.integers(0, points, rounds), "label": random.integers(0, 2, rounds)})
        work = partial(hr.learn, name, stream, learner="agnostic", threads=1)
        yield f"learn, {name}, {rounds} rounds", work, ["learn", name, saved("t.csv", stream), "--learner", "agnostic"]
    for rounds in [100, 100_000]:
        arguments: list[object] = ["simulate", "--adversary", "coins", "--rounds", rounds]
        yield f"simulate, {rounds} rounds", partial(hr.simulate, "hedge", "coins", rounds=rounds), arguments


def main() -> None:
    rust = from_rust()
    shapes = [case.removeprefix("mean, ") for case in rust if case.startswith("mean, ")]
    sizes = [[int(size) for size in shape.split(" × ")] for shape in shapes]
    heading("Nanoseconds for each forecast, from Rust on one thread", "Series × rounds × experts", *shapes)
    for name in (case.removesuffix(f", {shapes[0]}") for case in rust if case.endswith(shapes[0])):
        times = (rust[f"{name}, {shape}"] / np.prod(size) for shape, size in zip(shapes, sizes, strict=True))
        row(name, *(f"{time * 1e9:.1f}" for time in times))

    heading("Through each interface, on one thread", "Job", "Rust", "Python", "the command, with reading and summary")
    for cases in [*(combining(*size) for size in sizes), steps(), other_jobs()]:
        for name, work, arguments in cases:
            command = seconds(best_time(partial(run, *arguments, "--threads", 1), 0.3)) if arguments else ""
            row(name, seconds(rust[name]), seconds(best_time(work, 0.3)), command)


if __name__ == "__main__":
    main()
