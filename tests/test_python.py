"""The Python package."""

import datetime
import doctest
import os
import pickle
import signal
import subprocess
import sys
import threading
import tracemalloc

import hedgerow as hr
import numpy as np
import pandas as pd
import panels
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

same = np.testing.assert_array_equal
KINDS = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "arrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "frame",
    [panels.wide(series=4, gaps=0.1), panels.windows(), panels.quantiles()],
    ids=["wide", "windows", "quantiles"],
)
def test_frames_match_the_command_line(cli, kind, frame):
    shuffled = frame.sample(frac=1, random_state=0)
    given = KINDS[kind](shuffled)
    result = hr.combine(given, pool=True)
    same(result.combined, cli.combine(shuffled, "--pool", "--weights", "w.csv").combined)
    assert type(result.frame) is type(result.weights) is type(given)
    same(np.asarray(result.frame["combined"]), result.combined)
    same(np.asarray(result.weights["offset"]), pd.read_csv(cli.folder / "w.csv", float_precision="round_trip").offset)
    assert result.scores == cli.json("combine", "table.csv", "--pool")["scores"]
    assert kind != "pandas" or result.frame.drop(columns="combined").equals(shuffled)


def test_pandas_indexes_and_types():
    frame = panels.wide(series=2, gaps=0.1)
    expected, days = hr.combine(frame).combined, pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.time, "D")
    variants = [
        frame.set_index(["series", "time"]),
        frame.drop(columns="time").set_axis(pd.DatetimeIndex(days.to_numpy())),
        frame.drop(columns="time").set_axis(pd.DatetimeIndex(days, name="when").tz_localize("Asia/Tokyo")),
        frame.drop(columns="time").set_axis(pd.PeriodIndex(days.to_numpy(), freq="D")),
        frame.astype({"series": "category", "a": "Float64", "b": object})
        .assign(flag=True)
        .set_axis(pd.Index([7] * 60, name="junk")),
    ]
    for variant in variants:
        result = hr.combine(variant[::-1])
        same(result.combined, expected[::-1])
        assert result.frame.index.equals(variant.index[::-1]) and result.weights.index.equals(result.frame.index)


def test_long_tables_outcomes_apart_and_paths(cli):
    frame = panels.wide()
    expected = hr.combine(frame, prior={"a": 3}).combined
    long = pl.from_pandas(frame.drop(columns="y").melt("time", var_name="model"))
    result = hr.combine(long, outcomes=frame[["time", "y"]], prior={"a": 3})
    assert result.frame.columns == ["time", "y", "combined"]
    same(result.combined, expected)
    same(hr.combine([frame[:9], frame[9:]], prior="a=3").combined, expected)
    same(hr.combine(cli.folder / cli.write("t.csv", frame), prior={"a": 3}).frame["combined"], expected)


def test_it_needs_no_frame_library_and_pandas_needs_no_arrow():
    block = "import sys; sys.modules['pyarrow'] = sys.modules['polars'] = None;"
    block += "import hedgerow; assert 'pandas' not in sys.modules;"
    script = (
        "import pandas as pd; f = pd.DataFrame({'y': [1, 1], 'a': 1, 'b': 3}, pd.to_datetime(['2024-02', '2024-01']));"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", block + script + "print(hedgerow.combine(f, rule='mlpol').frame.combined.tolist())"]
    )
    assert printed.strip() == b"[1.0, 2.0]"


def test_arrays_of_any_type_and_order():
    frame = panels.wide(series=3).round()
    forecasts, outcomes = frame[list("abc")].to_numpy().reshape(3, 30, 3), frame.y.to_numpy().reshape(3, 30)
    expected = hr.combine(frame, horizon=2)
    for given in (
        forecasts,
        np.asfortranarray(forecasts),
        forecasts.astype(np.uint16),
        forecasts.astype(">f4"),
        forecasts.tolist(),
    ):
        result = hr.combine_arrays(given, outcomes, horizon=2, threads=1)
        same(result.combined.ravel(), expected.combined)
    np.testing.assert_allclose((result.weights * forecasts).sum(axis=2) + result.offset, result.combined)
    assert result.scores == expected.scores and "All series" in result.plot().figures
    large = np.ones((20_000, 50))
    tracemalloc.start()
    hr.combine_arrays(large, large[:, 0], rule="mean", copy=False)
    assert tracemalloc.get_traced_memory()[1] < large.nbytes / 10
    tracemalloc.stop()


