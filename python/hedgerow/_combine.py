"""Combining the forecasts in a table."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from hedgerow import _frames, _native
from hedgerow._frames import Floats
from hedgerow._results import Fields, Report, fields, warn


class Combined:
    """What `combine` returns. Weights, scores and plots are worked out when they are first asked for."""

    def __init__(self, run: _native.Combined, source: Any) -> None:
        self._run, self._source = run, source

    def _table(self, table: "_native._Table") -> Any:
        keys, rows, numbers = table
        if self._source is None:
            return {**dict(keys), **dict(numbers)}
        return _frames.extended(_frames.picked(self._source, [name for name, _ in keys], rows), dict(numbers))

    @cached_property
    def _forecasts(self) -> "_native._Table":
        return self._run.forecasts()

    @cached_property
    def _columns(self) -> dict[str, Floats]:
        """The combined columns; for a wide frame, with a value for each of its rows."""
        _, rows, numbers = self._forecasts
        names = self._run.result_names()
        columns = {name: values for name, values in numbers if name in names}
        if self._source is not None and self._run.is_wide():
            count = len(next(iter(self._source.values())) if isinstance(self._source, Mapping) else self._source)
            for name, values in columns.items() if count > len(rows) else ():
                columns[name] = np.full(count, np.nan)
                columns[name][rows] = values
        return columns

    @property
    def combined(self) -> Floats:
        """The combined forecast for each row of `frame`; NaN where no expert made one."""
        return self._columns[self._run.result_names()[0]]

    @cached_property
    def frame(self) -> Any:
        """The input frame with `combined` added, and the ends of any intervals.

        A long table gives a row for each round. A path gives a dict of columns.
        """
        if self._source is not None and self._run.is_wide():
            return _frames.extended(self._source, self._columns)
        return self._table(self._forecasts)

    @cached_property
    def weights(self) -> Any:
        """A frame of the keys, each expert's weight and `offset`: combined = Σ weight × forecast + offset."""
        return self._table(self._run.weights())

    @cached_property
    def _summary(self) -> tuple[str, str]:
        return self._run.summary()

    @cached_property
    def summary(self) -> Fields:
        """Everything that `hedgerow combine --json` prints."""
        return fields(self._summary[0])

    @property
    def scores(self) -> Fields:
        """`combined`, `mean`, `median`, `best_expert` and `best_convex`; under square loss, each is an RMSE."""
        scores: Fields = self.summary["scores"]
        return scores

    @property
    def verdict(self) -> Fields:
        """Whether combining helped: `word`, `against`, `share` and `interval`."""
        verdict: Fields = self.summary["verdict"]
        return verdict

    def score_table(self, by: str | Sequence[str] = "series") -> Any:
        """A frame of each forecaster's MAE, RMSE, bias, WAPE, MASE, RMSSE, WIS and coverage.

        `by` is "series", "horizon", a list of both, or "all".
        """
        keys, rows, numbers = self._run.scores(by.split(",") if isinstance(by, str) else list(by))
        counts = {name: values.astype(np.int64) for name, values in numbers if name in ("horizon", "rows")}
        series, names = [name for name, _ in keys[:-2]], dict(keys[-2:])
        if self._source is None:
            return {**dict(keys), **dict(numbers), **counts}
        frame = _frames.picked(self._source, series, rows)
        if _frames.library(frame) == "pandas":
            frame = frame.reset_index(drop=not set(series) & set(frame.index.names))
        return _frames.extended(frame, {**names, **dict(numbers), **counts})

    def plot(self) -> Report:
        """The report."""
        return Report(self._run.report())

    def __repr__(self) -> str:
        return self._summary[1].rstrip()


def combine(table: Any, *, outcomes: Any = None, **options: Any) -> Combined:
    """Combines competing forecasts, each row from earlier rows only.

    `table` is a pandas, Polars or Arrow frame, a dict of columns or a path. It may also be a list of them, such as
    a backtest and the forecasts that follow it. `outcomes` is a table of outcomes that are kept apart.
    The other options are those of `hedgerow combine`, such as `target`, `by`, `horizon`, `rule`, `level` and `state`.
    `--class` is `class_`.

    >>> result = combine({"y": [10, 11, 12], "a": [10, 11, 12], "b": [14, 15, 16]}, rule="mlpol")
    >>> result.combined.tolist()
    [12.0, 11.0, 12.0]
    >>> result.scores.mean
    2.0
    """
    tables = list(table) if isinstance(table, list | tuple) else [table]
    source = None
    if not all(map(_frames.is_path, tables)):
        source = _frames.aligned(tables[0]) if len(tables) == 1 else _frames.stacked(tables)
        tables = [_frames.with_index(source)]
    outcomes = _frames.aligned(outcomes)
    if _frames.library(outcomes) == "pandas":
        outcomes = outcomes if hasattr(outcomes, "columns") else outcomes.to_frame(options.get("target", "y"))
        if outcomes.shape[1] == 1 and outcomes.index.dtype.kind in "iu" and outcomes.index.name is None:
            _frames.check_aligned(source, outcomes)
    run = _native.combine(tables, None if outcomes is None else _frames.with_index(outcomes), options)
    warn(run.warnings())
    return Combined(run, source)
