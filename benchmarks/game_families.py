"""Families of games."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import sparse


def uniform(random: Generator, rows: int, columns: int) -> Any:
    return random.uniform(-1, 1, (rows, columns))


def blotto(random: Generator) -> Any:
    plans = np.array([plan for plan in itertools.product(range(11), repeat=5) if sum(plan) == 10])
    return np.sign(random.permutation(plans)[:, None] - random.permutation(plans)).sum(axis=2).astype(float)


def elo(random: Generator) -> Any:
    skill = random.normal(size=1000)
    results = np.tanh((skill[:, None] - skill) / 2) + 0.5 * random.normal(size=(1000, 1000))
    return (results - results.T) / 2


def badly_scaled(random: Generator) -> Any:
    return uniform(random, 1000, 1000) * 100 ** uniform(random, 1000, 1) * 100 ** uniform(random, 1, 1000)


def scattered(random: Generator, size: int) -> Any:
    places = (np.repeat(np.arange(size), 20), random.integers(0, size, 20 * size))
    return sparse.csr_array((random.uniform(-1, 1, 20 * size), places), shape=(size, size))


def patrol(random: Generator, size: int = 1000) -> Any:
    """Places in a ring. A guard covers five, and wins the value of the one that is attacked."""
    guards = np.repeat(np.arange(size), 5)
    places = (guards + np.tile(np.arange(5), size)) % size
    return sparse.csr_array((random.uniform(1, 3, size)[places], (guards, places)), shape=(size, size))


grid = np.linspace(0, 1, 1000)
FAMILIES: dict[str, Callable[[Generator], Any]] = {
    "uniform 200": lambda random: uniform(random, 200, 200),
    "uniform 1000": lambda random: uniform(random, 1000, 1000),
    "uniform 2000": lambda random: uniform(random, 2000, 2000),
    "thin": lambda random: uniform(random, 100, 20_000),
    "low rank": lambda random: random.normal(size=(1000, 10)) @ random.normal(size=(10, 1000)),
    "Blotto": blotto,
    "majority Blotto": lambda random: np.sign(blotto(random)),
    "Elo": elo,
    "badly scaled": badly_scaled,
    "smooth kernel": lambda _: -np.exp(-(((grid[:, None] - grid) / 0.05) ** 2)),
    "sparse patrol": patrol,
    "sparse 20,000, to 1e-6": lambda random: scattered(random, 20_000),
}
