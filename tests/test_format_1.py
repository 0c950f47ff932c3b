"""States that the first release saved, and how that release went on from each.

`fixtures/format_1` is frozen. Each state was made from `<table>.1.csv` with the options in `expected.json`, and
`--window 4`, and has rounds that wait for their outcomes. What is expected is what the same code gave for `<table>.2.csv`.
"""

import json
import shutil

import hedgerow as hr
import numpy as np
import pytest
from conftest import ROOT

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
    case = EXPECTED["combine"][name]
    shutil.copy(FOLDER / f"{name}.state", cli.folder / "s")
    assert tracks(cli) == case["tracks"]
    if repeated:
        assert cli.json("combine", FOLDER / f"{case['table']}.1.csv", "--state", "s")["state"]["rerun"]

    combined = cli.combine(FOLDER / f"{case['table']}.2.csv", "--state", "s", *case["options"].split()).combined
    np.testing.assert_array_equal(combined, np.array(case["forecasts"], float))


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
    for expected in case["decisions"]:
        decision = bandit.choose(case["advice"])
        bandit.reward(decision.id, 0.7 * decision.index)
        assert [decision.id, decision.arm, decision.probability] == expected
