"""Each model's measures, against utilsforecast and the published formula for WIS."""

import hedgerow as hr
import numpy as np
import pandas as pd
import panels
import polars as pl
import pytest
from conftest import read
from scipy.optimize import nnls
from utilsforecast import losses


@pytest.mark.parametrize("season", [1, 4])
@pytest.mark.parametrize("kind", ["wide", "windows", "long series"])
def test_point_measures_match_utilsforecast(cli, kind, season):
    frame = panels.windows() if kind == "windows" else panels.wide(series=2, rounds=40 if kind == "wide" else 20_000)
    frame = frame.rename(columns={"series": "unique_id", "time": "ds"})
    frame.loc[::7, "b"] = np.nan
    frame["combined"] = cli.combine(frame, "--scores", "s.csv", "--season", season).combined
    frame["median"] = frame[list("abc")].median(axis=1)
    scores, train = (
        read(cli.folder / "s.csv"),
        frame[["unique_id", "ds", "y"]].drop_duplicates().sort_values(["unique_id", "ds"]),
    )
    overall = {own["name"]: own for own in cli.json("combine", "table.csv", "--season", season)["forecasters"]}
    for name in ["a", "b", "combined", "median"]:
        own = frame.dropna(subset=name).drop(columns="cutoff", errors="ignore")
        for measure in ["mae", "rmse", "bias", "wape", "mase", "rmsse"]:
            scale = {"seasonality": season, "train_df": train} if measure in ("mase", "rmsse") else {}
            expected = getattr(losses, measure)(own, [name], **scale)[name]
            assert scores[scores.forecaster == name][measure].tolist() == pytest.approx(expected.tolist())
            together = expected.mean() if scale else getattr(losses, measure)(own.assign(unique_id=0), [name])[name][0]
            assert overall[name][measure] == pytest.approx(together)


def test_scores_by_horizon():
    result = hr.combine(panels.windows())
    errors = result.frame.assign(horizon=lambda own: own.ds - own.cutoff, error=lambda own: (own.b - own.y).abs())
    for by, keys in [("horizon", ["horizon"]), (["series", "horizon"], ["unique_id", "horizon"])]:
        found = result.score_table(by).query("forecaster == 'b'").set_index(keys).mae
        assert found.to_dict() == pytest.approx(errors.groupby(keys).error.mean().to_dict())
    whole = hr.combine(pl.from_pandas(panels.windows())).score_table("all")
    assert whole.filter(forecaster="b")["mae"].item() == pytest.approx(errors.error.mean())


def test_wis_and_coverage_match_their_definitions():
    frame = panels.quantiles(series=2)
    result = hr.combine(frame)
    scores = result.score_table().set_index(["series", "forecaster"])
    for (series, name), found in scores[scores.role != "alternative"].iterrows():
        own = result.frame[frame.series == series].pivot(index=["time", "y"], columns="tau", values=name).reset_index()
        y, low, median, high = own.y, own[0.1], own[0.5], own[0.9]
        # Bracher, Ray, Gneiting and Reich (2021), equation 1.
        interval = high - low + 10 * ((low - y).clip(lower=0) + (y - high).clip(lower=0))
        assert found.wis == pytest.approx(((0.5 * (y - median).abs() + 0.1 * interval) / 1.5).mean())
        assert (found.coverage_80, found.mae) == pytest.approx((y.between(low, high).mean(), (y - median).abs().mean()))


def test_intervals_around_points_have_their_coverage():
    result = hr.combine(panels.wide(series=2), level=80)
    frame = result.frame.dropna()
    inside = frame.y.between(frame["combined-lo-80"], frame["combined-hi-80"]).groupby(frame.series).mean()
    assert result.score_table().query("role == 'combination'").coverage_80.tolist() == pytest.approx(inside.tolist())


def test_the_best_fixed_mix_has_its_weights_and_ignores_units():
    frame = panels.wide(rounds=80)
    errors = frame[list("abc")].sub(frame.y, axis=0).to_numpy()
    weights = nnls(np.vstack([errors, np.ones(3)]), np.r_[np.zeros(80), 1])[0]
    weights /= weights.sum()
    mix = hr.combine(frame).summary.best_mix
    assert [*mix.weights.values(), mix.score] == pytest.approx([*weights, np.sqrt(np.mean((errors @ weights) ** 2))])

    frame = panels.wide(series=2, rounds=80)
    larger = frame.copy()
    larger.loc[:79, ["y", *"abc"]] *= 1024
    for loss in ["mse", "mae"]:
        own, other = (hr.combine(table, rule="mlpol", loss=loss).summary.best_mix for table in (frame, larger))
        assert pd.Series(own.weights).tolist() == pytest.approx(list(other.weights.values()), abs=1e-3)


@pytest.mark.parametrize("loss", ["mse", "mae"])
def test_the_best_fixed_mix_leaves_out_one_that_mostly_sleeps(loss):
    frame = panels.wide(rounds=80)
    frame.loc[5:, "a"] = np.nan
    assert hr.combine(frame, loss=loss).summary.best_mix.weights.a == 0


def test_rows_that_only_bring_outcomes_are_not_scored(cli):
    frame = panels.wide()
    cli.combine(frame[:20].assign(y=np.nan), "--state", "s")
    table = cli.write("t.csv", pd.concat([frame[["time", "y"]][:20], frame[20:]]))
    summary = cli.json("combine", table, "--state", "s")
    assert {own["scored_rows"] for own in [summary, summary["verdict"], *summary["forecasters"]]} == {10}
