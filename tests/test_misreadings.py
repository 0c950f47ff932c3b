"""Everyday files that could be read wrongly without a word."""

import hedgerow as hr
import numpy as np
import pandas as pd
import panels
import pytest

FORECASTS = "date,a,b\n2024-01-01,9,12\n2024-01-02,9,12\n"


@pytest.mark.parametrize(
    ("command", "table", "words"),
    [
        ("combine", "year,y,a\n2022,1,1\n2021,1,1\n", '--time "year"'),
        ("hedge", "Week,a,b\n3,1,0\n2,1,0\n", '--time "Week"'),
        ("solve", "1/2,-1/3\n-1/4,1\n", "row 1, column 1"),
        ("solve", ',L,R\nU,"3,1","0,4"\nD,"2,2","1,3"\n', "--decimal comma"),
        ("solve", "0,1\n3,-1\n-2,1\n", "--labels"),
        ("solve", "0,1\n0.5,0.2\n", "--labels"),
        ("solve", "0,1,2\n0.5,0,1\n1,0.5,0\n", "--labels"),
        ("solve", ",a,b\nx,1,5\ny,4,2\nTotal,9,9\n", "not the sum or the mean"),
        ("combine", "time,y,a\nJan-30,1,1\nJan-31,1,1\nFeb-01,1,1\n", "a day of that month"),
        ("combine", "time,y,a\n12/30/67,1,1\n12/30/68,1,1\n12/30/69,1,1\n", "four digits"),
        ("dimension --graph", "V1,V2\na,b\nb,c\nc,d\n", "a header or an edge"),
        ("dimension --graph", "0,1\na,b\nb,c\nc,d\n", "a header or an edge"),
        ("combine", "when,y,a\n2024-01-04,4,4\ntbd,3,3\n2024-01-02,2,3\n", '"tbd" cannot be read'),
        ("solve", "2019,2020\n3,-1\n-2,1\n", "years or values"),
        ("combine", "date,y,a\n30012024,1,2\n31012024,2,3\n01022024,3,4\n", "the year last"),
        ("solve", "row,col,payoff\n1,1,3\n1,2,-1\n", "pivot it"),
        ("dimension --graph", "0,1,0\n1,0,1\n0,1,0\n", "adjacency matrix"),
        ("dimension --graph", "Person A,Person B\nann,bob\nbob,cy\n", "--labels columns"),
    ],
)
def test_what_is_in_doubt_is_refused(cli, command, table, words):
    assert words in cli.error(*command.split(), cli.write("t.csv", table))


def test_what_is_not_in_doubt_is_read(cli):
    assert list(cli.json("hedge", cli.write("t.csv", "t,yes,no\n1,1,0\n2,0,1\n3,0,1\n"))["next_weights"]) == [
        "yes",
        "no",
    ]
    assert cli.json("solve", cli.write("t.csv", "row,L,R\n1,3,2\n2,4,5\n"))["value"] == 4
    assert cli.json("combine", cli.write("t.csv", "month,y,yhat,yhat_lower\n11,1,1,0\n12,1,1,0\n1,1,1,0\n"))[
        "experts"
    ] == ["yhat"]


def test_outcomes_are_not_paired_against_their_keys(cli):
    cli.write("y.csv", "day,y\n2024-01-02,11\n2024-01-01,10\n")
    assert cli.combine(FORECASTS, "--outcomes", "y.csv").y.tolist() == [10, 11]
    cli.write("y.csv", "store,time,y\nB,1,11\n")
    assert "no row matched" in cli.error("combine", cli.write("t.csv", "store,time,a\nA,1,9\n"), "--outcomes", "y.csv")
    cli.write("y.csv", "series,time,y\n1,1,9\n10,1,9\n")
    assert (
        "no outcome for the series 01"
        in cli.run("combine", cli.write("t.csv", "series,time,a\n01,1,9\n10,1,9\n"), "--outcomes", "y.csv").stderr
    )
    frame = pd.DataFrame({"y": [10, 11], "a": 9, "b": 12})
    assert list(hr.combine(frame[["a", "b"]], outcomes=frame.y, rule="mlpol").combined) == [10.5, 9]
    with pytest.raises(ValueError, match="different indexes"):
        hr.combine(frame[["a", "b"]], outcomes=frame.y[::-1])


