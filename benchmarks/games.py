"""Games from Python on one thread, beside the best setting of HiGHS and QuantEcon's `minmax`."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import hedgerow as hr
import highspy
import numpy as np
import pandas as pd
from common import SHARED, Timing, best_time, heading, median_draw, seconds, versus
from game_families import FAMILIES
from quantecon.optimize import minmax
from scipy import sparse

SLOW_FOR_HIGHS = ["uniform 2000", "thin", "badly scaled"]
EXACT_SETTINGS: list[dict[str, Any]] = [
    {"solver": "ipx"},
    {"solver": "simplex", "simplex_strategy": 1},
    {"solver": "simplex", "simplex_strategy": 4},
]


def highs(game: Any, settings: dict[str, Any], limit: float) -> float:
    """The time of the solve alone, for: minimise v subject to Ay ≤ v and Σy = 1."""
    rows, columns = game.shape
    matrix = sparse.block_array([[sparse.csr_array(game), -np.ones((rows, 1))], [np.ones((1, columns)), None]]).tocsr()
    solver: Any = highspy.Highs()
    for name, value in {"output_flag": False, "threads": 1, "presolve": "off", "time_limit": limit, **settings}.items():
        if solver.setOptionValue(name, value) != highspy.HighsStatus.kOk:
            raise ValueError(f"HiGHS refuses {name}={value}")
    solver.addVars(columns + 1, np.r_[np.zeros(columns), -np.inf], np.full(columns + 1, np.inf))
    solver.changeColCost(columns, 1.0)
    solver.addRows(
        rows + 1,
        np.r_[np.full(rows, -np.inf), 1],
        np.r_[np.zeros(rows), 1],
        matrix.nnz,
        matrix.indptr,
        matrix.indices,
        matrix.data,
    )
    start = time.perf_counter()
    solver.run()
    return time.perf_counter() - start if solver.getModelStatus() == highspy.HighsModelStatus.kOptimal else np.inf


def timed(draw: Callable[[np.random.Generator], Any], random: np.random.Generator) -> Timing:
    game = draw(random)
    tolerance = 1e-6 if min(game.shape) > 10_000 else None
    peer = 60.0
    for settings in [{"solver": "hipdlp", "kkt_tolerance": 1e-6}] if tolerance else EXACT_SETTINGS:
        for _ in range(20 if max(game.shape) <= 200 else 1):
            peer = min(peer, highs(game, settings, peer + 0.01))
    ours = best_time(lambda: hr.solve(game, tolerance=tolerance, threads=1), budget=0.2)
    return ours, peer, f"{hr.solve(game, tolerance=tolerance).gap:.0e}"


def small(size: int, random: np.random.Generator) -> Timing:
    """The mean time for many games, each with its value and both strategies read."""
    batch = random.uniform(-1, 1, (6000 // size, size, size))
    games = list(batch)
    np.testing.assert_allclose(hr.solve_batch(batch).value, [minmax(game)[0] for game in games], atol=1e-9)

    def ours() -> None:
        for game in games:
            solution = hr.solve(game)
            _ = solution.value, solution.row_strategy, solution.column_strategy

    def theirs() -> None:
        for game in games:
            minmax(game)

    works = (ours, theirs, partial(hr.solve_batch, batch, threads=1))
    single, peer, batched = (best_time(work, budget=0.2) / len(games) for work in works)
    return single, peer, seconds(batched), f"{peer / batched:.3g}×"


def main() -> None:
    heading("Small games, on one thread", "Game", "hedgerow", "QuantEcon", "speed", "in a batch", "speed")
    for size in [3, 10, 30, 100]:
        versus(f"uniform {size}", *median_draw(partial(small, size)))
    heading("Games, on one thread", "Game", "hedgerow", "HiGHS", "speed", "our gap")
    for name, draw in FAMILIES.items():
        versus(name, *median_draw(partial(timed, draw), 1 if name in SLOW_FOR_HIGHS else 5))
    for name in ["soccer", "rrps", "llmfao_margin", "atari_agent57_table"] if SHARED.is_dir() else []:
        layout: dict[str, Any] = {"header": None} if name == "soccer" else {"index_col": 0}
        game = pd.read_csv(SHARED / "games" / f"{name}.csv", **layout).to_numpy(float)
        versus(name, *median_draw(partial(timed, lambda _, own=game: own)))  # type: ignore[misc]


if __name__ == "__main__":
    main()
