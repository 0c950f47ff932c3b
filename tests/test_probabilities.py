"""Class probabilities and events."""

import hedgerow as hr
import numpy as np
import pandas as pd
import panels
import pytest
from conftest import read

ROLES = ["--class", "result", "--event", "match"]
KEYS = ["time", "match"]
GAMES = panels.classes()
RESULTS = GAMES[GAMES.y == 1][[*KEYS, "result"]]


def reference(frame):
    """The log pool as a plain loop, from the formulas in the manual."""
    log_weights, log_sharpness, squares, issued = np.zeros(3), 0.0, np.ones(2), []
    for _, rows in frame.groupby("time"):
        given, truth = rows[list("abc")].to_numpy().reshape(-1, 3, 3), rows.y.to_numpy().reshape(-1, 3)
        logs = np.log(0.9 * given + 0.1 * (given.mean(axis=2, keepdims=True) * (1 - 1e-6) + 1e-6 / 3))
        pooled = logs @ (np.exp(log_weights) / np.exp(log_weights).sum())
        odds = np.exp(np.exp(log_sharpness) * pooled)
        issued.append(odds / odds.sum(axis=1, keepdims=True))
        errors = (truth - issued[-1]) * np.exp(log_sharpness) / np.sqrt(len(truth))
        slopes, slope = np.einsum("ec,eck->k", errors, logs - pooled[..., None]), (errors * pooled).sum()
        squares += [(slopes**2).mean(), slope**2]
        log_weights += 0.5 * slopes / np.sqrt(squares[0])
        log_sharpness += 0.1 * slope / np.sqrt(squares[1])
    return np.ravel(issued)


def test_the_pool_follows_its_formulas_and_is_scored_by_what_came_true(cli):
    combined = cli.combine(GAMES, *ROLES, "--weights", "w.csv").combined
    np.testing.assert_allclose(combined, reference(GAMES), rtol=1e-9)
    weights = read(cli.folder / "w.csv")
    np.testing.assert_allclose((weights[list("abc")] * GAMES[list("abc")]).sum(axis=1) + weights.offset, combined)
    assert weights.a.iloc[-1] > 0.5
    result = hr.combine(GAMES, class_="result", event="match")
    assert list(result.combined) == list(combined)
    assert result.summary.scored_rows == len(RESULTS)
    assert result.scores.combined == pytest.approx(-np.log(combined[GAMES.y == 1]).mean())
    assert result.scores.mean == pytest.approx(-np.log(GAMES[GAMES.y == 1][list("abc")].mean(axis=1)).mean())


@pytest.mark.parametrize("count", [2, 8, 9, 30])
def test_probabilities_sum_to_one_despite_zeros_and_gaps(cli, count):
    frame = panels.classes(count, names=[f"k{at}" for at in range(count)])
    frame = frame.assign(a=frame.a.where(frame.time % 3 > 0), c=frame.groupby(KEYS).y.transform(np.roll, 1))
    combined = cli.combine(frame, *ROLES).combined
    np.testing.assert_allclose(combined.groupby([frame.time, frame.match]).sum(), 1)
    assert -np.log(combined[frame.y == 1]).mean() < 1.3 * -np.log(frame.b[frame.y == 1]).mean()


def test_every_way_to_write_the_table_gives_the_same(cli):
    expected, bare = list(cli.combine(GAMES, *ROLES).combined), GAMES.drop(columns="y")
    named = bare.merge(RESULTS.rename(columns={"result": "y"}))
    long = GAMES.melt([*KEYS, "result", "y"], var_name="model")
    for table in [
        named,
        named.assign(y=named.y.str.title()),
        named.assign(y=named.y.where(named.result == "home")),
        GAMES.assign(y=GAMES.y == 1),
        long,
    ]:
        assert list(cli.combine(table, *ROLES).combined) == expected
    assert list(cli.combine(named, *ROLES).y) == list(named.y)
    for outcomes in [RESULTS, RESULTS.rename(columns={"result": "y"}), GAMES[[*KEYS, "result", "y"]]]:
        output = cli.combine(bare, *ROLES, "--outcomes", cli.write("outcomes.csv", outcomes))
        assert (list(output.combined), list(output.y)) == (expected, list(GAMES.y))
    shuffled = GAMES.sample(frac=1, random_state=0)
    assert list(cli.combine(shuffled, *ROLES).combined.set_axis(shuffled.index).sort_index()) == expected
    np.testing.assert_allclose(cli.combine(GAMES, "--class", "result", "--by", "match").combined, expected)