def test_errors():
    frame = panels.wide()
    with pytest.raises(ValueError, match='there is no column "sales"; set target= to'):
        hr.combine(frame, target="sales")
    with pytest.raises(ValueError, match='row 2, column "a": "inf" is infinite'):
        hr.combine(frame.assign(a=frame.a.mask(frame.index == 2, np.inf)))
    with pytest.raises(ValueError, match="is not a rule"):
        hr.Combiner(rule="best")
    with pytest.raises(ValueError, match="row 0, expert 1"):
        hr.combine_arrays([[1, np.inf]], [1])
    for call in (
        lambda: hr.combine(frame, horizons=2),
        lambda: hr.combine(np.ones(3)),
        lambda: hr.solve([["a"]]),
        lambda: hr.Combiner().predict("abc"),
    ):
        with pytest.raises(TypeError):
            call()


def test_state_passes_between_python_and_the_command_line(cli):
    frame = panels.wide().assign(time=pd.date_range("2024-01-01", periods=30))
    whole, live = hr.combine(frame).combined, hr.Combiner()

    def play(rows):
        for row in rows:
            at = frame.time[row].date() if row % 2 else frame.time[row]
            assert live.predict(frame.loc[row, list("cab")], at=at) == whole[row]
            live.update(frame.y[row], at=f"{at:%F}")

    play(range(10))
    pickle.loads(pickle.dumps(live)).save(cli.folder / "s")
    same(cli.combine(frame[10:20], "--state", "s").combined, whole[10:20])
    live = hr.Combiner.load(cli.folder / "s")
    play(range(20, 30))
    with pytest.warns(UserWarning, match="nothing was learned"):
        live.update(1.0, at=datetime.date(1999, 1, 1))
    counted = hr.Combiner()
    for row, forecasts in enumerate(frame[list("abc")].to_numpy()):
        assert counted.predict(forecasts) == whole[row]
        counted.update(frame.y[row])


def test_hedge_and_bandit(cli):
    losses = np.random.default_rng(0).random((50, 3))
    stepped, batch = hr.Hedge("abc", tuning="anytime", range=(-1, 1)), hr.Hedge("abc", tuning="anytime", range=(-1, 1))
    for row, weights in zip(losses, batch.play(np.asfortranarray(losses), weights=True), strict=True):
        assert list(stepped.weights.values()) == list(weights)
        stepped.update(dict(zip("abc", row, strict=True)))
        stepped = pickle.loads(pickle.dumps(stepped))
    stepped.save(cli.folder / "s")
    whole = hr.hedge(pd.DataFrame(losses, columns=list("abc")), tuning="anytime", range=(-1, 1))
    assert (
        hr.inspect(cli.folder / "s").next_weights == whole.next_weights == batch.weights
        and whole.regret == batch.regret
    )
    bandit = hr.Bandit(3, method="exp3", seed=1)
    decision = bandit.choose()
    bandit = pickle.loads(pickle.dumps(bandit))
    bandit.reward(decision.id, 0)
    assert bandit.weights[decision.arm] < decision.probability == 1 / 3
    assert hr.Bandit(["x", "y"], experts=2).choose([[0, 1], [0, 1]]).arm == "y"


