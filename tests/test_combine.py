"""The main job: results against plain references, honest time, and errors."""

import itertools

import numpy as np
import pandas as pd
import panels
import pytest
from conftest import read
from scipy.optimize import linprog, nnls


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


def plain_mlpol(frame, experts, known):
    """MLpol from its formula. `known(past, row)` says whether a row may learn from an earlier one."""
    x, y = frame[experts].to_numpy(), frame.y.to_numpy()
    combined = np.zeros(len(frame))
    for row in range(len(frame)):
        past = [other for other in range(row) if known(other, row)]
        regrets = 2 * (combined - y)[past, None] * (combined[past, None] - x[past])
        scores = np.maximum(regrets.sum(0), 0) / ((regrets**2).max(initial=1e-300) + (regrets**2).sum(0))
        combined[row] = np.average(x[row], weights=scores if scores.any() else None)
    return combined


@pytest.mark.parametrize("horizon", [1, 4])
def test_mlpol_follows_its_formula_in_any_row_order(cli, horizon):
    frame = panels.wide()
    expected = plain_mlpol(frame, list("abc"), lambda past, row: past <= row - horizon)
    shuffled = frame.sample(frac=1, random_state=0)
    output = cli.combine(shuffled, "--rule", "mlpol", "--horizon", horizon)
    assert list(output) == ["time", "y", "combined"]
    np.testing.assert_allclose(output.combined, expected[shuffled.index], rtol=1e-12)


def test_cutoffs_give_a_learner_for_each_series_and_horizon(cli):
    frame = panels.windows()
    frame["combined"] = cli.combine(frame.sample(frac=1, random_state=0), "--rule", "mlpol").combined.set_axis(
        frame.sample(frac=1, random_state=0).index
    )
    for _, track in frame.groupby(["unique_id", frame.ds - frame.cutoff]):
        times, cutoffs = track.ds.to_numpy(), track.cutoff.to_numpy()
        expected = plain_mlpol(track, list("abc"), lambda past, row, t=times, c=cutoffs: t[past] <= c[row])
        np.testing.assert_allclose(track.combined, expected, rtol=1e-12)
    assert [own["horizon"] for own in cli.json("combine", "table.csv")["horizons"]] == [1, 2, 3]


def test_overlapping_windows_do_not_leak(cli):
    table = "cutoff,ds,y,a,b\n0,1,5,5,5\n0,2,10,10,20\n1,2,10,10,20\n"
    assert list(cli.combine(table).combined) == [5, 15, 15]


def test_rows_with_no_cutoff_use_the_latest_weights(cli):
    past = panels.windows(series=1, horizon=2)
    future = pd.DataFrame({"ds": [22, 23, 24], "a": 1.0, "b": 20.0, "c": 300.0})
    cli.write("future.csv", future)
    output = cli.combine(past, "future.csv", "--rule", "mlpol").tail(3)
    declared = cli.combine(pd.concat([past, future.head(2).assign(cutoff=21)]), "--rule", "mlpol").tail(2)
    assert list(output.combined) == [*declared.combined, declared.combined.iloc[1]]
    notes = cli.json("combine", cli.write("past.csv", past), "future.csv")["notes"]
    assert "1 row beyond the horizons learned used those for horizon 2" in notes[0]


def test_scores_match_independent_solvers(cli):
    frame = panels.wide(series=2, rounds=12, gaps=0.1)
    frame.loc[3, "y"] = np.nan
    combined = cli.combine(frame).combined
    scores = cli.json("combine", "table.csv", "--oracle", "linear", "--switches", 1)["scores"]
    x = frame[list("abc")]
    totals = dict.fromkeys(["best_expert", "best_convex", "best_linear", "best_switching"], 0.0)
    for _, own in frame.dropna(subset="y").groupby("series"):
        filled = own[list("abc")].apply(lambda column: column.fillna(combined)).to_numpy()
        errors = filled - own.y.to_numpy()[:, None]
        weights = nnls(np.vstack([errors, np.ones(3)]), np.r_[np.zeros(len(own)), 1])[0]
        totals["best_expert"] += (errors**2).sum(0).min()
        totals["best_convex"] += ((errors @ weights / weights.sum()) ** 2).sum()
        totals["best_linear"] += np.linalg.lstsq(filled, own.y)[1][0]
        totals["best_switching"] += min(
            (errors[:at] ** 2).sum(0).min() + (errors[at:] ** 2).sum(0).min() for at in range(len(own))
        )
    expected = {name: np.sqrt(total / 23) for name, total in totals.items()}
    expected |= {
        name: rmse((own - frame.y).dropna())
        for name, own in [("combined", combined), ("mean", x.mean(axis=1)), ("median", x.median(axis=1))]
    }
    assert scores == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(("rounds", "experts"), [(60, 3), (12, 30), (5, 60), (3, 60)])
