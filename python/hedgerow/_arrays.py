"""Combining the forecasts in NumPy arrays."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from hedgerow import _native
from hedgerow._combine import combine
from hedgerow._frames import Floats, check_aligned, floats, library, numbered
from hedgerow._options import AnyLoss, AnyRule, Levels, Prior, Range, Switch, Tuning, frozen, given
from hedgerow._results import Report, parsed, preformatted
from hedgerow.fields import Scorecard, Scores


class CombinedArrays:
    """What `combine_arrays` returns. Weights and scores are worked out when they are first asked for."""

    combined: Floats
    """The combined forecasts, shaped as the outcomes; NaN where no expert made one."""
    intervals: dict[float, tuple[Floats, Floats]]
    """For each `level`, the lower and upper ends; NaN until the series has an error to go by."""

    def __init__(
        self, forecasts: Floats, outcomes: Floats, experts: list[str], options: dict[str, Any], copy: bool
    ) -> None:
        self._experts, self._options = experts, options
        self._forecasts, self._outcomes = forecasts.reshape(-1, *forecasts.shape[-2:]), np.atleast_2d(outcomes).copy()
        combined, bounds, levels, copied = _native.replay(self._arrays(), options, False, copy)
        if copy:
            self._forecasts = copied.reshape(self._forecasts.shape)
        self.combined = combined.reshape(outcomes.shape)
        ends = np.moveaxis(bounds.reshape(*outcomes.shape, 2 * len(levels)), -1, 0)
        self.intervals = {
            level: (ends[len(levels) - 1 - at], ends[len(levels) + at]) for at, level in enumerate(levels.tolist())
        }
        self._hidden_rounds = 0

    def _arrays(self) -> tuple[Floats, Floats, list[str]]:
        return self._forecasts, self._outcomes, self._experts

    @cached_property
    def _explained(self) -> Floats:
        rows = _native.replay(self._arrays(), self._options, True, False)[0].reshape(*self._outcomes.shape, -1)
        return rows[:, self._hidden_rounds :].reshape(*self.combined.shape, -1)

    @property
    def weights(self) -> Floats:
        """Shaped as the forecasts: combined = Σ weight × forecast + offset."""
        return self._explained[..., :-1]

    @property
    def offset(self) -> Floats:
        """Shaped as the outcomes."""
        return self._explained[..., -1]

    @cached_property
    def scores(self) -> Scores:
        """`combined`, `mean`, `median`, `best_expert` and `best_convex`; under square loss, each is an RMSE."""
        combined = np.full(self._outcomes.shape, np.nan)
        combined[:, self._hidden_rounds :] = self.combined
        return Scorecard(parsed(_native.score(self._arrays(), self._options, combined.ravel()))).scores

    def predict(self, future: ArrayLike) -> "CombinedArrays":
        """Combines later forecasts with what was learned, as one run over both would. It learns nothing.

        Args:
            future: Forecasts for the rounds that follow, with the same series and experts in the same order.
        """
        values, past = floats(future, "future"), self._forecasts[:, : self._hidden_rounds or None]
        series, (rounds, experts) = self.combined.shape[:-1], past.shape[1:]
        if values.ndim != len(series) + 2 or (*values.shape[:-2], values.shape[-1]) != (*series, experts):
            wanted = ", ".join(map(str, [*series, "rounds", experts]))
            raise ValueError(f"the future has the shape {values.shape}, and must have ({wanted})")
        both = np.ascontiguousarray(np.concatenate([past, values.reshape(len(past), -1, experts)], axis=1))
        outcomes = np.full(both.shape[:2], np.nan)
        outcomes[:, :rounds] = self._outcomes[:, :rounds]
        result = CombinedArrays(both, outcomes.reshape(*series, -1), self._experts, self._options, copy=False)
        result._hidden_rounds, result.combined = rounds, result.combined[..., rounds:]
        result.intervals = {
            level: (lower[..., rounds:], upper[..., rounds:]) for level, (lower, upper) in result.intervals.items()
        }
        return result

    def plot(self) -> Report:
        """The report. In a notebook it shows itself, and `.save(path)` writes it."""
        series, time = np.indices(self._outcomes.shape).reshape(2, -1)
        forecasts = {name: self._forecasts[..., at].ravel() for at, name in enumerate(self._experts)}
        table = {"_series": series, "round": time, "outcome": self._outcomes.ravel(), **forecasts}
        return combine(
            table, by="_series", time="round", target="outcome", experts=self._experts, **self._options
        ).plot()

    def __repr__(self) -> str:
        series, rounds, experts = self._forecasts.shape
        return f"<CombinedArrays: {series} series × {rounds - self._hidden_rounds} rounds × {experts} experts>"

    def _repr_html_(self) -> str:
        scores = (f"{name:>12}  {score:.5g}" for name, score in self.scores.items() if score is not None)
        return preformatted("\n".join([repr(self), *scores]))


def combine_arrays(
    forecasts: ArrayLike,
    outcomes: ArrayLike,
    *,
    experts: Iterable[Hashable] | None = None,
    horizon: SupportsIndex | None = None,
    level: Levels | None = None,
    rule: AnyRule | None = None,
    loss: AnyLoss | None = None,
    pool: Switch | None = None,
    no_pool: Switch = False,
    prior: Prior | Iterable[float] | None = None,
    no_gradient: Switch = False,
    learning_rate: float | None = None,
    tuning: Tuning | None = None,
    range: Range | None = None,
    share: float | None = None,
    penalty: float | None = None,
    discount: float | None = None,
    copy: Switch = True,
    threads: int | None = None,
    seed: int | None = None,
    time_limit: float | None = None,
) -> CombinedArrays:
    """Combines forecasts in arrays, each round from earlier rounds only. NaN stands for a missing value.

    >>> combine_arrays([[10, 14], [11, 15]], [10, 11], rule="mlpol").combined.tolist()
    [12.0, 11.0]

    Args:
        forecasts: Of shape (rounds, experts), or (series, rounds, experts) for series that share their times.
        outcomes: Of shape (rounds,) or (series, rounds).
        experts: A name for each expert. By default they are numbered.
        horizon: A round learns only from those that lie at least this many rounds back. By default 1.
        level: Coverages, such as [80, 95], for the result's `intervals`.
        prior: Starting weights, in the experts' order or by name.
        copy: The result keeps a copy of the forecasts, for the weights and scores. False saves that time and memory;
            then leave the array unchanged for as long as you use the result.
        rule, loss, pool, no_pool, no_gradient, learning_rate, tuning, range, share, penalty, discount, threads, seed,
            time_limit: As in `combine`.
    """
    options = frozen(given(locals(), "forecasts", "outcomes", "experts", "copy"))
    if library(prior) == "pandas" and all(isinstance(name, int) for name in options["prior"]):
        options["prior"] = list(options["prior"].values())
    check_aligned(forecasts, outcomes)
    values, targets = np.ascontiguousarray(floats(forecasts, "forecasts")), floats(outcomes, "outcomes")
    if values.ndim not in (2, 3) or targets.shape != values.shape[:-1] or values.size == 0:
        raise ValueError(
            f"forecasts of shape {values.shape} and outcomes of shape {targets.shape} do not fit; "
            "they must be (rounds, experts) and (rounds,), or (series, rounds, experts) and (series, rounds)"
        )
    names = numbered(values.shape[-1]) if experts is None else list(map(str, experts))
    if len(names) != values.shape[-1]:
        raise ValueError(f"experts= has {len(names)} names for {values.shape[-1]} columns of forecasts")
    weights = options.get("prior", {})
    if isinstance(weights, list | tuple):
        if len(weights) != len(names):
            raise ValueError(f"prior= has {len(weights)} weights for {len(names)} experts")
        options["prior"] = dict(zip(names, weights, strict=True))
    elif isinstance(weights, dict) and not set(map(str, weights)) <= set(names):
        raise ValueError(f"prior= names some that are not experts; the experts are {', '.join(names[:10])}")
    return CombinedArrays(values, targets, names, options, bool(copy))
