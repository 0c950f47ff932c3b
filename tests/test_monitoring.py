"""What a state says about itself, beside the same worked out from its outputs; and its size."""

import hedgerow as hr
import numpy as np
import pandas as pd
import panels
import pytest
from conftest import read

STATE = ("--state", "s")


def check(scores, rows):
    assert scores["rounds"] == len(rows)
    assert scores["combined"] == pytest.approx(np.sqrt(((rows.combined - rows.y) ** 2).mean()))
    assert scores["mean"] == pytest.approx(np.sqrt(((rows[list("abc")].mean(axis=1) - rows.y) ** 2).mean()))
    rows = rows.dropna(subset="combined-lo-80")
    held = rows.y.between(rows["combined-lo-80"], rows["combined-hi-80"]).mean()
    assert scores["coverage"] == [{"level": 0.8, "share": pytest.approx(held)}]


def test_scores_are_those_of_what_was_issued(cli):
    frame = panels.windows(rounds=90, horizon=12)
    # The mean counts a forecast that was screened, and a wild outcome leaves no trace once it is revised.
    frame.loc[(frame.cutoff == 70) & (frame.unique_id == "s0"), "a"] = 1e7
    truth = frame.groupby(["unique_id", "ds"], as_index=False).y.first()
    early = frame[frame.cutoff < 80]
    issued = [cli.combine(early.assign(y=early.y.where(early.ds < 80)), *STATE, "--level", 80)]
    for cutoff in range(80, 90):
        known = truth[truth.ds.between(cutoff - 1, cutoff)]
        known = known.assign(y=known.y.where((known.ds < 85) | (cutoff != 85), 1e13))
        table = cli.write("t.csv", frame[frame.cutoff == cutoff].drop(columns="y"))
        summary = cli.json("combine", table, *STATE, "--outcomes", cli.write("y.csv", known), "-o", "out.csv")
        issued.append(pd.read_csv(cli.folder / "out.csv"))
        rows = frame.merge(pd.concat(issued).drop(columns="y"))
        if cutoff not in (85, 86):
            check(summary["state"]["scores"], rows[rows.ds == cutoff])
    state = cli.json("inspect", "s")
    check(state["overall"], rows[rows.ds <= 89])
    check(state["recent"], rows[rows.ds.between(82, 89)])
    check(state["by_time"][-1], rows[rows.ds == 89])
    average = pd.DataFrame([learner["weights"] for learner in state["learners"]]).mean()
    assert state["weights"] == pytest.approx(dict(average))
    assert "within 80%" in cli.run("inspect", "s").stdout.split("\n\n")[1]
    figures = hr.inspect(cli.folder / "s").plot().figures
    drawn = figures["Errors over time"]["data"][1]["y"]
    assert drawn == pytest.approx([own["combined"] for own in state["by_time"]], rel=1e-6)
    assert set(figures) == {"Errors over time", "Coverage over time", "Weights now"}


def test_what_has_gone_quiet_is_named_and_can_be_retired(cli):
    frame = panels.wide(series=5, rounds=40)
    frame.loc[frame.time > 30, "c"] = frame.loc[(frame.series == "s3") & (frame.time > 33), "y"] = np.nan
    is_gone, is_weekly = (frame.series == "s1") & (frame.time > 20), frame.series == "s2"
    frame = frame[~is_gone & (~is_weekly | (frame.time % 7 == 0))]
    whole = cli.combine(frame).combined[list(frame.time == 40)]
    cli.combine(frame[frame.time < 40], *STATE)
    state, size = cli.json("inspect", "s"), (cli.folder / "s").stat().st_size
    quiet = [state[f"quiet_{kind}"] for kind in ("experts", "series", "outcomes")]
    assert quiet == [[{"name": name, "last": last}] for name, last in [("c", "30"), ("s1", "20"), ("s3", "33")]]
    assert "s1 (last at 20)" in cli.run("inspect", "s").stdout

    assert 'no series "s9"' in cli.error("retire", "s", "s9")
    assert "name the series" in cli.error("retire", "s", status=2)
    assert cli.json("retire", "s", "s2", "--all-quiet") == {"retired": ["s1", "s2"], "series": 3}
    assert (cli.folder / "s").stat().st_size < size
    done = cli.run("combine", cli.write("t.csv", frame), *STATE, "-o", "all.csv")
    np.testing.assert_array_equal(read(cli.folder / "all.csv").query("time == 40").combined, whole)
    assert ("matched no" in done.stderr, cli.json("inspect", "s")["series"]) == (False, 3)
    assert hr.retire(cli.folder / "s", "s0").series == 2


def test_a_series_that_left_long_ago_holds_nothing_up(tmp_path):
    frame, state, sizes = panels.wide(series=2, rounds=400), tmp_path / "s", []
    frame = frame[(frame.series == "s0") | (frame.time < 20) | (frame.time > 390)].reset_index(drop=True)
    whole = hr.combine(frame).combined
    for _, part in frame.groupby(frame.time // 5):
        got = hr.combine(part, state=state).combined
        sizes.append(state.stat().st_size)
        np.testing.assert_array_equal(got, whole[part.index])
    assert sizes[75] < 1.2 * sizes[25]


def test_a_series_that_lags_far_behind_does_not_make_the_state_grow(tmp_path):
    frame, state, sizes = panels.wide(series=2, rounds=1200), tmp_path / "s", []
    for _, part in frame.groupby((frame.time - 1) // 200):
        hr.combine(part.assign(time=part.time + 100_000 * (part.series == "s0")), state=state)
        sizes.append(state.stat().st_size)
    assert sizes[-1] < 1.2 * sizes[2]


@pytest.mark.parametrize("level", [0, 100])
def test_a_series_with_28_horizons_and_5_experts_takes_under_100_kb(tmp_path, level):
    random, state = np.random.default_rng(0), tmp_path / "s"
    keys = pd.MultiIndex.from_product([range(64), range(110), range(1, 29)], names=["series", "cutoff", "time"])
    frame = keys.to_frame(index=False).assign(time=lambda own: own.cutoff + own.time)
    y = (level + random.normal(size=(64, 140)).cumsum(axis=1))[frame.series, frame.time]
    frame = frame.assign(y=y, **{f"e{k}": y + random.normal(0, 1 + k, len(y)) for k in range(5)})
    for cutoffs in [(0, 107), (108, 108), (109, 109)]:
        hr.combine(frame[frame.cutoff.between(*cutoffs)], state=state)
        assert state.stat().st_size < 64 * 100_000
