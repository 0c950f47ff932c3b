//! Weights in proportion to a power of 1 / (discounted loss), after Bates and Granger (1969).
//!
//! A sleeper is charged the awake experts' mean loss. The state is each expert's excess over that mean, and then
//! the mean's own sum, so an expert that has never been seen is all zeros like any other newcomer.

use super::Feedback;
use super::blend::sum_of_awake;
use crate::loss::{Loss, losses};
use crate::simd::*;

/// Losses are told apart down to this share of the mean loss; below it they are rounding noise.
const FLAWLESS: f64 = 1e-10;

pub(super) struct Accuracy {
    pub discount: f64,
    /// The power is 2 to this.
    pub squarings: u32,
}

parts! {
    pub(super) struct State {
        excess: Width::Experts,
        typical: Width::One,
    }
}

impl Accuracy {
    /// Scores are positive for every awake expert.
    #[inline(always)]
    pub fn scores<S: Simd>(&self, lanes: Lanes<S>, state: &[Block], awake: impl Field<S>) -> impl Field<S> {
        let state = State::of(lanes, state);
        let (excess, typical, squarings) =
            (lanes.field(state.excess), lanes.load(&state.typical[0]) + 1e-280, self.squarings);
        field!(|k| {
            let mut ratio = typical / (typical + excess(k)).max(typical * FLAWLESS);
            for _ in 0..squarings {
                ratio *= ratio;
            }
            ratio * awake(k)
        })
    }

    /// Whether some awake expert has lost nothing, while others have.
    #[inline(always)]
    pub fn has_flawless<S: Simd>(lanes: Lanes<S>, state: &[Block], awake: impl Field<S>) -> Mask<S> {
        let state = State::of(lanes, state);
        let (excess, typical, mut least) =
            (lanes.field(state.excess), lanes.load(&state.typical[0]), lanes.splat(0.0));
        for k in 0..lanes.blocks {
            least = least.min(lanes.keep(awake(k).simd_gt(0.0), excess(k)));
        }
        (typical + lanes.least(least)).simd_lt(typical * FLAWLESS)
    }

    /// 1 for an awake expert that has lost at least a quarter less than any other, and 0 for the rest.
    #[inline(always)]
    pub fn clear_lead<S: Simd>(lanes: Lanes<S>, state: &[Block], forecasts: impl Field<S>) -> impl Field<S> {
        let state = State::of(lanes, state);
        let (excess, typical) = (lanes.field(state.excess), lanes.load(&state.typical[0]));
        let losses =
            field!(|k| lanes.or(!forecasts(k).is_nan(), (typical + excess(k)).max(0.0), f64::INFINITY));
        let (mut least, mut close) = (lanes.splat(f64::INFINITY), lanes.splat(0.0));
        for k in 0..lanes.blocks {
            least = least.min(losses(k));
        }
        let least = lanes.least(least);
        let near = field!(|k| lanes.keep((losses(k) * 0.75).simd_le(least), lanes.splat(1.0)));
        for k in 0..lanes.blocks {
            close += near(k);
        }
        let alone = lanes.count(close).simd_eq(1.0);
        field!(|k| lanes.keep(alone, near(k)))
    }

    #[inline(always)]
    pub fn update<S: Simd>(
        &self,
        lanes: Lanes<S>,
        state: &mut [Block],
        (excess, typical): (impl Field<S>, Vector<S>),
    ) {
        let State { excess: totals, typical: mean } = State::of(lanes, state);
        crate::rule::accumulate(lanes, totals, self.discount, excess);
        mean[0] = (lanes.load(&mean[0]) * self.discount + typical).to_array();
    }
}

/// Each awake expert's loss less their mean loss, and that mean.
#[inline(always)]
pub(super) fn excess_losses<S: Simd>(
    lanes: Lanes<S>,
    loss: Loss,
    feedback: Feedback<S>,
    scratch: &mut [Block],
) -> (impl Field<S>, Vector<S>) {
    losses(lanes, loss, feedback.forecasts, feedback.outcome, feedback.level, scratch);
    let (forecasts, losses) = (lanes.field(feedback.forecasts), lanes.field(scratch));
    let [total, count] = sum_of_awake(lanes, forecasts, losses);
    let mean = total / count;
    (field!(|k| lanes.keep(!forecasts(k).is_nan(), losses(k) - mean)), mean)
}
