"""What other tools write, as their own libraries write it."""

import datetime

import hedgerow as hr
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import io

FRAME = pd.DataFrame({"y": [10.0, 11, 12, 13], "a": [10.0, 11, 12, 13], "b": 20.0})
WEEKS = pd.date_range("2024-01-06", periods=8, freq="7D")


def test_a_pandas_index_in_parquet_is_no_data(cli):
    FRAME.set_axis(pd.Index([5, 3, 8, 1], name="sample")).to_parquet(cli.folder / "t.parquet")
    assert cli.json("combine", "t.parquet")["experts"] == ["a", "b"]
    game = pd.DataFrame({"left": [3, -2], "right": [-1, 1]}, pd.Index([-10, -25], name="bid"))
    game.to_parquet(cli.folder / "game.parquet")
    solved = cli.json("solve", "game.parquet")
    assert (solved["value"], solved["row_labels"]) == (pytest.approx(1 / 7, abs=1e-15), ["-10", "-25"])


@pytest.mark.parametrize("frequency", ["Y", "Y-JUN", "Q", "Q-FEB", "M", "W", "W-WED", "W-SAT", "D", "h", "min", "s"])
@pytest.mark.parametrize("start", ["1950-05-17", "2020-11-30"])
def test_periods_in_parquet_are_times(cli, frequency, start):
    periods = pd.period_range(start, periods=4, freq=frequency)
    FRAME.set_axis(periods)[::-1].to_parquet(cli.folder / "t.parquet")
    output = cli.combine("t.parquet", "--rule", "mlpol")[::-1]
    assert list(pd.to_datetime(output.time, format="ISO8601")) == list(periods.start_time)
    assert list(output.combined) == [15, 11, 12, 13]


def test_rare_parquet_types(cli):
    times = [datetime.datetime(year, 1, 1) for year in range(2261, 2265)]
    table = pa.table({"time": pa.array(times, pa.timestamp("us")), **FRAME, "a": pa.array(FRAME.a).dictionary_encode()})
    pq.write_table(table, cli.folder / "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert list(cli.combine("t.parquet").time) == [str(time.date()) for time in times]
    assert list(hr.combine(table, rule="mlpol").combined) == [15, 11, 12, 13]
    pq.write_table(table, cli.folder / "t.parquet", compression="brotli")
    assert list(cli.combine("t.parquet", "--rule", "mlpol").combined) == [15, 11, 12, 13]


def test_keys_merged_in_excel_stand_in_every_row(cli):
    frame = pd.concat(FRAME.assign(store=store, time=range(4), item="tea") for store in ["north", "south"])
    frame.set_index(["store", "item", "time"]).to_excel(cli.folder / "t.xlsx")
    output = cli.combine("t.xlsx", "--by", "store,item", "--rule", "mlpol")
    assert (list(output.store), list(output.combined)) == (list(frame.store), [15, 11, 12, 13] * 2)


def test_scipy_s_unsigned_matrices(cli):
    io.mmwrite(cli.folder / "game.mtx", np.array([[1, 5], [4, 2]], np.uint32))
    assert cli.json("solve", "game.mtx")["value"] == 3


def test_one_interval_spelled_in_two_ways():
    fitted = FRAME[["y", "a"]].assign(ds=range(4), **{"a-lo-80.0": 8.0, "a-hi-80.0": 15.0})
    future = pd.DataFrame({"ds": [4], "a": 14.0, "a-lo-80": 9.0, "a-hi-80": 16.0})
    assert list(hr.combine([fitted, future], rule="mean").frame["combined-lo-80"]) == [8, 8, 8, 8, 9]


def make_hub(cli, change=lambda rows: rows, **targets):
    """Two models, of which the second is always right. Each of `targets` changes the outcomes and names a file."""
    for model, value in [("bad", 30), ("good", 10)]:
        rows = pd.DataFrame({"origin_date": WEEKS, "target": "cases", "horizon": 1, "location": "06"})
        rows = rows.assign(target_end_date=WEEKS + pd.Timedelta("7D"), output_type="quantile", output_type_id=0.5)
        cli.write(f"hub/model-output/{model}/2024-01-06-{model}.csv", change(rows.assign(value=value)))
    outcomes = pd.DataFrame({"target_end_date": WEEKS, "target": "cases", "location": "06", "observation": 10})
    for name, change in (targets or {"time_series": lambda rows: rows}).items():
        cli.write(f"hub/target-data/{name.replace('_', '-')}.csv", change(outcomes))


def oracle(rows):
    return rows.rename(columns={"observation": "oracle_value"}).assign(output_type="quantile", as_of="2030-01-01")


HUBS = {
    "oracle output, taken later": {"oracle_output": oracle},
    "a raw signal beside the oracle": {
        "oracle_output": oracle,
        "time_series": lambda rows: rows.drop(columns="target").assign(observation=9000),
    },
    "two dates of origin": {"change": lambda rows: rows.assign(forecast_date=WEEKS + pd.Timedelta("2D"))},
    "a target with no date": {
        "change": lambda rows: pd.concat(
            [rows, rows.assign(target="peak").drop(columns=["horizon", "target_end_date"])]
        )
    },
    "the levels 0 and 1": {"change": lambda rows: pd.concat(rows.assign(output_type_id=q) for q in (0, 0.5, 1))},
}


@pytest.mark.parametrize("hub", HUBS)
def test_hubs_as_the_hubverse_allows_them(cli, hub):
    make_hub(cli, **HUBS[hub])
    assert list(cli.combine("hub", "--rule", "leader").value) == [30, 30, 10, 10, 10, 10, 10, 10]


def test_hubs_that_cannot_be_read_say_so(cli):
    make_hub(cli, time_series=lambda rows: rows.assign(as_of="2030-01-01"))
    assert "nothing was learned" in cli.run("combine", "hub").stderr
    two_targets = lambda rows: pd.concat([rows, rows.assign(target="deaths")])  # noqa: E731
    make_hub(cli, two_targets, time_series=lambda rows: rows.drop(columns="target"))
    assert 'several series by "target"' in cli.error("combine", "hub")
    cli.write("hub/model-output/third/2024-01-06-third.arrow", "")
    make_hub(cli)
    assert "third.arrow" in cli.run("combine", "hub").stderr
