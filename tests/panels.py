"""Seeded tables of forecasts."""

import numpy as np
import pandas as pd


def wide(seed=0, series=1, rounds=30, experts="abc", gaps=0.0):
    random = np.random.default_rng(seed)
    y = 1000 + 30 * random.normal(size=(series, rounds)).cumsum(axis=1).ravel()
    keys = {"series": np.repeat([f"s{i}" for i in range(series)], rounds)} if series > 1 else {}
    frame = pd.DataFrame({**keys, "time": np.tile(np.arange(1, rounds + 1), series), "y": y.round(2)})
    columns = {}
    for index, name in enumerate(experts):
        forecasts = (y + 10 * index + (10 + 10 * index) * random.normal(size=y.size)).round(2)
        columns[name] = np.where(random.random(y.size) < gaps, np.nan, forecasts)
    return frame.join(pd.DataFrame(columns))


def windows(seed=0, series=3, rounds=20, horizon=3):
    """Overlapping windows, as statsforecast's cross_validation writes them."""
    random = np.random.default_rng(seed)
    truth = wide(seed, series, rounds + horizon).drop(columns=list("abc"))
    frame = pd.concat(truth.assign(cutoff=truth.time - step) for step in range(1, horizon + 1))
    frame = frame[frame.cutoff.between(0, rounds - 1)].sort_values(
        ["series"] * (series > 1) + ["cutoff", "time"], ignore_index=True
    )
    for index, name in enumerate("abc"):
        frame[name] = frame.y + (10 + 10 * index) * random.normal(0.3, size=len(frame))
    return frame.rename(columns={"series": "unique_id", "time": "ds"})


def classes(seed=0, times=12, events=5, names=("home", "draw", "away")):
    """A row for each class, with the outcome as 1 or 0. Each expert is noisier than the one before."""
    random = np.random.default_rng(seed)
    keys = [range(1, times + 1), [f"m{event}" for event in range(events)], names]
    frame = pd.MultiIndex.from_product(keys, names=["time", "match", "result"]).to_frame(index=False)
    logits = 1.5 * random.normal(size=(times * events, len(names)))
    frame["y"] = np.eye(len(names), dtype=int)[(logits + random.gumbel(size=logits.shape)).argmax(axis=1)].ravel()
    for noise, name in enumerate("abc"):
        odds = np.exp(logits + noise * random.normal(size=logits.shape))
        frame[name] = (odds / odds.sum(axis=1, keepdims=True)).ravel()
    return frame


def quantiles(seed=0, **shape):
    frame = wide(seed, **shape)
    shifted = [
        frame.assign(tau=level, **{name: frame[name] + 60 * (level - 0.5) for name in "abc"})
        for level in (0.1, 0.5, 0.9)
    ]
    return pd.concat(shifted, ignore_index=True)
