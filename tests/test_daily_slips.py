"""What people do to a daily job: corrections, wrong times, wrong ids and outputs that are written over."""

import fcntl
import os
import pickle
import shutil
import subprocess

import hedgerow as hr
import numpy as np
import pandas as pd
import panels
import pytest
from conftest import BINARY, ROOT, SHARED, needs_shared, read

STATE = ("--state", "s")
CASES = SHARED.parent / "cases" / "state"
same = np.testing.assert_array_equal


def day(date, a=10, b=14):
    return f"date,a,b\n{date},{a},{b}\n"


def stored(cli):
    return (cli.folder / "s").read_bytes()


@needs_shared
@pytest.mark.parametrize(
    ("runs", "low", "high"),
    [
        (["day1.csv", "--outcomes actuals.csv", "day2.csv"], 100, 140),
        (["cal1.csv", "cal2.csv"], 100, 104),
        (["ign1.csv --ignore price", "ign2.csv --ignore temp"], 12, 12),
        (["dmy1.csv", "dmy2.csv"], 12, 12),
        (["rerun_bad.csv", "rerun_fixed.csv"], 9, 12),
        (["day1.csv", "!typo.csv", "day2.csv"], 120, 120),
        (["tz1.csv", "!tz2.csv", "tz1.csv"], 22, 22),
    ],
)
def test_the_shared_cases(cli, runs, low, high):
    shutil.copytree(CASES, cli.folder, dirs_exist_ok=True)
    for run in runs:
        cli.run("combine", *run.lstrip("!").split(), *STATE, "-o", "out.csv", status=int(run[0] == "!"))
    assert low <= read(cli.folder / "out.csv").combined.iloc[-1] <= high


@pytest.mark.parametrize("rule", ["auto", "mlpol"])
def test_a_round_that_has_waited_long_can_still_be_corrected(cli, rule):
    frame = panels.wide(series=2, rounds=40)
    frame.loc[frame.time == 20, "y"] = np.nan
    cli.combine(frame.assign(a=frame.a + 300 * (frame.time == 20)), *STATE, "--rule", rule, "--level", 80)
    mended = frame[frame.time == 20]
    combined = cli.combine(mended, *STATE).combined.to_numpy()
    assert (abs(combined - mended[list("abc")].mean(axis=1)) < 50).all()
    outcomes = cli.write("y.csv", mended[["series", "time"]].assign(y=1000))
    scores = cli.json("combine", *STATE, "--outcomes", outcomes)["state"]["scores"]
    assert scores["combined"] == pytest.approx(np.sqrt(np.mean((combined - 1000) ** 2)))
    assert scores["mean"] == pytest.approx(np.sqrt(np.mean((mended[list("abc")].mean(axis=1) - 1000) ** 2)))


def test_forecasts_stay_once_their_outcome_is_learned(cli):
    frame = panels.wide(rounds=6)
    issued = cli.combine(frame, *STATE).combined
    done = cli.run("combine", cli.write("t.csv", frame[:3].assign(a=0.0)), *STATE, "-o", "old.csv")
    assert "keeps its old combined forecast" in done.stderr
    same(read(cli.folder / "old.csv").combined, issued[:3])


def test_a_revised_class_and_events_that_come_in_two_runs(cli):
    frame, options = panels.classes(times=14), ["--class", "result", "--event", "match"]
    whole = cli.combine(frame, *options).combined
    wrong = frame.assign(y=frame.y.where(frame.time != 10, np.roll(frame.y.to_numpy().reshape(-1, 3), 1, 1).ravel()))
    cli.combine(wrong[frame.time < 14], *STATE, *options)
    for rows in [(frame.time == 10) | (frame.time == 14) & (frame.match < "m3"), frame.time == 14]:
        same(cli.combine(frame[rows], *STATE).combined[-6:], whole[rows][-6:])


@pytest.mark.parametrize("rounds", [1, 300])
def test_undo_takes_back_a_run_of_any_length(cli, rounds):
    frame = panels.wide(series=3, rounds=340)
    cli.combine(frame[frame.time <= 30], *STATE, "--level", 80)
    before = cli.json("inspect", "s")
    bad = frame[frame.time.between(29, 30 + rounds)].assign(y=5.0, extra=1000.0)
    cli.combine(pd.concat([bad, bad[bad.series == "s0"].assign(series="new")]), *STATE, "--window", 9)
    # A run that changes nothing does not take its place.
    cli.combine(bad[bad.time == 30 + rounds], *STATE)
    assert cli.json("undo", "s") == {"removed": False}
    assert cli.json("inspect", "s") == before
    assert "no run to take back" in cli.error("undo", "s")
    later = frame.time > 30
    same(
        cli.combine(frame[later], *STATE).filter(like="comb"),
        cli.combine(frame, "--level", 80)[later].filter(like="comb"),
    )


