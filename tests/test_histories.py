"""Random histories of a daily job, beside a clean replay of the data as it finally stood."""

import hedgerow as hr
import numpy as np
import pandas as pd
import panels
import pytest

DAYS = 36
KINDS = {
    "next": lambda seed: (panels.wide(seed, series=4, rounds=DAYS, gaps=0.1), {"level": [80]}),
    "delay": lambda seed: (panels.wide(seed, series=4, rounds=DAYS, gaps=0.1), {"horizon": 3}),
    "cutoffs": lambda seed: (panels.windows(seed, series=4, rounds=DAYS, horizon=11), {"level": [80]}),
    "quantiles": lambda seed: (panels.quantiles(seed, series=4, rounds=DAYS), {}),
}


def final_data(kind, seed):
    """Two series and two experts are there for only some of the days."""
    frame, options = KINDS[kind](seed)
    frame = frame.rename(columns={"unique_id": "series", "ds": "time"})
    day, random = frame.cutoff + 1 if kind == "cutoffs" else frame.time, np.random.default_rng(seed)
    away = [day.between(*np.sort(random.integers(1, DAYS + 9, 2))) for _ in range(2)]
    late = [day < random.integers(2, 12) for _ in range(2)]
    frame.loc[away[0], "b"] = frame.loc[late[0], "c"] = np.nan
    frame = frame[~(away[1] & (frame.series == "s1") | late[1] & (frame.series == "s2"))]
    frame = frame.dropna(subset=list("abc"), how="all")
    return frame.assign(day=day).reset_index(drop=True), options


def results(result):
    return result.frame.filter(like="combined").to_numpy()


def play(frame, options, state, random, lateness):
    """Yields each day's rows, its forecasts, and whether every outcome so far has been put right."""
    truth = frame.groupby(["series", "time"], as_index=False).y.first()
    truth["given"] = truth.time + 1 + random.integers(1, 6, len(truth)) * (random.random(len(truth)) < lateness)
    # Wrong values come in spells, so that there are days with none outstanding.
    wrong = (random.random(len(truth)) < 0.5) & (truth.time % 12 < 3)
    # A run that is mended issues a round before the mending, so seven days use up the eight rounds.
    truth["revised"] = truth.given + wrong * random.integers(1, 8, len(truth))
    truth["first"] = truth.y + wrong * random.choice([-40, 15, 1e7], len(truth))
    for day, rows in frame.groupby("day"):
        first = truth[truth.given == day].assign(y=lambda own: own["first"])
        outcomes = pd.concat([first, truth[wrong & (truth.revised == day)]])[["series", "time", "y"]]
        today = rows.drop(columns=["y", "day"])

        def run(table, known=outcomes):
            return results(hr.combine(table, outcomes=known if len(known) else None, state=state, **options))

        if day > 1 and random.random() < 0.2:
            run(today.assign(a=today.a + 500), outcomes.assign(y=outcomes.y - 70))
            hr.undo(state)
        if random.random() < 0.25:
            run(today.assign(a=today.a * np.where(today.series == "s0", 90, 1)), outcomes.assign(y=outcomes.y + 9))
        forecasts = run(today)
        if random.random() < 0.2:
            np.testing.assert_array_equal(run(today), forecasts)
        yield rows.index, forecasts, not ((truth.given <= day) & (day < truth.revised)).any()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("lateness", [0, 0.2])
@pytest.mark.parametrize("rule", ["auto", "apart", "mlpol", "boa"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_history_ends_as_a_clean_replay(tmp_path, kind, rule, lateness):
    seed = len(kind) * 100 + len(rule) + int(10 * lateness)
    frame, options = final_data(kind, seed)
    options |= {"pool": False} if rule == "apart" else {"rule": rule, "pool": rule != "mlpol"}
    clean = results(hr.combine(frame.drop(columns="day"), **options))
    days = list(play(frame, options, tmp_path / "s", np.random.default_rng(seed), lateness))
    rows = np.concatenate([rows for rows, _, is_right in days if is_right])
    got = np.concatenate([forecasts for _, forecasts, is_right in days if is_right])
    assert len(rows) > 0.1 * len(frame)
    if lateness:
        # The tolerance that docs/state.md states.
        errors = clean[rows, 0] - frame.y[rows]
        assert np.sqrt(np.mean((got[:, 0] - clean[rows, 0]) ** 2)) < 0.5 * np.sqrt(np.mean(errors**2))
    else:
        np.testing.assert_array_equal(got, clean[rows])
