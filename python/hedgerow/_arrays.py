"""Combining the forecasts in NumPy arrays."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hedgerow import _native
from hedgerow._combine import combine
from hedgerow._frames import Floats, check_aligned, floats
from hedgerow._results import Fields, Report, fields


class CombinedArrays:
    """What `combine_arrays` returns.

    Weights and scores are worked out from the input arrays when first asked for, so leave those unchanged until then.
    """

    def __init__(self, forecasts: Floats, outcomes: Floats, experts: list[str], options: dict[str, Any]) -> None:
        self._forecasts, self._outcomes = forecasts.reshape(-1, *forecasts.shape[-2:]), np.atleast_2d(outcomes)
        self._experts, self._options = experts, options
        self._replay = _native.replay(self._forecasts, self._outcomes, experts, options)
        combined, bounds = self._replay.values(False)
        self.combined: Floats = combined.reshape(outcomes.shape)
        """The combined forecasts, shaped as the outcomes; NaN where no expert made one."""
        levels = self._replay.levels
        ends = np.moveaxis(bounds.reshape(*outcomes.shape, 2 * len(levels)), -1, 0)
        self.intervals: dict[float, tuple[Floats, Floats]] = {
            level: (ends[len(levels) - 1 - at], ends[len(levels) + at]) for at, level in enumerate(levels)
        }
        """For each `level`, the lower and upper ends; NaN until the series has an error to go by."""

    @cached_property
    def _explained(self) -> Floats:
        return self._replay.values(True)[0].reshape(*self.combined.shape, -1)

    @property
    def weights(self) -> Floats:
        """Shaped as the forecasts: combined = Σ weight × forecast + offset."""
        return self._explained[..., :-1]

    @property
    def offset(self) -> Floats:
        """Shaped as the outcomes."""
        return self._explained[..., -1]

    @cached_property
    def scores(self) -> Fields:
        """`combined`, `mean`, `median`, `best_expert` and `best_convex`; under square loss, each is an RMSE."""
        scores: Fields = fields(self._replay.scores(self.combined.ravel()))["scores"]
        return scores

    def plot(self) -> Report:
        """The report."""
        series, time = np.indices(self._outcomes.shape).reshape(2, -1)
        forecasts = {name: self._forecasts[..., at].ravel() for at, name in enumerate(self._experts)}
        table = {"_series": series, "round": time, "outcome": self._outcomes.ravel(), **forecasts}
        return combine(
            table, by="_series", time="round", target="outcome", experts=self._experts, **self._options
        ).plot()

    def __repr__(self) -> str:
        return "<CombinedArrays: {} series × {} rounds × {} experts>".format(*self._forecasts.shape)


def combine_arrays(
    forecasts: ArrayLike, outcomes: ArrayLike, *, experts: Sequence[str] | None = None, **options: Any
) -> CombinedArrays:
    """Combines forecasts of shape (rounds, experts), or (series, rounds, experts). NaN stands for a missing value.

    Contiguous arrays of doubles are not copied. `experts` names the columns. `prior` may be a list of weights.
    The other options are `rule`, `loss`, `horizon`, `level`, `pool`, `threads` and the rules' settings.

    >>> combine_arrays([[10, 14], [11, 15]], [10, 11], rule="mlpol").combined.tolist()
    [12.0, 11.0]
    """
    check_aligned(forecasts, outcomes)
    values, targets = (
        np.ascontiguousarray(floats(forecasts, "forecasts")),
        np.ascontiguousarray(floats(outcomes, "outcomes")),
    )
    if values.ndim not in (2, 3) or targets.shape != values.shape[:-1] or values.size == 0:
        raise ValueError(
            f"forecasts of shape {values.shape} and outcomes of shape {targets.shape} do not fit; "
            "they must be (rounds, experts) and (rounds,), or (series, rounds, experts) and (series, rounds)"
        )
    digits = len(str(values.shape[-1] - 1))
    names = [str(at).zfill(digits) for at in range(values.shape[-1])] if experts is None else list(map(str, experts))
    prior = options.get("prior")
    if prior is not None and not isinstance(prior, Mapping | str):
        options["prior"] = prior = dict(zip(names, prior, strict=True))
    if isinstance(prior, Mapping) and not set(map(str, prior)) <= set(names):
        raise ValueError(f"the prior names some that are not experts; the experts are {', '.join(names[:10])}")
    return CombinedArrays(values, targets, names, options)