@pytest.mark.parametrize("job", ["combine", "hedge"])
def test_undo_of_the_only_run_removes_the_state(cli, job):
    for undone in [False, True]:
        cli.run(job, cli.write("t.csv", day("2024-01-01")), *STATE)
        if not undone:
            before = cli.json("inspect", "s")
            cli.run(job, cli.write("t.csv", day("2024-01-02")), *STATE)
            cli.run("undo", "s")
            assert cli.json("inspect", "s") == before
            (cli.folder / "s").unlink()
    assert hr.undo(cli.folder / "s").removed
    assert "no such file" in cli.error("undo", "s")


def test_a_released_state_can_be_undone(cli):
    folder = ROOT / "tests" / "fixtures" / "format_1"
    shutil.copy(folder / "auto_delay.state", cli.folder / "s")
    before = cli.json("inspect", "s")
    cli.combine(folder / "delay.2.csv", *STATE)
    cli.run("undo", "s")
    assert cli.json("inspect", "s") == before


@pytest.mark.parametrize(
    ("times", "plausible"),
    [
        (["2024-01-01", "2042-01-02"], False),
        (["2024-01-01", "2024-01-02", "2025-01-03"], False),
        (["2024-01-31", "2024-02-29", "2025-03-31"], False),
        (["2024-01-01", "2024-01-02", "2024-08-03"], True),
        (["2020-12-31", "2021-12-31", "2023-12-31"], True),
        ([202411, 202412, 202501], True),
        ([202411, 202412, 2025010], False),
        ([1, 2, 500], True),
    ],
)
def test_a_leap_in_time_is_refused_unless_allowed(cli, times, plausible):
    live = hr.Combiner()
    for time in times[:-1]:
        cli.combine(day(time), *STATE)
        live.predict([10, 14], at=time)
    if not plausible:
        before = stored(cli)
        assert "row 2: the leap from" in cli.error("combine", cli.write("t.csv", day(times[-1])), *STATE)
        assert stored(cli) == before
        with pytest.raises(ValueError, match="allow_jump"):
            live.predict([10, 14], at=times[-1])
    assert cli.combine(day(times[-1]), *STATE, *["--allow-jump"] * (not plausible)).combined[0] == 12
    assert live.predict([10, 14], at=times[-1], allow_jump=not plausible) == 12


def test_a_row_that_the_state_has_passed_fails_the_run_until_the_slip_is_undone(cli):
    cli.combine("id,date,a,b\nx,2024-01-01,1,2\ny,2024-01-01,1,2\n", *STATE, "--by", "id")
    cli.combine("id,date,a,b\nx,2024-01-02,1,2\ny,2024-02-01,1,2\n", *STATE)
    table = cli.write("t.csv", "id,date,a,b\nx,2024-01-03,1,2\ny,2024-01-03,1,2\n")
    assert "row 3 cannot be forecast, since the state has gone on to 2024-02-01" in cli.error("combine", table, *STATE)
    cli.run("undo", "s")
    assert list(cli.combine(table, *STATE).combined) == [1.5, 1.5]


def test_new_rows_with_no_forecast_fail_the_run_and_keep_its_outcomes(cli):
    cli.combine(day("2024-01-01"), *STATE, "--rule", "mlpol")
    table = cli.write("t.csv", "date,y,a,b\n2024-01-01,10,,\n2024-01-02,,,\n")
    assert "row 3: no expert has a forecast" in cli.error("combine", table, *STATE)
    assert cli.combine(day("2024-01-02"), *STATE).combined[0] == 10


def test_whole_numbers_go_on_as_decimals(cli):
    frame = panels.wide(series=2, rounds=14).assign(
        time=lambda own: np.where(own.time < 13, own.time, own.time / 4 + 9)
    )
    whole, early = cli.combine(frame).combined, frame.time < 12
    cli.combine(frame[early], *STATE)
    same(cli.combine(frame[~early], *STATE).combined, whole[~early])
    live = hr.Combiner(rule="mlpol")
    live.predict([1, 3], at=2024)
    live.update(1, at=2024)
    assert live.predict([1, 3], at=2024.25) == 1


