//! Keeps typos and sentinels out of the forecast and out of what is learned, and lets real spikes through.
//!
//! The yardstick is the larger of the accepted outcomes' range and the worst miss by any expert, which is blind to
//! units and to a shift. Until outcomes have varied there is none, which lets the first sale of intermittent demand
//! through. Values that all have much the same size give a second yardstick, which works from the first round.

use crate::combine::method::accuracy::Accuracy;
use crate::combine::method::blend::{Blend, average, awake};
use crate::combine::method::{Feedback, StepContext};
use crate::simd::*;

/// A value is wild beyond this many yardsticks.
const TOLERANCE: f64 = 20.0;
/// Among values within a factor of two of each other, one is wild beyond this many times their size.
const SIZE_TOLERANCE: f64 = 50.0;
/// Whatever the range, a forecast is wild beyond this many times the size of everything else.
const ABSURD: f64 = 1000.0;
/// Where nothing has been negative, a negative outcome is wild beyond this many times the size of the rest.
const SIGN_TOLERANCE: f64 = 1.0;
/// With fewer rounds than this, the tolerance is wider in proportion.
const SETTLED_ROUNDS: f64 = 8.0;
/// After this many rounds the first ones, which could not be judged when they came, are judged by the others.
const AUDIT_ROUND: f64 = 6.0;
/// A value foretells an outcome if it leaves at most this share of the median's miss.
const NEAR: f64 = 0.5;

/// What `doubting` is once an outcome has been set aside.
const JUST_NOW: f64 = 1.0;
const EARLIER: f64 = 2.0;

parts! {
    pub(super) struct State {
        /// Accepted since the last restart.
        rounds: Width::One,
        restarts: Width::One,
        doubting: Width::One,
        /// The latest outcome that was set aside.
        doubted: Width::One,
        /// The latest outcome that was accepted.
        latest: Width::One,
        /// The two greatest of each: outcomes, negated outcomes, and misses.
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
        /// The screened forecast that was nearest to those, and its slot counted from 1; or 0.
        screened: Width::One,
        screened_slot: Width::One,
    }
}

/// What the accepted rounds have shown.
#[derive(Clone, Copy)]
pub(super) struct Screen<S: Simd> {
    pub rounds: Vector<S>,
    pub restarts: Vector<S>,
    low: Vector<S>,
    high: Vector<S>,
    worst_miss: Vector<S>,
}

