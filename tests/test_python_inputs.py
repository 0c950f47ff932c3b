"""What people pass."""

import datetime

import duckdb
import hedgerow as hr
import numpy as np
import pandas as pd
import panels
import polars as pl
import pyarrow as pa
import pytest

same = np.testing.assert_array_equal
FRAME = panels.wide(series=3)
EXPECTED = hr.combine(FRAME).combined
TABLES = {
    "lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "duckdb": duckdb.from_df,
    "reader": lambda frame: pa.table(frame).to_reader(7),
    "batch": pa.RecordBatch.from_pandas,
    "lists": lambda frame: frame.to_dict("list"),
    "series": lambda frame: {name: own if name != "a" else own[::-1] for name, own in frame.items()},
}


@pytest.mark.parametrize("kind", TABLES)
def test_tables(kind):
    make = TABLES[kind]
    result = hr.combine(make(FRAME))
    same(np.asarray(result.frame["combined"]), EXPECTED)
    assert len(result.weights["series"]) == len(FRAME) and len(result.score_table()["mae"]) > 3
    same(hr.combine([make(FRAME[:40]), make(FRAME[40:])]).combined, EXPECTED)
    same(
        hr.combine(
            make(FRAME.drop(columns="y")),
            outcomes=TABLES[kind.replace("series", "lists")](FRAME[["series", "time", "y"]]),
        ).combined,
        EXPECTED,
    )
    assert hr.hedge(make(FRAME[list("abc")])).regret == hr.hedge(FRAME[list("abc")].to_numpy()).regret
    assert hr.solve(make(pd.DataFrame({"a": [5.0, 0.0], "b": [1.0, 3.0]}))).value == pytest.approx(15 / 7)


def test_options():
    expected = hr.combine(FRAME, experts=["b", "c"], level=[80, 95], prior={"b": 2}, pool=False, horizon=2, loss="mae")
    for names, levels in [
        (FRAME.columns[-2:], np.array([80, 95])),
        (pd.Series(["b", "c"]), pd.Series([0.8, 0.95])),
        (np.array(["b", "c"]), range(80, 96, 15)),
        ((name for name in "bc"), (80, 95)),
        ({"b", "c"}, "80,95"),
        (dict.fromkeys("bc").keys(), pl.Series([80, 95])),
    ]:
        others = {"prior": pd.Series({"b": 2}), "pool": np.False_, "strict": np.False_, "horizon": np.int64(2)}
        assert hr.combine(FRAME, experts=names, level=levels, loss="MAE", **others).frame.equals(expected.frame)
    assert hr.Combiner(level=np.array([80]), prior=pd.Series({"a": 3}), pool=np.True_).predict({"a": 0, "b": 4}) == 1
    assert (
        hr.solve([[1, 2]], minimize=np.True_).value == 2 and hr.Hedge(2, range=np.array([-1, 1])).update([-1, 1]) == 0
    )
    assert hr.combine_arrays([[0, 4]], [1], experts="ab", prior=pd.Series([3, 1]), rule="mean").combined == [1]
    hourly = FRAME.assign(time=pd.Timestamp("2024-01-01") + pd.to_timedelta(FRAME.time, "h"))
    for span, text in [(datetime.timedelta(hours=6), "6h"), (pd.Timedelta("1D"), "1d")]:
        same(hr.combine(hourly, horizon=span).combined, hr.combine(hourly, horizon=text).combined)
    numbered = FRAME.rename(columns={"y": 0, "a": 1, "b": 2, "c": 3})
    same(hr.combine(numbered, target=0, experts=numbered.columns[-3:]).combined, EXPECTED)


def test_any_multiindex():
    frame = FRAME.assign(time=pd.Timestamp("2024-01-01") + pd.to_timedelta(FRAME.time, "D"))
    indexed = frame.set_index(["series", "time"])
    numbered = frame.assign(series=frame.series.factorize()[0]).set_index(["series", "time"])
    for variant, options in [
        (indexed.rename_axis([None, None]), {}),
        (indexed.rename_axis(["key", "key"]), {}),
        (indexed.rename_axis([0, 1]), {}),
        (indexed.rename_axis(["store", None]).swaplevel(), {}),
        (numbered.rename_axis([None, None]), {}),
        (pd.concat({"all": indexed}), {}),
        (frame.set_index(["series", "time"], drop=False), {}),
        (FRAME.set_index(["series", "time"]).rename_axis(["shop", "step"]), {"by": "shop", "time": "step"}),
        (indexed.set_axis(pd.MultiIndex.from_tuples([("y", ""), *(("model", name) for name in "abc")]), axis=1), {}),
    ]:
        result = hr.combine(variant, **options)
        same(result.combined, EXPECTED)
        assert result.frame.index.equals(variant.index) and len(result.weights) == len(FRAME)
        assert len(result.score_table().drop_duplicates()) == len(hr.combine(FRAME).score_table())
    stores = indexed.rename_axis(["store", "day"])
    same(hr.combine(stores.drop(columns="y"), outcomes=stores.y[::-1]).combined, EXPECTED)
    # Under a level of horizons the rows share their outcomes, and so are no series apart.
    steps = panels.windows(series=1).assign(k=lambda own: own.ds - own.cutoff).drop(columns="cutoff")
    with pytest.raises(ValueError, match='horizon="k"'):
        hr.combine(steps.set_index(["ds", "k"]))
    nested = pd.concat({"actual": indexed[["y"]], "model": indexed[list("abc")], "other": indexed[["a"]] + 9}, axis=1)
    result = hr.combine(nested, target=("actual", "y"), experts=nested.columns[1:4])
    same(result.frame["combined"], EXPECTED)


def test_an_index_of_integers_names_a_games_rows():
    game = pd.DataFrame([[0, 1, 1], [-1, 0, 1], [-1, -1, 0]], [3, 1, 2], [3, 1, 2])
    for given in (game, game.rename_axis("agent")):
        solution = hr.solve(given)
        assert solution.row_labels == solution.column_labels == ["3", "1", "2"] and solution.row_strategy[0] == 1
    assert hr.solve(game.reset_index(names="name").astype({"name": str}).replace("3", "x")[::-1]).row_labels[2] == "x"
    assert hr.dimension(pd.DataFrame(np.eye(3), [7, 8, 9])).hypotheses == 3


@pytest.mark.parametrize("change", [lambda names: names, lambda names: names.sample(frac=1, random_state=0).to_numpy()])
@pytest.mark.parametrize("odd", ["shop 0", 7])
def test_long_columns_of_text_are_read_alike_however_they_are_held(change, odd):
    random = np.random.default_rng(0)
    names = pd.Series([f"shop {row // 40}" for row in range(12_000)], dtype=object).replace("shop 0", odd)
    frame = pd.DataFrame({"series": change(names), **dict(zip("yab", random.normal(size=(3, 12_000)), strict=True))})
    frame["time"] = frame.groupby("series", sort=False).cumcount()
    expected = hr.combine(frame.astype({"series": "str"}).astype({"series": "category"})).combined
    np.testing.assert_array_equal(hr.combine(frame).combined, expected)
