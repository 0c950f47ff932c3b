"""Combining on Spark. Needs the extra `spark`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hedgerow import _combine, _frames, _native
from hedgerow._results import warn

_UNDISTRIBUTED = {
    "state": "a state is one file on one machine",
    "outcomes": "join the outcomes to the frame first",
    **dict.fromkeys(["output", "weights", "scores", "report"], "write the frame that is returned"),
}
_SAMPLED_ROWS = 1000
_LAST_PASS = 2
_BUCKET = "_hedgerow_bucket"
_SUM_KEYS = ["clock", "pool", "level", "time", "place"]


def combine(frame: Any, by: str | Sequence[str] | None = None, *, buckets: int | None = None, **options: Any) -> Any:
    """Adds `combined` to a Spark frame with a column for each expert, bit for bit as `hedgerow.combine` would.

    Whole series are hashed into `buckets`, by default four for each core, and each bucket is one call that must fit in
    a worker's memory. Spark keeps no order of rows, so the frame needs a time column. Where series learn from each
    other, this call already reads the frame, so cache one that is costly to compute.
    """
    from pyspark.sql import functions, types

    for option, reason in _UNDISTRIBUTED.items():
        if options.get(option):
            raise ValueError(f"{option} cannot be distributed: {reason}")
    # The roles are fixed from a sample, so that every bucket has the same ones.
    sample = _combine.combine(frame.limit(_SAMPLED_ROWS).toArrow(), by=by, **options)
    columns = sample.summary.columns
    # Classes have one learner for all series, which no two buckets can share.
    together = columns["class"] is not None and (sample.summary.pool or not columns.by)
    if not (columns.by or together) or columns.time is None or columns.model is not None:
        raise ValueError(
            "on Spark, a frame needs series columns (by=), a time column (time=) and a column for each expert"
        )
    roles = {role: columns[role] for role in ("target", "time", "by", "cutoff", "quantile")}
    options = {**options, **roles, "experts": sample.summary.experts, "threads": 1}
    added = list(sample._columns)
    frame = frame.drop(*added)
    # applyInArrow looks columns up unquoted, which fails on a name such as Naive-lo-99.5. So they go by their numbers.
    names = [*frame.columns, *added]
    numbers = [f"c{number}" for number in range(len(names))]
    numbered = frame.toDF(*numbers[: len(frame.columns)])
    added_fields = (types.StructField(name, types.DoubleType()) for name in numbers[len(frame.columns) :])
    schema = types.StructType([*numbered.schema, *added_fields])

    count = 1 if together else buckets or _default_buckets(frame.sparkSession)
    keys = (numbers[names.index(name)] for name in columns.by or [columns.time])
    # Left to itself, Spark may merge the buckets into fewer tasks than there are cores.
    grouped = (
        numbered.withColumn(_BUCKET, functions.pmod(functions.xxhash64(*keys), functions.lit(count)))
        .repartition(count, _BUCKET)
        .groupBy(_BUCKET)
    )

    def named(table: Any) -> Any:
        return table.drop_columns(_BUCKET).rename_columns(names[: table.num_columns - 1])

    sums = np.empty((0, len(_SUM_KEYS) + 1), np.int64)

    def part(table: Any, step: int) -> tuple[_native.Combined, NDArray[np.int64]]:
        return _native.combine_part(_frames.native(named(table)), step, sums, options)

    # Intervals are calibrated on forecasts that use the sums of the first pass.
    passes = 2 if len(added) > 1 or columns.quantile else 1
    for step in range(passes if sample.summary.pool and not together else 0):
        sums = np.concatenate([sums, _summed(grouped, partial(part, step=step))])

    def combine_bucket(table: Any) -> Any:
        run, _ = part(table, _LAST_PASS)
        warn(run.warnings())
        return _combine.Combined(run, named(table)).frame.select(names).rename_columns(numbers)

    return grouped.applyInArrow(combine_bucket, schema).toDF(*names)


def _summed(grouped: Any, part: Callable[[Any], tuple[object, NDArray[np.int64]]]) -> NDArray[np.int64]:
    """The evidence of all buckets. It is whole numbers, so the order in which Spark adds them does not matter."""
    import pyarrow

    fields = [*_SUM_KEYS, "value"]

    def of_bucket(table: Any) -> Any:
        return pyarrow.table(dict(zip(fields, part(table)[1].T, strict=True)))

    parts = grouped.applyInArrow(of_bucket, ", ".join(f"{name} long" for name in fields))
    total = parts.groupBy(*_SUM_KEYS).sum("value").toArrow().sort_by([(key, "ascending") for key in _SUM_KEYS])
    if len(total["clock"].unique()) > 1:
        raise ValueError("some series have whole numbers as times and others have not; write all times in one way")
    return np.column_stack([column.to_numpy() for column in total.columns]).astype(np.int64, order="C")


def _default_buckets(session: Any) -> int:
    # Spark Connect has no context to ask for the number of cores.
    context = getattr(session, "sparkContext", None)
    return 4 * int(context.defaultParallelism) if context else int(session.conf.get("spark.sql.shuffle.partitions"))
