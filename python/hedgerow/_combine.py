"""Combining the forecasts in a table."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from hedgerow import _frames, _native
from hedgerow._frames import Floats
from hedgerow._native import TIMES
from hedgerow._results import Fields, Report, fields, warn


def is_combined(name: str) -> bool:
    """Whether a column is the combined forecast, or the end of one of its intervals."""
    return name.partition("-")[0] == "combined"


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
        columns = {name: values for name, values in numbers if is_combined(name)} or dict(numbers[-1:])
        if self._source is not None and self._run.is_wide():
            count = len(next(iter(self._source.values())) if isinstance(self._source, Mapping) else self._source)
            for name, values in columns.items() if count > len(rows) else ():
                columns[name] = np.full(count, np.nan)
                columns[name][rows] = values
        return columns

    @property
    def combined(self) -> Floats:
        """The combined forecast for each row of `frame`; NaN where no expert made one."""
        return next(iter(self._columns.values()))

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

    def plot(self) -> Report:
        """The report."""
        return Report(self._run.report())

    def __repr__(self) -> str:
        return self._summary[1].rstrip()


def with_index(table: Any, options: dict[str, Any]) -> Any:
    """A table for the compiled module. A pandas index may hold keys, or be the time if nothing else is."""
    if _frames.library(table) != "pandas":
        return _frames.native(table)
    given = [
        options.get(option) for option in ("time", "by", "cutoff", "quantile", "model", "event", "class_", "class")
    ]
    named = [str(name).lower() for names in given for name in (names if isinstance(names, list | tuple) else [names])]
    levels = _frames.index_levels(table, [*named, *TIMES, "series", "unique_id", "cutoff", "quantile", "tau"])
    dated = [
        name for name, values in levels.items() if values.dtype.kind == "M" or str(values.dtype).startswith("period")
    ]
    if len(dated) == 1 and not any(str(name).lower() in TIMES for name in [*table.columns, *levels]) and not given[0]:
        levels["__index_level_dated__"] = levels.pop(dated[0]) if dated[0].lower() not in named else levels[dated[0]]
    return _frames.native(table, levels)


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
        source = tables[0] if len(tables) == 1 else _frames.stacked(tables)
        tables = [with_index(source, options)]
    if _frames.library(outcomes) == "pandas":
        outcomes = outcomes if hasattr(outcomes, "columns") else outcomes.to_frame(options.get("target", "y"))
        if outcomes.shape[1] == 1 and outcomes.index.dtype.kind in "iu" and outcomes.index.name is None:
            _frames.check_aligned(source, outcomes)
    run = _native.combine(tables, None if outcomes is None else with_index(outcomes, options), options)
    warn(run.warnings())
    return Combined(run, source)
