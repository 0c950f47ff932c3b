"""The tunings of `combine --rule hedge`, traces, plain experts, and ERM on a sample."""

import hedgerow as hr
import numpy as np
import pandas as pd
import pytest

ROUNDS, LOG = 200, np.log(4)


def forecasts(seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.random((ROUNDS, 4)), columns=list("abcd")).assign(y=random.integers(0, 2, ROUNDS))


def test_a_tuning_is_hedge_on_the_experts_losses():
    frame = forecasts(0)
    result = hr.combine(frame, rule="hedge", tuning=f"rounds:{ROUNDS}", no_gradient=True)
    experts = frame[list("abcd")]
    losses = experts.sub(frame.y, axis=0) ** 2
    weights = np.exp(-np.sqrt(8 * LOG / ROUNDS) * losses.cumsum().shift(fill_value=0))
    expected = (weights * experts).sum(axis=1) / weights.sum(axis=1)
    np.testing.assert_allclose(result.combined, expected, rtol=1e-12)
    assert result.regret.regret == pytest.approx(((expected - frame.y) ** 2).sum() - losses.sum().min())
    assert result.regret.bound == pytest.approx(np.sqrt(ROUNDS * LOG / 2)) and "proven bound" in repr(result)


@pytest.mark.parametrize("tuning", [None, "anytime", "doubling", "rounds:200", "loss:200", "rwm:0.1", "rwm-rounds:200"])
@pytest.mark.parametrize("loss", ["square", "absolute"])
def test_the_printed_bound_holds_and_a_state_keeps_the_tuning(tmp_path, tuning, loss):
    frame = (forecasts(1).assign(a=lambda own: 0.8 * own.y + 0.2 * own.a) * 50 - 10).assign(time=range(ROUNDS))
    options = {"rule": "hedge", "tuning": tuning, "loss": loss, "range": (-10, 40) if tuning else None}
    options["tuning"] = f"loss:{ROUNDS * 50**2}" if tuning == "loss:200" else tuning
    whole = hr.combine(frame, **options)
    assert whole.regret.regret <= whole.regret.bound
    hr.combine(frame[:77], state=tmp_path / "s", **options)
    np.testing.assert_array_equal(hr.combine(frame[77:], state=tmp_path / "s").combined, whole.combined[77:])


def test_no_bound_is_given_where_an_assumption_fails():
    late = hr.combine(forecasts(0), rule="hedge", horizon=2)
    assert late.regret is None and any("no bound" in note for note in late.notes)
    assert hr.combine(forecasts(0), rule="hedge", tuning="rounds:10").regret.bound is None
    with pytest.raises(ValueError, match="range="):
        hr.combine(forecasts(0) * 3, rule="hedge", tuning="anytime")
    with pytest.raises(ValueError, match="tuning"):
        hr.combine(forecasts(0), rule="mlpol", tuning="anytime")


def test_a_trace_has_the_version_space_and_its_dimension():
    random = np.random.default_rng(0)
    table = np.unique(random.integers(0, 2, (40, 8)), axis=0)
    stream, left = [(point, table[5, point]) for point in random.permutation(8)], table
    result = hr.learn(table, stream, trace=True)
    for own, (point, label) in zip(result.trace, stream, strict=True):
        left = left[left[:, point] == label]
        assert (own.version_space, own.dimension) == (len(left), hr.dimension(left).littlestone.lower)
    assert result.trace[-1].mistakes == result.mistakes and len(result.trace[-1].hypotheses) == 1


def test_a_trace_has_the_bisections_points():
    low, high = 0.0, 1.0
    trace = hr.simulate("erm", "bisection-coins", rounds=40, trace=True).trace
    for own in trace:
        assert own.value == (low + high) / 2
        low, high = (low, own.value) if own.label else (own.value, high)
    assert len(trace) == 40
    played = hr.simulate(rounds=30, trace=True)
    assert sum(np.dot(own.weights, own.losses) for own in played.trace) == pytest.approx(played.loss)


def test_weighted_majority_plays_plain_experts(cli):
    random = np.random.default_rng(0)
    advice, labels = random.integers(0, 2, (60, 5)), random.integers(0, 2, 60)
    weights, mistakes = np.ones(5), 0
    for said, label in zip(advice, labels, strict=True):
        mistakes += (weights @ said >= weights.sum() / 2) != label
        weights[said != label] /= 2
    frame = pd.DataFrame(advice, columns=list("abcde")).assign(label=labels)
    result = cli.json("learn", cli.write("advice.csv", frame))
    assert result["mistakes"] == hr.learn(frame).mistakes == mistakes <= result["bound"]
    played = hr.simulate("weighted-majority", "spiteful", experts=8, rounds=100)
    assert played.loss == 100 and played.regret <= played.bound


def test_erm_on_a_sample_stays_within_the_offline_bound():
    few, many = (
        hr.simulate("erm", "stochastic", class_="intervals:30", noise=0.2, rounds=rounds, runs=20).offline
        for rounds in (30, 1000)
    )
    assert 0 < few.excess <= few.bound and many.excess <= many.bound and few.vc == 2
    assert many.excess_rate < few.excess_rate / 4
