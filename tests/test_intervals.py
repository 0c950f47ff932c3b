"""Intervals through the command line and Python."""

import hedgerow as hr
import numpy as np
import pandas as pd
import panels
import pytest

ENDS = ["combined-lo-95", "combined-lo-80", "combined-hi-80", "combined-hi-95"]


def test_levels_add_columns_and_the_summary_counts_their_coverage(cli):
    frame = panels.windows(series=6)
    output = cli.combine(frame, "--level", "95%,0.8")
    assert list(output)[-5:] == ["combined", *ENDS]
    assert list(output[ENDS[0]].isna()) == list(frame.cutoff == 0)
    summary, known = cli.json("combine", "table.csv", "--level", "80,95"), output.dropna()
    inside = [known.y.between(known[ENDS[end]], known[ENDS[3 - end]]).mean() for end in (0, 1)]
    assert [own["inside"] for own in summary["coverage"][:2]] == pytest.approx(inside)
    assert "no interval for 18 forecasts" in summary["notes"][0]
    np.testing.assert_array_equal(hr.combine(frame, level=[80, 95]).frame[ENDS], output[ENDS])


def test_arrays_and_a_combiner_have_the_intervals_of_a_table():
    frame, live = panels.wide(), hr.Combiner(level=80)
    expected = hr.combine(frame, level=80).frame[ENDS[1:3]].to_numpy()
    arrays = hr.combine_arrays(frame[list("abc")], frame.y, level=[80, 90])
    np.testing.assert_array_equal(np.transpose(arrays.intervals[80]), expected)
    for (_, row), ends in zip(frame.iterrows(), expected, strict=True):
        live.predict(row[list("abc")].to_dict())
        assert live.intervals == ({} if np.isnan(ends[0]) else {80: tuple(ends)})
        live.update(row.y)


def test_daily_runs_with_late_outcomes_give_the_intervals_of_one_run(cli):
    frame = panels.wide(series=3, rounds=9)
    whole = cli.combine(frame, "--level", "80,95")
    for time in range(1, 10):
        rows = frame[frame.time.between(time - 1, time)]
        output = cli.combine(
            rows.assign(y=rows.y.where(rows.time < time)), "--state", "s", *["--level", "80,95"] * (time == 1)
        )
        np.testing.assert_array_equal(output[ENDS], whole.loc[rows.index, ENDS])
    assert "--level 80,95" in cli.error("combine", "table.csv", "--state", "s", "--level", 50)


def test_a_state_can_begin_intervals_later(cli):
    frame = panels.wide()
    cli.combine(frame[:20], "--state", "s")
    output = cli.combine(frame[20:], "--state", "s", "--level", 80)
    # The open rounds are played again, so there are errors to go by at once.
    assert (output[ENDS[1]] < output.combined).all()
    assert list(output.combined) == list(cli.combine(frame).combined[20:])


@pytest.mark.parametrize("level", ["100", "0", "eighty", "-5", "nan"])
def test_a_level_out_of_range_is_refused(cli, level):
    assert "80,95" in cli.error("combine", cli.write("t.csv", panels.wide()), f"--level={level}", status=(1, 2))


def test_level_may_only_repeat_the_experts_own_intervals(cli):
    table = "time,y,a,a-lo-80,a-hi-80\n1,5,4,3,6\n"
    assert list(cli.combine(table, "--level", 80).iloc[0]) == [1, 5, 4, 3, 6]
    assert "no 95% interval" in cli.error("combine", "table.csv", "--level", "80,95")


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"a": 20, "a-lo-50": 18, "a-hi-50": 23, "b": 40}, [20, 18, 23]),
        ({"a": 20, "a-lo-90": 10, "a-hi-90": 30, "b": 22, "b-lo-50": 19, "b-hi-50": 25}, [21, 10, 19, 25, 30]),
        ({"a": 20, "a-lo-50": 18, "a-hi-50": 23, "b": 21, "b-lo-50": -np.inf, "b-hi-50": np.inf}, [20, 18, 23]),
    ],
    ids=["no interval", "other levels", "infinite"],
)
@pytest.mark.filterwarnings("ignore:1 infinite bound")
def test_an_expert_gives_what_it_has(cli, columns, expected):
    frame = pd.DataFrame([{"time": 1, "y": 20.0, **columns}])
    assert list(cli.combine(frame).iloc[0, 2:]) == expected
    assert list(hr.combine(frame).frame.filter(like="combined").iloc[0]) == expected
    named = cli.combine(frame, "--rule", "mean").iloc[0, 2:]
    assert named.iloc[1] <= named.combined <= named.iloc[-1]


