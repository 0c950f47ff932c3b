//! Keeps typos out of the forecast and out of what is learned.
//!
//! The yardstick is the larger of the accepted outcomes' range and the worst miss by any expert, which is blind to
//! units and to a shift. Until outcomes have varied there is none, which lets the first sale of intermittent demand
//! through. Values that all have much the same size give a second yardstick, which works from the first round.

use crate::combine::method::StepContext;
use crate::combine::method::blend::{Blend, average, awake};
use crate::simd::*;

/// A value is wild beyond this many yardsticks.
const TOLERANCE: f64 = 20.0;
/// Among values within a factor of two of each other, one is wild beyond this many times their size.
const SIZE_TOLERANCE: f64 = 50.0;
/// With fewer rounds than this, the tolerance is wider in proportion.
const SETTLED_ROUNDS: f64 = 8.0;
/// After this many rounds the first ones, which could not be judged when they came, are judged by the others.
const AUDIT_ROUND: f64 = 6.0;

parts! {
    pub(super) struct State {
        rounds: Width::One,
        restarts: Width::One,
        doubting: Width::One,
        highs: Repeat(2, Width::One),
        negated_lows: Repeat(2, Width::One),
        misses: Repeat(2, Width::One),
    }
}

parts! {
    pub(super) struct Memo {
        /// The least and greatest forecast that was kept.
        low: Width::One,
        high: Width::One,
        rounds: Width::One,
        restarts: Width::One,
    }
}

#[derive(Clone, Copy)]
pub(super) struct Screen<S: Simd> {
    /// Accepted since the last restart.
    pub rounds: Vector<S>,
    restarts: Vector<S>,
    /// 1 if the last outcome was set aside.
    doubting: Vector<S>,
    /// The two greatest of each: outcomes, negated outcomes, and misses.
    highs: [Vector<S>; 2],
    negated_lows: [Vector<S>; 2],
    misses: [Vector<S>; 2],
}

pub(super) struct Verdict<S: Simd> {
    pub wild: Mask<S>,
    /// The round was issued before a restart, so its memo may hold the typo.
    pub stale: Mask<S>,
    pub restart: Mask<S>,
    /// Rounds learned since this one was issued, itself included.
    pub delay: Vector<S>,
}

impl<S: Simd> Screen<S> {
    #[inline(always)]
    pub fn load(lanes: Lanes<S>, state: &[Block]) -> Self {
        let state = State::of(lanes, state);
        Self {
            rounds: lanes.load(&state.rounds[0]),
            restarts: lanes.load(&state.restarts[0]),
            doubting: lanes.load(&state.doubting[0]),
            highs: [lanes.load(&state.highs[0]), lanes.load(&state.highs[1])],
            negated_lows: [lanes.load(&state.negated_lows[0]), lanes.load(&state.negated_lows[1])],
            misses: [lanes.load(&state.misses[0]), lanes.load(&state.misses[1])],
        }
    }

    #[inline(always)]
    pub fn store(self, lanes: Lanes<S>, state: &mut [Block]) {
        let state = State::of(lanes, state);
        (state.rounds[0], state.restarts[0]) = (self.rounds.to_array(), self.restarts.to_array());
        state.doubting[0] = self.doubting.to_array();
        for at in 0..2 {
            (state.highs[at], state.negated_lows[at]) =
                (self.highs[at].to_array(), self.negated_lows[at].to_array());
            state.misses[at] = self.misses[at].to_array();
        }
    }

    /// How far off a value may be; infinite while there is nothing to judge by.
    #[inline(always)]
    fn limit(self, lanes: Lanes<S>) -> Vector<S> {
        let range = self.highs[0] + self.negated_lows[0];
        let tolerance = ((TOLERANCE * SETTLED_ROUNDS) / self.rounds).max(TOLERANCE);
        lanes.or(range.simd_gt(0.0), range.max(self.misses[0]) * tolerance, f64::INFINITY)
    }

    /// As [`Self::limit`], also going by the size of the accepted outcomes and of forecasts from `low` to `high`.
    #[inline(always)]
    fn limit_beside(self, lanes: Lanes<S>, low: Vector<S>, high: Vector<S>) -> Vector<S> {
        let (low, high) = self.seen(low, high);
        let size = high.max(-low);
        self.limit(lanes).min(lanes.or(
            ((high - low) * 2.0).simd_lt(size),
            size * SIZE_TOLERANCE,
            f64::INFINITY,
        ))
    }

    /// The range of the accepted outcomes and this round's forecasts.
    #[inline(always)]
    pub fn seen(self, low: Vector<S>, high: Vector<S>) -> (Vector<S>, Vector<S>) {
        let started = self.rounds.simd_gt(0.0);
        (started.select(low.min(-self.negated_lows[0]), low), started.select(high.max(self.highs[0]), high))
    }

