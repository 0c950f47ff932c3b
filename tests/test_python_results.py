"""`predict`, pickles, and results that keep to themselves."""

import pickle

import hedgerow as hr
import numpy as np
import pandas as pd
import panels
import polars as pl
import pyarrow as pa
import pytest

same = np.testing.assert_array_equal


def copy(result):
    return pickle.loads(pickle.dumps(result))


def split(frame, column, count=1):
    late = frame[column].isin(sorted(frame[column].unique())[-count:])
    return frame[~late], frame[late].drop(columns="y")


def with_bounds(frame):
    ends = {f"{name}-{end}-80": frame[name] + by for name in "abc" for end, by in [("lo", -2), ("hi", 3)]}
    return frame.assign(**ends)


WIDE, WINDOWS = panels.wide(series=9, gaps=0.1), panels.windows(series=5)
LONG = WIDE.melt(["series", "time", "y"], var_name="model").dropna(subset="value")
CASES = {
    "one step": (*split(WIDE, "time", 4), {"level": [80, 95]}),
    "delayed": (*split(WIDE, "time", 3), {"horizon": 3, "rule": "boa", "pool": True, "prior": {"a": 2}}),
    "apart": (*split(WIDE, "time", 2), {"pool": False, "loss": "mae", "experts": ["a", "b"]}),
    "baseline": (*split(WIDE, "time"), {"baseline": "c"}),
    "no baseline": (split(WIDE, "time")[0], split(WIDE, "time")[1].drop(columns="c"), {"baseline": "c"}),
    "new series": (split(WIDE, "time")[0], split(WIDE, "time")[1].replace(WIDE.series[0], "new"), {}),
    "no time": (*(own.drop(columns="time") for own in split(WIDE, "time", 3)), {"level": 80}),
    "cutoffs": (*split(WINDOWS, "cutoff"), {"level": 80}),
    "later cutoffs": (*split(WINDOWS, "cutoff", 4), {"level": 80}),
    "no cutoff": (split(WINDOWS, "cutoff")[0], split(WINDOWS, "cutoff")[1].drop(columns="cutoff"), {"level": 80}),
    "own intervals": (*split(with_bounds(WINDOWS), "cutoff"), {}),
    "quantiles": (*split(panels.quantiles(), "time", 2), {}),
    "classes": (*split(panels.classes(), "time", 2), {"class_": "result", "by": "match"}),
    "long": (*split(LONG, "time", 2), {}),
}


@pytest.mark.filterwarnings("ignore:the backtest lacks 1 series")
@pytest.mark.parametrize("case", CASES)
def test_predict_is_one_run_over_both(case):
    backtest, future, options = CASES[case]
    both, result = hr.combine([backtest, future], **options), hr.combine(backtest, **options)
    before = result.combined.copy()
    for own in (result, result, copy(result)):
        predicted = own.predict(future)
        count = len(predicted.frame)
        assert count > 0 and not np.isnan(predicted.combined).all()
        same(predicted.frame.filter(like="combined"), both.frame.filter(like="combined").tail(count))
        weights = predicted.weights[["a", "b", "offset"]]
        same(weights, both.weights[list(weights)].loc[weights.index.unique()])
    same(result.combined, before)
    assert repr(copy(predicted)) == repr(predicted) and predicted.plot().html
    assert case == "long" or predicted.frame.index.equals(future.index)


def test_predict_scores_outcomes_and_does_not_learn_them():
    backtest, future = split(WIDE, "time", 10)
    result, holdout = hr.combine(backtest), WIDE.loc[future.index]
    scored = result.predict(holdout)
    same(scored.combined, result.predict(future).combined)
    same(scored.combined, scored.predict(future).combined)
    assert scored.scores.combined == pytest.approx(np.sqrt(np.nanmean((scored.combined - holdout.y) ** 2)))


def test_predict_after_a_path_or_a_state(cli):
    backtest, future = split(WIDE, "time", 2)
    expected, path = hr.combine(backtest).predict(future).combined, cli.folder / cli.write("t.csv", backtest)
    from_path, stale = copy(hr.combine(path, output=cli.folder / "out.csv")), hr.combine(path)
    with_state = hr.combine(backtest, state=cli.folder / "s")
    saved = (cli.folder / "s").read_bytes()
    cli.write("t.csv", future)
    for result in (from_path, with_state, copy(with_state)):
        same(result.predict(pl.from_pandas(future)).combined, expected)
        same(result.predict(path).combined, expected)
        assert len(result.score_table("all")["mae"]) and len(result.weights["offset"]) and result.plot()
    assert (cli.folder / "s").read_bytes() == saved
    with pytest.raises(ValueError, match="changed or gone"):
        stale.predict(future)


