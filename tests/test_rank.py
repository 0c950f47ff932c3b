"""`rank`: every kind of table, against independent fits, in any order and with clones."""

import io

import choix
import hedgerow as hr
import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import SHARED, needs_shared, read

POINTS = 400 / np.log(10)


def battles(seed=0, agents=6, count=600, draws=0.2):
    random = np.random.default_rng(seed)
    strengths = random.normal(size=agents)
    sides = random.permuted(np.tile(np.arange(agents), (count, 1)), axis=1)[:, :2]
    won = random.random(count) < 1 / (1 + np.exp(strengths[sides[:, 1]] - strengths[sides[:, 0]]))
    winner = np.where(random.random(count) < draws, "tie", np.where(won, "model_a", "model_b"))
    names = np.array([f"m{number:02}" for number in range(agents)])
    log = pd.DataFrame({"model_a": names[sides[:, 0]], "model_b": names[sides[:, 1]], "winner": winner})
    return log, pd.Series(1000 + POINTS * (strengths - strengths.mean()), names)


def table(result):
    return pd.DataFrame(result.agents).set_index("name").sort_index()


def wins(log):
    points = log.winner.map({"model_a": 1, "tie": 0.5, "model_b": 0})
    both = [log.assign(points=points), log.assign(model_a=log.model_b, model_b=log.model_a, points=1 - points)]
    return pd.concat(both).pivot_table("points", "model_a", "model_b", "sum", fill_value=0)


def fitted(log):
    strengths = choix.ilsr_pairwise_dense(wins(log).to_numpy(float), max_iter=1000, tol=1e-12)
    return 1000 + POINTS * (strengths - strengths.mean())


def test_ratings_are_those_of_choix():
    log, _ = battles()
    np.testing.assert_allclose(table(hr.rank(log, resamples=0)).rating, fitted(log), atol=1e-5)


def test_intervals_hold_the_true_ratings():
    held = []
    for seed in range(40):
        log, truth = battles(seed, draws=0)
        found = table(hr.rank(log, resamples=400))
        held += truth.between(found.low, found.high).tolist()
    assert 0.9 < np.mean(held) < 0.99


def test_a_log_gives_one_ranking_in_any_order_and_spelling(cli):
    log, _ = battles()
    first, draw = log.winner == "model_a", log.winner == "tie"
    points = np.where(draw, 0.5, first * 1.0)
    a, b = log.model_a, log.model_b
    expected = cli.json("rank", cli.write("log.csv", log), "-o", "out.csv", "--report", "report.html")["agents"]
    assert read(cli.folder / "out.csv").rating.tolist() == [own["rating"] for own in expected]
    assert expected[0]["name"] in (cli.folder / "report.html").read_text()
    for other in [
        log.sample(frac=1, random_state=0),
        pl.DataFrame(log),
        {"Left": b, "Right": a, "Winner": np.where(draw, "Draw", np.where(first, "RIGHT", "left"))},
        {"player 1": a, "player 2": b, "winner": np.where(draw, "tie (bothbad)", np.where(first, a, b))},
        {"white": a, "black": b, "result": np.where(draw, "1/2-1/2", np.where(first, "1-0", "0-1"))},
        {"home_team": a, "away_team": b, "home_goals": 4 * points, "away_goals": np.full(len(a), 2)},
        {"model_a": a, "model_b": b, "score": points},
        {"model_a": a, "model_b": b, "result": 2 * points - 1},
        {"visitor": b, "home": a, "score1": 1 - points, "score2": points},
        {"team1": a, "team2": b, "wins1": 1 * first, "wins2": 1 * (points == 0), "draws": 1 * draw},
    ]:
        assert hr.rank(other, threads=1).agents == expected
    goals = {"home": a, "away": b, "away_score": 1 - points, "home_score": points}
    assert hr.rank(goals).agents == hr.rank(goals, sides=["away", "home"]).agents == expected
    odd = log.set_axis(["host", "guest", "verdict"], axis=1).assign(verdict=points)
    assert hr.rank(odd, sides=["host", "guest"], winner="verdict").agents == expected


