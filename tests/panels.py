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


def quantiles(seed=0, **shape):
    frame = wide(seed, **shape)
    shifted = [
        frame.assign(tau=level, **{name: frame[name] + 60 * (level - 0.5) for name in "abc"})
        for level in (0.1, 0.5, 0.9)
    ]
    return pd.concat(shifted, ignore_index=True)