def test_a_future_that_does_not_fit():
    backtest, future = split(panels.wide(rounds=200), "time")
    result = hr.combine(backtest)
    with pytest.warns(UserWarning, match="no forecast at all from c"):
        result.predict(future.drop(columns="c"))
    with pytest.warns(UserWarning, match="lacks d, which joined"):
        result.predict(future.assign(d=future.a))
    for rows in (backtest, backtest.tail(1).assign(a=0.0), pd.concat([backtest.tail(3), future])):
        with pytest.raises(ValueError, match="within the backtest"):
            result.predict(rows)
    past, later = split(WINDOWS, "cutoff")
    with pytest.warns(UserWarning, match="no combined-lo-80"):
        hr.combine(with_bounds(past)).predict(later)
    with pytest.raises(ValueError, match="leave out those columns"):
        hr.combine(past, level=80).predict(with_bounds(later))
    with pytest.raises(ValueError, match='no column "unique_id"; give the future the same columns'):
        hr.combine(past).predict(later.drop(columns="unique_id"))
    with pytest.warns(UserWarning, match="lacks 5 series"):
        hr.combine(past).predict(later.assign(unique_id=later.unique_id + "x"))
    assert hr.combine(past).predict(WINDOWS.loc[later.index].drop(columns="cutoff")).scored_rows == len(later)
    with pytest.raises(ValueError, match="no forecasts"):
        result.predict(future[["time"]])
    with pytest.raises(ValueError, match='no column "time"; give the times'):
        hr.combine(backtest, pool=False).predict(future.drop(columns="time"))
    dated = panels.wide().assign(time=pd.date_range("2024-01-01", periods=30))
    result, future = hr.combine(dated[:28]), dated[28:]
    same(result.predict(future.set_index("time").rename_axis(None)).combined, result.predict(future).combined)


@pytest.mark.parametrize("series", [(), (4,)])
def test_arrays_predict(series):
    random = np.random.default_rng(0)
    forecasts, outcomes = random.normal(size=(*series, 40, 3)), random.normal(size=(*series, 40))
    outcomes[..., 35:] = np.nan
    both = hr.combine_arrays(forecasts, outcomes, level=80)
    result = copy(hr.combine_arrays(forecasts[..., :35, :], outcomes[..., :35], level=80))
    predicted = result.predict(forecasts[..., :2, :]).predict(forecasts[..., 35:, :])
    same(predicted.combined, both.combined[..., 35:])
    same(predicted.weights, both.weights[..., 35:, :])
    same(predicted.intervals[80][1], both.intervals[80][1][..., 35:])
    with pytest.raises(ValueError, match="must have"):
        result.predict(forecasts[..., :2])


def test_every_result_pickles_and_shows_in_a_notebook(tmp_path):
    state, name = tmp_path / "s", "<b>"
    frame = panels.wide(series=2).rename(columns={"a": name})
    results = [
        hr.combine(frame, output=tmp_path / "out.csv"),
        hr.combine(frame, state=state),
        hr.inspect(state),
        hr.hedge({name: [0.0, 1.0], "b": [1.0, 1.0]}),
        hr.solve([[3, -1], [-2, 1]]),
        hr.dimension("intervals:6", certificate=tmp_path / "proof"),
        hr.learn("thresholds:7", [(3, 0)]),
        hr.simulate(),
    ]
    (tmp_path / "out.csv").unlink()
    for result in results:
        assert copy(copy(result)).plot().figures == copy(result.plot()).figures != {}
    for result in [*results, hr.verify("intervals:6", tmp_path / "proof"), hr.undo(state)]:
        assert copy(result).summary == result.summary == copy(result.summary) and repr(copy(result)) == repr(result)
        assert result._repr_html_().startswith("<pre") and name not in result._repr_html_()
    assert copy(results[0]).frame.equals(results[0].frame) and not (tmp_path / "out.csv").exists()
    same(copy(results[4]).row_strategy, results[4].row_strategy)
    assert repr(copy(hr.Bandit(2).choose())) == repr(hr.Bandit(2).choose())
    assert "combined" in hr.combine_arrays([[1, 2]], [1])._repr_html_()


@pytest.mark.parametrize("kind", [dict, lambda own: pd.DataFrame(own, copy=False), pl.DataFrame, pa.table])
def test_a_later_change_of_the_input_changes_nothing(kind):
    backtest, future = split(panels.wide(), "time")
    columns, experts = {name: values.to_numpy(copy=True) for name, values in backtest.items()}, ["a", "b"]
    expected, result = hr.combine(backtest, experts=["a", "b"]), hr.combine(kind(columns), experts=experts)
    for values in columns.values():
        values[:] = 0
    experts.pop()
    for name in ("time", "a", "combined"):
        same(np.asarray(copy(result).frame[name]), expected.frame[name])
    same(np.asarray(result.weights["a"]), expected.weights.a)
    same(result.predict(future).combined, expected.predict(future).combined)


def test_nor_does_one_of_arrays_or_files(cli):
    random = np.random.default_rng(0)
    for rounds in (30, 40_000):
        forecasts, outcomes = random.normal(size=(rounds, 3)), random.normal(size=rounds)
        expected, result = hr.combine_arrays(forecasts.copy(), outcomes.copy()), hr.combine_arrays(forecasts, outcomes)
        forecasts[:], outcomes[:] = 0, 0
        same(result.weights, expected.weights)
        assert result.scores == expected.scores
    stream = cli.folder / cli.write("stream.csv", "point,label\n3,0\n6,1\n")
    expected, result = hr.learn("thresholds:7", stream).plot().figures, hr.learn("thresholds:7", stream)
    stream.unlink()
    assert result.plot().figures == expected
