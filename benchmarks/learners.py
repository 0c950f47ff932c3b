"""The rules from Python, beside plain numba loops, river and greedy selection."""

from functools import partial
from typing import Any

import hedgerow as hr
import numba
import numpy as np
import pandas as pd
import polars as pl
from common import Timing, best_time, heading, median_draw, versus
from numpy.random import Generator
from peers import greedy, refitted
from river import base, ensemble, optim


def plain_mlpol(forecasts: Any, outcomes: Any) -> Any:
    series, rounds, experts = forecasts.shape
    combined = np.empty((series, rounds))
    for s in range(series):
        regrets, squares, largest = np.zeros(experts), np.zeros(experts), 1e-300
        for t in range(rounds):
            total, weighted = 0.0, 0.0
            for k in range(experts):
                score = max(regrets[k], 0.0) / (largest + squares[k])
                total += score
                weighted += score * forecasts[s, t, k]
            forecast = weighted / total if total > 0 else forecasts[s, t].mean()
            combined[s, t] = forecast
            for k in range(experts):
                regret = 2 * (forecast - outcomes[s, t]) * (forecast - forecasts[s, t, k])
                regrets[k] += regret
                squares[k] += regret * regret
                largest = max(largest, regret * regret)
    return combined


def plain_hedge(losses: Any, rate: float) -> float:
    totals, loss = np.zeros(losses.shape[1]), 0.0
    for own in losses:
        least, total, weighted = totals.min(), 0.0, 0.0
        for k in range(len(own)):
            weight = np.exp(rate * (least - totals[k]))
            total += weight
            weighted += weight * own[k]
            totals[k] += own[k]
        loss += weighted / total
    return loss


def plain_adahedge(losses: Any) -> float:
    totals, gap, loss = np.zeros(losses.shape[1]), 1e-200, 0.0
    for own in losses:
        rate, least, before, weighted = np.log(len(own)) / gap, totals.min(), 0.0, 0.0
        for k in range(len(own)):
            weight = np.exp(rate * (least - totals[k]))
            before += weight
            weighted += weight * own[k]
            totals[k] += own[k]
        next_least, after = totals.min(), 0.0
        for k in range(len(own)):
            after += np.exp(rate * (next_least - totals[k]))
        gap += max(0.0, weighted / before - (next_least - least - np.log(after / before) / rate))
        loss += weighted / before
    return loss


def panel(series: int, rounds: int, experts: int, random: Generator) -> tuple[Any, Any]:
    outcomes = 100 + random.normal(size=(series, rounds)).cumsum(axis=1)
    return outcomes[..., None] + random.normal(
        random.normal(size=experts), random.uniform(1, 3, experts), (series, rounds, experts)
    ), outcomes


def arrays(shape: tuple[int, int, int], compiled: Any, random: Generator) -> Timing:
    data = panel(*shape, random)
    np.testing.assert_allclose(
        hr.combine_arrays(*data, rule="mlpol").combined[:, :20], compiled(*data)[:, :20], rtol=1e-9
    )
    runs = [("mlpol", 1), ("mlpol", 2), ("auto", 1)]
    one, two, auto = (
        best_time(partial(hr.combine_arrays, *data, rule=rule, threads=n, copy=False), 0.2) for rule, n in runs
    )
    peer = best_time(lambda: compiled(*data), 0.2)
    return one, peer, f"{one / two:.2f}×" if shape[0] > 1 else "", f"{auto / one:.1f}×"


def hedging(name: str, compiled: Any, **options: Any) -> None:
    def ours(losses: Any) -> float:
        hedge = hr.Hedge(losses.shape[1], **options)
        hedge.play(losses)
        return hedge.loss

    for rounds, actions in [(200_000, 10), (5000, 1000)]:
        losses = np.random.default_rng(0).random((rounds, actions))
        peer = partial(compiled, losses, *options.values())
        np.testing.assert_allclose(ours(losses), peer(), rtol=1e-9)
        versus(f"{name}, {rounds:,} × {actions:,}", best_time(partial(ours, losses)), best_time(peer))