def test_games_and_classes(tmp_path):
    game = np.array([[5, 1], [0, 3]])
    for given in (
        game.astype(np.uint8),
        np.asfortranarray(game * 1.0),
        scipy.sparse.csc_array(game),
        pd.DataFrame(game),
        pl.DataFrame(game),
    ):
        assert hr.solve(given).row_strategy == pytest.approx([3 / 7, 4 / 7])
    assert hr.solve(pd.DataFrame(game, ["u", "d"], ["l", "r"]), minimize=True).row_labels == ["u", "d"]
    table = np.arange(7) >= np.arange(8)[:, None]
    found = hr.dimension(table, certificate=tmp_path / "proof")
    assert found.littlestone.lower == hr.verify(pd.DataFrame(table), tmp_path / "proof").littlestone.lower == 3
    assert hr.dimension([(0, 1), (1, 2)], graph=True).points == 3
    results = [
        found,
        hr.solve(game),
        hr.learn(table, [(3, 0)]),
        hr.simulate(class_="intervals:9"),
        hr.hedge({"a": [1.0]}),
        hr.combine(panels.wide()),
    ]
    assert all(
        result.plot().figures and "<iframe" in result.plot()._repr_html_() and "\n" in repr(result)
        for result in results
    )


def test_a_long_call_releases_the_gil_and_answers_ctrl_c():
    # A job in the background starts with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        hr.solve([[3, -1], [-2, 1]], method="hedge", tolerance=1e-12, time_limit=60)


def test_a_forked_child_does_not_wait_for_its_parents_threads():
    script = """
import multiprocessing, numpy as np, hedgerow as hr
def work(threads):
    return hr.combine_arrays(np.ones((64, 100, 9)), np.ones((64, 100)), threads=threads).combined.sum()
assert [work(None), work(2)] == multiprocessing.get_context("fork").Pool(1).map(work, [None, 2])
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_docstring_examples_run():
    modules = [module for name, module in sys.modules.items() if name.startswith("hedgerow._")]
    texts = {own.__doc__ for own in [hr, hr.Combined.predict, *modules, *(getattr(hr, name) for name in hr.__all__)]}
    runner = doctest.DocTestRunner()
    for text in filter(None, texts):
        runner.run(doctest.DocTestParser().get_doctest(text, dict(vars(hr)), "hedgerow", None, 0))
    assert runner.failures == 0 and runner.tries > 20


def test_the_package_has_the_command():
    assert b"The VC dimension is 2" in subprocess.check_output(
        [sys.executable, "-m", "hedgerow", "dimension", "intervals:5"]
    )


def test_errors_and_warnings_speak_python(tmp_path):
    frame = panels.windows()
    for call in (hr.combine, hr.hedge, hr.solve, hr.inspect, hr.Combiner.load, hr.Hedge.load):
        with pytest.raises(FileNotFoundError, match="absent.csv"):
            call(tmp_path / "absent.csv")
    with pytest.raises(FileNotFoundError):
        hr.combine(frame, output=tmp_path / "no" / "folder.csv")
    hourly = panels.wide(rounds=200).assign(time=pd.date_range("2024-01-01", periods=200, freq="h"))
    for call, expected in [
        (lambda: hr.combine(frame, horizon=2), "leave out horizon=,"),
        (lambda: hr.combine(hourly), 'horizon="1d"'),
        (lambda: hr.combine(frame, keep=True), "output="),
        (lambda: hr.combine(frame, window=0, state="s"), "window="),
        (lambda: hr.combine(frame, target="--by x"), '"--by x"'),
        (lambda: hr.combine(frame, experts=[]), "experts= is empty"),
        (lambda: hr.Combiner(learning_rate=1), "learning_rate= means nothing"),
        (lambda: hr.Combiner(pool=True, no_pool=True), "pool=False"),
        (lambda: hr.Hedge(2, range=(0, 1)).update([0, 2]), "set range="),
        (lambda: hr.simulate("soa"), "help(simulate)"),
        (lambda: hr.learn("thresholds:3", [(1, 0), (1, 1)]), 'learner="agnostic"'),
    ]:
        with pytest.raises(ValueError) as caught:
            call()
        assert expected in str(caught.value) and "--" not in str(caught.value).replace('"--by', "")
    for options in ({"strict": "no"}, {"loss": abs}, {"weights": {"a": 1}}, {"horizon": [1, 2]}, {"horizon": True}):
        with pytest.raises(TypeError, match=f"{next(iter(options))}= takes"):
            hr.combine(frame, **options)
    timeless = hr.combine(panels.wide(series=2).drop(columns="time"))
    assert "name one with time=" in repr(timeless) and "name one with time=" in timeless.notes[0]
