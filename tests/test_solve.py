"""Games, in every format."""

import io
import json
import pickle
import signal
import subprocess
import time

import hedgerow as hr
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.optimize
import scipy.sparse
from conftest import BINARY, SHARED, needs_shared, shared_rows

GAME = np.array([[3, -1, 0], [-2, 1, 4]])
NAMED = pd.DataFrame(GAME, ["up", "down"], ["left", "middle", "right"])


def written(write, *arguments, **options):
    buffer = io.BytesIO()
    write(buffer, *arguments, **options)
    return buffer.getvalue()


FORMS = {
    "bare": "3,-1,0\n-2,1,4\n",
    "labelled": NAMED.to_csv(),
    "corner": NAMED.to_csv(index_label="player"),
    "columns only": NAMED.to_csv(index=False),
    "rows only": NAMED.to_csv(header=False),
    "pandas numbers": pd.DataFrame(GAME).to_csv(),
    "pandas numbers, no index": pd.DataFrame(GAME * 1.0).to_csv(index=False),
    "R": '"","V1","V2","V3"\n"1",3,-1,0\n"2",-2,1,4\n',
    "title, gaps and totals": "Payoffs;;;;;\n\n;;left;middle;right;Total\n"
    ";up;3,0;-1;0;2\n;down;-2;1;4;3\n;Total;1;0;4;5\n",
    "savetxt": written(np.savetxt, GAME),
    "Excel": written(NAMED.to_excel),
    "Parquet": written(NAMED.to_parquet),
    "npy": written(np.save, GAME.astype(">i2")),
    "npy by columns": written(np.save, np.asfortranarray(GAME, np.float32)),
    "array market": written(scipy.io.mmwrite, GAME),
    "coordinate market": written(scipy.io.mmwrite, scipy.sparse.coo_array(GAME)),
    "payoff nfg": 'NFG 1 R "t" { "a" "b" } { 2 3 }\n3 7 -2 12 -1 11 1 9 0 10 8/2 6',
    "outcome nfg": 'NFG 1 R "\\"t" {"a" "b"} {{"u" "d"} {"l" "m" "r"}} "" '
    '{{"" 3,-3} {"" -2 2} {"" -1 1} {"" 1 -1} {"" 4 -4}} 1 2 3 4 0 5',
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_one_game(cli, form):
    solution = cli.json("solve", cli.write("game", FORMS[form]))
    found = [solution["value"], *solution["row_strategy"], *solution["column_strategy"]]
    assert found == pytest.approx(np.array([1, 3, 4, 2, 5, 0]) / 7, abs=1e-15)
    assert solution["column_payoffs"][2] == pytest.approx(16 / 7)
    if form in ("labelled", "Excel", "Parquet", "title, gaps and totals"):
        assert (solution["row_labels"], solution["column_labels"]) == (list(NAMED.index), list(NAMED))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("storage", [np.array, scipy.sparse.coo_array])
def test_symmetric_market_files(cli, sign, storage):
    matrix = np.random.default_rng(0).normal(size=(5, 5))
    matrix = matrix + sign * matrix.T
    assert b"symmetric" in (content := written(scipy.io.mmwrite, storage(matrix)))
    solution = cli.json("solve", cli.write("g.mtx", content), "--minimize")
    assert (solution["row_strategy"] @ matrix).max() == pytest.approx(
        (matrix @ solution["column_strategy"]).min(), abs=1e-14
    )


@pytest.mark.parametrize(
    "table",
    [
        ",a,b,c\na,,.7,.4\nb,.3,,.8\nc,.6,.2,\n",
        ",.7,.4\n.3,,.8\n.6,.2,\n",
        ",1,2,3\n1,-,70%,40%\n2,30%,-,80%\n3,60%,20%,-\n",
    ],
)
def test_win_rates_with_a_blank_diagonal(cli, table):
    solution = cli.json("solve", cli.write("t.csv", table))
    assert [solution["value"], *solution["row_strategy"]] == pytest.approx([0.5, 1 / 2, 1 / 6, 1 / 3])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("1,2\n3,NaN\n", "row 2, column 2"),
        ("1,oops,3\n3,4,5\n", "row 1, column 2"),
        (",L,R\nU,1,2\nD,3\n", "row 3"),
        ("0,1,2\n5,4,3\n", "--labels"),
        ("x,1,7\n3,4,5\n2,2,2\n", "--labels"),
        ('NFG 1 R "" {"a" "b"} {2 1} 1 -1 2 3', "row 2, column 1"),
        ('NFG 1 R "" {"a" "b" "c"} {1 1 1} 0 0 0', "3 players"),
        ('NFG 1 R "" {"a" "b"} {2 2} 1 -1', "end of the file"),
        ('NFG 1 R "" {"a" "b"} {999999 999999} 1 -1', "limit"),
        ("%%MatrixMarket matrix coordinate real general\n99999999999 2 1\n1 1 1\n", "limit"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n0 1 1\n", "line 3"),
        ("%%MatrixMarket matrix array real general\n40000 40000\n1\n", "cut short"),
        (written(np.save, GAME).replace(b"(2, 3)", b"(99999, 99999)").replace(b" " * 8, b"", 1), "limit"),
        (written(np.save, GAME)[:-3], "cut short"),
        (written(np.save, [[1, np.nan]]), "row 0, column 1"),
        (written(np.save, [[1j]]), "float64, float32"),
    ],
)
def test_bad_games_are_refused(cli, content, words):
    assert words in cli.error("solve", cli.write("game", content))