@pytest.mark.parametrize("level", [0.01, 0.8])
def test_the_best_convex_mix_under_pinball_loss_matches_a_linear_programme(cli, rounds, experts, level):
    for random in map(np.random.default_rng, range(5)):
        y = random.normal(20, 1, rounds)
        x = y[:, None] + random.normal(size=(rounds, experts)) * random.uniform(0.2, 3, experts)
        equalities = np.block([[x, np.eye(rounds), -np.eye(rounds)], [np.ones(experts), np.zeros(2 * rounds)]])
        costs = np.r_[np.zeros(experts), np.full(rounds, level), np.full(rounds, 1 - level)]
        best = linprog(costs, A_eq=equalities, b_eq=np.r_[y, 1]).fun / rounds
        table = cli.write("t.csv", pd.DataFrame(x).add_prefix("e").assign(y=y))
        scores = cli.json("combine", table, "--loss", f"pinball:{level}", "--oracle", "convex")["scores"]
        assert scores["best_convex"] == pytest.approx(best, abs=1e-5 * scores["best_expert"])


def test_the_interval_for_the_gain_covers_the_long_run_gain(cli):
    def gain(seed, rounds):
        return cli.json(
            "combine", cli.write("t.csv", panels.wide(seed, rounds=rounds)), "--rule", "mean", "--prior", "a=3"
        )["gain"]

    truth = gain(999, 100_000)["share"]
    intervals = [gain(seed, 200)["interval"] for seed in range(100)]
    assert 88 <= sum(low <= truth <= high for low, high in intervals) < 100


def test_a_costly_oracle_is_left_out_until_it_is_asked_for(cli):
    cli.write("t.csv", panels.wide(rounds=40, experts=[f"e{i}" for i in range(90)], series=60))
    summary = cli.json("combine", "t.csv", "--loss", "absolute")
    assert summary["scores"]["best_convex"] is None
    assert "--oracle convex" in summary["notes"][0]


def test_weights_and_offset_rebuild_the_forecast(cli):
    frame = panels.quantiles(series=2, gaps=0.1)
    output, weights = cli.combine(frame, "--weights", "w.csv", "--pool"), read(cli.folder / "w.csv")
    assert list(weights) == ["series", "time", "tau", "a", "b", "c", "offset"]
    rebuilt = (weights[list("abc")] * frame[list("abc")]).sum(axis=1) + weights.offset
    np.testing.assert_allclose(rebuilt, output.combined, rtol=1e-12)


def test_interval_columns_equal_a_level_column(cli):
    long = panels.quantiles()
    wide = long[long.tau == 0.5].drop(columns="tau").reset_index(drop=True)
    for name, (end, level) in itertools.product("abc", [("hi", 0.9), ("lo", 0.1)]):
        wide[f"{name}-{end}-80"] = long[long.tau == level][name].to_numpy()
    output, levels = cli.combine(wide), cli.combine(long)
    assert list(output) == ["time", "y", "combined", "combined-lo-80", "combined-hi-80"]
    assert [*output["combined-lo-80"], *output.combined, *output["combined-hi-80"]] == list(levels.combined)
    inside = output.y.between(output["combined-lo-80"], output["combined-hi-80"]).mean()
    assert cli.json("combine", cli.write("w.csv", wide))["quantiles"]["coverage"][0]["inside"] == pytest.approx(inside)


