"""`hedge` and `simulate`."""

import itertools

import hedgerow as hr
import numpy as np
import pandas as pd
import pytest
from conftest import read
from scipy.special import logsumexp, softmax

LOSSES = pd.DataFrame(np.random.default_rng(0).random((60, 3)) * [1, 0.8, 0.9], columns=list("abc"))
TIMED = LOSSES.assign(time=range(60))


def plain_adahedge(losses):
    totals, gap, played = np.zeros(losses.shape[1]), 0.0, []
    for row in losses:
        rate = np.log(len(row)) / max(gap, 1e-100)
        played.append(softmax(-rate * totals))
        gap += max(0, played[-1] @ row + logsumexp(-rate * row, b=played[-1]) / rate)
        totals += row
    return np.array(played)


def test_the_default_is_adahedge_on_any_scale(cli):
    expected = plain_adahedge(LOSSES.to_numpy())
    for table, options in [(TIMED[::-1], []), ((5 - 300 * LOSSES).assign(time=TIMED.time), ["--gains"])]:
        summary = cli.json("hedge", cli.write("t.csv", table), "--weights", "w.csv", *options)
        np.testing.assert_allclose(read(cli.folder / "w.csv").sort_values("time")[list("abc")], expected, atol=1e-12)
    regret = (expected * LOSSES.to_numpy()).sum() - LOSSES.sum().min()
    seen = 300 * np.ptp(LOSSES.to_numpy())
    assert (summary["regret"], summary["bound"]) == pytest.approx(
        (300 * regret, seen * (np.sqrt(60 * np.log(3)) + 4 / 3 * np.log(3) + 2))
    )


def test_a_bare_matrix_loses_no_row(cli):
    assert cli.json("hedge", cli.write("t.csv", LOSSES.to_csv(index=False, header=False)))["rounds"] == 60
    assert cli.json("hedge", cli.write("t.csv", pd.DataFrame(LOSSES.to_numpy()).to_csv()))["rounds"] == 60


@pytest.mark.parametrize("feed", ["new rows", "growing", "no time"])
def test_split_runs_equal_one_run(cli, feed):
    table, options = LOSSES if feed == "no time" else TIMED, ["--sample", "--seed", 3]
    whole = cli.json("hedge", cli.write("t.csv", table), "--tuning", "doubling", *options)
    for start, end in [(0, 7), (7, 8), (7, 8), (8, 60), (8, 60)]:
        part = table[0 if feed == "growing" else start : end]
        tuning = ["--tuning", "doubling"] * (start == 0)
        split = cli.json(
            "hedge", cli.write("t.csv", part if start == 0 else part.iloc[:, ::-1]), "--state", "s", *tuning, *options
        )
    assert {**split, "warnings": []} == whole
    assert cli.json("inspect", "s")["next_weights"] == whole["next_weights"]
    assert "the state was made for" in cli.error("hedge", "t.csv", "--state", "s", "--tuning", "anytime")


def test_draws_follow_the_allocation_and_the_seed(cli):
    cli.write("t.csv", pd.concat([LOSSES] * 100))
    draws = []
    for seed in (1, 1, 2):
        summary = cli.json("hedge", "t.csv", "--rule", "mean", "--sample", "--seed", seed, "--weights", "w.csv")
        draws.append(list(read(cli.folder / "w.csv").action))
    assert draws[0] == draws[1] != draws[2] and abs(draws[0].count("a") - 2000) < 150
    assert summary["sampled_loss"] == pytest.approx(
        sum(LOSSES[action][row % 60] for row, action in enumerate(draws[2]))
    )
    assert summary["bound"] is None


def test_bad_losses(cli):
    cli.write("t.csv", "a,b\n0,1\n0,2\n")
    assert 'row 3, column "b": "2" is outside the range 0 to 1' in cli.error("hedge", "t.csv", "--tuning", "anytime")
    assert "outside the range -1 to 1" in cli.error("hedge", "t.csv", "--range", "-1,1")
    assert 'row 3, column "a": the value is missing' in cli.error("hedge", cli.write("t.csv", "a,b\n0,1\n,1\n"))
    assert "needs forecasts" in cli.error("hedge", "t.csv", "--rule", "ridge", status=2)


def test_every_listed_pairing_keeps_its_bounds(cli):
    for game in cli.json("simulate", "--list")["games"]:
        needs = {"--class": ["--class", "thresholds:100"], "--experts": ["--experts", 4], None: []}[game["needs"]]
        for learner, adversary in itertools.product(game["learners"], game["adversaries"]):
            assert learner in cli.run("simulate", "--list").stdout
            result = cli.json(
                "simulate", "--learner", learner, "--adversary", adversary, "--rounds", 300, "--runs", 3, *needs
            )
            assert result["bound"] is None or result["regret"] <= result["bound"], (learner, adversary)
            assert (
                result["lower_bound"] is None
                or "coins" in adversary
                or result["regret"] >= result["lower_bound"] - 1e-9
            )
    assert "--list" in cli.error("simulate", "--learner", "soa", "--adversary", "coins", status=2)


@pytest.mark.parametrize(
    "options",
    ["--adversary bisection --experts 3", "--graph", "--learner rwm --tuning anytime"],
)
def test_simulate_refuses_an_option_that_it_would_ignore(cli, options):
    assert "means nothing" in cli.error("simulate", *options.split(), status=2)


def test_short_runs_heed_the_time_limit(cli):
    assert "stopped" in cli.error("simulate", "--rounds", 100, "--runs", 100_000, "--time-limit", 0)


def test_actions_come_and_go(cli):
    live = hr.Hedge("ab")
    live.play([[0.1, 0.9], [0.2, 0.7]])
    live.add("c")
    assert live.weights["c"] == live.weights["a"] > live.weights["b"] and live.bound is None
    live.update({"a": 0.9, "b": 0.5, "c": 0.1})
    live.retire("b")
    cli.run("hedge", cli.write("one.csv", "a,b\n0.1,0.9\n0.2,0.7\n"), "--state", "s")
    cli.run("hedge", cli.write("two.csv", "c,b,a\n0.1,0.5,0.9\n"), "--state", "s")
    cli.run("retire", "s", "b")
    assert cli.json("inspect", "s")["next_weights"] == pytest.approx(live.weights)


def test_a_log_of_single_rewards_is_refused(cli):
    assert "Bandit" in cli.error("hedge", cli.write("log.csv", "round,arm,reward\n1,a,1\n2,b,0\n"), "--gains")
