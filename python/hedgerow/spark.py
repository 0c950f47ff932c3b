"""Combining on Spark. Needs the extra `spark`."""

import builtins
import datetime
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hedgerow import _native
from hedgerow._combined import Combined
from hedgerow._options import AnyLoss, AnyRule, DateOrder, Levels, Names, Prior, Range, Switch, Tuning, frozen, given
from hedgerow._results import warn
from hedgerow._tables import Tables

_UNDISTRIBUTED = {
    "state": "a state is one file on one machine",
    "outcomes": "join the outcomes to the frame first",
    **dict.fromkeys(["output", "weights", "scores", "report"], "write the frame that is returned"),
}
_SAMPLED_ROWS = 1000
_LAST_PASS = 2
_BUCKET = "_hedgerow_bucket"
_SUM_KEYS = ["clock", "pool", "level", "time", "place"]
_SPARKS_PARTITIONS = 200


def combine(
    frame: Any,
    by: Names | None = None,
    *,
    buckets: int | None = None,
    target: str | None = None,
    time: Names | None = None,
    cutoff: str | None = None,
    horizon: int | str | datetime.timedelta | None = None,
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
    model: str | None = None,
    value: str | None = None,
    fold: str | None = None,
    quantile: str | None = None,
    class_: str | None = None,
    event: Names | None = None,
    strict: Switch = False,
    dates: DateOrder | None = None,
    state: None = None,
    outcomes: None = None,
    output: None = None,
    weights: None = None,
    scores: None = None,
    report: None = None,
) -> Any:
    """Combines the forecasts in a Spark frame, bit for bit as `hedgerow.combine` would, and returns a Spark frame.

    A frame with a column for each expert gets `combined` added. A long one gives a row for each round. Spark keeps no
    order of rows, so the frame needs a time column. Where series learn from each other, this call already reads the
    frame, so cache one that is costly to compute.

    Args:
        frame: A Spark frame, classic or through Spark Connect.
        buckets: Whole series are hashed into this many calls, each of which must fit in a worker's memory. By default
            four for each core or, through Spark Connect, `spark.sql.shuffle.partitions`.
        by, target, time, cutoff, horizon, experts, ignore, baseline, level, rule, loss, pool, no_pool, prior,
            no_gradient, learning_rate, tuning, range, share, penalty, discount, model, value, fold, quantile, class_,
            event, strict, dates: As in `hedgerow.combine`.
        state, outcomes, output, weights, scores, report: These cannot be distributed, and are refused.
    """
    options = frozen(given(locals(), "frame", "buckets"))
    from pyspark.sql import functions, types

    for option in _UNDISTRIBUTED.keys() & options.keys():
        raise ValueError(f"{option}= cannot be distributed: {_UNDISTRIBUTED[option]}")
    # applyInArrow looks columns up unquoted, which fails on a name such as Naive-lo-99.5. So they go by their numbers.
    names = frame.columns
    numbered = frame.toDF(*_numbers(names))

    # The roles are fixed from a sample, so that every bucket has the same ones. It may lack a long table's models.
    sums = np.empty((0, len(_SUM_KEYS) + 1), np.int64)
    rows, models = numbered.limit(_SAMPLED_ROWS).toArrow().rename_columns(names), _named_models(options)

    def part(table: Any, step: int = _LAST_PASS) -> tuple[Combined, NDArray[np.int64]]:
        run, evidence = _native.combine_part(table, (step, sums, models), options)
        return Combined(run, Tables(table), options), evidence

    sample = part(rows)[0]
    if sample.columns.model is not None:
        column = functions.col(f"c{names.index(sample.columns.model)}").cast("string")
        models = [row[0] for row in numbered.select(column).dropna().distinct().collect()]
        sample = part(rows)[0]
    columns = sample.columns
    # Classes have one learner for all series, which no two buckets can share.
    together = columns.class_ is not None and (sample.pool or not columns.by)
    if not (columns.by or together) or columns.time is None:
        raise ValueError("on Spark, a frame needs series columns (by=) and a time column (time=)")
    roles = {role: columns[role] for role in ("target", "time", "by", "cutoff", "quantile", "model", "value")}
    options = {**roles, **options, "experts": sample.experts, "threads": 1}

    result_types = sample.frame.schema
    own_types = {name: field.dataType for name, field in zip(names, numbered.schema, strict=True)}
    added = sample._names
    kinds = (types.DoubleType() if _is_double(own) else own_types[own.name] for own in result_types)
    schema = types.StructType(list(map(types.StructField, _numbers(result_types.names), kinds)))

    count = 1 if together else buckets or _default_buckets(frame.sparkSession)
    keys = (f"c{names.index(name)}" for name in columns.by or [names[0]])
    # Left to itself, Spark may merge the buckets into fewer tasks than there are cores.
    grouped = (
        numbered.withColumn(_BUCKET, functions.pmod(functions.xxhash64(*keys), functions.lit(count)))
        .repartition(count, _BUCKET)
        .groupBy(_BUCKET)
    )

    def named(table: Any) -> Any:
        return table.drop_columns(_BUCKET).rename_columns(names)

    def evidence(table: Any, step: int) -> NDArray[np.int64]:
        return part(named(table), step)[1]

    # Intervals are calibrated on forecasts that use the sums of the first pass.
    passes = 2 if len(added) > 1 or columns.quantile else 1
    for step in builtins.range(passes if sample.pool and not together else 0):
        sums = np.concatenate([sums, _summed(grouped, partial(evidence, step=step))])

    def combine_bucket(table: Any) -> Any:
        combined = part(named(table))[0]
        warn(combined._run.warnings())
        # Spark sends timestamps in the session's zone, and takes them back only in the sample's.
        result = combined.frame.select(result_types.names).cast(result_types)
        return result.rename_columns(_numbers(result_types.names))

    return grouped.applyInArrow(combine_bucket, schema).toDF(*result_types.names)


def _numbers(names: list[str]) -> list[str]:
    return [f"c{number}" for number in range(len(names))]


def _is_double(field: Any) -> bool:
    return bool(field.type == "double")


def _named_models(options: dict[str, Any]) -> list[str]:
    lists = (options.get(name, ()) for name in ("experts", "ignore", "baseline", "prior"))
    return [str(name).split("=")[0] for own in lists for name in (own.split(",") if isinstance(own, str) else own)]


def _summed(grouped: Any, evidence: Callable[[Any], NDArray[np.int64]]) -> NDArray[np.int64]:
    """The evidence of all buckets. It is whole numbers, so the order in which Spark adds them does not matter."""
    import pyarrow

    fields = [*_SUM_KEYS, "value"]

    def of_bucket(table: Any) -> Any:
        return pyarrow.table(dict(zip(fields, evidence(table).T, strict=True)))

    parts = grouped.applyInArrow(of_bucket, ", ".join(f"{name} long" for name in fields))
    total = parts.groupBy(*_SUM_KEYS).sum("value").toArrow().sort_by([(key, "ascending") for key in _SUM_KEYS])
    if len(total["clock"].unique()) > 1:
        raise ValueError("some series have whole numbers as times and others have not; write all times in one way")
    return np.column_stack([column.to_numpy() for column in total.columns]).astype(np.int64, order="C")


def _default_buckets(session: Any) -> int:
    # Spark Connect has no context to ask for the number of cores.
    context = getattr(session, "sparkContext", None)
    if context:
        return 4 * int(context.defaultParallelism)
    partitions = str(session.conf.get("spark.sql.shuffle.partitions"))
    return int(partitions) if partitions.isdigit() else _SPARKS_PARTITIONS
