"""Users' own losses, rules and learners."""

import gc
import math
import pickle
import weakref

import hedgerow as hr
import numpy as np
import panels
import pytest

same = np.testing.assert_array_equal


def square(forecast, outcome):
    return (forecast - outcome) * (forecast - outcome)


def slope(forecast, outcome):
    return 2 * (forecast - outcome)


def weights(state):
    totals, squares, largest = state
    return totals.clip(0) / (largest.max() + np.finfo(float).tiny + squares)


def update(state, regrets):
    totals, squares, largest = state
    return totals + regrets, squares + regrets**2, np.maximum(largest, regrets**2)


SQUARE, MLPOL = hr.Loss(square, slope), hr.Rule(weights, update, memory=3)
FRAMES = {"one": panels.wide(), "many": panels.wide(series=11, gaps=0.1), "windows": panels.windows(series=4)}


@pytest.mark.parametrize("kind", FRAMES)
@pytest.mark.parametrize(
    ("own", "built_in", "options"),
    [
        ({"loss": SQUARE}, {}, {"level": 80}),
        ({"loss": SQUARE}, {}, {"rule": "mlpol"}),
        ({"loss": SQUARE}, {}, {"rule": "hedge", "no_gradient": True}),
        ({"rule": MLPOL}, {"rule": "mlpol"}, {"loss": "mae", "pool": True}),
        ({"rule": MLPOL, "loss": SQUARE}, {"rule": "mlpol"}, {"prior": {"a": 4}}),
    ],
)
def test_they_give_the_built_in_numbers(kind, own, built_in, options):
    result, expected = hr.combine(FRAMES[kind], **own, **options), hr.combine(FRAMES[kind], **built_in, **options)
    assert result.frame.equals(expected.frame) and result.weights.equals(expected.weights)
    assert result.scores.combined == pytest.approx(expected.scores.combined ** (1 + ("loss" in own)), rel=1e-12)
    assert "custom" in repr(result) and result.plot().figures and len(result.score_table())


def test_arrays_steps_states_and_pickles(tmp_path):
    frame, own = panels.wide(), {"rule": MLPOL, "loss": SQUARE}
    expected, live = hr.combine(frame, rule="mlpol").combined, hr.Combiner(**own)
    same(hr.combine_arrays(frame[list("abc")], frame.y, **own).combined, expected)
    result = pickle.loads(pickle.dumps(hr.combine(frame[:-1], **own)))
    assert result.predict(frame[-1:]).combined[0] == expected[-1]
    for row in range(20):
        assert live.predict(frame.loc[row, list("abc")], at=frame.time[row]) == expected[row]
        live.update(frame.y[row])
        live = pickle.loads(pickle.dumps(live))
        gc.collect(0)
    live.save(tmp_path / "s")
    assert hr.Combiner.load(tmp_path / "s", **own).weights == live.weights
    with pytest.raises(ValueError, match="made with a custom rule"):
        hr.combine(frame[20:], state=tmp_path / "s")
    same(hr.combine(frame[20:], state=tmp_path / "s", **own).combined, expected[20:])


@pytest.mark.parametrize("kind", FRAMES)
@pytest.mark.parametrize("rule", ["auto", "mlpol", "inverse-error"])
def test_a_loss_is_asked_only_about_values_near_the_data(kind, rule):
    frame, asked = FRAMES[kind], []

    def noted(function):
        return lambda *pair: (asked.extend(pair), function(*pair))[1]

    shifted = frame.assign(**{name: frame[name] + 1e5 for name in "yabc"}, other=frame.a)
    for experts in ("a", "a,b", "a,b,c"):
        result = hr.combine(shifted, rule=rule, loss=hr.Loss(noted(square), noted(slope)), level=80, experts=experts)
        assert result.plot() and 9e4 < min(asked) and not np.isnan(asked).any()


def test_a_loss_may_combine_and_is_freed_with_its_owner():
    class Owner:
        def __init__(self):
            self.loss = hr.Loss(square, self.slope)

        def slope(self, forecast, outcome):
            return slope(hr.combine({"y": [1], "a": [forecast]}, loss=SQUARE).combined[0], outcome)

    owner, frame = Owner(), panels.wide(rounds=5)
    same(hr.combine(frame, rule="mlpol", loss=owner.loss).combined, hr.combine(frame, rule="mlpol").combined)
    owner = weakref.ref(owner)
    gc.collect()
    assert owner() is None


