"""Families of games, each drawn afresh."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

random = np.random.default_rng()


def uniform(rows: int, columns: int) -> Any:
    return random.uniform(-1, 1, (rows, columns))


def blotto() -> Any:
    plans = np.array([plan for plan in itertools.product(range(11), repeat=5) if sum(plan) == 10])
    return np.sign(random.permutation(plans)[:, None] - random.permutation(plans)).sum(axis=2).astype(float)


def elo() -> Any:
    skill = random.normal(size=1000)
    results = np.tanh((skill[:, None] - skill) / 2) + 0.5 * random.normal(size=(1000, 1000))
    return (results - results.T) / 2


def scattered(size: int) -> Any:
    places = (np.repeat(np.arange(size), 20), random.integers(0, size, 20 * size))
    return sparse.csr_array((random.uniform(-1, 1, 20 * size), places), shape=(size, size))


grid = np.linspace(0, 1, 1000)
FAMILIES: dict[str, Callable[[], Any]] = {
    "uniform 200": lambda: uniform(200, 200),
    "uniform 1000": lambda: uniform(1000, 1000),
    "uniform 2000": lambda: uniform(2000, 2000),
    "thin": lambda: uniform(100, 20_000),
    "low rank": lambda: random.normal(size=(1000, 10)) @ random.normal(size=(10, 1000)),
    "Blotto": blotto,
    "majority Blotto": lambda: np.sign(blotto()),
    "Elo": elo,
    "badly scaled": lambda: uniform(1000, 1000) * 100 ** uniform(1000, 1) * 100 ** uniform(1, 1000),
    "smooth kernel": lambda: -np.exp(-(((grid[:, None] - grid) / 0.05) ** 2)),
    "sparse 20,000, to 1e-6": lambda: scattered(20_000),
}
