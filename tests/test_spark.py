"""A real local Spark."""

import os
import subprocess
import sys
from types import SimpleNamespace

import hedgerow as hr
import numpy as np
import pandas as pd
import panels
import pyarrow as pa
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


@pytest.mark.parametrize("zone", ["Etc/UTC", "America/New_York"])
def test_timestamps_in_any_zone(spark, zone):
    frame = panels.wide(series=3, rounds=60)
    frame = frame.assign(time=pd.Timestamp("2024-11-02", tz="UTC") + pd.to_timedelta(frame.time, "h"))
    spark.conf.set("spark.sql.session.timeZone", zone)
    result = hr.spark.combine(spark.createDataFrame(pa.table(frame)), horizon="3h", pool=False).toArrow().to_pandas()
    spark.conf.unset("spark.sql.session.timeZone")
    result = result.sort_values(["series", "time"])
    assert list(result.time) == list(frame.time)
    np.testing.assert_array_equal(result.combined, hr.combine(frame, horizon="3h", pool=False).combined)


def test_a_long_table_whose_sample_and_buckets_lack_models(spark):
    frame = panels.wide(series=40).assign(d=lambda frame: frame.a + 1, e=lambda frame: frame.b - 1)
    long = frame.melt(["series", "time", "y"], var_name="model").query("model != 'c' or series == series.max()")
    options = {"level": 80, "ignore": "d", "prior": {"e": 2}}
    result = hr.spark.combine(spark.createDataFrame(long), **options).toPandas().sort_values(["series", "time"])
    expected = hr.combine(long, **options).frame.sort_values(["series", "time"])
    pd.testing.assert_frame_equal(result.reset_index(drop=True), expected.reset_index(drop=True), check_exact=True)


def test_partitions_may_be_auto():
    for setting, buckets in [("auto", 200), ("12", 12)]:
        session = SimpleNamespace(conf={"spark.sql.shuffle.partitions": setting})
        assert hr.spark._default_buckets(session) == buckets


def test_spark_connect():
    script = """
import hedgerow as hr, numpy as np, panels
from pyspark.sql import SparkSession
settings = {
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false", "spark.sql.shuffle.partitions": 3,
    "spark.sql.session.timeZone": "Asia/Tokyo",
}
spark = SparkSession.builder.remote("local[2]").config(map=settings).getOrCreate()
frame = panels.windows(series=5).sort_values(["unique_id", "cutoff", "ds"])
result = hr.spark.combine(spark.createDataFrame(frame), level=80)
assert ".connect." in type(result).__module__
result = result.toPandas().sort_values(["unique_id", "cutoff", "ds"]).filter(like="combined")
np.testing.assert_array_equal(result, hr.combine(frame, level=80).frame.filter(like="combined"))
spark.stop()
"""
    # SPARK_TESTING makes the server take a free port.
    environment = {**os.environ, "SPARK_TESTING": "1", "PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    subprocess.run(
        [sys.executable, "-c", script], cwd=os.path.dirname(__file__), env=environment, check=True, timeout=300
    )
