"""`dimension`, `verify` and `learn`."""

import json

import numpy as np
import pandas as pd
import pytest
from conftest import SHARED, needs_shared, read, shared_rows

THRESHOLDS = pd.DataFrame(
    np.arange(7) >= np.arange(8)[:, None], [f"from {at}" for at in range(8)], list("abcdefg")
).astype(int)


def bounds(summary):
    return [summary[which][end] for which in ("littlestone", "vc") for end in ("lower", "upper")]


FORMS = {
    "named": THRESHOLDS.to_csv(),
    "bare": THRESHOLDS.to_csv(index=False, header=False),
    "numbered": pd.DataFrame(THRESHOLDS.to_numpy()).to_csv(),
    "numbered columns": pd.DataFrame(THRESHOLDS.to_numpy()).to_csv(index=False),
    "row names": THRESHOLDS.to_csv(header=False),
    "signs": (2 * THRESHOLDS - 1).to_csv(sep=";"),
    "truths": (THRESHOLDS == 1).to_csv(),
    "repeats": pd.concat([THRESHOLDS] * 2).to_csv(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_one_class(cli, form):
    summary = cli.json("dimension", cli.write("c.csv", FORMS[form]))
    assert (bounds(summary), summary["distinct_hypotheses"], summary["points"]) == ([3, 3, 1, 1], 8, 7)


def test_other_classes(cli):
    cli.write("data.csv", "height,weight,kind\n1,3,a\n2,1,b\n3,2,c\n")
    expected = {
        "thresholds:2^60": [60, 1],
        "singletons:10^15": [1, 1],
        "parities:50": [50, 50],
        "rectangles:4x4": [6, 4],
        "stumps:data.csv": [2, 2],
    }
    expected |= {cli.write("empty.csv", "a,b\n"): [-1, -1], cli.write("one.csv", "a,b\n0,1\n"): [0, 0]}
    assert {name: bounds(cli.json("dimension", name))[1::2] for name in expected} == expected
    for edges in ["# a cycle\n1 2\n2 3\n3 4\n4 5\n5 1\n", "target,source\na,b\nb,c\nc,d\nd,e\ne,a\n"]:
        summary = cli.json("dimension", cli.write("g", edges), "--graph")
        assert (summary["points"], bounds(summary)) == (5, [2] * 4)
    assert "└─1─ from 0" in cli.run("dimension", cli.write("c.csv", FORMS["named"])).stdout
    assert 'row 3, column "b": 2 is not a label' in cli.error("dimension", cli.write("c.csv", "a,b\n0,1\n1,2\n"))
    assert "neither a file nor a class" in cli.error("dimension", "circles:3")


def test_certificates(cli):
    cli.run("dimension", "intervals:11", "--certificate", "proof.json", "--strategy")
    assert bounds(cli.json("verify", "intervals:11", "proof.json")) == [5, 5, 2, 5]
    proof = json.loads((cli.folder / "proof.json").read_text())
    proof["tree"]["hypotheses"][3] = proof["tree"]["hypotheses"][4]
    assert "the tree is wrong" in cli.error("verify", "intervals:11", cli.write("wrong.json", json.dumps(proof)))
    assert "is wrong" in cli.error("verify", "thresholds:11", "proof.json")
    assert "not a certificate" in cli.error("verify", "intervals:11", cli.write("wrong.json", "{"))


def test_a_slow_vc_search_does_not_hold_back_the_other(cli):
    cli.write("c.csv", pd.DataFrame(np.random.default_rng(0).integers(0, 2, (1024, 120))).add_prefix("x"))
    summary = cli.json("dimension", "c.csv", "--time-limit", 1, "--certificate", "proof.json", status=3)
    assert bounds(summary)[:2] == [10, 10] and summary["vc"]["lower"] < summary["vc"]["upper"]
    assert cli.json("verify", "c.csv", "proof.json")["vc"]["lower"] == summary["vc"]["lower"]


def test_learning(cli):
    cli.write("c.csv", FORMS["named"])
    summary = cli.json("learn", "c.csv", cli.write("s.csv", "Point,Label\nd,0\nf,0\ng,0\na,0\n"), "-o", "out.csv")
    assert [summary[field] for field in ("mistakes", "best_mistakes", "bound")] == [3, 0, 3]
    assert list(read(cli.folder / "out.csv").prediction) == [1, 1, 1, 0]
    cli.write("s.csv", "point,label\nd,1\nf,0\n")
    for learner in ("soa", "halving"):
        assert (
            "row 3: no hypothesis fits" in (message := cli.error("learn", "c.csv", "s.csv", "--learner", learner))
            and "agnostic" in message
        )
    assert 'row 2, column "point"' in cli.error("learn", "c.csv", cli.write("s.csv", "point,label\nz,1\n"))


@pytest.mark.parametrize("learner", ["agnostic", "weighted-majority"])
def test_ten_thousand_noisy_rounds_on_ten_thousand_hypotheses(cli, learner):
    random = np.random.default_rng(0)
    points = random.integers(0, 141, 10_000)
    flips = random.random(10_000) < 0.1
    cli.write("s.csv", pd.DataFrame({"point": points, "label": ((30 <= points) & (points < 90)) ^ flips}))
    summary = cli.json("learn", "intervals:141", "s.csv", "--learner", learner)
    assert summary["best_mistakes"] == flips.sum() and summary["mistakes"] <= summary["bound"]


@needs_shared
@pytest.mark.parametrize("case", shared_rows("classes/values.csv"), ids=lambda case: case.get("file"))
def test_known_classes(cli, case):
    is_hard = ">" in f"{case['reference_ldim_s']}{case['reference_vc_s']}"
    done = cli.run(
        "dimension",
        SHARED / "classes" / case["file"],
        "--json",
        "--time-limit",
        2 if is_hard else 120,
        status=(0, 3) if is_hard else 0,
    )
    for which, known in [("littlestone", "ldim"), ("vc", "vc")]:
        found = json.loads(done.stdout)[which]
        assert found["lower"] <= case[f"{known}_upper"] and case[f"{known}_lower"] <= found["upper"]


@needs_shared
@pytest.mark.parametrize("case", shared_rows("graphs/values.csv"), ids=lambda case: case.get("file"))
def test_known_graphs(cli, case):
    summary = cli.json("dimension", SHARED / "graphs" / case["file"], "--graph", "--certificate", "proof.json")
    assert (summary["points"], bounds(summary)) == (case["nodes"], [case["ldim"]] * 2 + [case["vc"]] * 2)
    assert bounds(cli.json("verify", SHARED / "graphs" / case["file"], "proof.json", "--graph"))[::2] == [
        case["ldim"],
        case["vc"],
    ]
