"""`combine --state` as a daily job."""

import fcntl
import resource
import signal
import subprocess
import time

import numpy as np
import panels
import pytest
from conftest import BINARY, read

STATE = ("--state", "s")


def same(first, second):
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("rule", ["auto", "mlprod", "fixed-share"])
@pytest.mark.parametrize("kind", ["delay", "cutoffs", "quantiles"])
def test_split_runs_equal_one_run(cli, rule, kind):
    frame = {
        "delay": panels.wide(series=4, gaps=0.1),
        "cutoffs": panels.windows(),
        "quantiles": panels.quantiles(series=2),
    }[kind]
    options = ["--rule", rule, "--pool", *(["--horizon", 3] if kind == "delay" else [])]
    issued = frame.cutoff if kind == "cutoffs" else frame.time
    frame.loc[issued < 7, "a"] = np.nan
    whole, random = cli.combine(frame, *options).combined, np.random.default_rng(0)
    for start, end in [(0, 3), (3, 4), (4, 7), (7, 8), (8, 15), (15, 99)]:
        part = frame[(start <= issued) & (issued < end)].sample(frac=1, random_state=0)
        part = part[random.permutation(part.columns)].drop(columns=["a"] if rule == "auto" and end <= 7 else [])
        same(cli.combine(part, *STATE, *(options if start == 0 else [])).combined, whole[part.index])


@pytest.mark.parametrize("rule", ["auto", "ridge", "fixed-share", "ogd"])
def test_a_series_with_no_new_round_keeps_what_it_learned(cli, rule):
    frame = panels.wide(series=5, rounds=8)
    whole, resting = cli.combine(frame, "--rule", rule, "--no-pool").combined, frame.series == frame.series[0]
    early = resting & (frame.time <= 4)
    for part in [frame[early], frame[early | ~resting], frame[resting & ~early]]:
        same(cli.combine(part, *STATE, "--rule", rule, "--no-pool").combined, whole[part.index])


@pytest.mark.parametrize("how", ["growing", "apart", "alone"])
def test_outcomes_that_come_a_day_later(cli, how):
    frame = panels.wide(series=2, rounds=8)
    whole = cli.combine(frame).combined
    for day in range(1, 9):
        today, known = frame[frame.time == day], frame[frame.time == day - 1][["series", "time", "y"]]
        if how == "growing":
            table = frame[frame.time <= day].assign(y=frame.y.where(frame.time < day))
            same(cli.combine(table, *STATE).combined, whole[table.index])
            continue
        outcomes = ["--outcomes", cli.write("y.csv", known)] if day > 1 else []
        if how == "alone" and outcomes:
            assert cli.json("combine", *STATE, *outcomes)["state"]["outcomes_arrived"] == 2
        same(
            cli.combine(today.drop(columns="y"), *STATE, *(outcomes if how == "apart" else [])).combined,
            whole[today.index],
        )
    learner = cli.json("inspect", "s", "--series", "s1")["learners"][0]
    assert (learner["waiting"], learner["scored_rounds"]) == (["8"], 7)
    assert learner["scores"]["combined"] == pytest.approx(np.sqrt(((whole - frame.y)[8:15] ** 2).mean()))


def test_a_rerun_changes_nothing_and_old_rows_are_counted(cli):
    frame = panels.wide(rounds=300)
    cli.write("long.csv", frame[:200])
    files = []
    for _ in range(2):
        cli.run("combine", "long.csv", *STATE, "-o", "first.csv", "--weights", "w.csv")
        files.append([(cli.folder / name).read_bytes() for name in ("s", "first.csv", "w.csv")])
    assert files[0] == files[1]
    summary = cli.json("combine", cli.write("all.csv", frame), *STATE, "-o", "all_out.csv")
    assert [summary["state"][count] for count in ("too_old", "repeated", "issued")] == [136, 64, 100]
    same(read(cli.folder / "all_out.csv").combined, cli.combine(frame).combined.where(frame.time > 136))
    assert "gone on past them all" in cli.error("combine", "long.csv", *STATE, "-o", "first.csv")
    assert "left as it is" in cli.run("combine", cli.write("t.csv", frame[:299]), *STATE, "-o", "first.csv").stderr
    assert (cli.folder / "first.csv").read_bytes() == files[0][1]


