"""States in format 2, and how the version that saved them went on.

`fixtures/format_2` is frozen. Each state saw `<table>.csv` with the options in `expected.json`: in one run up to
day 12, and then in a run for day 13. What is expected is what `inspect` showed, and the forecasts for the later days.
"""

import json
import shutil

import hedgerow as hr
import numpy as np
import pytest
from conftest import ROOT, read

FOLDER = ROOT / "tests" / "fixtures" / "format_2"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("undone", [False, True])
@pytest.mark.parametrize("name", EXPECTED["combine"])
def test_a_combiner_opens_whole_and_goes_on(cli, name, undone):
    case = EXPECTED["combine"][name]
    shutil.copy(FOLDER / f"{name}.state", cli.folder / "s")
    inspected = cli.json("inspect", "s")
    assert {key: inspected[key] for key in case["inspected"]} == case["inspected"]
    if undone:
        cli.run("undo", "s")
    frame = read(FOLDER / f"{case['table']}.csv")
    later = cli.combine(frame[frame.day > 13 - undone].drop(columns="day"), "--state", "s").filter(like="combined")
    np.testing.assert_array_equal(
        later[list(frame.day[frame.day > 13 - undone] > 13)], np.array(case["forecasts"], float)
    )


def test_a_hedge_and_a_bandit_go_on():
    hedge, bandit = hr.Hedge.load(FOLDER / "hedge.state"), hr.Bandit.load(FOLDER / "bandit.state")
    hedge.update([0.1, 0.7, 0.4])
    bandit.reward(9, 1.0)
    assert [hedge.weights, bandit.weights] == [EXPECTED["hedge"], EXPECTED["bandit"]]