def test_outcomes_that_match_nothing_are_counted_and_named(cli):
    frame = panels.wide(series=3, rounds=100)
    cli.combine(frame[frame.time < 100].assign(y=frame.y.where(frame.time < 99)), *STATE)
    known = frame[frame.time < 100][["series", "time", "y"]]
    strays = pd.DataFrame({"series": ["s0", "s9", "s9"], "time": [250, 98, 99], "y": 1.0})
    today = cli.write("t.csv", frame[frame.time == 100].drop(columns="y"))
    summary = cli.json("combine", today, *STATE, "--outcomes", cli.write("y.csv", pd.concat([known, strays])))
    assert (summary["state"]["outcomes_arrived"], summary["state"]["unmatched"]) == (3, 3)
    assert '3 outcomes matched no forecast ("s0" at 250, "s9" at 98, "s9" at 99)' in summary["warnings"][0]
    # Alone, an old time is more likely a slip than history.
    assert (
        '("s1" at 5)' in cli.run("combine", *STATE, "--outcomes", cli.write("y.csv", "series,time,y\ns1,5,1\n")).stderr
    )


@pytest.mark.parametrize(("ids", "words"), [("7 8 9", 'does not know ("7", "8", "9")'), ("7 008 009", '"007" and "7"')])
def test_changed_ids_are_named(cli, ids, words):
    def table(ids, time):
        return cli.write("t.csv", "series,time,a,b\n" + "".join(f"{name},{time},1,2\n" for name in ids.split()))

    cli.run("combine", table("007 008 009", 1), *STATE)
    assert words in cli.run("combine", table(ids, 2), *STATE).stderr


@pytest.mark.parametrize("ending", ["csv", "parquet", "csv.gz"])
@pytest.mark.parametrize("kind", ["dates", "cutoffs", "quantiles", "long"])
def test_an_output_of_all_rows_loses_nothing(cli, kind, ending):
    frame = {"cutoffs": panels.windows(rounds=90), "quantiles": panels.quantiles(series=2, rounds=90)}.get(kind)
    frame = panels.wide(series=2, rounds=90) if frame is None else frame
    frame = frame.melt(["series", "time", "y"], var_name="model") if kind == "long" else frame
    issued = frame.cutoff + 1 if kind == "cutoffs" else frame.time
    if kind == "dates":
        frame = frame.assign(
            time=pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.time, "D"), series="=" + frame.series
        )
    options = [] if kind == "quantiles" else ["--level", 80]
    for last, name, state in [(88, "daily", STATE), (89, "daily", STATE), (90, "daily", STATE), (90, "whole", [])]:
        files = ["-o", f"{name}.{ending}", "--weights", f"{name}_weights.{ending}"]
        assert not cli.run("combine", cli.write("t.csv", frame[issued <= last]), *state, *options, *files).stderr
    for name in ["", "_weights"]:
        daily, whole = (cli.folder / f"{own}{name}.{ending}" for own in ["daily", "whole"])
        reader = pd.read_parquet if ending == "parquet" else read
        pd.testing.assert_frame_equal(reader(daily), reader(whole), check_exact=True)


def test_an_output_whose_forecasts_would_be_lost_is_kept(cli):
    frame = panels.wide(rounds=200)
    cli.combine(frame[:199], *STATE)
    cli.write("out.csv", read(cli.folder / "out.csv").rename(columns={"time": "when"}))
    before = (cli.folder / "out.csv").read_bytes()
    assert "write to another file" in cli.error("combine", cli.write("t.csv", frame), *STATE, "-o", "out.csv")
    cli.run("combine", cli.write("t.csv", frame[198:199].assign(a=None, b=None, c=None)), *STATE, "-o", "out.csv")
    assert (cli.folder / "out.csv").read_bytes() == before


@pytest.mark.parametrize("option", ["-o", "--weights", "--scores", "--report"])
def test_no_output_replaces_a_state(cli, option):
    cli.combine(panels.wide(), *STATE)
    before = stored(cli)
    assert "would overwrite a state" in cli.error("combine", "table.csv", option, "s")
    assert stored(cli) == before


