"""The verdict, against plain references and in simulations."""

import warnings

import hedgerow as hr
import numpy as np
import pandas as pd
import panels
import pytest
from conftest import SHARED, needs_shared


def shocked(seed, series, rounds, spreads=(1, 1.5, 2, 2.5), persistence=0.0, freedom=100):
    """Series of very unequal size, in which each expert's errors are mostly shared."""
    random = np.random.default_rng(seed)

    def noise(count):
        shocks = random.standard_t(freedom, size=(count, rounds, len(spreads)))
        for at in range(1, rounds):
            shocks[:, at] = persistence * shocks[:, at - 1] + np.sqrt(1 - persistence**2) * shocks[:, at]
        return shocks

    size = np.exp(2 * np.random.default_rng(0).normal(size=(series, 1)))
    y = size * (100 + 5 * random.normal(size=(series, rounds)))
    x = y[..., None] + size[..., None] * (0.8 * noise(1) + 0.6 * noise(series)) * spreads
    keys = np.indices(y.shape).reshape(2, -1)
    experts = {f"e{at}": x[..., at].ravel() for at in range(len(spreads))}
    return {"series": keys[0], "time": keys[1], "y": y.ravel(), **experts}


def covered(results, field):
    """How often the interval holds the average over all seeds."""
    found = [result.summary[field] for result in results]
    truth = np.mean([own.share for own in found])
    return np.mean([own.interval[0] <= truth <= own.interval[1] for own in found])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("persistence", "freedom"), [(0, 100), (0.5, 100), (0, 4)])
@pytest.mark.parametrize(("series", "rounds"), [(1, 12), (50, 12), (50, 25), (1, 60), (20, 60), (10, 200)])
def test_the_interval_covers_under_shared_shocks(series, rounds, persistence, freedom):
    results = [
        hr.combine(shocked(seed, series, rounds, persistence=persistence, freedom=freedom)) for seed in range(300)
    ]
    assert covered(results, "verdict") >= 0.9 and covered(results, "gain") >= 0.9


@pytest.mark.parametrize("rounds", [4, 8, 11])
def test_more_series_are_no_evidence(rounds):
    summary = hr.combine(shocked(0, 300, rounds)).summary
    assert (summary.verdict.word, summary.verdict.interval, summary.gain.interval) == ("too few", None, None)
    assert np.isfinite(summary.verdict.share)


def test_overlapping_windows_count_once():
    assert hr.combine(panels.windows(rounds=30, horizon=7)).verdict.word == "too few"
    assert hr.combine(panels.wide(rounds=70), horizon=7).verdict.word == "too few"
    assert hr.combine(panels.windows(rounds=90, horizon=7)).verdict.interval
    assert hr.combine(panels.wide(rounds=84), horizon=7).verdict.interval


def test_a_gain_of_a_tenth_over_a_hundred_rounds_is_found():
    def verdict(seed):
        table = shocked(seed, 20, 100, spreads=(1, 1))
        noise = np.random.default_rng([seed, 1]).normal(size=2000)
        mean = (table["e0"] + table["e1"]) / 2
        size = (mean - table["y"]).reshape(20, -1).std(axis=1).repeat(100)
        # The square of 1 / 0.9 is 1 + 0.484².
        return hr.combine({**table, "old": mean + 0.484 * size * noise}, rule="mean", baseline="old").verdict

    verdicts = [verdict(seed) for seed in range(50)]
    assert np.mean([own.share for own in verdicts]) == pytest.approx(0.1, abs=0.01)
    assert all(own.word == "helped" for own in verdicts)


def leader(own, delay):
    """Each row's forecast from the expert with the least loss over the rows that were due."""
    x, losses = own[list("abc")], own[list("abc")].sub(own.y, axis=0) ** 2
    cutoffs, due = (own.cutoff, own.ds) if "cutoff" in own else (own.time - delay, own.time)
    known = [losses[due <= cutoff] for cutoff in cutoffs]
    return np.array(
        [x.iloc[at][seen.sum().idxmin()] if len(seen) else x.iloc[at].mean() for at, seen in enumerate(known)]
    )


