"""Games, classes, hedging and simulations."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from hedgerow import _frames, _native
from hedgerow._frames import Floats, floats
from hedgerow._results import Result, warn


def _is_table(value: object) -> bool:
    return _frames.is_path(value) or isinstance(value, Mapping) or bool(_frames.library(value))


def _matrix(value: Any, what: str) -> Any:
    """An array of doubles; or a table, in which a pandas index labels the rows."""
    if not isinstance(value, np.ndarray) and _is_table(value):
        return _frames.native(
            value, _frames.index_levels(value, numbers=False) if _frames.library(value) == "pandas" else None
        )
    array = floats(value, what)
    if array.ndim != 2:
        raise ValueError(f"{what} must have 2 dimensions, not {array.ndim}")
    return array if array.flags.forc and array.flags.aligned else array.copy()


def _class(value: Any, options: dict[str, Any]) -> Any:
    if options.get("graph") and not _is_table(value):
        edges = list(value)
        return {"source": [str(edge[0]) for edge in edges], "target": [str(edge[1]) for edge in edges]}
    matrix = _matrix(value, "a class")
    return np.ascontiguousarray(matrix) if isinstance(matrix, np.ndarray) else matrix


def _result(answer: _native.Answer) -> Result:
    result = Result(answer)
    warn(result.summary.get("warnings", ()))
    return result


class Solution(Result):
    """Both strategies, and the bounds on the value that they prove. `row_labels` and `column_labels` name them."""

    def __init__(self, solved: _native.Solved) -> None:
        self._solved = solved
        self.value, self.lower, self.upper, self.gap, self.status = solved.numbers()
        self.row_strategy, self.column_strategy, self.row_payoffs, self.column_payoffs = solved.arrays()

    @cached_property
    def _answer(self) -> _native.Answer:  # type: ignore[override]
        return self._solved.answer()


def solve(game: Any, **options: Any) -> Solution:
    """Solves a zero-sum game in which the row player maximises: an array, a SciPy sparse matrix, a frame or a path.

    The options are `minimize`, `tolerance`, `method`, `time_limit` and `threads`. At a time limit, `status` is
    "stopped" and the bounds still hold.

    >>> solution = solve([[3, -1], [-2, 1]])
    >>> round(solution.value * 7, 12), (solution.row_strategy * 7).round(12).tolist()
    (1.0, [3.0, 4.0])
    """
    if not isinstance(game, np.ndarray) and hasattr(game, "tocoo"):
        entries = game.tocoo()
        matrix = (
            entries.shape,
            entries.row.astype(np.uintp),
            entries.col.astype(np.uintp),
            floats(entries.data, "a game").copy(),
        )
    else:
        matrix = _matrix(game, "a game")
    solution = Solution(_native.solve(matrix, options))
    if not isinstance(matrix, np.ndarray | tuple):
        warn(solution.warnings)
    return solution


def dimension(table: Any, **options: Any) -> Result:
    """The Littlestone and VC dimensions, each with `lower` and `upper`.

    The class is an array or frame of 0 and 1 with a row for each hypothesis, a path, or a name such as
    "thresholds:100". With `graph=True` it is a list of edges. Other options are `only`, `certificate` and `time_limit`.

    >>> found = dimension("intervals:12")
    >>> found.littlestone.lower, found.vc.lower
    (5, 2)
    """
    return _result(_native.dimension(_class(table, options), options))


def verify(table: Any, certificate: str | os.PathLike[str], **options: Any) -> Result:
    """Checks a certificate that `dimension` wrote, with no search. One that is wrong raises ValueError."""
    return _result(_native.verify(_class(table, options), certificate, options))


class Learned(Result):
    """`mistakes`, `best_mistakes` and `bound`, and in `predictions` the chance with which each 1 was predicted."""

    predictions: Floats


def learn(table: Any, stream: Any, **options: Any) -> Learned:
    """Predicts labels one at a time. `stream` is a table with the columns `point` and `label`, or a list of such pairs.

    `learner` is "soa", "halving", "weighted-majority" or "agnostic".

    >>> result = learn("thresholds:7", [(3, 0), (5, 0), (6, 1)])
    >>> result.mistakes, result.bound
    (2.0, 3.0)
    """
    if not _is_table(stream):
        pairs = list(stream)
        stream = {"point": [str(point) for point, _ in pairs], "label": [float(label) for _, label in pairs]}
    answer, predictions = _native.learn(_class(table, options), _frames.native(stream), options)
    result = Learned(answer)
    result.predictions = np.array(predictions)
    warn(result.warnings)
    return result


def hedge(losses: Any, **options: Any) -> Result:
    """Splits a stake among the actions of a table of losses, as `hedgerow hedge` does. `Hedge` goes round by round.

    >>> round(hedge({"a": [0, 0], "b": [1, 1]}, tuning="rwm:0.5").next_weights["a"], 12)
    0.8
    """
    return _result(_native.hedge(_frames.with_index(_frames.aligned(losses)), options))


def simulate(learner: str | None = None, adversary: str | None = None, **options: Any) -> Result:
    """Plays a learner against an adversary, as `hedgerow simulate` does. `class_` stands for `--class`.

    >>> simulate("leader", "spiteful", experts=4, rounds=100).regret
    75.0
    """
    return _result(_native.simulate({"learner": learner, "adversary": adversary, **options}))


def inspect(path: str | os.PathLike[str], series: str | None = None) -> Result:
    """How a state is doing: its scores, coverage and weights, and what has gone quiet. `plot()` draws it."""
    return _result(_native.inspect(path, series))


def undo(path: str | os.PathLike[str]) -> Result:
    """Puts a state file back as it was before its latest run."""
    return _result(_native.undo(path))


def retire(path: str | os.PathLike[str], series: str | Iterable[object] = (), *, all_quiet: bool = False) -> Result:
    """Drops series from a state file for good: those named and, with `all_quiet`, all that have gone quiet."""
    return _result(_native.retire(path, [series] if isinstance(series, str) else list(map(str, series)), all_quiet))
