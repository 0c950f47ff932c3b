"""Looking after state files."""

from collections.abc import Iterable
from typing import Any, Literal

from hedgerow import _native
from hedgerow._hedge import Hedged
from hedgerow._options import FilePath, Switch
from hedgerow._results import Result
from hedgerow.fields import IssuedScores, Quiet, TimeScores, Track


class Inspection(Hedged):
    """What `inspect` returns. Its `kind` says which fields it has; the others are None or empty.

    A hedge has those of `Hedged`. A bandit has `method`, `decisions`, `waiting`, `arms` and `weights`. A combiner has
    the rest.
    """

    kind: Literal["combine", "hedge", "bandit"]
    loss: Any
    """A combiner's loss by name, or a hedge's total."""
    weights: Any
    """A combiner's by expert, averaged over its series; or a bandit's in a list."""
    waiting: int
    horizon: int | None
    pool: bool
    window: int
    series: int
    experts: list[str]
    latest: str | None
    recent: IssuedScores | None
    recent_times: int
    overall: IssuedScores | None
    by_time: list[TimeScores]
    quiet_experts: list[Quiet]
    quiet_series: list[Quiet]
    quiet_outcomes: list[Quiet]
    learners: list[Track]
    method: str
    decisions: int
    arms: list[str]


def inspect(path: FilePath, series: str | None = None) -> Inspection:
    """How a state is doing: its scores, coverage and weights, and what has gone quiet. `plot()` draws it.

    Args:
        path: A state file.
        series: Show only this series' learners.
    """
    return Inspection(_native.inspect(path, series))


class Undone(Result):
    """What `undo` returns."""

    removed: bool
    """Whether the run was the state's first, so that the file is gone."""


def undo(path: FilePath) -> Undone:
    """Puts a state back as it was before its latest run.

    Args:
        path: A state file.
    """
    return Undone(_native.undo(path))


class Retired(Result):
    """What `retire` returns."""

    retired: list[str]
    series: int
    """How many are left."""


def retire(path: FilePath, series: str | Iterable[object] = (), *, all_quiet: Switch = False) -> Retired:
    """Drops series, a hedge's actions or a bandit's arms from a state.

    Args:
        path: A state file.
        series: Their names, as `inspect` gives them.
        all_quiet: Also drop all that `inspect` lists as quiet.
    """
    names = [series] if isinstance(series, str) else list(map(str, series))
    return Retired(_native.retire(path, names, bool(all_quiet)))