@pytest.mark.parametrize("delay", [1, 3, None])
def test_the_verdict_is_against_the_strongest_alternative_on_each_series_scale(delay):
    frame = panels.wide(series=3).rename(columns={"series": "unique_id"}) if delay else panels.windows()
    frame.loc[frame.unique_id == "s1", ["y", *"abc"]] *= 1000
    result = hr.combine(frame, horizon=delay)
    assert result.summary.junk == []
    shares = {}
    rivals = {"mean": lambda own: own[list("abc")].mean(axis=1), "median": lambda own: own[list("abc")].median(axis=1)}
    for name, rival in {**rivals, "best model so far": lambda own: leader(own, delay)}.items():
        series = [own for _, own in result.frame.groupby("unique_id")]
        losses = np.array([[((own.combined - own.y) ** 2).sum(), ((rival(own) - own.y) ** 2).sum()] for own in series])
        ours, theirs = (losses / losses.sum(axis=1, keepdims=True)).sum(axis=0)
        shares[name] = 1 - np.sqrt(ours / theirs)
    found = {own.name: 1 - 1 / own.relative for own in result.summary.forecasters if own.role == "alternative"}
    assert found == pytest.approx(shares)
    assert (result.verdict.against, result.verdict.share) == (
        min(shares, key=shares.get),
        pytest.approx(min(shares.values())),
    )


@pytest.mark.parametrize("junk", ["price", "constant", "two", "units"])
def test_junk_makes_no_alternative_easier(junk):
    clean = pd.DataFrame(shocked(3, 4, 100, spreads=(2, 2, 2)))
    level = clean.groupby("series").y.transform("mean")
    columns = {
        "price": {"x": 0.6 * level},
        "constant": {"x": level},
        "two": {"x": 0.6 * level, "z": 3 * level},
        "units": {"x": clean.e0.where(clean.series != 2, 1000 * clean.e0)},
    }[junk]
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        result = hr.combine(clean.assign(**columns))
    assert [str(own.message) for own in raised] == result.summary.warnings
    assert junk == "constant" or "x" in result.summary.warnings[0]
    scores = result.score_table().query("series == 2").set_index("forecaster").rmse
    expected = hr.combine(clean).score_table().query("series == 2").set_index("forecaster").rmse
    simple = ["mean", "median", "best model so far"]
    assert scores[simple].tolist() == pytest.approx(expected[simple].tolist())
    assert result.verdict.word != "helped"


@pytest.mark.parametrize("layout", ["wide", "long", "intervals", "classes"])
def test_a_baseline_is_judged_against_and_not_combined(cli, layout):
    frame, options = (
        (panels.classes(), ["--class", "result", "--event", "match"]) if layout == "classes" else (panels.wide(), [])
    )
    if layout == "long":
        frame = frame.melt(["time", "y"], var_name="model")
    if layout == "intervals":
        frame = frame.assign(
            **{f"{name}-{end}-80": frame[name] + step for name in "abc" for end, step in [("lo", -20), ("hi", 20)]}
        )
    output = cli.combine(frame, *options, "--baseline", "A")
    pd.testing.assert_frame_equal(output, cli.combine(frame, *options, "--ignore", "a"))
    pd.testing.assert_frame_equal(output, cli.combine(frame, *options, "--baseline", "a", "--experts", "b,c"))
    summary = cli.json("combine", "table.csv", *options, "--baseline", "a")
    alone = next(own for own in cli.json("combine", "table.csv", *options)["forecasters"] if own["name"] == "a")
    assert (summary["verdict"]["against"], summary["experts"], len(summary["other_verdicts"])) == ("a", ["b", "c"], 1)
    assert summary["verdict"]["share"] == pytest.approx(1 - summary["scores"]["combined"] / alone["score"])
    assert "--baseline" in cli.error("combine", "table.csv", *options, "--baseline", "z")


def test_a_state_keeps_its_baseline_out(cli):
    frame = panels.wide()
    cli.combine(frame[:20], "--state", "s", "--baseline", "a")
    assert cli.json("combine", cli.write("t.csv", frame[20:]), "--state", "s")["verdict"]["against"] == "a"
    assert cli.json("inspect", "s")["experts"] == ["b", "c"]


def test_harm_is_called_harm(cli):
    cli.write("t.csv", panels.wide(rounds=200))
    assert cli.json("combine", "t.csv", "--rule", "mean")["verdict"]["word"] == "harmed"
    assert "Combining did harm" in cli.run("combine", "t.csv", "--rule", "mean").stdout


@needs_shared
def test_the_shared_cases(cli):
    cases = SHARED.parent / "cases" / "verdict"
    assert cli.json("combine", cases / "common_shock.csv")["verdict"]["word"] == "too few"
    verdict = cli.json("combine", cases / "price.csv")["verdict"]
    assert verdict["word"] == "unclear" and verdict["share"] < 0
