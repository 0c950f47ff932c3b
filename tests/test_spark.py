"""A real local Spark."""

import os
import sys

import hedgerow as hr
import numpy as np
import panels
import pytest
from pyspark.sql import SparkSession


@pytest.fixture(scope="module")
def spark():
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {"spark.ui.enabled": "false", "spark.driver.bindAddress": "127.0.0.1", "spark.driver.host": "127.0.0.1"}
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.mark.parametrize(
    "frame",
    [panels.wide(series=60, gaps=0.1), panels.windows(series=9), panels.quantiles(series=5)],
    ids=["wide", "windows", "quantiles"],
)
def test_shuffled_rows_match_the_command_line(cli, spark, frame):
    frame = frame.rename(columns={"series": "store", "unique_id": "store"}).assign(
        label=[f"r{row:05}" for row in range(len(frame))]
    )
    result = hr.spark.combine(
        spark.createDataFrame(frame.sample(frac=1, random_state=0)).repartition(3), by="store"
    ).toPandas()
    assert list(result) == [*frame, "combined"]
    np.testing.assert_array_equal(result.sort_values("label").combined, cli.combine(frame, "--by", "store").combined)


@pytest.mark.parametrize("options", [{"pool": False}, {"rule": "mlpol", "pool": True, "horizon": 2}, {"buckets": 1}])
def test_pooling_has_the_bits_of_one_machine(spark, options):
    frame = panels.wide(series=20, gaps=0.2).assign(a=lambda frame: frame.a.where(frame.series < "s15"))
    result = (
        hr.spark.combine(spark.createDataFrame(frame), **options)
        .toPandas()
        .merge(frame[["series", "time"]].reset_index())
    )
    expected = hr.combine(frame, **{key: value for key, value in options.items() if key != "buckets"}).combined
    np.testing.assert_array_equal(result.sort_values("index").combined, expected)


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (panels.windows(series=9), {"level": [80, 95]}),
        (panels.classes(), {"class_": "result", "by": "match"}),
        (panels.classes(), {"class_": "result", "by": "match", "pool": False}),
    ],
)
def test_intervals_and_classes_have_the_bits_of_one_machine(spark, frame, options):
    frame = frame.assign(label=[f"r{row:05}" for row in range(len(frame))])
    result = hr.spark.combine(spark.createDataFrame(frame), **options).toPandas().sort_values("label")
    expected = hr.combine(frame, **options).frame
    np.testing.assert_array_equal(result.filter(like="combined"), expected.filter(like="combined"))


def test_what_cannot_be_distributed_is_refused(spark):
    frame = spark.createDataFrame(panels.wide(series=2))
    for options in ({"weights": "w.csv"}, {"state": "s"}):
        with pytest.raises(ValueError, match="cannot be distributed"):
            hr.spark.combine(frame, **options)
    with pytest.raises(ValueError, match="time column"):
        hr.spark.combine(frame.drop("time"))


def test_names_may_hold_dots(spark):
    frame = panels.wide(series=3).rename(columns={"series": "store.id"})
    frame = frame[["store.id", "time", "y"]].assign(
        **{"m-lo-99.5": frame.y - 1, "m": frame.y, "m-hi-99.5": frame.y + 2}
    )
    result = hr.spark.combine(spark.createDataFrame(frame), by="store.id").toPandas()
    expected = hr.combine(frame, by="store.id").frame
    assert result.sort_values(["store.id", "time"]).to_dict("list") == expected.sort_values(
        ["store.id", "time"]
    ).to_dict("list")