def test_a_time_limit_or_ctrl_c_gives_true_bounds(cli):
    matrix = np.random.default_rng(0).normal(size=(60, 60))
    value, slow = (
        cli.json("solve", cli.write("g.npy", written(np.save, matrix)))["value"],
        ["solve", "g.npy", "--method", "hedge", "--tolerance", "1e-9"],
    )
    stopped = cli.json(*slow, "--time-limit", 0.05, status=3)
    assert stopped["status"] == "stopped" and stopped["lower"] < value < stopped["upper"]
    assert stopped["lower"] == pytest.approx((stopped["row_strategy"] @ matrix).min())
    with subprocess.Popen([BINARY, *slow], cwd=cli.folder, stdout=subprocess.PIPE) as process:
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert b"Stopped early" in process.stdout.read() and process.wait() == 3


@needs_shared
@pytest.mark.parametrize("case", shared_rows("games/values.csv"), ids=lambda case: case.get("file"))
def test_real_games(cli, case):
    solution = cli.json("solve", SHARED / "games" / case["file"])
    assert (len(solution["row_strategy"]), len(solution["column_strategy"])) == (case["rows"], case["columns"])
    assert solution["value"] == pytest.approx(case["value"], rel=1e-9, abs=1e-12) and solution["gap"] < 1e-14


@needs_shared
def test_sample_layouts(cli):
    values = dict.fromkeys(
        ["dense_2x3.mtx", "sparse_2x3.mtx", "payoff_2x3.nfg", "numpy_savetxt.txt", "r_matrix.csv"], 1 / 7
    )
    for name, value in {**values, "outcome_2x2.nfg": 1 / 13, "rps_dense.mtx": 0, "rps_sparse.mtx": 0}.items():
        assert cli.json("solve", SHARED / "layouts" / name)["value"] == pytest.approx(value, abs=1e-15)


@needs_shared
def test_the_equilibria_of_greatest_entropy(cli):
    folder = SHARED / "games" / "max_entropy"
    for name, answer in json.loads((folder / "answers.json").read_text()).items():
        found = cli.json("solve", folder / f"{name}.csv", "--select", "max-entropy")
        assert found["select"] == "max-entropy" and found["gap"] <= 1e-9
        np.testing.assert_allclose(found["row_strategy"], answer["row"], atol=1e-6, rtol=0)
        np.testing.assert_allclose(found["column_strategy"], answer["column"], atol=1e-6, rtol=0)


