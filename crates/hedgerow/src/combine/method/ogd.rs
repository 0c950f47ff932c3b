//! Online gradient descent on the simplex: `w ← project(w − d / (D√t))`, where `d` is the loss's gradient in the
//! weights and D its largest norm so far (Zinkevich 2003). A sleeper counts as having made the combined forecast.

use super::blend::awake;
use super::mixture::mix;
use super::*;
use crate::Loss;

pub(in crate::combine) struct Ogd {
    pub loss: Loss,
    pub discount: f64,
}

parts! {
    struct State {
        /// The weights less the prior.
        shifts: Width::Experts,
        /// D.
        largest: Width::One,
        rounds: Width::One,
    }
}

impl Method for Ogd {
    const VERSION: u32 = 1;

    fn state_extent(&self) -> impl Extent {
        State::extent()
    }

    #[inline(always)]
    fn predict<S: Simd>(
        &self,
        lanes: Lanes<S>,
        context: &mut StepContext,
        state: &[Block],
        forecasts: &mut [Block],
        _memo: &mut [Block],
    ) -> Vector<S> {
        let (forecasts, prior, shifts) =
            (lanes.field(forecasts), lanes.field(context.prior), lanes.field(State::of(lanes, state).shifts));
        let (awake, share) = (awake(lanes, forecasts, prior), 1.0 / lanes.sum(prior));
        let scores = field!(|k| lanes.keep(awake(k).simd_gt(0.0), (prior(k) * share + shifts(k)).max(0.0)));
        let explained = context.explain.then_some((&mut *context.scratch, &mut *context.weights));
        mix(lanes, forecasts, awake, fetching(context.upcoming, 0, scores), explained)
    }

    #[inline(always)]
    fn observe<S: Simd>(
        &self,
        lanes: Lanes<S>,
        context: &mut StepContext,
        state: &mut [Block],
        feedback: Feedback<S>,
    ) {
        let state = State::of(lanes, state);
        let shifts = state.shifts;
        let (forecasts, prior) = (lanes.field(feedback.forecasts), lanes.field(context.prior));
        let slope = self.loss.slope(feedback.issued, feedback.outcome, feedback.level);
        let filled = field!(|k| forecasts(k).is_nan().select(feedback.issued, forecasts(k)));
        let gradient = field!(|k| lanes.keep(prior(k).simd_gt(0.0), slope * filled(k)));
        let [norm, prior_total] = lanes.sums(
            #[inline(always)]
            |k| [gradient(k) * gradient(k), prior(k)],
        );
        let share = 1.0 / prior_total;
        let largest = (lanes.load(&state.largest[0]) * self.discount).max(norm.sqrt());
        let rounds = lanes.load(&state.rounds[0]) * self.discount + 1.0;
        (state.largest[0], state.rounds[0]) = (largest.to_array(), rounds.to_array());
        let step = lanes.keep(largest.simd_gt(1e-300), 1.0 / (largest * rounds.sqrt()));
        for (k, shift) in shifts.iter_mut().enumerate() {
            let weight = prior(k) * share + lanes.load(shift) - step * gradient(k);
            *shift = lanes.or(prior(k).simd_gt(0.0), weight, f64::MIN).to_array();
        }
        let threshold = simplex_threshold(lanes, lanes.field(shifts));
        for (k, shift) in shifts.iter_mut().enumerate() {
            *shift = ((lanes.load(shift) - threshold).max(0.0) - prior(k) * share).to_array();
        }
    }
}

/// The θ for which `max(values − θ, 0)` sums to one, by Michelot's iteration.
#[inline(always)]
fn simplex_threshold<S: Simd>(lanes: Lanes<S>, values: impl Field<S>) -> Vector<S> {
    let mut threshold = lanes.splat(f64::MIN);
    loop {
        let [total, count] = lanes.sums(
            #[inline(always)]
            |k| {
                let above = values(k).simd_gt(threshold);
                [lanes.keep(above, values(k)), lanes.keep(above, lanes.splat(1.0))]
            },
        );
        let next = (total - 1.0) / count;
        let rose = next.simd_gt(threshold);
        if !rose.any_true() {
            return threshold;
        }
        threshold = rose.select(next, threshold);
    }
}
