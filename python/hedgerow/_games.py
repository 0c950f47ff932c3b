"""Zero-sum games."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from hedgerow import _frames, _native
from hedgerow._frames import Floats, floats
from hedgerow._options import DecimalMark, FilePath, Sides, Switch, given
from hedgerow._results import Result, warn


class Solution(Result):
    """Both strategies, and the bounds on the value that they prove."""

    value: float
    lower: float
    """The row strategy secures at least this."""
    upper: float
    """The column strategy concedes at most this."""
    gap: float
    """`upper - lower`, as a share of the payoffs' range."""
    status: str
    """"solved"; "stopped" at a time limit; or "stalled" if the gap no longer shrank."""
    row_strategy: Floats
    column_strategy: Floats
    row_labels: list[str]
    column_labels: list[str]
    tolerance: float
    method: str
    select: Literal["max-entropy", "any"]
    """Which equilibrium this is known to be."""
    minimize: bool
    rounds: int | None
    bound: float | None
    warnings: list[str]

    def __init__(self, solved: _native.Solved) -> None:
        self._solved = solved
        (self.value, self.lower, self.upper, self.gap, self.status, self.row_strategy, self.column_strategy) = (
            solved.main_fields()
        )

    @cached_property
    def row_payoffs(self) -> Floats:
        """Each row's expected payoff against the column strategy."""
        return self._solved.payoffs()[0]

    @cached_property
    def column_payoffs(self) -> Floats:
        """Each column's expected entry against the row strategy."""
        return self._solved.payoffs()[1]

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "row_payoffs": self.row_payoffs, "column_payoffs": self.column_payoffs}

    @cached_property
    def _answer(self) -> _native.Answer:  # type: ignore[override]
        return self._solved.answer()


@dataclass(frozen=True, eq=False)
class Solutions:
    """The solutions of a batch. Each field is that of `Solution`, with a first axis for the games."""

    value: Floats
    lower: Floats
    upper: Floats
    gap: Floats
    row_strategy: Floats
    column_strategy: Floats
    row_payoffs: Floats
    column_payoffs: Floats
    status: list[str]

    def __len__(self) -> int:
        return len(self.status)


def solve_batch(
    games: Any,
    *,
    minimize: Switch = False,
    tolerance: float | None = None,
    method: Literal["auto", "hedge"] | None = None,
    select: Literal["max-entropy", "any"] | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
) -> Solutions:
    """Solves many games of one shape, on all threads. `solve` does the same, but a type checker knows this result.

    >>> solve_batch([[[1, 0], [0, 1]], [[3, 0], [0, 1]]]).value.tolist()
    [0.5, 0.75]

    Args:
        games: An array of shape (games, rows, columns).
        minimize, tolerance, method, select, threads, time_limit: As in `solve`.
    """
    return _batch(games, given(locals(), "games"))


def _batch(games: Any, options: dict[str, Any]) -> Solutions:
    payoffs = np.require(floats(games, "games"), requirements=["C", "A"])
    if payoffs.ndim != 3 or 0 in payoffs.shape[1:]:
        raise ValueError(f"a batch must have the shape (games, rows, columns), not {payoffs.shape}")
    if "report" in options:
        raise ValueError("a batch has no report; solve one of its games for that")
    (numbers, *lists), statuses, warnings = _native.solve_batch(payoffs, options)
    warn(warnings)
    value, lower, upper, gap = numbers.reshape(-1, 4).T
    rows, columns, row_payoffs, column_payoffs = (
        own.reshape(-1, size) for own, size in zip(lists, payoffs.shape[1:] * 2, strict=True)
    )
    return Solutions(value, lower, upper, gap, rows, columns, row_payoffs, column_payoffs, statuses)


def solve(
    game: Any,
    *,
    minimize: Switch = False,
    tolerance: float | None = None,
    method: Literal["auto", "hedge"] | None = None,
    select: Literal["max-entropy", "any"] | None = None,
    as_is: Switch = False,
    labels: Sides | None = None,
    report: FilePath | None = None,
    decimal: DecimalMark | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    threads: int | None = None,
    seed: int | None = None,
    time_limit: float | None = None,
) -> Solution:
    """Solves a zero-sum game, with strategies that prove the answer.

    >>> solution = solve([[3, -1], [-2, 1]])
    >>> round(solution.value * 7, 12), (solution.row_strategy * 7).round(12).tolist()
    (1.0, [3.0, 4.0])

    Args:
        game: The row player's payoffs: an array, a SciPy sparse matrix, a frame or a path. A pandas index names
            the rows. An array of shape (games, rows, columns) gives `Solutions`, as `solve_batch` does.
        minimize: Read the entries as the row player's losses.
        tolerance: The largest `upper - lower`, as a share of the payoffs' range. By default 1e-9, and on to rounding
            error; 0.01 for "hedge".
        method: "auto", or "hedge", which plays Hedge against best responses and needs about 1/tolerance² rounds.
        select: "max-entropy" gives the equilibrium of greatest entropy, which is unique. It is the default where rows
            and columns have the same names, and otherwise "any" is.
        as_is: Take a table's numbers as payoffs, even if they look like wins or a log.
        labels: Which sides of a table have labels. By default that is found from the table.
        time_limit: Seconds after which to stop. `status` is then "stopped", and the bounds still hold.
        report, decimal, encoding, sheet, threads, seed: As in `combine`.
    """
    # Reading the options would take longer than solving a small game.
    if (
        type(game) is np.ndarray
        and minimize is as_is is False
        and tolerance is threads is seed is time_limit is None
        and method is encoding is select is sheet is labels is report is decimal is None
        and (solved := _native.solve_small(game))
    ):
        return Solution(solved)
    options = given(locals(), "game", "solved")
    if not isinstance(game, np.ndarray) and hasattr(game, "tocoo"):
        entries = game.tocoo()
        places = entries.row.astype(np.uintp), entries.col.astype(np.uintp)
        matrix: Any = (entries.shape, *places, floats(entries.data, "a game").copy())
    elif isinstance(game, np.ndarray | list | tuple) and (game := floats(game, "a game")).ndim == 3:
        return _batch(game, options)  # type: ignore[return-value]
    else:
        matrix = _frames.matrix(game, "a game", options)
    solution = Solution(_native.solve(matrix, options))
    if select or not isinstance(matrix, np.ndarray | tuple):
        warn(solution.warnings)
    return solution