def test_counts_and_rates_are_read_as_such():
    log, _ = battles(draws=0)
    counts = wins(log)
    by_log, by_counts = hr.rank(log), hr.rank(counts.iloc[::-1])
    assert by_counts.kind == "counts" and by_counts.agents == by_log.agents
    rates = counts / (counts + counts.T)
    expected = table(hr.rank(rates))
    for other in (100 * rates, rates.fillna(0), rates.fillna(0.5).to_numpy()):
        result = hr.rank(other)
        assert result.kind == "rates" and result.resamples == 0
        np.testing.assert_allclose(table(result)[["rating", "nash_rating"]], expected[["rating", "nash_rating"]])
    assert hr.rank(rates - 0.5).kind == "margins"


@pytest.mark.filterwarnings("ignore")
def test_a_crosstab_may_have_totals_and_lack_who_never_won():
    log = pd.DataFrame({"winner": list("aaabbcbaa"), "loser": list("bcdcddabd")})
    expected = hr.rank(log).agents
    assert hr.rank(log, sides=["loser", "winner"]).agents == expected
    for margins in (False, True):
        assert hr.rank(pd.crosstab(log.winner, log.loser, margins=margins)).agents == expected


def test_rarely_seen_agents_do_not_shift_the_others_intervals():
    log, _ = battles(count=3000)
    rare = pd.DataFrame({"model_a": "m00", "model_b": [f"once{at}" for at in range(30)], "winner": "model_a"})
    found = table(hr.rank(pd.concat([log, rare]))).iloc[:6]
    assert ((found.low + found.high) / 2 - found.rating).abs().max() < 5 and (found.high - found.low).max() < 70


def cycle():
    """The fourth beats the fifth, who beats nobody, by far, and loses a little to the three that go round."""
    margins = np.zeros((5, 5))
    margins[[0, 1, 2], [1, 2, 0]] = 0.2, 0.1, 0.15
    margins[:3, 3:], margins[3, 4] = 0.02, 0.49
    return pd.DataFrame(0.5 + margins - margins.T, list("abcde"), list("abcde"))


def test_it_says_when_the_ratings_disagree_and_when_the_lead_is_unclear():
    result = hr.rank(cycle())
    assert result.agents[0].name == "d" and result.disagree and "disagree" in repr(result)
    np.testing.assert_allclose(table(result).nash_weight, [2 / 9, 3 / 9, 4 / 9, 0, 0], atol=1e-9)
    assert [own.rank for own in hr.rank(cycle(), order="nash").agents][:4] == [1, 1, 1, 4]
    close, clear = (
        hr.rank({"winner": ["a"] * won + ["b"] * 10, "loser": ["b"] * won + ["a"] * 10}) for won in (12, 40)
    )
    assert close.leaders == ["a", "b"] and "cannot rule out b" in repr(close) and clear.leaders == ["a"]


@pytest.mark.parametrize("noise", [0, 1e-12, 1e-8, 1e-5])
@pytest.mark.parametrize("seed", range(6))
def test_a_clone_leaves_the_others_nash_ratings_alone(seed, noise):
    random = np.random.default_rng(seed)
    upper = np.triu(random.choice([-0.3, 0, 0, 0.1, 0.3], (7, 7)), 1)
    for cloned in range(7):
        order = [*range(7), cloned]
        wider = (upper - upper.T)[np.ix_(order, order)]
        wider[7, :7] += noise * random.normal(size=7)
        wider[:7, 7] = -wider[7, :7]
        before, after = (table(hr.rank(0.5 + own, kind="rates")).nash_rating for own in (upper - upper.T, wider))
        np.testing.assert_allclose(after[:7], before, atol=1e-8 + 100 * noise)


def test_a_clone_in_a_log_changes_nothing_for_the_others():
    log, _ = battles()
    twin = log[(log.model_a == "m02") | (log.model_b == "m02")].replace("m02", "twin")
    before, after = hr.rank(log), hr.rank(pd.concat([log, twin]))
    assert after.clones == [["m02", "twin"]]
    np.testing.assert_allclose(table(after).nash_rating[:6], table(before).nash_rating, atol=1e-9)