def test_revised_and_late_outcomes_are_reported(cli):
    frame = panels.wide(rounds=700)
    cli.combine(frame.assign(y=frame.y.where(frame.time != 2)), *STATE)
    warnings = cli.run("combine", *STATE, "--outcomes", cli.write("y.csv", "time,y\n2,5\n690,5\n692,5\n")).stderr
    assert "1 outcome changed more than 8 rounds after being learned (690)" in warnings
    assert "too late to be used (2)" in warnings


@pytest.mark.parametrize(
    "options",
    ["--rule boa", "--loss absolute", "--horizon 2", "--pool", "--prior a=2", "--discount 0.5", "--target a", "--by c"],
)
def test_a_conflicting_option_is_refused(cli, options):
    cli.combine(panels.wide(), *STATE, "--rule", "mlpol")
    before = (cli.folder / "s").read_bytes()
    assert "the state was made with" in cli.error("combine", "table.csv", *STATE, *options.split())
    assert (cli.folder / "s").read_bytes() == before


@pytest.mark.parametrize(("first", "second"), [([], ["--no-pool"]), (["--no-pool"], ["--pool"])])
def test_pooling_cannot_be_changed(cli, first, second):
    cli.combine(panels.wide(series=2), *STATE, *first)
    assert "the state was made with series" in cli.error("combine", "table.csv", *STATE, *second)


def test_a_bad_state_is_refused_and_left_alone(cli):
    cli.combine(panels.wide(), *STATE)
    good = (cli.folder / "s").read_bytes()
    cases = [
        (good[:-9], "truncated"),
        (b"", "truncated"),
        (good[:40] + b"?" + good[41:], "damaged"),
        (b"a,b\n", "not a hedgerow"),
        (good[:8] + b"\x63" + good[9:], "upgrade"),
    ]
    for content, words in cases:
        cli.write("s", content)
        assert words in cli.error("combine", "table.csv", *STATE)
        assert words in cli.error("inspect", "s")
        assert (cli.folder / "s").read_bytes() == content
    assert "needs a time column" in cli.error("combine", cli.write("t.csv", "y,a\n1,1\n"), "--state", "new")


def test_permissions_are_kept(cli):
    cli.combine(panels.wide()[:5], *STATE)
    (cli.folder / "s").chmod(0o640)
    cli.combine(panels.wide(), *STATE)
    assert (cli.folder / "s").stat().st_mode & 0o777 == 0o640


def test_a_failed_write_loses_nothing(cli):
    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    frame = panels.wide(series=9)
    cli.combine(frame[frame.time < 30], *STATE)
    cli.write("table.csv", frame[frame.time == 30])
    before = {path: path.read_bytes() for path in cli.folder.iterdir()}
    cli.error("combine", "table.csv", *STATE, "-o", "out.csv", preexec_fn=no_room)
    assert "the disk is full" in cli.error("combine", "table.csv", *STATE, "-o", "/dev/full")
    assert {path: path.read_bytes() for path in cli.folder.iterdir()} == before


def test_a_second_run_waits_for_the_lock(cli):
    cli.write("t.csv", panels.wide())
    with open(cli.folder / "s.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "stopped" in cli.error("combine", "t.csv", *STATE, "--time-limit", 0.1)
        waiting = subprocess.Popen([BINARY, "combine", "t.csv", *STATE], cwd=cli.folder, stdout=subprocess.DEVNULL)
        assert not (cli.folder / "s").exists()
    assert waiting.wait() == 0


def test_being_killed_at_any_moment_loses_nothing(cli):
    frame, state = panels.wide(series=300, rounds=8), cli.folder / "s"
    cli.combine(frame[frame.time < 5], *STATE)
    old, command = (
        state.read_bytes(),
        ["combine", cli.write("new.csv", frame[frame.time >= 5]), *STATE, "-o", "out.csv"],
    )
    start = time.perf_counter()
    cli.run(*command)
    duration, new, output = time.perf_counter() - start, state.read_bytes(), (cli.folder / "out.csv").read_bytes()
    for pause in np.random.default_rng(0).uniform(0, 1.2 * duration, 200):
        state.write_bytes(old)
        (cli.folder / "out.csv").unlink()
        with subprocess.Popen([BINARY, *command], cwd=cli.folder, stdout=subprocess.DEVNULL) as process:
            time.sleep(pause)
            process.kill()
        assert state.read_bytes() == old or (state.read_bytes(), (cli.folder / "out.csv").read_bytes()) == (new, output)
        cli.run(*command)
        assert (state.read_bytes(), (cli.folder / "out.csv").read_bytes()) == (new, output)
    assert not list(cli.folder.glob(".*"))
