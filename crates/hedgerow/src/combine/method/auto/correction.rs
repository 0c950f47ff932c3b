//! Two guesses at the base forecast's error.

use crate::combine::method::Feedback;
use crate::combine::method::blend::sum_of_awake;
use crate::loss::side;
use crate::simd::*;

/// The slow and fast means of past errors, the last error, and the last outcome less the base.
pub(super) const FEATURES: usize = 4;
const MEMORIES: [f64; 2] = [0.97, 0.6];
/// The ridge penalty, as rounds of evidence that a feature is useless. It is multiplied by the delay, since
/// overlapping errors repeat one another.
const PENALTY_ROUNDS: f64 = 20.0;
/// Keeps a feature that has so far been tiny from earning a huge coefficient.
const SMALLEST_SCALE: f64 = 0.05;

/// A round whose forecasts range this many times more or less than usual is unlike the past.
const UNLIKE: f64 = 16.0;

/// How far a correction may move the base: some multiple of the range of the round's forecasts. It shrinks faster than
/// that range does, and a round that is unlike those that the correction came from gets none.
#[inline(always)]
pub(super) fn reach<S: Simd>(range: Vector<S>, usual_range: Vector<S>, usual_error: Vector<S>) -> Vector<S> {
    let alike = (range / (usual_range + f64::MIN_POSITIVE)).min(1.0);
    let by_range =
        (range - usual_range * (1.0 / UNLIKE)).min(usual_range * UNLIKE - range).max(0.0) * alike * UNLIKE;
    // After a spike the last error is huge, and says little of the next.
    by_range.min(usual_error * 2.0)
}

/// A ridge regression of the base's error on the features.
pub(super) struct Regression;

parts! {
    pub(super) struct State {
        rounds: Width::One,
        last_error: Width::One,
        last_outcome: Width::One,
        squared_error: Width::One,
        error_sums: Repeat(MEMORIES.len(), Width::One),
        error_counts: Repeat(MEMORIES.len(), Width::One),
        coefficients: Repeat(FEATURES, Width::One),
        cross: Repeat(FEATURES, Width::One),
        gram: Repeat(gram(FEATURES, 0), Width::One),
    }
}

/// An entry of the symmetric Gram matrix, of which one triangle is kept.
const fn gram(row: usize, column: usize) -> usize {
    if row < column { gram(column, row) } else { row * (row + 1) / 2 + column }
}

impl Regression {
    /// The expected error. The features are kept for the update.
    #[inline(always)]
    pub fn predict<S: Simd>(
        lanes: Lanes<S>,
        state: &[Block],
        base: Vector<S>,
        memo: &mut [Block],
    ) -> Vector<S> {
        let state = State::of(lanes, state);
        let started = lanes.load(&state.rounds[0]).simd_gt(0.0);
        let features = [
            lanes.load(&state.error_sums[0]) / (lanes.load(&state.error_counts[0]) + 1.0),
            lanes.load(&state.error_sums[1]) / (lanes.load(&state.error_counts[1]) + 1.0),
            lanes.load(&state.last_error[0]),
            lanes.keep(started, lanes.load(&state.last_outcome[0]) - base),
        ];
        let mut expected = lanes.splat(0.0);
        for (index, &feature) in features.iter().enumerate() {
            memo[index] = feature.to_array();
            expected += feature * lanes.load(&state.coefficients[index]);
        }
        expected
    }

    #[inline(always)]
    pub fn update<S: Simd>(
        lanes: Lanes<S>,
        state: &mut [Block],
        features: &[Block],
        base: Vector<S>,
        outcome: Vector<S>,
        delay: Vector<S>,
    ) {
        let (state, error, one) = (State::of(lanes, state), outcome - base, lanes.splat(1.0));
        let rounds = add(&mut state.rounds[0], 1.0, one);
        let squared_error = add(&mut state.squared_error[0], 1.0, error * error);
        (state.last_error[0], state.last_outcome[0]) = (error.to_array(), outcome.to_array());
        for (index, memory) in MEMORIES.into_iter().enumerate() {
            add(&mut state.error_sums[index], memory, error);
            add(&mut state.error_counts[index], memory, one);
        }
        for row in 0..FEATURES {
            let feature = lanes.load(&features[row]);
            add(&mut state.cross[row], 1.0, feature * error);
            for (column, other) in features[..row + 1].iter().enumerate() {
                add(&mut state.gram[gram(row, column)], 1.0, feature * lanes.load(other));
            }
        }
        // One Gauss-Seidel sweep a round keeps up with a solution that moves this slowly.
        let shrinkage = delay * PENALTY_ROUNDS / rounds;
        for row in 0..FEATURES {
            let own = lanes.load(&state.gram[gram(row, row)]);
            let inverse = 1.0 / (own + shrinkage * (own + squared_error * SMALLEST_SCALE) + 1e-280);
            let mut unexplained = lanes.load(&state.cross[row]);
            for step in 1..FEATURES {
                let column = (row + step) % FEATURES;
                unexplained -=
                    lanes.load(&state.gram[gram(row, column)]) * lanes.load(&state.coefficients[column]);
            }
            state.coefficients[row] = (unexplained * inverse).to_array();
        }
    }
}

/// A multiple of the experts' present disagreement, stepped towards the side on which outcomes keep falling.
/// It follows any quantile, and a scale that changes quickly.
pub(super) struct QuantileTracker;

impl QuantileTracker {
    const MEMORY: f64 = 0.5;
    /// It is divided by the delay, since late feedback makes a step overshoot.
    const STEP: f64 = 0.5;

    #[inline(always)]
    pub fn predict<S: Simd>(
        lanes: Lanes<S>,
        multiple: &Block,
        forecasts: impl Field<S>,
        base: Vector<S>,
    ) -> Vector<S> {
        let [distance, count] = sum_of_awake(lanes, forecasts, field!(|k| (forecasts(k) - base).abs()));
        distance * (lanes.load(multiple) / count)
    }

    #[inline(always)]
    pub fn update<S: Simd>(lanes: Lanes<S>, multiple: &mut Block, feedback: Feedback<S>, delay: Vector<S>) {
        let missed = (feedback.issued - feedback.outcome).abs().simd_gt(0.0);
        add(
            multiple,
            Self::MEMORY,
            lanes.keep(
                missed,
                side(feedback.issued, feedback.outcome, feedback.level) * (-Self::STEP / delay),
            ),
        );
    }
}