def test_scores_are_scaled_and_read_in_any_layout():
    scores = pd.DataFrame(np.random.default_rng(0).random((5, 8)), list("abcde"), [f"t{at}" for at in range(8)])
    expected = table(hr.rank(scores))
    long = scores.rename_axis(index="model", columns="dataset").stack().rename("score")
    seeds = pd.concat([(long + shift).reset_index().assign(seed=at) for at, shift in enumerate([-0.1, 0.1])])
    for result in [
        hr.rank(scores * 10.0 ** np.arange(8) + 3),
        hr.rank(-scores, minimize=True),
        hr.rank(scores.T, transpose=True),
        hr.rank(long),
        hr.rank(seeds),
        hr.rank(scores.assign(again=scores.t0)),
        hr.rank(scores.to_numpy()),
        hr.rank((-long).rename("test rmse").reset_index()),
    ]:
        np.testing.assert_allclose(table(result).nash_rating, expected.nash_rating, atol=1e-8)
    means = scores.mean(axis=1)
    board = scores.assign(place=means.rank(), **{"params (M)": [7, 13, 70, 1, 3], "Average of 9": means + 0.01})
    for other in (board, pd.concat([scores, scores.sum().to_frame("Total").T])):
        with pytest.warns(UserWarning, match="left out"):
            assert table(hr.rank(other)).equals(expected)
    assert hr.rank(scores, order="mean").agents[0].name == expected.mean_score.idxmax()
    scaled = (scores - scores.min()) / (scores.max() - scores.min())
    assert expected.nash_rating.max() == pytest.approx(hr.solve(scaled).value)
    np.testing.assert_allclose(expected.mean_score, scaled.mean(axis=1))


def test_a_winners_name_is_no_side_and_no_draw():
    named = {"model_a": list("abbb"), "model_b": list("baaa"), "result": list("aaab")}
    mixed = {"left": ["tiger"] * 3, "right": ["drawbot"] * 3, "winner": ["tiger", "drawbot", "left"]}
    for log, odds in ((named, 3), (mixed, 2)):
        first, second = hr.rank(log).agents
        assert first.name in ("a", "tiger") and first.rating - second.rating == pytest.approx(POINTS * np.log(odds))


def test_a_few_tasks_prove_no_lead_and_huge_counts_are_fitted():
    result = hr.rank({"model": ["a", "b"], "sums": [0.9001, 0.9], "words": [0.71, 0.7]})
    assert result.agents[0].low is None and "may be chance" in repr(result)
    assert hr.rank(np.array([[0, 1e10], [0, 0]]), kind="counts").leaders == ["0"]


def test_an_unbeaten_agent_and_separate_leagues():
    log = pd.read_csv(io.StringIO("winner,loser\na,b\na,b\nc,d\nd,c\n"))
    with pytest.warns(UserWarning, match="2 groups that never met"):
        result = hr.rank(log)
    assert result.agents[0].name == "a" and np.isfinite(table(result)[["rating", "low", "high"]]).all(axis=None)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("left,right,winner\na,b,left\na,b,c\n", ["row 3", '"winner"', "does not say who won"]),
        ("left,right,winner\na,b,left\n,b,left\n", ["row 3", "no name"]),
        ("left,right\na,b\n", ["--winner"]),
        ("model_a,model_b,winner\nx,y,1\ny,x,0\n", ["does not say who won"]),
        ("agent,t1,t2\na,1,2\na,2,3\nb,1,1\n", ["several rows"]),
        (",a,b,c\na,0.5,0.6,0.7\nb,0.4,0.5,0.6\nsea,0.3,0.4,0.5\n", ["but for c, sea"]),
        ("model,sums,maps\na,68(7),1(1)\nb,61(2),2(1)\n", ["sums, maps", "plain number"]),
        ("model,task,metric,value\n" + "".join(f"{a},t,{m},1\n" for a in "ab" for m in "xy"), ['"metric"']),
        ("agent,t1,t2\na,1,2\n", ["from 2 to 2,000"]),
    ],
)
def test_an_unclear_table_is_refused(cli, text, words):
    message = cli.error("rank", cli.write("t.csv", text))
    assert all(word in message for word in words), message


@needs_shared
def test_a_real_log(cli):
    path = SHARED / "games" / "llmfao_battles.csv"
    log = pd.read_csv(path)
    result = hr.rank(path)
    assert hr.rank(log.sample(frac=1, random_state=0)).agents == result.agents
    plain = pd.DataFrame({"model_a": log.left, "model_b": log.right, "winner": log.winner})
    plain = plain.replace({"winner": {"left": "model_a", "right": "model_b"}})
    np.testing.assert_allclose(table(result).rating, fitted(plain), atol=1e-4)
    assert result.resamples == 1000 and result.missing_pairs == pytest.approx(0.46, abs=0.01)
