"""Combining on Spark. Needs the extra `spark`."""

from collections.abc import Sequence
from typing import Any

from hedgerow import _combine

_UNDISTRIBUTED = {
    "pool": "series in different buckets cannot learn from each other",
    "state": "a state is one file on one machine",
    "outcomes": "join the outcomes to the frame first",
    **dict.fromkeys(["output", "weights", "report"], "write the frame that is returned"),
}
_SAMPLED_ROWS = 1000
_BUCKET = "_hedgerow_bucket"


def combine(frame: Any, by: str | Sequence[str] | None = None, *, buckets: int | None = None, **options: Any) -> Any:
    """Adds `combined` to a Spark frame with a column for each expert, bit for bit as `hedgerow.combine` would.

    Whole series are hashed into `buckets`, by default four for each core, and each bucket is one call that must fit in
    a worker's memory. Spark keeps no order of rows, so the frame needs a time column.
    """
    from pyspark.sql import functions, types

    for option, reason in _UNDISTRIBUTED.items():
        if options.get(option):
            raise ValueError(f"{option} cannot be distributed: {reason}")
    # The roles are fixed from a sample, so that every bucket has the same ones.
    sample = _combine.combine(frame.limit(_SAMPLED_ROWS).toArrow(), by=by, **options)
    columns = sample.summary.columns
    if not columns.by or columns.time is None or columns.model is not None:
        raise ValueError(
            "on Spark, a frame needs series columns (by=), a time column (time=) and a column for each expert"
        )
    options = {**options, "by": columns.by, "time": columns.time, "experts": sample.summary.experts, "threads": 1}
    added = [name for name in sample.frame.column_names if name.partition("-")[0] == "combined"]
    frame = frame.drop(*added)
    schema = types.StructType([*frame.schema, *(types.StructField(name, types.DoubleType()) for name in added)])

    def combine_bucket(table: Any) -> Any:
        return _combine.combine(table.drop_columns(_BUCKET), **options).frame

    count = buckets or 4 * int(
        frame.sparkSession.conf.get("spark.default.parallelism", None)
        or frame.sparkSession.sparkContext.defaultParallelism
    )
    bucket = functions.pmod(functions.xxhash64(*(frame[f"`{name}`"] for name in columns.by)), functions.lit(count))
    # Left to itself, Spark may merge the buckets into fewer tasks than there are cores.
    return (
        frame.withColumn(_BUCKET, bucket)
        .repartition(count, _BUCKET)
        .groupBy(_BUCKET)
        .applyInArrow(combine_bucket, schema)
    )
