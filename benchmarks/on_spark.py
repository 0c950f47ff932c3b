"""100,000 series on a local Spark, from Parquet to a sum of the forecasts, beside one call on the same file."""

import os
import sys

import hedgerow as hr
from common import SCRATCH, best_time, heading, row, seconds
from pyspark.sql import SparkSession
from tables import frame


def on_spark(path: str, workers: int) -> float:
    settings: dict[str, str | int | float | bool | None] = {
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "4g",
    }
    spark = SparkSession.builder.master(f"local[{workers}]").config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    time = best_time(
        lambda: hr.spark.combine(spark.read.parquet(path)).agg({"combined": "sum"}).collect(), budget=0, least=2
    )
    spark.stop()
    return time


def main() -> None:
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    path = SCRATCH / "spark.parquet"
    frame(100_000, 20, 10).write_parquet(path)
    heading("100,000 series × 20 rounds × 10 experts", "How", "time")
    for workers in (1, 2):
        row(f"Spark, {workers} of 2 cores as workers", seconds(on_spark(str(path), workers)))
    row("`hr.combine`, no Spark", seconds(best_time(lambda: hr.combine(path))))
    path.unlink()


if __name__ == "__main__":
    main()