class Column(base.Regressor):  # type: ignore[misc, unused-ignore]
    def __init__(self, name: str) -> None:
        self.name = name

    def predict_one(self, x: Any) -> Any:
        return x[self.name]

    def learn_one(self, x: Any, y: Any) -> None:
        pass


def steps() -> None:
    forecasts, outcomes = panel(1, 5000, 10, np.random.default_rng(0))
    rounds = [
        ({f"e{k}": x for k, x in enumerate(own)}, y)
        for own, y in zip(forecasts[0].tolist(), outcomes[0].tolist(), strict=True)
    ]

    def ours(rule: str) -> None:
        live = hr.Combiner(rule=rule)
        for own, outcome in rounds:
            live.predict(own)
            live.update(outcome)

    def theirs() -> None:
        model: Any = ensemble.EWARegressor([Column(name) for name in rounds[0][0]], optim.losses.Squared(), 0.001)
        for own, outcome in rounds:
            model.predict_one(own)
            model.learn_one(own, outcome)

    peer = best_time(theirs) / len(rounds)
    versus("MLpol, against `EWARegressor`", best_time(lambda: ours("mlpol")) / len(rounds), peer)
    versus("default rule, against the same", best_time(lambda: ours("auto")) / len(rounds), peer)


def frames(kind: Any, rule: str, random: Generator) -> Timing:
    forecasts, outcomes = panel(5000, 200, 10, random)
    keys = {"series": np.repeat([f"s{number}" for number in range(5000)], 200), "time": np.tile(np.arange(200), 5000)}
    frame = kind({**keys, "y": outcomes.ravel(), **{f"e{k}": forecasts[..., k].ravel() for k in range(10)}})
    plain = best_time(lambda: hr.combine_arrays(forecasts, outcomes, rule=rule), 0.3)
    return best_time(lambda: hr.combine(frame, rule=rule).frame, 0.3), plain


def backtest(series: int, windows: int, random: Generator, horizon: int = 12) -> Timing:
    forecasts, outcomes = panel(series, windows * horizon, 8, random)
    unique_id, ds = np.indices(outcomes.shape).reshape(2, -1)
    experts = {f"e{k}": forecasts[..., k].ravel() for k in range(8)}
    keys = {"unique_id": unique_id, "ds": ds + 1, "cutoff": ds // horizon * horizon}
    table = pd.DataFrame({**keys, "y": outcomes.ravel(), **experts})
    peer = best_time(partial(refitted, table.assign(scale=1.0), list(experts), greedy), 0.2, least=1)
    return best_time(lambda: hr.combine(table).frame, 0.2), peer


def main() -> None:
    heading(
        "MLpol on one thread",
        "Series × rounds × experts",
        "hedgerow",
        "numba",
        "speed",
        "a second thread",
        "the default rule takes",
    )
    compiled = numba.njit(plain_mlpol)
    for shape in [(1, 100_000, 10), (1, 10_000, 1000), (1000, 200, 10), (20_000, 200, 10)]:
        versus("{:,} × {:,} × {:,}".format(*shape), *median_draw(partial(arrays, shape, compiled)))
    heading("Hedging over actions", "Rounds × actions", "hedgerow", "numba", "speed")
    hedging("a fixed rate", numba.njit(plain_hedge), learning_rate=0.01)
    hedging("AdaHedge", numba.njit(plain_adahedge))
    heading("One step from Python, with 10 experts", "Step", "hedgerow", "river", "speed")
    steps()
    heading("A frame of a million rows, against the same in arrays", "Frame", "`combine`", "`combine_arrays`", "speed")
    for rule in ["auto", "mlpol"]:
        for name, kind in [("pandas", pd.DataFrame), ("Polars", pl.DataFrame)]:
            versus(f"{name}, {rule}", *median_draw(partial(frames, kind, rule), 3))
    heading("The default on a frame of 8 experts", "Series × windows of 12", "hedgerow", "greedy selection", "speed")
    for size in [(20, 8), (1000, 8), (100, 40)]:
        versus("{:,} × {}".format(*size), *median_draw(partial(backtest, *size)))


if __name__ == "__main__":
    main()