@pytest.mark.parametrize("rule", ["auto", "mlpol"])
def test_an_expert_that_lacks_levels_is_named(cli, rule):
    table = "time,quantile,y,A,B\n1,.25,1,0,\n1,.5,1,1,100\n1,.75,1,2,\n"
    assert list(cli.combine(table, "--rule", rule).combined) == [0, 1, 2]
    summary = cli.json("combine", "table.csv", "--rule", rule)
    assert summary["notes"][0].startswith("B lacked some quantile levels")
    assert not summary["warnings"]


def test_text_among_infinite_bounds_is_still_refused(cli):
    rows = "".join(f"{time},1,1,0,{'inf' if time < 3 else 'oops' if time == 3 else 2}\n" for time in range(30))
    assert "oops" in cli.error("combine", cli.write("t.csv", "time,y,a,a-lo-80,a-hi-80\n" + rows))


def test_nowcasts_are_not_learned_from(cli):
    def hub(first_report):
        rows = [
            (f"2024-01-{day + 1:02}", f"2024-01-{day + 1 + step:02}", step, model, "quantile", level, value, y)
            for day in range(1, 20)
            for step, y in [(-1, first_report), (1, 100)]
            for model, centre, reach in [("baseline", 80, 0), ("model", 100, 40)]
            for level in (0.1, 0.5, 0.9)
            for value in [centre + reach * (level - 0.5)]
        ]
        names = "reference_date target_end_date horizon model_id output_type output_type_id value y"
        return cli.combine(pd.DataFrame(rows, columns=names.split()))

    output = hub(80)
    assert list(output[output.horizon == -1].value) == [82, 90, 98] * 19
    assert list(output.value) == list(hub(100).value)


def test_intervals_go_on_widening_beyond_the_horizons_learned(cli):
    future = pd.DataFrame({"ds": range(23, 31), "a": 1000.0, "b": 1010.0, "c": [990.0, 1200.0] * 4})
    output = cli.combine(pd.concat([panels.windows(series=1), future]), "--level", 80)[-8:]
    widths = output[ENDS[2]] - output[ENDS[1]]
    assert (widths.diff()[1:] > -1e-9).all()
    assert widths.iloc[-1] > widths.iloc[3]


def test_a_backtest_of_points_teaches_a_future_with_intervals(cli):
    backtest, points = panels.windows(series=1), pd.DataFrame({"ds": [23, 24], "a": 900.0, "b": 950.0, "c": 970.0})
    future = points.assign(
        **{f"{name}-{end}-80": points[name] + reach for name in "abc" for end, reach in [("lo", -40), ("hi", 40)]}
    )
    expected = cli.combine(pd.concat([backtest, points])).combined[-2:]
    output = cli.combine(pd.concat([backtest, future]))[-2:]
    np.testing.assert_allclose(output.combined, expected)
    assert (output[ENDS[1]] < output.combined - 39).all()
    assert "no interval for 60 forecasts" in cli.run("combine", "table.csv").stdout
    cli.combine(backtest, "--state", "s")
    np.testing.assert_array_equal(cli.combine(future, "--state", "s")[ENDS[1]], output[ENDS[1]])


def test_swapped_ends_are_named(cli):
    table = cli.write("t.csv", "time,y,a,a-lo-80,a-hi-80,b,b-lo-80,b-hi-80\n1,5,4,3,6,5,7,2\n")
    assert "quantiles of b mostly cross" in cli.json("combine", table)["warnings"][0]


def test_late_outcomes_leave_the_width_within_a_factor_of_four(cli):
    random = np.random.default_rng(0)
    error = random.normal(size=60).repeat(24) + 0.2 * random.normal(size=1440)
    frame = pd.DataFrame({"time": range(1440), "y": 100 + error, "a": 100.0})
    output = cli.combine(frame, "--horizon", 24, "--level", 80, "--rule", "mean")
    widths = (output["combined-hi-80"] - output["combined-lo-80"])[240:]
    # The true width is 2.6, and the scale remembers only a few days' errors.
    assert widths.min() > 2.6 / 4 and widths.max() < 2.6 * 4


def test_a_point_and_a_median_do_not_trade_places(cli):
    frame = pd.DataFrame({"time": [1, 2], "y": np.nan, "a": [12, 8], "a_q0.1": 5, "a_q0.5": 10, "a_q0.9": 15})
    output = cli.combine(frame)
    assert (list(output.combined), list(output["combined_q0.5"])) == ([12, 8], [10, 10])
