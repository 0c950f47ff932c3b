"""Ranking agents."""

from typing import Any, Literal

import numpy as np

from hedgerow import _frames, _native
from hedgerow._options import DecimalMark, FilePath, Name, Names, Sides, Switch, given
from hedgerow._results import Result, warn
from hedgerow.fields import Agent, Task

_Kind = Literal["battles", "counts", "rates", "margins", "scores"]


class Ranking(Result):
    """What `rank` returns. `pandas.DataFrame(result.agents)` gives it as a table."""

    agents: list[Agent]
    """The best first."""
    leaders: list[str]
    """The agents that the data cannot tell apart from the first, which is among them."""
    disagree: bool
    """Whether the equilibrium leaves out the agent with the best rating or mean score."""
    kind: _Kind
    order: Literal["rating", "nash", "mean"]
    tasks: list[Task]
    resamples: int
    missing_pairs: float | None
    """The share of the pairs that never met."""
    prior_battles: float | None
    """How many battles the Bradley–Terry fit counts for in each pair's win rate."""
    clones: list[list[str]]
    """The groups of agents that count as one in the equilibrium."""
    warnings: list[str]


def rank(
    table: Any,
    *,
    order: Literal["rating", "nash", "mean"] | None = None,
    resamples: int | None = None,
    kind: _Kind | None = None,
    sides: Names | None = None,
    winner: Names | None = None,
    agent: Name | None = None,
    task: Name | None = None,
    score: Name | None = None,
    ignore: Names | None = None,
    minimize: Switch = False,
    transpose: Switch = False,
    labels: Sides | None = None,
    output: FilePath | None = None,
    report: FilePath | None = None,
    decimal: DecimalMark | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    threads: int | None = None,
    seed: int | None = None,
    time_limit: float | None = None,
) -> Ranking:
    """Ranks agents by their battles or their scores, with a Bradley–Terry rating beside the Nash rating.

    >>> battles = {"left": ["ann", "ann", "bo"], "right": ["bo", "cy", "cy"], "winner": ["left", "left", "tie"]}
    >>> [(agent.name, agent.rank) for agent in rank(battles).agents]
    [('ann', 1), ('bo', 2), ('cy', 2)]

    Args:
        table: A frame, a dict of columns, an array or a path. It holds a log of battles, a square matrix of win rates,
            counts or margins, or scores: a row for each agent and a column for each task, or a list of them.
        order: What to rank by. By default the rating, where there are battles.
        resamples: How often to resample for the intervals. By default 1000, and fewer beyond 300 agents.
        kind: What the table holds. By default that is found from the table.
        sides: In a log, the two columns that name the agents.
        winner: In a log, the column that says who won, or the two with each side's points.
        agent, task, score: In a list of scores, the columns that hold these.
        ignore: Columns to leave out.
        minimize: Lower scores or points are better.
        transpose: A matrix has a column for each agent, and not a row.
        labels: Which sides of a matrix have labels. By default that is found from the table.
        output: Write a row for each agent to this file.
        seed: The seed of the resamples.
        report, decimal, encoding, sheet, threads, time_limit: As in `combine`.
    """
    options = given(locals(), "table")
    if _frames.library(table) == "pandas" and (table.ndim == 1 or table.index.nlevels > 1):
        table = table.reset_index() if table.index.nlevels > 1 else table.to_frame()
    data = _frames.matrix(table, "the table", options)
    if isinstance(data, np.ndarray):
        rows, columns = map(_frames.numbered, data.shape)
        # A square may hold results between agents or scores, so its sides are not named alike.
        names = {} if rows == columns else {"agent": rows}
        data = _frames.native({**names, **dict(zip(columns, data.T, strict=True))})
        options["labels"] = "both" if names else "columns"
    result = Ranking(_native.rank(data, options))
    warn(result.warnings)
    return result