def test_a_wild_row_is_named_and_still_scored(cli):
    frame = panels.wide()
    frame.loc[20, "b"] *= 1000
    frame.loc[25, "y"] *= 1000
    summary = cli.json("combine", cli.write("t.csv", frame))
    assert [(own["row"], own["expert"]) for own in summary["set_aside"]] == [(22, "b"), (27, None)]
    assert summary["scored_rows"] == 30


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        ("time,y,a\n1,1,1\n", ["--target", "sales"], ['no column "sales"', "--target", "time, y, a"]),
        ("time,y,a\n1,1,1\n", ["--experts", "a,z"], ['no column "z"', "--experts"]),
        ("time,y,a\n1,1,1\n", ["--prior", "z=2"], ['"z"', "not an expert"]),
        ("time,y,a,b\n1,1,1,1\n2,1,oops,1\n3,1,1,1\n", [], ['row 3, column "a"', '"oops"', "correct it"]),
        ("time,y,a,b\n1,1,1,1\n2,1,1,-inf\n", [], ['row 3, column "b"', "infinite"]),
        ("time,y,a\n1,1,1e999\n", [], ['row 2, column "a"', "infinite"]),
        ("time,y,a\n1,x,1\n", [], ['row 2, column "y"']),
        ("series,time,y,a\nA,1,1,1\nB,1,1,1\n\nA,1,1,1\n", [], ["row 2 and row 5", "delete one"]),
        ("time,y,a\n1,1,1\n2,1\n3,1,1\n", [], ["row 3", "2 cells where 3"]),
        ("time,y,a\n1,1,1\n2,1,1,7\n3,1,1\n", [], ["row 3", "4 cells where 3"]),
        ("time,y,a\n1,1,1\n,1,1\n3,1,1\n", [], ["row 3", "no time"]),
        ("time,y,a,a\n1,1,1,1\n", [], ["columns 3 and 4"]),
        ("time,y\n1,1\n", [], ["no column holds forecasts"]),
        ("time,y,a\n", [], ["no rows"]),
        ("\n", [], ["empty"]),
        ("time,y,a\n1,1,1\n2,0,1\n", ["--loss", "percentage"], ["row 3", "--loss absolute"]),
        ("time,y,a\n1,1,1.5\n", ["--loss", "log"], ["row 2", '"a"', "probability"]),
        ("time,cutoff,y,a\n1,0,1,1\n2,2,1,1\n", [], ['row 3, column "cutoff"', "not before"]),
        ("time,horizon,y,a\n1,2,1,1\n", [], ['"horizon"', "--horizon"]),
        ("time,Origin,y,a\n1,0,1,1\n", [], ['"Origin"', "--cutoff"]),
        ("time,tau,y,a\n1,50,1,1\n", [], ['row 2, column "tau"', "between 0 and 1"]),
        ("year,y,a\n2024,1,1\n2023,1,1\n", [], ["row 3", '--time "year"']),
        ("series,y,a\nA,1,1\n", ["--pool"], ["--pool needs a time column"]),
    ],
)
def test_bad_input_names_the_place_and_the_remedy(cli, table, options, words):
    cli.write("out.csv", "precious")
    message = cli.error("combine", cli.write("t.csv", table), *options, "-o", "out.csv")
    assert all(word in message for word in words), message
    assert sorted(path.name for path in cli.folder.iterdir()) == ["out.csv", "t.csv"]
    assert (cli.folder / "out.csv").read_text() == "precious"


@pytest.mark.parametrize(
    "options",
    [
        "--rule ogd --no-gradient",
        "--rule mlpol --learning-rate 1",
        "--rule ridge --loss absolute",
        "--rule best",
        "--loss pinball:2",
        "--horizon 0",
        "--rule boa --discount 2",
        "--prior a",
        "-o - --json",
        "-o x.csv --weights x.csv",
    ],
)
def test_options_that_mean_nothing_are_bad_usage(cli, options):
    assert "error: " in cli.error("combine", cli.write("t.csv", panels.wide()), *options.split(), status=2)


def test_files_that_cannot_be_used(cli):
    assert "nowhere.csv: no such file" in cli.error("combine", "nowhere.csv")
    cli.write("t.csv", panels.wide())
    assert "overwrite an input" in cli.error("combine", "t.csv", "-o", "./t.csv")
    assert "overwrite an input" in cli.error("combine", "t.csv", "--report", "t.csv")
    assert "no/w.csv" in cli.error("combine", "t.csv", "-o", "out.csv", "--weights", "no/w.csv")
    assert [path.name for path in cli.folder.iterdir()] == ["t.csv"]
