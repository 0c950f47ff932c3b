"""The result of combining a table."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

import numpy as np

from hedgerow import _frames, _native
from hedgerow._frames import Floats
from hedgerow._results import Result, parsed, warn
from hedgerow._tables import Tables
from hedgerow.fields import Summary, SummaryFields

_ScoreKey = Literal["series", "horizon", "all"]
_GROUPINGS = [("series",), ("horizon",), ("horizon", "series"), ("all",)]
# A run that is made again must write nothing, and has all the time that it needs.
_FIRST_RUN_ONLY = {"output", "keep", "weights", "scores", "scores_by", "report", "time_limit"}
# A state remembers the other options.
_FOR_PREDICTING = {"rule", "loss", "latest", "season", "encoding", "threads"}


class Combined(Result, SummaryFields):
    """What `combine` returns. Printed, it is the verdict and a table of scores.

    `frame` has the combined forecasts, `predict` forecasts later rows, and `verdict` says whether combining helped.
    Weights, scores and plots are worked out when they are first asked for. It can be pickled.
    """

    def __init__(
        self, run: _native.Combined, tables: Tables, options: Mapping[str, Any], learned: bytes | None = None
    ) -> None:
        self._run, self._tables, self._source = run, tables, tables.frame
        self._options = {name: value for name, value in options.items() if name not in _FIRST_RUN_ONLY}
        self._names, self._is_wide = run.result_names(), run.is_wide()
        self._can_run_again = not (tables.files or "state" in options or learned)
        self._score_tables: dict[tuple[str, ...], _native._Table] = {}
        if learned:
            self._learned = learned

    @cached_property
    def _run(self) -> _native.Combined:
        """The compiled run does not pickle, so it is made again where that is possible."""
        if not self._can_run_again:
            raise ValueError("this could not be worked out when the result was pickled; combine again")
        return _native.combine(self._tables.native(), self._options)

    def __getstate__(self) -> dict[str, Any]:
        for name in (
            ["_forecasts"] if self._can_run_again else ["_forecasts", "_texts", "_report", "_weights", "_learned"]
        ):
            with suppress(ValueError):
                getattr(self, name)
        for by in () if self._can_run_again else _GROUPINGS:
            with suppress(ValueError):
                self._scores_by(by)
        return {name: value for name, value in vars(self).items() if name not in ("_run", "frame", "weights")}

    @cached_property
    def _forecasts(self) -> "_native._Table":
        return self._run.forecasts()

    @cached_property
    def _weights(self) -> "_native._Table":
        return self._run.weights()

    @cached_property
    def _texts(self) -> tuple[str, str]:
        return self._run.summary()

    @cached_property
    def _report(self) -> str:
        return self._run.report()

    @cached_property
    def _learned(self) -> bytes:
        if "state" in self._options:
            return self._run.state()
        self._tables.check_unchanged()
        return _native.learned(self._tables.native(), self._options)

    def _scores_by(self, by: tuple[str, ...]) -> "_native._Table":
        if by not in self._score_tables:
            self._score_tables[by] = self._run.scores(list(by))
        return self._score_tables[by]

    def _table(self, table: "_native._Table") -> Any:
        keys, rows, numbers = table
        if self._source is None:
            return {**dict(keys), **dict(numbers)}
        return _frames.extended(_frames.picked(self._source, [name for name, _ in keys], rows), dict(numbers))

    @cached_property
    def _columns(self) -> dict[str, Floats]:
        """The combined columns; for a wide frame, with a value for each of its rows."""
        _, rows, numbers = self._forecasts
        columns = {name: values for name, values in numbers if name in self._names}
        if self._source is not None and self._is_wide:
            count = len(next(iter(self._source.values())) if isinstance(self._source, Mapping) else self._source)
            for name, values in columns.items() if count > len(rows) else ():
                columns[name] = np.full(count, np.nan)
                columns[name][rows] = values
        return columns

    @property
    def combined(self) -> Floats:
        """The combined forecast for each row of `frame`; NaN where no expert made one."""
        return self._columns[self._names[0]]

    @cached_property
    def frame(self) -> Any:
        """The input frame with `combined` added, and the ends of any intervals, such as `combined-lo-80`.

        A long table gives a row for each round. A path gives a dict of columns.
        """
        if self._source is not None and self._is_wide:
            return _frames.extended(self._source, self._columns)
        return self._table(self._forecasts)

    @cached_property
    def weights(self) -> Any:
        """A frame of the keys, each expert's weight and `offset`: combined = Σ weight × forecast + offset."""
        return self._table(self._weights)

    @cached_property
    def summary(self) -> Summary:
        """All the fields, as a dict."""
        return Summary(parsed(self._texts[0]))

    def score_table(self, by: _ScoreKey | str | Sequence[_ScoreKey] = "series") -> Any:
        """A frame of each forecaster's MAE, RMSE, bias, WAPE, MASE, RMSSE, WIS and coverage.

        Args:
            by: What its rows are for: "series", "horizon", a list of both, or "all".
        """
        keys, rows, numbers = self._scores_by(tuple(sorted(by.split(",") if isinstance(by, str) else by)))
        counts = {name: values.astype(np.int64) for name, values in numbers if name in ("horizon", "rows")}
        series, names = [name for name, _ in keys[:-2]], dict(keys[-2:])
        if self._source is None:
            return {**dict(keys), **dict(numbers), **counts}
        frame = _frames.picked(self._source, series, rows)
        if _frames.library(frame) == "pandas":
            frame = _frames.without_index(frame, series)
        return _frames.extended(frame, {**names, **dict(numbers), **counts})

    def predict(self, future: Any) -> "Combined":
        """Combines later forecasts with what was learned, as one run over the backtest and them would.

        It learns nothing, so it can be called again. Outcomes in `future` are only scored. If the backtest was a path,
        the first call reads it again.

        Args:
            future: The same models' forecasts for times after the backtest, in any form that `combine` takes. It needs
                no outcomes and no cutoffs.

        Returns:
            A result for those rows alone. Its `frame` has `combined`, and intervals if the backtest had `level`.

        >>> result = combine({"y": [10, 11], "a": [10, 11], "b": [14, 15]}, rule="mlpol")
        >>> result.predict({"a": [12], "b": [16]}).combined.tolist()
        [12.0]
        """
        tables = Tables(future)
        options = {name: value for name, value in self._options.items() if name in _FOR_PREDICTING}
        run = _native.predict(tables.native(), self._learned, options)
        warn(run.warnings())
        if lacking := [name for name in self._names if name not in run.result_names()]:
            warn([f"the future lacks intervals or quantiles that the models had, so there is no {', '.join(lacking)}"])
        return Combined(run, tables, options, self._learned)
