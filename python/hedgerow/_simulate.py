"""Learners against adversaries."""

import copy
from collections.abc import Callable
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from hedgerow import _native
from hedgerow._frames import Floats
from hedgerow._native import Rule
from hedgerow._options import DecimalMark, FilePath, Sides, Switch, Tuning, given
from hedgerow._results import Result
from hedgerow.fields import Offline, RegretFields, Round

_DEFAULT_ACTIONS = 10


@runtime_checkable
class Player(Protocol):
    """Your own learner over actions, for `simulate`."""

    def weights(self) -> ArrayLike:
        """The next round's weight on each action. They must sum to 1."""

    def update(self, losses: Floats, /) -> object:
        """Learns each action's loss, from 0 to 1."""


@runtime_checkable
class Predictor(Protocol):
    """Your own learner of labels, for `simulate` with `class_`. The class's points are numbered from 0."""

    def predict(self, point: int, /) -> float:
        """The chance with which it says 1."""

    def update(self, point: int, label: bool, /) -> object:
        """Learns the true label."""


class _RulePlayer:
    def __init__(self, rule: Rule, actions: int) -> None:
        self._rule, self._state = rule, np.zeros((rule.memory, actions))

    def weights(self) -> Floats:
        own = np.asarray(self._rule.weights(self._state.copy()), np.float64)
        self._weights: Floats = own / abs(own).sum() if own.any() else np.full(len(own), 1 / len(own))
        return self._weights

    def update(self, losses: Floats) -> None:
        state = self._rule.update(self._state, self._weights @ losses - losses)
        self._state = self._state if state is None else np.array(state, np.float64)


def _for_each_run(learner: Any, options: dict[str, Any]) -> Callable[[], object]:
    if isinstance(learner, Rule) and "class_" not in options:
        return lambda: _RulePlayer(learner, options.get("experts", _DEFAULT_ACTIONS))
    wanted, methods = (Predictor, "predict(point)") if "class_" in options else (Player, "weights()")
    if isinstance(learner, type) or not isinstance(learner, wanted) or not callable(getattr(learner, "weights", id)):
        raise TypeError(
            f"learner must be a name, or an instance of your own class with the methods {methods} and update; "
            f"see help(hedgerow.{wanted.__name__})"
        )
    if "experts" in options:
        raise ValueError("your learner has as many actions as weights; leave out experts=")
    runs = iter(range(options.get("runs", 1), 0, -1))
    return lambda: learner if next(runs) == 1 else copy.deepcopy(learner)


class Simulated(Result, RegretFields):
    """What `simulate` returns. The numbers are means over the runs."""

    lower_bound: float | None
    """The regret that the adversary is proven to force; for a random one, in expectation."""
    worst_regret: float
    learner: str
    adversary: str
    runs: int
    offline: Offline | None
    """For "erm" on stochastic labels."""
    trace: list[Round]


def simulate(
    learner: str | Player | Predictor | Rule | None = None,
    adversary: str | None = None,
    *,
    rounds: int | None = None,
    experts: int | None = None,
    class_: FilePath | None = None,
    runs: int | None = None,
    trace: Switch = False,
    seed: int | None = None,
    loss: Literal["absolute", "square"] | None = None,
    noise: float | None = None,
    tuning: Tuning | None = None,
    learning_rate: float | None = None,
    graph: Switch = False,
    labels: Sides | None = None,
    report: FilePath | None = None,
    decimal: DecimalMark | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
) -> Simulated:
    """Plays a learner against an adversary, and gives its regret beside the bounds.

    >>> simulate("leader", "spiteful", experts=4, rounds=100).regret
    75.0
    >>> class Stubborn:
    ...     def weights(self): return [1, 0]
    ...     def update(self, losses): pass
    >>> simulate(Stubborn(), "spiteful", rounds=100).regret
    100.0

    Args:
        learner: Over actions: "hedge" (the default), "rwm", "leader", "fixed-share", "mlpol", "mlprod", "mlewa", "boa",
            "mean", "exp3", or your own `Player` or `Rule`. With `class_`: "soa" (the default), "halving",
            "weighted-majority", "agnostic", "erm", or your own `Predictor`. With no class, "weighted-majority" plays
            plain experts, and "erm" plays bisection.
        adversary: Over actions: "spiteful" (the default), "coins", "stochastic", "switching" or "bits". With `class_`:
            "tree" (the default), "tree-coins", "stochastic" and, on thresholds, "bisection" or "bisection-coins".
        rounds: The rounds in a run. By default 1000.
        experts: The number of actions. By default 10.
        class_: A class by its name or path, as `dimension` takes it.
        runs: Average over this many runs. Your own learner plays the last one, and copies of it the others.
        trace: Keep each round of the first run.
        seed: The seed of the adversary's coins.
        loss: For the adversary "bits". By default "absolute".
        noise: For stochastic labels, the chance that one is flipped.
        tuning, learning_rate: As in `hedge`.
        graph, labels: As in `dimension`.
        report, decimal, encoding, sheet, threads, time_limit: As in `combine`.
    """
    options = given(locals())
    own = None if learner is None or isinstance(learner, str) else _for_each_run(options.pop("learner"), options)
    return Simulated(_native.simulate(own, options))