pub(super) struct Verdict<S: Simd> {
    pub wild: Mask<S>,
    /// Nothing is to be learned from the round.
    pub skip: Mask<S>,
    /// The screened forecast came true.
    pub vindicated: Mask<S>,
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
            low: -lanes.load(&state.negated_lows[0]),
            high: lanes.load(&state.highs[0]),
            worst_miss: lanes.load(&state.misses[0]),
        }
    }

    /// How far off a value may be, beside forecasts from `low` to `high`; infinite while there is nothing to judge by.
    #[inline(always)]
    fn limit(self, lanes: Lanes<S>, low: Vector<S>, high: Vector<S>) -> Vector<S> {
        let (low, high) = self.seen(low, high);
        let size = high.max(-low);
        self.limit_by_range(lanes).min(lanes.or(
            ((high - low) * 2.0).simd_lt(size),
            size * SIZE_TOLERANCE,
            f64::INFINITY,
        ))
    }

    #[inline(always)]
    fn limit_by_range(self, lanes: Lanes<S>) -> Vector<S> {
        let (range, tolerance) =
            (self.high - self.low, ((TOLERANCE * SETTLED_ROUNDS) / self.rounds).max(TOLERANCE));
        lanes.or(range.simd_gt(0.0), range.max(self.worst_miss) * tolerance, f64::INFINITY)
    }

    /// The range of the accepted outcomes and this round's forecasts.
    #[inline(always)]
    pub fn seen(self, low: Vector<S>, high: Vector<S>) -> (Vector<S>, Vector<S>) {
        let started = self.rounds.simd_gt(0.0);
        (started.select(low.min(self.low), low), started.select(high.max(self.high), high))
    }

    /// Puts wild forecasts to sleep, and returns the mean of the others. `record` is an [`Accuracy`].
    #[inline(always)]
    pub fn check_forecasts(
        self,
        lanes: Lanes<S>,
        context: &mut StepContext,
        record: &[Block],
        forecasts: &mut [Block],
        memo: &mut [Block],
    ) -> Blend<S> {
        let (memo, mut checked) = (Memo::of(lanes, memo), false);
        (memo.screened[0], memo.screened_slot[0]) = ([0.0; LANES], [0.0; LANES]);
        (memo.rounds[0], memo.restarts[0]) = (self.rounds.to_array(), self.restarts.to_array());
        loop {
            let mean = {
                let own = lanes.field(forecasts);
                average(lanes, own, awake(lanes, own, lanes.field(context.prior)), &mut [])
            };
            (memo.low[0], memo.high[0]) = (mean.low.to_array(), mean.high.to_array());
            // No limit is less than this, so most rounds need no median.
            let least_limit = self.limit_by_range(lanes).min(self.high.max(-self.low) * SIZE_TOLERANCE);
            if checked || !(mean.high - mean.low).simd_gt(least_limit).any_true() {
                return mean;
            }
            seldom();
            let middle = middle(lanes, forecasts);
            // The majority is believed, so a shift that the experts foresee goes through. Of two middle
            // forecasts the one nearer the past is believed, and it is always kept.
            let past = (self.high + self.low) * 0.5;
            let anchor = (past - middle.lower)
                .abs()
                .simd_le((past - middle.upper).abs())
                .select(middle.lower, middle.upper);
            // Between the believed forecast and the past lie the experts that foresee no shift.
            let (low, high) = self.seen(anchor, anchor);
            let size = high.max(-low).max(self.worst_miss);
            let by_size =
                lanes.or(self.rounds.simd_gt(0.0) & size.simd_gt(0.0), size * ABSURD, f64::INFINITY);
            let mut limit = self.limit(lanes, anchor, anchor).min(by_size);
            let first = self.rounds.simd_eq(0.0);
            if first.any_true() {
                limit = lanes.or(!first | all_but_one_agree(lanes, forecasts, anchor), limit, f64::INFINITY);
            }
            if !((mean.high - high).simd_gt(limit) | (low - mean.low).simd_gt(limit)).any_true() {
                return mean;
            }
            // An expert with a clear lead may know of an event, so it is doubted only for the size of its forecast.
            let leading = Accuracy::clear_lead(lanes, record, lanes.field(forecasts));
            let leader_limit =
                limit.max(lanes.keep(self.rounds.simd_ge(SETTLED_ROUNDS), high.max(-low) * SIZE_TOLERANCE));
            let [mut nearest, mut slot] = [lanes.splat(f64::INFINITY); 2];
            for (k, forecast) in forecasts.iter().enumerate() {
                let excess = (lanes.load(forecast) - high).max(low - lanes.load(forecast));
                let wild = !lanes.load(forecast).is_nan()
                    & excess.simd_gt(leading(k).simd_gt(0.0).select(leader_limit, limit));
                context.scratch[k] = lanes.or(wild, excess, f64::INFINITY).to_array();
                nearest = nearest.min(lanes.load(&context.scratch[k]));
            }
            let (nearest, excesses) = (lanes.least(nearest), lanes.field(context.scratch));
            for k in 0..lanes.blocks {
                slot = slot.min(lanes.or(excesses(k).simd_eq(nearest), lanes.experts_in(k), f64::INFINITY));
            }
            let (slot, own) =
                (lanes.or(nearest.simd_lt(f64::INFINITY), lanes.least(slot), -1.0), lanes.field(forecasts));
            memo.screened[0] =
                lanes.sum(field!(|k| lanes.keep(lanes.experts_in(k).simd_eq(slot), own(k)))).to_array();
            memo.screened_slot[0] = (slot + 1.0).to_array();
            for (k, forecast) in forecasts.iter_mut().enumerate() {
                *forecast =
                    lanes.or(excesses(k).simd_eq(f64::INFINITY), lanes.load(forecast), f64::NAN).to_array();
            }
            (context.screened, checked) = (true, true);
        }
    }
}