@pytest.mark.parametrize("job", ["combine -o", "hedge --weights"])
def test_a_closed_pipe_fails_a_run_with_a_state(cli, job):
    cli.write("t.csv", panels.wide(rounds=20000))
    for state, status in [(STATE, 1), ((), 0)]:
        command = [BINARY, *job.split(), "-", "t.csv", *state]
        with subprocess.Popen(command, cwd=cli.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            process.stdout.close()
            assert (b"not saved" in process.stderr.read(), process.wait()) == (bool(status), status)
    assert not (cli.folder / "s").exists()


def test_abandoned_drafts_are_removed(cli):
    drafts = [cli.folder / f".{name}.hedgerow-{at}.tmp" for at, name in enumerate(["out.csv", "old", "new", "busy"])]
    for draft, age in zip(drafts, [0, 7200, 0, 7200], strict=True):
        draft.write_text("x")
        os.utime(draft, (draft.stat().st_mtime - age,) * 2)
    with open(drafts[3]) as busy:
        fcntl.flock(busy, fcntl.LOCK_EX)
        cli.combine(panels.wide())
    assert [draft.exists() for draft in drafts] == [False, False, True, True]


def test_a_round_that_no_expert_forecast_takes_its_own_outcome():
    live = hr.Combiner(rule="mlpol")
    for forecasts, outcome in [({"a": 10, "b": 20}, 10), ({"a": None, "b": None}, 20)]:
        live.predict(forecasts)
        live = pickle.loads(pickle.dumps(live))
        live.update(outcome)
    assert live.predict({"a": 10, "b": 20}) == 10


def test_a_series_is_not_taken_from_an_earlier_call():
    live = hr.Combiner(rule="mlpol")
    for name in "xy":
        live.predict([1, 3], at=1, series=name)
    for own in [live, pickle.loads(pickle.dumps(live))]:
        own.update(3)
        with pytest.raises(ValueError, match="series="):
            own.predict([1, 3], at=2)
        assert [own.predict([1, 3], at=2, series=name) for name in "xy"] == [2, 3]


@pytest.mark.parametrize("options", [{}, {"rule": "mlpol", "pool": True}, {"level": [80]}])
def test_a_combiner_of_many_series_equals_a_table(options):
    frame, live = panels.wide(series=3, rounds=300), hr.Combiner(**options)
    got = pd.Series(np.nan, frame.index)
    for row in frame.sort_values("time").itertuples():
        got[row.Index] = live.predict([row.a, row.b, row.c], at=row.time, series=row.series)
        live.update(row.y)
    same(got, hr.combine(frame, **options).combined)


def test_a_part_of_a_window_keeps_its_horizons(cli):
    cli.combine("cutoff,time,a,b\n1,2,10,14\n1,3,100,140\n1,4,10,14\n", *STATE, "--rule", "mlpol")
    assert list(cli.combine("cutoff,time,a,b\n1,3,11,15\n1,5,10,14\n", *STATE).combined) == [13, 12]
    assert [own["waiting"] for own in cli.json("inspect", "s")["learners"]] == [["2"], ["3"], ["4"], ["5"]]


def test_a_repeated_run_keeps_the_window_and_undo_restores_the_clock(cli):
    for options in [["--window", 200], []]:
        cli.combine(panels.wide(), *STATE, *options)
    before = cli.json("inspect", "s")
    cli.combine("time,a,b\n30.5,1,2\n", *STATE)
    cli.run("undo", "s")
    assert (before["window"], cli.json("inspect", "s")) == (200, before)
    assert (
        cli.json("combine", cli.write("t.csv", "time,a,b\n31,1,2\n"), *STATE)["columns"]["time_reading"]
        == "whole numbers"
    )


def test_a_correction_that_comes_with_its_outcome_is_scored_in_one_way(cli):
    cli.combine("time,a,b\n1,10,1000\n", *STATE, "--rule", "mlpol")
    scores = cli.json("combine", cli.write("t.csv", "time,y,a,b\n1,10,10,12\n"), *STATE)["state"]["scores"]
    assert (scores["combined"], scores) == (1, cli.json("inspect", "s")["overall"])


@pytest.mark.parametrize("seed", range(6))
def test_numbers_with_any_count_of_decimals_are_saved_as_they_are(tmp_path, seed):
    frame, random = panels.windows(seed, series=8, rounds=7), np.random.default_rng(seed)
    scale = 10.0 ** (frame.ds > 5) * 10.0 ** (frame.ds > random.integers(3, 9))
    frame = frame.assign(**{name: (frame[name] * scale).round() / scale for name in "yabc"})
    whole = hr.combine(frame).combined
    for _, part in frame.groupby("cutoff"):
        same(hr.combine(part, state=tmp_path / "s").combined, whole[part.index])


@pytest.mark.parametrize("rows", ["1,10,,\n2,,11,15", "1,10,10,14\n2,,11,15", "1,10,,"])
def test_an_outcome_under_another_name_does_not_join(cli, rows):
    cli.combine("time,a,b\n1,10,14\n", *STATE)
    assert '"price" would join' in cli.error("combine", cli.write("t.csv", f"time,price,a,b\n{rows}\n"), *STATE)
    assert cli.combine("time,a,b,c\n1,10,14,12\n", *STATE).combined[0] == 12