    /// Puts wild forecasts to sleep, and returns the middle and the mean of the others.
    #[inline(always)]
    pub fn check_forecasts(
        self,
        lanes: Lanes<S>,
        context: &mut StepContext,
        forecasts: &mut [Block],
        memo: &mut [Block],
    ) -> (Middle<S>, Blend<S>) {
        let mut checked = false;
        loop {
            let mean = {
                let own = lanes.field(forecasts);
                average(lanes, own, awake(lanes, own, lanes.field(context.prior)), &mut [])
            };
            let middle = middle(lanes, forecasts);
            // The majority is believed, so a shift that the experts foresee goes through. Of two middle
            // forecasts the one nearer the past is believed, and it is always kept.
            let past = (self.highs[0] - self.negated_lows[0]) * 0.5;
            let anchor = (past - middle.lower)
                .abs()
                .simd_le((past - middle.upper).abs())
                .select(middle.lower, middle.upper);
            // Between the believed forecast and the past lie the experts that foresee no shift.
            let (low, high) = self.seen(anchor, anchor);
            let mut limit = self.limit_beside(lanes, anchor, anchor);
            let first = self.rounds.simd_eq(0.0);
            if first.any_true() {
                limit = lanes.or(!first | all_but_one_agree(lanes, forecasts, anchor), limit, f64::INFINITY);
            }
            if checked || !((mean.high - high).simd_gt(limit) | (low - mean.low).simd_gt(limit)).any_true() {
                let memo = Memo::of(lanes, memo);
                (memo.low[0], memo.high[0]) = (mean.low.to_array(), mean.high.to_array());
                (memo.rounds[0], memo.restarts[0]) = (self.rounds.to_array(), self.restarts.to_array());
                return (middle, mean);
            }
            for forecast in &mut *forecasts {
                let value = lanes.load(forecast);
                let wild = (value - high).simd_gt(limit) | (low - value).simd_gt(limit);
                *forecast = lanes.or(!wild, value, f64::NAN).to_array();
            }
            (context.screened, checked) = (true, true);
        }
    }

    /// Judges a round by its worst miss, and takes it into the yardstick if it passes.
    #[inline(always)]
    pub fn check_outcome(&mut self, lanes: Lanes<S>, memo: &[Block], outcome: Vector<S>) -> Verdict<S> {
        let memo = Memo::of(lanes, memo);
        let (low, high) = (lanes.load(&memo.low[0]), lanes.load(&memo.high[0]));
        let miss = (outcome - low).abs().max((outcome - high).abs());
        let stale = lanes.load(&memo.restarts[0]).simd_ne(self.restarts);
        // A second wild round in a row is a real shift.
        let wild = !stale & miss.simd_gt(self.limit_beside(lanes, low, high)) & self.doubting.simd_eq(0.0);
        let (accepted, first) = (!(stale | wild), self.rounds.simd_eq(0.0));
        let delay = self.rounds - lanes.load(&memo.rounds[0]) + 1.0;
        for (pair, value) in
            [(&mut self.highs, outcome), (&mut self.negated_lows, -outcome), (&mut self.misses, miss)]
        {
            let [best, second] = *pair;
            pair[0] = accepted.select(first.select(value, best.max(value)), best);
            pair[1] = accepted.select(lanes.or(!first, second.max(best.min(value)), f64::MIN), second);
        }
        self.rounds += lanes.keep(accepted, lanes.splat(1.0));
        self.doubting = lanes.keep(wild, lanes.splat(1.0));

        let (range, trimmed) = (self.highs[0] + self.negated_lows[0], self.highs[1] + self.negated_lows[1]);
        let lone_sale = trimmed.simd_eq(0.0) & range.simd_gt(0.0);
        let restart = accepted
            & self.rounds.simd_eq(AUDIT_ROUND)
            & !lone_sale
            & self.misses[0].simd_gt(trimmed.max(self.misses[1]) * TOLERANCE);
        self.restarts += lanes.keep(restart, lanes.splat(1.0));
        for value in [&mut self.rounds, &mut self.highs[0], &mut self.negated_lows[0]] {
            *value = lanes.keep(!restart, *value);
        }
        Verdict { wild, stale, restart, delay }
    }
}

/// Whether at least two forecasts, and all but one, have much the size of `anchor`.
#[inline(always)]
fn all_but_one_agree<S: Simd>(lanes: Lanes<S>, forecasts: &[Block], anchor: Vector<S>) -> Mask<S> {
    let (mut near, mut far, reach) = (lanes.splat(0.0), lanes.splat(0.0), anchor.abs() * 0.5);
    for forecast in forecasts {
        let distance = (lanes.load(forecast) - anchor).abs();
        near += lanes.keep(distance.simd_le(reach), lanes.splat(1.0));
        far += lanes.keep(distance.simd_gt(reach), lanes.splat(1.0));
    }
    lanes.count(near).simd_ge(2.0) & lanes.count(far).simd_le(1.0)
}
