//! The steps that methods share: who is awake, the weighted average, and regrets.

use super::*;
use crate::loss::{Loss, losses};

/// A forecast this near the combined one, relatively, differs from it by rounding alone. Rules that scale
/// each expert by its own regrets would turn that noise into weight.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// Averages of forecasts from `low` to `high` that differ by less than this differ by rounding alone.
#[inline(always)]
pub(crate) fn rounding<S: Simd>(low: Vector<S>, high: Vector<S>) -> Vector<S> {
    high.max(-low) * (32.0 * f64::EPSILON) + (high - low) * 1e-9
}

/// The prior of each expert that made a forecast, and 0 for the rest.
#[inline(always)]
pub(super) fn awake<S: Simd>(
    lanes: Lanes<S>,
    forecasts: impl Field<S>,
    prior: impl Field<S>,
) -> impl Field<S> {
    field!(|k| lanes.keep(!forecasts(k).is_nan(), prior(k)))
}

/// [`awake`] where all have the same prior.
#[inline(always)]
pub(super) fn present<S: Simd>(lanes: Lanes<S>, forecasts: impl Field<S>) -> impl Field<S> {
    awake(lanes, forecasts, field!(|_| lanes.splat(1.0)))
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
    pub fn add_weights(
        self,
        lanes: Lanes<S>,
        scores: impl Field<S>,
        share: Vector<S>,
        weights: &mut [Block],
    ) {
        for (k, weight) in weights[..lanes.blocks].iter_mut().enumerate() {
            *weight = (lanes.load(weight) + scores(k) / self.total * share).to_array();
        }
    }
}

/// The average of `forecasts` under `scores`, or under `awake` where those are all 0.
/// The scores that were used go into `kept`, unless that is empty.
#[inline(always)]
pub(super) fn blend<S: Simd>(
    lanes: Lanes<S>,
    forecasts: impl Field<S>,
    awake: impl Field<S>,
    scores: impl Field<S>,
    kept: &mut [Block],
) -> Blend<S> {
    let own = average(lanes, forecasts, scores, kept);
    let empty = own.total.simd_eq(0.0);
    if !empty.any_true() {
        return own;
    }
    seldom();
    for (k, score) in kept.iter_mut().take(lanes.blocks).enumerate() {
        *score = empty.select(awake(k), lanes.load(score)).to_array();
    }
    let even = average(lanes, forecasts, awake, &mut []);
    Blend {
        forecast: empty.select(even.forecast, own.forecast),
        total: empty.select(even.total, own.total),
        low: empty.select(even.low, own.low),
        high: empty.select(even.high, own.high),
    }
}

/// The average of `forecasts` under `scores`; NaN where those are all 0. `kept` is as for [`blend`].
#[inline(always)]
pub(super) fn average<S: Simd>(
    lanes: Lanes<S>,
    forecasts: impl Field<S>,
    scores: impl Field<S>,
    kept: &mut [Block],
) -> Blend<S> {
    let (mut low, mut high) = (lanes.splat(f64::MAX), lanes.splat(f64::MIN));
    let [total, weighted] = lanes.sums(
        #[inline(always)]
        |k| {
            let (forecast, score) = (forecasts(k), scores(k));
            if let Some(kept) = kept.get_mut(k) {
                *kept = score.to_array();
            }
            let used = score.simd_gt(0.0);
            (low, high) = (used.select(low.min(forecast), low), used.select(high.max(forecast), high));
            [score, score * lanes.keep(!forecast.is_nan(), forecast)]
        },
    );
    let (low, high) = (lanes.least(low), lanes.greatest(high));
    // The clamp makes the result exact when the experts with weight agree, or there is only one.
    let forecast = (weighted / total).max(low).min(high);
    Blend { forecast: lanes.or(total.simd_gt(0.0), forecast, f64::NAN), total, low, high }
}

/// The sum and the count of the values whose expert made a forecast.
#[inline(always)]
pub(super) fn sum_of_awake<S: Simd>(
    lanes: Lanes<S>,
    forecasts: impl Field<S>,
    values: impl Field<S>,
) -> [Vector<S>; 2] {
    let (values, ones) = (awake(lanes, forecasts, values), present(lanes, forecasts));
    lanes.sums(
        #[inline(always)]
        |k| [values(k), ones(k)],
    )
}

/// Whether an expert was awake and differed from the combined forecast by more than rounding.
#[inline(always)]
fn differs<S: Simd>(issued: Vector<S>, forecast: Vector<S>) -> Mask<S> {
    (issued - forecast).abs().simd_gt(issued.abs() * ROUNDING)
}

/// Regrets by the gradient trick.
#[inline(always)]
pub(super) fn slope_regrets<S: Simd>(lanes: Lanes<S>, loss: Loss, feedback: Feedback<S>) -> impl Field<S> {
    regrets(lanes, (loss, true), feedback, &mut [])
}

/// Regrets by the gradient trick, or else from the loss itself.
#[inline(always)]
pub(super) fn regrets<'a, S: Simd>(
    lanes: Lanes<S>,
    (loss, gradient): (Loss, bool),
    feedback: Feedback<'a, S>,
    scratch: &'a mut [Block],
) -> impl Field<S> {
    let (forecasts, issued) = (lanes.field(feedback.forecasts), feedback.issued);
    // Either way a regret is a factor times a difference, so a rule is compiled once for both.
    let (factor, own, others) = if gradient {
        (loss.slope(issued, feedback.outcome, feedback.level), issued, feedback.forecasts)
    } else {
        losses(lanes, loss, feedback.forecasts, feedback.outcome, feedback.level, scratch);
        (lanes.splat(1.0), loss.value(issued, feedback.outcome, feedback.level), &*scratch)
    };
    let others = lanes.field(others);
    field!(|k| lanes.keep(differs(issued, forecasts(k)), factor * (own - others(k))))
}