def test_odd_experts_are_named(cli):
    frame = panels.wide()
    warnings = cli.run("combine", cli.write("t.csv", frame.assign(blank=None))).stderr
    assert "no forecast at all from blank" in warnings


def test_a_state_says_what_it_cannot_use(cli):
    def run(table, status=0):
        return cli.run("combine", cli.write("t.csv", table), "--state", "s", status=status).stderr

    assert run("time,y,a,b\n1,10,9,12\n9,,10,13\n") == ""
    assert "row 2 has other forecasts" in run("time,y,a,b\n1,,20,23\n")
    assert "the state has gone on to 9" in run("time,y,a,b\n2,,9,12\n", status=1)
    assert '"actual" would join as an expert' in run("time,actual,a,b\n10,9,9,12\n", status=1)


@pytest.mark.parametrize(
    "times",
    [
        "2024.8 2024.9 2024.10 2024.11",
        "2024.1 2024.25 2024.5 2024.75",
        "99.875 100 100.125 100.250",
        "998 999 1.000 1.001",
        "Nov-23 Dec-23 Jan-24 Feb-24",
        "1/31/72 1/31/98 1/31/02 1/31/24",
        "9 10 011 12",
    ],
)
def test_times_run_forwards(cli, times):
    """Only a run in the file's order forecasts 15 first, and then follows the better expert."""
    output = cli.combine("time,y,a,b\n" + "".join(f"{time},10,10,20\n" for time in times.split()), "--rule", "mlpol")
    assert list(output.combined) == [15, 10, 10, 10]
    for later in range(1, 4):
        rows = [f"{time},{10 if row < later else 20},10,20\n" for row, time in enumerate(times.split())]
        changed = cli.combine("time,y,a,b\n" + "".join(rows), "--rule", "mlpol")
        assert list(changed.combined[: later + 1]) == list(output.combined[: later + 1])


@pytest.mark.parametrize("margins", ["sum", "mean"])
@pytest.mark.parametrize("name", ["All", "Grand Total"])
def test_a_pivot_s_margins_are_no_strategies(cli, margins, name):
    cells = pd.DataFrame({"row": list("xxyy"), "column": list("abab"), "payoff": [1, 5, 4, 2]})
    table = cells.pivot_table("payoff", "row", "column", margins, margins=True, margins_name=name)
    solved = cli.json("solve", cli.write("t.csv", table.to_csv()))
    assert (solved["value"], solved["row_labels"], solved["column_labels"]) == (3, ["x", "y"], ["a", "b"])


def test_choices_named_like_totals_are_kept(cli):
    assert cli.json("solve", cli.write("t.csv", ",a,b\nx,1,5\ny,4,2\nall in,9,8\n"))["value"] == 8
    assert cli.json("solve", cli.write("t.csv", ",a,b\nx,1,5\ny,4,2\naverage,9,8\n"), "--labels", "both")["value"] == 8
    assert cli.json("dimension", cli.write("t.csv", ",p,q\nnone,0,0\np,1,0\nq,0,1\nall,1,1\n"))["vc"]["lower"] == 2


def test_ids_and_flags_are_no_experts(cli):
    table = "y,a,store_id,is_promo,by_code\n10,9,7,0,9.5\n11,12,7,1,10.5\n"
    assert cli.json("combine", cli.write("t.csv", table))["experts"] == ["a", "by_code"]


def test_a_weighted_edge_list_is_no_adjacency_matrix(cli):
    edges = cli.write("t.csv", "source,target,weight\n2,0,1\n3,0,1\n4,1,1\n")
    assert cli.json("dimension", edges, "--graph")["points"] == 5


def test_keep_loses_no_text(cli):
    rows = [f"{row},1,2.5,0{row},5.50%,{0.5 if row < 300 else 'unknown'}\n" for row in range(4000)]
    table = cli.write("t.csv", "time,y,a,shop_id,a_lower,code\n" + "".join(rows))
    assert "leave the column out with --ignore" in cli.error("combine", table, "--keep", "-o", "out.csv")
    cli.run("combine", table, "--keep", "--ignore", "code", "--rule", "mean", "-o", "out.csv")
    assert (cli.folder / "out.csv").read_text().endswith("3999,1.0,2.5,03999,5.50%,unknown,2.5\n")


