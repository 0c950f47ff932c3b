"""States that the first release saved, and how that release went on from each.

`fixtures/format_1` is frozen. Each state was made from `<table>.1.csv` with the options in `expected.json`, and
`--window 4`, and has rounds that wait for their outcomes. What is expected is what the same code gave
for `<table>.2.csv`.
"""

import json
import shutil

import hedgerow as hr
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, read

FOLDER = ROOT / "tests" / "fixtures" / "format_1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


def tracks(cli):
    def track(found):
        counts = [found[key] for key in ("series", "horizon", "quantile", "rounds", "scored_rounds")]
        return [*counts, found["scores"]["combined"], found["waiting"]]

    return [track(found) for found in cli.json("inspect", "s")["learners"]]


@pytest.mark.parametrize("repeated", [False, True])
@pytest.mark.parametrize("name", EXPECTED["combine"])
def test_a_combiner_opens_whole_and_goes_on(cli, name, repeated):
    case, same_recipe = EXPECTED["combine"][name], not name.startswith("auto") and not name.endswith("pooled")
    shutil.copy(FOLDER / f"{name}.state", cli.folder / "s")
    assert tracks(cli) == case["tracks"]
    if repeated:
        change = cli.json("combine", FOLDER / f"{case['table']}.1.csv", "--state", "s")["state"]
        assert change["rerun"] if same_recipe else change["issued"] == 0

    combined = cli.combine(FOLDER / f"{case['table']}.2.csv", "--state", "s", *case["options"].split()).combined
    expected = np.array(case["forecasts"], float)
    if case["table"] == "cutoffs":
        # That release gave nothing back for a window of which only the end was repeated.
        assert combined.notna().all()
        combined = combined.mask(np.isnan(expected))
    if same_recipe:
        np.testing.assert_array_equal(combined, expected)
        return
    # These go on under a new recipe, so they need only be nearer than a state that has learned nothing.
    fresh = cli.combine(FOLDER / f"{case['table']}.2.csv", *case["options"].split()).combined
    assert list(combined.isna()) == list(np.isnan(expected))
    if name.startswith("auto_quantiles"):
        # Their old recipe had an offset for each level, so the mark is the new one, run without a break.
        earlier, later = (read(FOLDER / f"quantiles.{part}.csv") for part in (1, 2))
        whole = cli.combine(pd.concat([earlier, later]).drop_duplicates(["time", "tau"], keep="last"))
        expected = later.merge(whole, "left", ["time", "tau"]).combined
    assert (combined - expected).abs().mean() < (fresh - expected).abs().mean()


def test_a_long_series_keeps_what_it_learned_under_the_new_recipe(cli):
    """The state saw the example's first 200 rows, with --horizon 2 and --pool."""
    shutil.copy(FOLDER / "sea_temperature.state", cli.folder / "s")
    frame = pd.read_csv(ROOT / "examples" / "sea_temperature.csv")
    resumed = cli.combine(frame[190:], "--state", "s").combined
    assert resumed[0] == 21.26135992799011
    unbroken = cli.combine(frame, "--horizon", 2).combined[200:212].to_numpy()
    fresh = cli.combine(frame[200:], "--horizon", 2).combined[:12]
    assert np.abs(resumed[10:22] - unbroken).mean() < 0.25 * np.abs(fresh - unbroken).mean()


def test_the_default_keeps_its_series_apart_until_asked_to_pool(cli):
    shutil.copy(FOLDER / "auto_delay.state", cli.folder / "s")
    frame = pd.read_csv(FOLDER / "delay.2.csv")
    for last, options, pool in [(14, [], False), (16, ["--pool"], True), (18, [], True)]:
        table = cli.write("t.csv", frame[frame.time <= last])
        assert cli.json("combine", table, "--state", "s", *options)["pool"] == pool


@pytest.mark.parametrize("repeated", [False, True])
@pytest.mark.parametrize("name", EXPECTED["hedge"])
def test_a_hedge_goes_on(cli, name, repeated):
    case = EXPECTED["hedge"][name]
    shutil.copy(FOLDER / f"{name}.state", cli.folder / "s")
    for part in [1, 2] if repeated else [2]:
        summary = cli.json("hedge", FOLDER / f"losses.{part}.csv", "--state", "s", "--sample", *case["options"].split())
    assert {key: summary[key] for key in case["summary"]} == case["summary"]


@pytest.mark.parametrize("name", EXPECTED["bandit"])
def test_a_bandit_goes_on(tmp_path, name):
    case = EXPECTED["bandit"][name]
    hr.Bandit.load(FOLDER / f"{name}.state").save(tmp_path / "s")
    bandit = hr.Bandit.load(tmp_path / "s")
    bandit.reward(10, 1.0)
    # The release that gave these numbers took a waiting reward for the best.
    bandit.reward(11, 2.0)
    assert bandit.method == name
    for expected in case["decisions"]:
        decision = bandit.choose(case["advice"])
        bandit.reward(decision.id, 0.7 * decision.index)
        assert [decision.id, decision.arm, decision.probability] == expected