/// Judges a round by its worst miss, and takes it into the yardstick if it passes.
#[inline(always)]
pub(super) fn check_outcome<S: Simd>(
    lanes: Lanes<S>,
    state: &mut [Block],
    memo: &[Block],
    Feedback { forecasts, outcome, level, .. }: Feedback<S>,
) -> Verdict<S> {
    let (screen, memo, state) = (Screen::load(lanes, state), Memo::of(lanes, memo), State::of(lanes, state));
    let (low, high) = (lanes.load(&memo.low[0]), lanes.load(&memo.high[0]));
    let nearest = (outcome - low).abs().min((outcome - high).abs());
    let mut miss = (outcome - low).abs().max((outcome - high).abs());
    // The memo of a round that was issued before a restart may hold the typo.
    let stale = lanes.load(&memo.restarts[0]).simd_ne(screen.restarts);
    // An outcome may have any size beside a quantile, so there the first one is left to the audit.
    let (first, limit) = (screen.rounds.simd_eq(0.0), screen.limit(lanes, low, high));
    let (doubting, screened) = (lanes.load(&state.doubting[0]), lanes.load(&memo.screened[0]));
    let (doubted, (least, most)) = (lanes.load(&state.doubted[0]), screen.seen(low, high));
    // Real values vary, unless they are 0.
    let repeats = doubting.simd_gt(0.0) & outcome.simd_eq(doubted) & outcome.simd_ne(0.0);
    let by_sign =
        most.max(-least) * ((SIGN_TOLERANCE * SETTLED_ROUNDS) / screen.rounds.max(1.0)).max(SIGN_TOLERANCE);
    let out_of_sign = least.simd_ge(0.0) & most.simd_gt(0.0) & (-outcome).simd_gt(by_sign);
    let far = !stale
        & (miss.simd_gt(limit) & (!first | level.simd_eq(0.5))
            | out_of_sign
            | repeats & miss.simd_gt(screen.high - screen.low));
    let vindicated =
        lanes.load(&memo.screened_slot[0]).simd_gt(0.0) & (outcome - screened).abs().simd_lt(nearest * NEAR);
    let (mut wild, mut skip) = (far, stale);
    if far.any_true() {
        seldom();
        let median_miss = (outcome - middle(lanes, forecasts).median()).abs();
        let predicted = vindicated | nearest.simd_lt(median_miss * NEAR);
        let in_a_row = doubting.simd_eq(JUST_NOW);
        let recurs = doubting.simd_gt(0.0) & (outcome - doubted).abs().simd_lt(median_miss * NEAR);
        let ordinary = !first & outcome.simd_ge(screen.low) & outcome.simd_le(screen.high);
        // An expert that repeats the last outcome predicts a sentinel too, so only the median can clear one.
        let sentinel = repeats & median_miss.simd_gt(limit.min(outcome.abs() * NEAR));
        wild = far & (sentinel & (in_a_row | !predicted) | !(predicted | in_a_row | recurs | ordinary));
        // A lone spike that nobody foresaw says nothing of the experts, and would drown all that was learned.
        skip |= wild | far & !(predicted | in_a_row);
        miss = (far & predicted).select(vindicated.select((outcome - screened).abs(), nearest), miss);
        state.doubted[0] = wild.select(outcome, doubted).to_array();
    }
    let accepted = !(stale | wild);
    state.doubting[0] =
        lanes.or(!wild, lanes.keep(doubting.simd_gt(0.0), lanes.splat(EARLIER)), JUST_NOW).to_array();

    // For the audit, a run of one value that an expert missed whole counts once.
    let latest = lanes.load(&state.latest[0]);
    let counts = accepted
        & !(!first & outcome.simd_eq(latest) & outcome.simd_ne(0.0) & miss.simd_gt(outcome.abs() * 0.9));
    state.latest[0] = accepted.select(outcome, latest).to_array();
    let [range, trimmed] = {
        let [high, second_high] = enter(lanes, state.highs, outcome, (counts, first));
        let [low, second_low] = enter(lanes, state.negated_lows, -outcome, (counts, first));
        [high + low, second_high + second_low]
    };
    let [worst, second_worst] = enter(lanes, state.misses, miss, (counts, first));
    let rounds = screen.rounds + lanes.keep(counts, lanes.splat(1.0));
    state.rounds[0] = rounds.to_array();

    let lone_sale = trimmed.simd_eq(0.0) & range.simd_gt(0.0);
    let restart = counts
        & rounds.simd_eq(AUDIT_ROUND)
        & !lone_sale
        & worst.simd_gt(trimmed.max(second_worst) * TOLERANCE);
    let delay = screen.rounds - lanes.load(&memo.rounds[0]) + 1.0;
    Verdict { wild, skip, vindicated: vindicated & !skip, restart, delay }
}

/// Keeps the two greatest values, and returns them.
#[inline(always)]
fn enter<S: Simd>(
    lanes: Lanes<S>,
    pair: &mut [Block],
    value: Vector<S>,
    (counts, first): (Mask<S>, Mask<S>),
) -> [Vector<S>; 2] {
    let (best, second) = (lanes.load(&pair[0]), lanes.load(&pair[1]));
    let second = counts.select(lanes.or(!first, second.max(best.min(value)), f64::MIN), second);
    let best = counts.select(first.select(value, best.max(value)), best);
    (pair[0], pair[1]) = (best.to_array(), second.to_array());
    [best, second]
}

/// A round's forecasts, with the screened one back in its slot where it came true.
#[inline(always)]
pub(super) fn restored<S: Simd>(
    lanes: Lanes<S>,
    memo: &[Block],
    forecasts: &[Block],
    vindicated: Mask<S>,
) -> Vec<Block> {
    let (memo, mut restored) = (Memo::of(lanes, memo), forecasts.to_vec());
    let slot = lanes.or(vindicated, lanes.load(&memo.screened_slot[0]) - 1.0, -1.0);
    for (k, block) in restored.iter_mut().enumerate() {
        *block = lanes
            .experts_in(k)
            .simd_eq(slot)
            .select(lanes.load(&memo.screened[0]), lanes.load(block))
            .to_array();
    }
    restored
}

/// Whether at least two forecasts, and all but one, have much the size of `anchor`.
#[inline(always)]
fn all_but_one_agree<S: Simd>(lanes: Lanes<S>, forecasts: &[Block], anchor: Vector<S>) -> Mask<S> {
    let (mut near, mut far, reach) = (lanes.splat(0.0), lanes.splat(0.0), anchor.abs() * (0.5 + 1e-9));
    for forecast in forecasts {
        let distance = (lanes.load(forecast) - anchor).abs();
        near += lanes.keep(distance.simd_le(reach), lanes.splat(1.0));
        far += lanes.keep(distance.simd_gt(reach), lanes.splat(1.0));
    }
    lanes.count(near).simd_ge(2.0) & lanes.count(far).simd_le(1.0)
}