@pytest.mark.parametrize("seed", range(8))
def test_a_tournament_has_one_equilibrium_in_any_order(seed):
    random = np.random.default_rng(seed)
    upper, names = np.triu(random.choice([-1, 0, 0, 0, 1], (9, 9)), 1), list("abcdefghi")
    frame = pd.DataFrame(upper - upper.T, names, names)
    first, order = hr.solve(frame), random.permutation(9)
    assert first.select == "max-entropy" and hr.solve(frame.to_numpy()).select == "any"
    shuffled = hr.solve(frame.iloc[order, order])
    np.testing.assert_allclose(shuffled.row_strategy, first.row_strategy[order], atol=1e-7)
    # At the greatest entropy, no other equilibrium lies uphill.
    slopes = np.log(first.row_strategy.clip(1e-300))
    best = scipy.optimize.linprog(slopes, -frame.T, np.zeros(9), np.ones((1, 9)), [1])
    assert best.fun >= slopes @ first.row_strategy - 1e-6


def test_wins_are_not_taken_for_payoffs_nor_a_log_for_a_matrix(cli):
    for text in (",a,b,c\na,0,0.7,0.6\nb,0.3,0,0.8\nc,0.4,0.2,0\n", ",a,b,c\na,0,70,6\nb,30,0,8\nc,4,2,0\n"):
        found = cli.json("solve", cli.write("t.csv", text))
        assert found["value"] == pytest.approx(0.5) and found["row_strategy"] == [1, 0, 0] and found["warnings"]
        assert cli.json("solve", "t.csv", "--as-is")["value"] != pytest.approx(0.5)
    for text in ("model_a,model_b,score\n1,2,1\n2,3,0\n", "agent,seed,score\nA,1,0.9\nA,2,0.1\nB,1,0.2\n"):
        assert "hedgerow rank" in cli.error("solve", cli.write("t.csv", text))


@pytest.mark.parametrize(("cells", "value"), [((0.9, 0.8), 0.72 / 1.7), ((-1, -3), -0.75), ((2, 3), 1.2)])
def test_a_small_game_with_a_diagonal_of_0_is_no_tournament(cells, value):
    game = pd.DataFrame([[0, cells[0]], [cells[1], 0]], ["left", "right"], ["left", "right"])
    assert hr.solve(game).value == pytest.approx(value)


def test_one_huge_payoff_does_not_hide_the_greatest_entropy():
    game = np.array([[-1e4, 1, 1, 0], [1, 0, 0, 0], [0, 1, 1, 0]])
    for order in ([0, 1, 2], [1, 0, 2], [2, 1, 0]):
        found = hr.solve(game[order], select="max-entropy").row_strategy
        np.testing.assert_allclose(found, np.array([5e-5, 0.50021, 0.49974])[order], atol=1e-5)


def test_a_batch_gives_each_games_solution():
    games = np.random.default_rng(0).normal(size=(50, 3, 4))
    batch = pickle.loads(pickle.dumps(hr.solve(np.asfortranarray(games), minimize=True)))
    assert len(batch) == 50 and set(batch.status) == {"solved"}
    for at, game in enumerate(games):
        alone = hr.solve(game, minimize=True)
        for field in ("value", "lower", "upper", "row_strategy", "column_strategy", "row_payoffs", "column_payoffs"):
            np.testing.assert_allclose(getattr(batch, field)[at], getattr(alone, field), atol=1e-12)
    assert hr.solve_batch(np.zeros((0, 2, 2))).row_strategy.shape == (0, 2)
    games[7, 1, 2] = np.nan
    with pytest.raises(ValueError, match="game 7"):
        hr.solve_batch(games)


@pytest.mark.parametrize("size", [1, 3, 32, 33])
def test_an_array_is_solved_alike_with_or_without_options_and_in_any_storage(size):
    game = np.random.default_rng(size).integers(-9, 9, (size, size))
    expected, floats = hr.solve(game.tolist(), threads=1), game.astype(float)
    for same in [game, floats, np.asfortranarray(floats), np.repeat(floats, 2, axis=1)[:, ::2], floats.astype(">f8")]:
        solution = pickle.loads(pickle.dumps(hr.solve(same)))
        assert solution.value == pytest.approx(expected.value, abs=1e-12)
        np.testing.assert_allclose(solution.row_payoffs, game @ solution.column_strategy, atol=1e-12)
    assert hr.solve(floats, minimize=True).value == pytest.approx(-hr.solve(-floats).value, abs=1e-12)