def test_a_lopsided_loss_acts_as_the_built_in_one():
    random = np.random.default_rng(0)
    outcomes, forecasts = random.normal(size=2000), random.normal(size=(2000, 2))
    pinball = hr.Loss(lambda f, y: ((y < f) - 0.9) * (f - y), lambda f, y: 1 - 0.9 if y < f else -0.9, quantile=0.9)
    own = hr.combine_arrays(forecasts, outcomes, loss=pinball).combined
    np.testing.assert_allclose(own, hr.combine_arrays(forecasts, outcomes, loss="pinball:0.9").combined, atol=1e-9)


def test_failures_reach_the_caller_and_write_nothing(tmp_path):
    frame, files = panels.wide(series=11), {"output": tmp_path / "out.csv", "state": tmp_path / "s"}
    for own, error, message in [
        ({"loss": hr.Loss(square, lambda f, y: 1 / 0)}, ZeroDivisionError, "division"),
        ({"loss": hr.Loss(square, lambda f, y: math.inf)}, ValueError, "slope is inf for the forecast"),
        ({"loss": hr.Loss(lambda f, y: f - y * math.log(f), slope)}, ValueError, "must not be negative"),
        ({"loss": hr.Loss(square, lambda f, y: None)}, TypeError, "NoneType"),
        ({"rule": hr.Rule(lambda state: state[0] - 1, update)}, ValueError, "none negative"),
        ({"rule": hr.Rule(lambda state: [1], update)}, ValueError, "must return 3"),
        ({"rule": hr.Rule(lambda state: state[0], lambda state, regrets: regrets)}, ValueError, r"shape \(1, 3\)"),
        ({"rule": "ridge", "loss": SQUARE}, ValueError, "ridge"),
    ]:
        with pytest.raises(error, match=message):
            hr.combine(frame, **own, **files)
        assert not any(path.exists() for path in files.values())
    live = hr.Combiner(rule=hr.Rule(lambda state: 1 / 0, update))
    with pytest.raises(ZeroDivisionError):
        live.predict([1, 2])
    with pytest.raises(ValueError, match="cannot go on"):
        live.predict([1, 2])


class Exponential:
    def __init__(self):
        self.totals = np.zeros(4)

    def weights(self):
        own = np.exp(-0.3 * (self.totals - self.totals.min()))
        return own / own.sum()

    def update(self, losses):
        self.totals += losses


class Halving:
    def __init__(self):
        self.left = np.arange(16) >= np.arange(17)[:, None]

    def predict(self, point):
        return float(self.left[:, point].mean() >= 0.5)

    def update(self, point, label):
        self.left = self.left[self.left[:, point] == label]


@pytest.mark.parametrize("adversary", ["coins", "switching", "bits"])
def test_a_students_learner_meets_the_adversaries(adversary):
    options, own = {"rounds": 200, "runs": 3, "seed": 5}, Exponential()
    expected = hr.simulate("hedge", adversary, experts=4, learning_rate=0.3, **options)
    assert hr.simulate(own, adversary, **options).regret == pytest.approx(expected.regret, rel=1e-9)
    assert 0 < own.totals.max() <= 200
    expected = hr.simulate("mlpol", adversary, **options)
    assert hr.simulate(MLPOL, adversary, **options).regret == pytest.approx(expected.regret, rel=1e-6)


def test_a_students_predictor_and_mistakes():
    played = hr.simulate(Halving(), "bisection", class_="thresholds:16", rounds=20)
    assert played.loss == played.lower_bound == 4 and played.learner == "custom"
    broken = Exponential()
    broken.weights = lambda: [1, 1, 0, 0]
    with pytest.raises(ValueError, match="sum to 2"):
        hr.simulate(broken)
    for wrong in (Halving(), Exponential, hr.Hedge(2)):
        with pytest.raises(TypeError, match="weights"):
            hr.simulate(wrong)
