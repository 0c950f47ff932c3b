//! The steps that methods share: who is awake, the weighted average, and regrets.

use super::*;
use crate::Loss;

/// A forecast this near the combined one, relatively, differs from it by rounding alone. Rules that scale
/// each expert by its own regrets would turn that noise into weight.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// Fills `awake`, and returns the largest magnitude in each lane.
#[inline(always)]
pub(super) fn wake<S: Simd>(
    lanes: Lanes<S>,
    forecasts: &[Block],
    prior: &[Block],
    awake: &mut [Block],
) -> Vector<S> {
    let mut largest = lanes.splat(0.0);
    for ((forecast, prior), awake) in forecasts.iter().zip(prior).zip(awake) {
        let forecast = lanes.load(forecast);
        let present = !forecast.is_nan();
        largest = largest.max(lanes.keep(present, forecast.abs()));
        *awake = lanes.keep(present, lanes.load(prior)).to_array();
    }
    largest
}

/// [`wake`] for a method's own members, which all have the same prior and fill at most eight blocks.
#[inline(always)]
pub(super) fn wake_members<S: Simd>(lanes: Lanes<S>, members: &[Block], awake: &mut [Block]) {
    for (member, awake) in members.iter().zip(awake) {
        *awake = lanes.keep(!lanes.load(member).is_nan(), lanes.splat(1.0)).to_array();
    }
}

/// A weighted average.
#[derive(Clone, Copy)]
pub(super) struct Blend<S: Simd> {
    pub forecast: Vector<S>,
    /// The sum of the scores.
    pub total: Vector<S>,
    /// The least and greatest forecast that has any weight.
    pub low: Vector<S>,
    pub high: Vector<S>,
}

impl<S: Simd> Blend<S> {
    /// Adds `share` of this average to `weights`.
    #[inline(always)]
    pub fn add_weights(self, lanes: Lanes<S>, scores: &[Block], share: Vector<S>, weights: &mut [Block]) {
        for (score, weight) in scores.iter().zip(weights) {
            *weight = (lanes.load(weight) + lanes.load(score) / self.total * share).to_array();
        }
    }
}

/// The average of `forecasts` under `scores`, or under `awake` where those are all 0.
#[inline(always)]
pub(super) fn blend<S: Simd>(
    lanes: Lanes<S>,
    forecasts: &[Block],
    awake: &[Block],
    scores: &mut [Block],
) -> Blend<S> {
    let mut fell_back = false;
    loop {
        let blend = average(lanes, forecasts, scores);
        let empty = blend.total.simd_eq(0.0);
        if fell_back || !empty.any_true() {
            return blend;
        }
        for (score, awake) in scores.iter_mut().zip(awake) {
            *score = empty.select(lanes.load(awake), lanes.load(score)).to_array();
        }
        fell_back = true;
    }
}

/// The average of `forecasts` under `scores`; NaN where those are all 0.
#[inline(always)]
pub(super) fn average<S: Simd>(lanes: Lanes<S>, forecasts: &[Block], scores: &[Block]) -> Blend<S> {
    let (mut total, mut weighted) = (lanes.sum(), lanes.sum());
    let (mut low, mut high) = (lanes.splat(f64::MAX), lanes.splat(f64::MIN));
    for (k, (forecast, score)) in forecasts.iter().zip(scores).enumerate() {
        let (forecast, score) = (lanes.load(forecast), lanes.load(score));
        let used = score.simd_gt(0.0);
        total.add(k, score);
        weighted.add(k, lanes.keep(used, score * forecast));
        low = low.min(lanes.or(used, forecast, f64::MAX));
        high = high.max(lanes.or(used, forecast, f64::MIN));
    }
    let (total, low, high) = (total.total(), lanes.least(low), lanes.greatest(high));
    // The clamp makes the result exact when the experts with weight agree, or there is only one.
    let forecast = (weighted.total() / total).max(low).min(high);
    Blend { forecast: lanes.or(total.simd_gt(0.0), forecast, f64::NAN), total, low, high }
}

/// Whether an expert was awake and differed from the combined forecast by more than rounding.
#[inline(always)]
fn differs<S: Simd>(issued: Vector<S>, forecast: Vector<S>) -> Mask<S> {
    (issued - forecast).abs().simd_gt(issued.abs() * ROUNDING)
}

/// Regrets by the gradient trick.
#[inline(always)]
pub(super) fn slope_regrets<S: Simd>(lanes: Lanes<S>, loss: Loss, lesson: Lesson<S>, regrets: &mut [Block]) {
    let slope = loss.slope(lesson.issued, lesson.outcome, lesson.level);
    for (forecast, regret) in lesson.forecasts.iter().zip(regrets) {
        let forecast = lanes.load(forecast);
        *regret = lanes.keep(differs(lesson.issued, forecast), slope * (lesson.issued - forecast)).to_array();
    }
}

/// Regrets from the loss itself.
#[inline(always)]
pub(super) fn plain_regrets<S: Simd>(lanes: Lanes<S>, loss: Loss, lesson: Lesson<S>, regrets: &mut [Block]) {
    let own = loss.value(lesson.issued, lesson.outcome, lesson.level);
    losses(lanes, loss, lesson.forecasts, lesson.outcome, lesson.level, regrets);
    for (forecast, regret) in lesson.forecasts.iter().zip(regrets) {
        *regret =
            lanes.keep(differs(lesson.issued, lanes.load(forecast)), own - lanes.load(regret)).to_array();
    }
}

/// Each forecast's loss. Square loss is inlined; the rest are compiled once, not once per method.
#[inline(always)]
pub(crate) fn losses<S: Simd>(
    lanes: Lanes<S>,
    loss: Loss,
    forecasts: &[Block],
    outcome: Vector<S>,
    level: Vector<S>,
    losses: &mut [Block],
) {
    #[inline(always)]
    fn fill<S: Simd>(
        loss: Loss,
        forecasts: &[Block],
        outcome: Vector<S>,
        level: Vector<S>,
        losses: &mut [Block],
    ) {
        for (forecast, out) in forecasts.iter().zip(losses) {
            *out = loss.value(Vector::load_array_ref(level.simd, forecast), outcome, level).to_array();
        }
    }
    #[inline(never)]
    fn apart<S: Simd>(
        simd: S,
        loss: Loss,
        forecasts: &[Block],
        outcome: &Block,
        level: &Block,
        losses: &mut [Block],
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                fill(
                    loss,
                    forecasts,
                    Vector::load_array_ref(simd, outcome),
                    Vector::load_array_ref(simd, level),
                    losses,
                )
            },
        );
    }
    match loss {
        Loss::Square => fill(Loss::Square, forecasts, outcome, level, losses),
        _ => apart(lanes.simd, loss, forecasts, outcome.as_array(), level.as_array(), losses),
    }
}
