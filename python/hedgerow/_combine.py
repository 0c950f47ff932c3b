"""Combining the forecasts in a table."""

import datetime
from collections.abc import Iterable
from typing import Any, Literal, SupportsIndex

from hedgerow import _frames, _native
from hedgerow._combined import Combined
from hedgerow._options import (
    AnyLoss,
    AnyRule,
    DateOrder,
    DecimalMark,
    FilePath,
    Levels,
    Name,
    Names,
    Prior,
    Range,
    Switch,
    Tuning,
    frozen,
    given,
)
from hedgerow._results import warn
from hedgerow._tables import Tables


def combine(
    table: Any,
    *,
    target: Name | None = None,
    time: Names | None = None,
    by: Names | None = None,
    cutoff: Name | None = None,
    horizon: SupportsIndex | str | datetime.timedelta | None = None,
    experts: Names | None = None,
    ignore: Names | None = None,
    baseline: Names | None = None,
    level: Levels | None = None,
    rule: AnyRule | None = None,
    loss: AnyLoss | None = None,
    pool: Switch | None = None,
    no_pool: Switch = False,
    prior: Prior | None = None,
    no_gradient: Switch = False,
    learning_rate: float | None = None,
    tuning: Tuning | None = None,
    range: Range | None = None,
    share: float | None = None,
    penalty: float | None = None,
    discount: float | None = None,
    outcomes: Any = None,
    outcome_time: Names | None = None,
    model: Name | None = None,
    value: Name | None = None,
    fold: Name | None = None,
    quantile: Name | None = None,
    class_: Name | None = None,
    event: Names | None = None,
    strict: Switch = False,
    latest: Switch = False,
    state: FilePath | None = None,
    window: int | None = None,
    allow_jump: Switch = False,
    season: int | None = None,
    oracle: Literal["convex", "linear"] | Iterable[str] | None = None,
    switches: int | None = None,
    output: FilePath | None = None,
    keep: Switch = False,
    weights: FilePath | None = None,
    scores: FilePath | None = None,
    scores_by: Literal["series", "horizon", "all"] | Iterable[str] | None = None,
    report: FilePath | None = None,
    report_series: Names | None = None,
    dates: DateOrder | None = None,
    decimal: DecimalMark | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    threads: int | None = None,
    seed: int | None = None,
    time_limit: float | None = None,
) -> Combined:
    """Combines competing forecasts. Each row is forecast from the outcomes that were known before it.

    Give it a backtest: a column for each model, the outcome `y`, a time and, for several series, their ids. The output
    of statsforecast's or mlforecast's `cross_validation` goes in as it is, and so does a dict of sktime's Series. Print
    the result to see whether combining helped, and call its `predict` on the models' forecasts of the future.

    >>> result = combine({"y": [10, 11, 12], "a": [10, 11, 12], "b": [14, 15, 16]}, rule="mlpol")
    >>> result.combined.tolist(), result.scores.mean
    ([12.0, 11.0, 12.0], 2.0)
    >>> result.predict({"a": [13], "b": [17]}).frame["combined"].tolist()
    [13.0]

    Args:
        table: A pandas, Polars, Arrow or DuckDB table, a dict of columns, or the path of a file or a forecast hub. A
            list of them is stacked. The levels of a pandas index count as columns.
        target: The column of outcomes. By default `y`.
        time: The time that a row forecasts. By default `time`, `ds` or `date`, or else the only column of dates.
        by: The columns that tell series apart. By default `series` or `unique_id`.
        cutoff: The last time whose outcome was known when the row was forecast. By default `cutoff`. A backtest that
            forecasts several steps at once needs this, `horizon` or `fold`.
        horizon: With no cutoffs, how far ahead the forecasts were made: a number of rows, a duration such as "1d", or
            the name of a column of steps. By default 1.
        experts: The columns of forecasts. By default every other numeric one.
        ignore: Columns, or the models of a long table, to leave out.
        baseline: A model to judge against, such as the one in use today. It is left out of the combination.
        level: Coverages, such as [80, 95], for intervals from the combination's past errors. Where the models bring
            intervals or quantiles of their own, those are combined, and this is not needed.
        rule: How weights are learned. By default "auto", which needs no tuning. Others are "mlpol", "boa", "mlprod",
            "mlewa", "hedge", "fixed-share", "ogd", "ridge", "leader", "inverse-error", "mean", "median" or a `Rule`.
        loss: What to minimise: "square" (the default, or "mse"), "absolute" ("mae"), "percentage" ("mape"),
            "pinball:0.9", "expectile:0.9", "log" or a `Loss`.
        pool: Whether series learn from each other. By default they do under "auto", and under no other rule.
        no_pool: The same as `pool=False`.
        prior: Starting weights by name. An expert that is not named has 1.
        no_gradient: Take regrets from the loss itself, and not from its slope.
        learning_rate: A fixed rate for "hedge" or "fixed-share".
        tuning: How "hedge" sets its rate, as in `hedge`. The result's `regret` then has the bound that applies.
        range: For a tuning, what every forecast and outcome lies within. By default 0 and 1, if it needs a range.
        share: The share of weight that "fixed-share" hands back each round.
        penalty: A fixed penalty for "ridge".
        discount: A factor, such as 0.99, that fades the past each round. Not for "auto", which does so unasked.
        outcomes: A table or Series of outcomes that are kept apart from the forecasts.
        outcome_time: Its column of times, if that has another name.
        model: In a long table, the column that names the expert. By default `model` or `model_id`.
        value: In a long table, the column of forecasts. By default `value`, `forecast`, `prediction` or `yhat`.
        fold: A column that numbers a backtest's windows, each forecast from just before its first time.
        quantile: The column with each row's quantile level. By default `quantile` or `tau`.
        class_: For probabilities, the column that names the row's class.
        event: Columns that tell apart the rows of one series and time, such as the day's matches.
        strict: Guess no role, and use only the columns that are named.
        latest: Keep only the newest cutoff's forecasts.
        state: A file to continue from, if it exists, and to save to. That makes a daily job.
        window: How many recent rounds the state remembers. By default 64.
        allow_jump: Let the state's time leap far ahead, which is otherwise taken for a slip.
        season: MASE and RMSSE compare with the outcome from this many times before. By default 1.
        oracle: Also score the best "convex" or "linear" mix in hindsight, whatever that costs.
        switches: Also score the best sequence of experts with at most this many switches.
        output: Write the keys, the outcome and `combined` to this CSV or Parquet file.
        keep: Keep all input columns in that file.
        weights: Write each row's weights to this file.
        scores: Write the table of scores to this file.
        scores_by: What the rows of that file are for. By default "series".
        report: Write the report to this HTML file.
        report_series: The series that the report holds; * stands for any text. By default as many as fit.
        dates: How to read dates such as 01/02/2024.
        decimal: A file's decimal mark. By default it is found from the file.
        encoding: A file's text encoding. By default it is found from the file.
        sheet: The worksheet of an Excel file.
        threads: How many threads to use. By default one for each core.
        seed: Has no effect, since nothing here is random.
        time_limit: Seconds after which to give up with TimeoutError.

    Raises:
        ValueError: If the data cannot be used. The message names the row, counted from 0, and the remedy.
    """
    options = frozen(given(locals(), "table", "outcomes"))
    tables = Tables(table, outcomes, "y" if target is None else target)
    options = _frames.with_labels(options, tables.frame)
    if by is None and not strict and event is None and class_ is None and (keys := tables.shared_series()):
        options["by"] = keys
    run = _native.combine(tables.native(), options)
    warn(run.warnings())
    return Combined(run, tables, options)