def test_a_formula_without_its_value_is_not_a_gap(cli):
    frame = pd.DataFrame({"time": [1, 2, 3, "Total"], "y": [1, 2, 4, "=SUM(B2:B4)"], "a": [2, 3, 5, "=SUM(C2:C4)"]})
    frame.to_excel(cli.folder / "t.xlsx", index=False)
    assert cli.json("combine", "t.xlsx")["rows"] == 3
    frame.loc[1, "y"] = "=1+1"
    frame.to_excel(cli.folder / "t.xlsx", index=False)
    assert "row 3, column 2: this formula" in cli.error("combine", "t.xlsx")


def test_points_written_as_floats(cli):
    stream = cli.write("s.csv", "point,label\n3.000e+00,0\n5.0,0\n6,1\n")
    assert cli.json("learn", "thresholds:7", stream)["mistakes"] == 2
    rounded = cli.write("r.csv", "point,label\n1.152921504606e+18,0\n")
    assert "is not a point" in cli.error("learn", "thresholds:2^60", rounded)


def long_table():
    random = np.random.default_rng(0)
    keys = {"unique_id": ["A", "B"], "date": pd.date_range("2024-01-01", periods=12), "model": list("yabc")}
    frame = pd.MultiIndex.from_product(keys.values(), names=keys).to_frame(index=False)
    return frame.assign(value=random.normal(100, 2, len(frame)).round(2))


@pytest.mark.parametrize("index", [["date"], ["unique_id", "date"]])
def test_a_pivot_in_a_workbook(cli, index):
    frame = long_table().query("unique_id == 'A'") if index == ["date"] else long_table()
    clean = frame.pivot(index=index, columns="model", values="value")[::-1]
    frame.pivot(index=index, columns="model", values=["value"])[::-1].to_excel(cli.folder / "t.xlsx")
    output = cli.combine("t.xlsx")
    assert list(output) == [*index, "y", "combined"]
    assert list(output.combined) == list(cli.combine(clean.reset_index()).combined)


def test_totals_are_no_expert_and_no_action(cli):
    frame = long_table().query("unique_id == 'A'").pivot(index="date", columns="model", values="value")
    frame = frame.assign(All=frame.mean(axis=1), mean=frame[list("abc")].mean(axis=1).round(1))
    assert cli.json("combine", cli.write("t.csv", frame.to_csv()))["experts"] == ["a", "b", "c", "mean"]
    gains = cli.write("g.csv", "north,south,Total\n.2,.9,1.1\n.1,.4,.5\n.7,.3,1.0\n")
    assert "2 actions" in cli.run("hedge", gains, "--gains").stdout


def test_a_verdict_is_not_carried_by_one_odd_column_or_cell(cli):
    frame = long_table().pivot(index=["unique_id", "date"], columns="model", values="value").reset_index()
    assert not cli.json("combine", cli.write("t.csv", frame.to_csv(index=False)))["warnings"]
    (warning,) = cli.json("combine", cli.write("t.csv", frame.assign(k=3).to_csv(index=False)))["warnings"]
    assert " k " in warning and "many times" in warning
    frame.loc[9, "y"] = 1e5
    assert "No clear difference" in cli.run("combine", cli.write("t.csv", frame.to_csv(index=False))).stdout


def test_an_id_that_became_a_float_between_runs(cli):
    cli.run("combine", cli.write("a.csv", "date,unique_id,a,b\n2024-01-01,1,10,14\n"), "--state", "s")
    later = cli.write("b.csv", "date,unique_id,y,a,b\n2024-01-01,1.0,10,,\n2024-01-02,1.0,,11,15\n")
    warning = cli.json("combine", later, "--state", "s")["warnings"][0]
    assert 'does not know ("1.0"), and lacks 1 series that it does ("1")' in warning


def test_nodes_that_are_spelled_almost_alike(cli):
    (warning,) = cli.json("dimension", "--graph", cli.write("g.csv", "ann,bob\nbob,cy\ncy,Ann\n"))["warnings"]
    assert "spelled almost alike" in warning
