"""How people combine a backtest today, refitted at each cutoff on the outcomes known by then.

Each takes the known errors, already divided by their series' scale, and gives one set of weights for all series.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import nnls


def greedy(errors: Any) -> Any:
    """Ensemble selection with replacement, in 100 steps under absolute error (Caruana and others 2004)."""
    counts, total, best = np.zeros(errors.shape[1]), np.zeros((len(errors), 1)), (np.inf, np.ones(errors.shape[1]))
    for step in range(1, 101):
        losses = np.abs(total + errors).mean(axis=0) / step
        counts[losses.argmin()] += 1
        total += errors[:, [losses.argmin()]]
        best = min(best, (losses.min(), counts.copy()), key=lambda pair: pair[0])
    return best[1] / best[1].sum()


def stacking(errors: Any) -> Any:
    """The least-squares weights that are not negative and sum to one."""
    weights = nnls(np.vstack([errors, np.ones(errors.shape[1])]), np.append(np.zeros(len(errors)), 1))[0]
    return weights / weights.sum()


def refitted(table: Any, experts: list[str], fit: Callable[[Any], Any] | None) -> Any:
    """Without `fit`, each series weighs its experts by 1 / MSE."""
    errors, combined = table[experts].sub(table.y, axis=0).div(table.scale, axis=0), table[experts].mean(axis=1)
    for cutoff, rows in table.groupby("cutoff"):
        known = errors[table.ds <= cutoff]
        if len(known) and fit:
            combined[rows.index] = rows[experts] @ fit(known.to_numpy())
        elif len(known):
            weights = (1 / ((known**2).groupby(table.unique_id).mean() + 1e-12)).loc[rows.unique_id].to_numpy()
            combined[rows.index] = (rows[experts] * weights).sum(axis=1) / weights.sum(axis=1)
    return combined
