"""Real data, against opera's results and the accuracy that the manual claims."""

import runpy

import numpy as np
import pytest
from conftest import BINARY, SHARED, needs_shared, read, shared_rows

pytestmark = needs_shared
FORECASTS = SHARED / "forecasts"


@pytest.mark.parametrize("case", shared_rows("opera/cases.csv"), ids=lambda case: case.get("expected"))
def test_matches_opera(cli, case):
    output = cli.combine(SHARED / "opera" / case["input"], *case["options"].split(), "--weights", "w.csv")
    expected, weights = read(SHARED / "opera" / case["expected"]), read(cli.folder / "w.csv")
    np.testing.assert_allclose(output.combined, expected.prediction, rtol=1e-9, atol=0)
    for column in expected.filter(regex="^w_"):
        np.testing.assert_allclose(weights[column[2:]], expected[column], rtol=0, atol=1e-9)


def test_the_default_beats_mlpol_on_the_suite(cli):
    ratios = []
    for case in shared_rows("forecasts/suite.csv"):
        delay = [] if np.isnan(case["horizon"]) else ["--horizon", int(case["horizon"])]
        mlpol = cli.json("combine", FORECASTS / case["file"], *delay, "--rule", "mlpol")["scores"]
        assert mlpol["combined"] == pytest.approx(case["mlpol_rmse"], rel=1e-8), case["file"]
        assert mlpol["mean"] == pytest.approx(case["mean_rmse"], rel=1e-8), case["file"]
        ratios.append(cli.json("combine", FORECASTS / case["file"], *delay)["scores"]["combined"] / mlpol["combined"])
    assert max(ratios) <= 1.02
    assert np.exp(np.log(ratios).mean()) <= 0.965


def test_the_default_beats_its_peers_on_short_backtests():
    tool = runpy.run_path(SHARED.parent / "tools" / "score-panels")
    scores = tool["results"](SHARED / "panels", tool["by_command"](BINARY, ["--level", "80,95"]))
    overall = scores.loc["geometric mean"]
    assert overall.hedgerow <= 0.925
    assert scores.hedgerow.max() < 1
    assert [overall.cover_80, overall.cover_95] == pytest.approx([0.8, 0.95], abs=0.03)
    assert overall.winkler_80 <= 0.92
    assert overall.winkler_95 <= 0.68


def test_quantiles_and_classes_beat_their_peers():
    results = runpy.run_path(SHARED.parent / "tools" / "score-distributions")["results"]
    quantiles, classes = (
        results(BINARY, SHARED / name).loc["geometric mean"] for name in ("quantiles", "probabilities")
    )
    assert quantiles.hedgerow <= 0.892
    assert quantiles.cover_95 >= 0.92
    assert classes.hedgerow <= 0.74


def test_a_future_point_is_inside_and_revised_nowcasts_are_covered(cli):
    future = cli.combine(SHARED.parent / "cases" / "forecasts" / "point_outside_interval.csv").iloc[-1]
    assert future["combined-lo-80"] + 8 < future.combined < future["combined-hi-80"] - 8
    assert cli.json("combine", SHARED.parent / "cases" / "hubs" / "revised_nowcast")["coverage"][0]["inside"] > 0.9


def test_spikes_nights_and_sentinels(cli):
    promo, solar, sentinel = (
        SHARED.parent / "cases" / "forecasts" / f"{name}.csv" for name in ("promo", "solar_night", "sentinel")
    )
    spikes = cli.combine(promo).query("y > 500").combined
    assert spikes.iloc[0] > 500
    assert spikes[1:].min() > 950
    assert 0 <= cli.combine(solar).combined.iloc[-1] <= 1
    frame = read(sentinel)
    blanked = cli.combine(frame.assign(y=frame.y.where(frame.y > 0))).combined
    errors = [np.linalg.norm((combined - frame.y)[53:]) for combined in (cli.combine(frame).combined, blanked)]
    assert errors[0] / errors[1] < 1.01


def test_pooling_helps_short_series(cli):
    alone, pooled = (cli.json("combine", FORECASTS / "m3_monthly_cv.csv", *more) for more in (["--no-pool"], []))
    assert pooled["scores"]["combined"] < alone["scores"]["combined"]


def test_quantiles_beat_the_hub_and_never_cross(cli):
    output = cli.combine(FORECASTS / "flusight_quantiles.csv").sort_values(["series", "time", "tau"])
    error = output.combined - output.y
    pinball = (((error > 0) - output.tau) * error).mean()
    assert pinball <= 124.0
    assert cli.json("combine", FORECASTS / "flusight_quantiles.csv")["scores"]["combined"] == pytest.approx(
        pinball, rel=1e-12
    )
    assert not (output.groupby(["series", "time"]).combined.diff() < 0).any()


def test_intervals_and_future_rows_from_statsforecast(cli):
    ends = ["combined-lo-95", "combined-lo-80", "combined-hi-80", "combined-hi-95"]
    output = cli.combine(FORECASTS / "m3_monthly_cv_intervals.csv")
    assert (output[ends].diff(axis=1).iloc[:, 1:] >= 0).all(axis=None)
    output = cli.combine(FORECASTS / "m3_monthly_cv.csv", FORECASTS / "m3_monthly_future.csv")
    assert output.combined.notna().all()
    assert output.cutoff.isna().sum() == len(read(FORECASTS / "m3_monthly_future.csv"))


@pytest.mark.parametrize("name", ["electric_load", "uk_electricity", "regional_load"])
@pytest.mark.parametrize("column", [0, 1])
def test_a_typo_in_real_data_does_no_lasting_harm(cli, name, column):
    frame = read(FORECASTS / f"{name}.csv").drop(columns="time").astype(float)
    clean = cli.combine(frame).combined
    for row in [1, len(frame) // 3]:
        typed = frame.copy()
        typed.iloc[row, column] *= 1000
        combined = cli.combine(typed).combined
        later = [np.sqrt(((forecast - frame.y)[len(frame) // 3 + 1 :] ** 2).mean()) for forecast in (combined, clean)]
        assert later[0] / later[1] < 1.03
        assert column == 0 or combined[row] < 2 * frame.y[row]