def test_classes_called_0_and_1_and_cases_with_no_time(cli):
    frame = panels.classes(events=1, times=30, names=[0, 1])
    expected = list(cli.combine(frame, *ROLES).combined)
    named = frame.assign(y=(frame.y * frame.result).groupby(frame.time).transform("sum").astype(float))
    assert list(cli.combine(named, *ROLES).combined) == expected
    assert list(cli.combine(frame.assign(match=100 - frame.time).drop(columns="time"), *ROLES).combined) == expected


@pytest.mark.parametrize("options", [ROLES, ["--event", "match,result", "--loss", "log"]], ids=["classes", "events"])
def test_no_event_learns_from_its_own_time(cli, options):
    changed = GAMES.assign(y=GAMES.y.where(GAMES.time < 7, GAMES.groupby(KEYS).y.transform(np.roll, 1)))
    same = cli.combine(GAMES, *options).combined == cli.combine(changed, *options).combined
    assert same[GAMES.time <= 7].all()
    assert not same.all()


def test_events_of_one_day_share_a_learner(cli):
    table = "date,home,away,y,a,b\n2024-03-01,K,L,1,0.9,0.5\n2024-03-02,M,N,0,0.6,0.2\n2024-03-02,L,K,1,0.8,0.1\n"
    output = cli.combine(table, "--event", "home,away", "--loss", "log", "--rule", "mlpol")
    assert list(output.combined) == pytest.approx([0.7, 0.6, 0.8])
    assert "--event" in cli.error("combine", "table.csv")
    assert "--cutoff" in cli.error("combine", "table.csv", "--event", "home", "--horizon", 2, status=2)


@pytest.mark.parametrize("alone", [False, True])
def test_daily_runs_with_late_outcomes_equal_one_run(cli, alone):
    frame = panels.classes(times=5, events=300)
    whole, results = cli.combine(frame, *ROLES).combined, frame[frame.y == 1][[*KEYS, "result"]]
    for time, rows in frame.drop(columns="y").groupby("time"):
        known = ["--outcomes", cli.write("outcomes.csv", results[results.time < time].rename(columns={"result": "y"}))]
        if alone and time > 1:
            typo = cli.write("typo.csv", results.assign(y="H").drop(columns="result"))
            assert "none of the classes" in cli.error("combine", "--state", "s", "--outcomes", typo)
            assert not cli.run("combine", "--state", "s", *known).stderr
        output = cli.combine(rows, "--state", "s", *(ROLES if time == 1 else [] if alone else known))
        assert list(output.combined) == list(whole[rows.index])
    (learner,) = cli.json("inspect", "s")["learners"]
    assert learner["scores"]["combined"] == pytest.approx(-np.log(whole[(frame.y == 1) & (frame.time < 5)]).mean())
    assert "--event" in cli.error("combine", "table.csv", "--state", "s", "--event", "match,a")


@pytest.mark.parametrize("by_horizon", [False, True])
def test_a_hub_s_pmf(cli, by_horizon):
    start, names = pd.Timestamp("2024-01-06"), {"match": "location", "result": "output_type_id"}
    frame = GAMES.rename(columns=names).assign(output_type="pmf", target="trend", horizon=1)
    frame["target_end_date"] = start + pd.to_timedelta(7 * frame.pop("time"), "D")
    keys = [name for name in frame if name not in "abcy"]
    for model in "abc":
        rows = frame[keys].assign(reference_date=frame.target_end_date - pd.Timedelta(6, "D"), value=frame[model])
        cli.write(f"hub/model-output/{model}/all-{model}.csv", rows)
    oracle = frame[keys].assign(oracle_value=frame.y)
    cli.write("hub/target-data/oracle-output.csv", oracle if by_horizon else oracle.drop(columns="horizon"))
    cli.write("hub/target-data/time-series.csv", "target_end_date,target,location,observation\n2024-01-13,cases,m0,7\n")
    np.testing.assert_allclose(cli.combine("hub").value, reference(GAMES), rtol=1e-9)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (GAMES.assign(y="H"), "none of the classes home, draw, away"),
        (GAMES.assign(y=1), "two classes of one event came true"),
        (GAMES[GAMES.result == "home"], "give a row for each class"),
        (GAMES.assign(a=100 * GAMES.a), "not a probability"),
        (pd.concat([GAMES, GAMES[:1]]), "the same class"),
    ],
)
def test_what_is_no_table_of_classes_is_refused(cli, table, cause):
    assert cause in cli.error("combine", cli.write("t.csv", table), *ROLES)


def test_a_bookmaker_s_margin_earns_the_mean_nothing():
    scores = hr.combine(GAMES.assign(**(0.9 * GAMES[list("abc")])), class_="result", event="match", rule="mean").scores
    assert scores.mean == pytest.approx(scores.combined)
