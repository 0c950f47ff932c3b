//! The learner that all horizons of a series share. `docs/auto.md` explains it, and says how its constants were chosen.
//!
//! The *gate* weighs each expert by the pool's mix, by its record in this series, and by how far it stands from the
//! others now. The forecast hands over from the gate to the track's own learner as the series grows long, and sooner
//! if that does better. Last, Hedge averages the result with the mean and the median, so that it cannot trail them for long.

use super::covariance::errors;
use crate::combine::method::rounding;
use crate::loss::{Loss, losses};
use crate::simd::*;

/// Of the record, at each time that brings outcomes.
const FADE: f64 = 0.98;
/// The record counts to the power of this, times the root of its faded number of times.
const RECORD_POWER: f64 = 0.25;
/// A forecast loses half its weight at this many usual misses from the median, and at a tenth more for each time.
const REACH: f64 = 2.0;
/// After this many rounds of feedback, the track's own learner has half the say if it has done as well as the gate.
const HANDOVER: f64 = 20.0;
/// How far its lead over the gate, as a kind of t-statistic, moves the log of its odds.
const LEAD_RATE: f64 = 2.0;
/// An outcome is learned as if it lay at most this many usual misses beyond the forecasts.
const FARTHEST: f64 = 6.0;
/// Hedge's prior for the handover, the mean and the median.
const PRIOR: [f64; MEMBERS] = [1.0, 0.01, 0.01];
/// Hedge's rate, times the root of the summed squared ranges of the members' losses.
const RATE: f64 = 2.0;
const MEMBERS: usize = 3;
/// The members, the gate and the track's own learner.
const SCORED: usize = MEMBERS + 2;

/// Rises whenever the parts of the state or of the memo, or the pool's sums, change.
pub(crate) const VERSION: u32 = 1;

parts! {
    pub(crate) struct State {
        /// Each expert's faded misses, less the mean's. A sleeper is charged that mean.
        excess: Width::Experts,
        typical: Width::One,
        /// The faded numbers of cases and of times.
        count: Width::One,
        times: Width::One,
        learned: Width::One,
        /// How many cases were learned between the issue of one and its own turn.
        lag: Width::One,
        /// The latest outcome, if it lay too far out.
        doubted: Width::One,
        /// Each member's summed loss, less the least.
        losses: Repeat(MEMBERS, Width::One),
        squared_ranges: Width::One,
        /// How much less the track's own learner has lost than the gate, and the square of that figure's scale.
        lead: Width::One,
        lead_squares: Width::One,
    }
}

parts! {
    /// A case as it was issued.
    pub(crate) struct Case {
        forecasts: Width::Experts,
        scored: Width::Fixed(SCORED),
        /// The least and greatest forecast.
        low: Width::One,
        high: Width::One,
        learned: Width::One,
    }
}

pub(super) struct Gate<'a, S: Simd> {
    lanes: Lanes<S>,
    loss: Loss,
    /// A prior that the user gave is honoured, so the median then sits out and no forecast is doubted.
    even_prior: bool,
    prior: &'a [Block],
    state: State<&'a mut [Block]>,
    /// What the cases that became known at this cutoff add up to.
    new_losses: [Block; SCORED],
    new_lag: Vector<S>,
    /// The share of the track's own learner in the handover, and Hedge's weights.
    own_share: Vector<S>,
    shares: [Vector<S>; MEMBERS],
}

impl<'a, S: Simd> Gate<'a, S> {
    #[inline(always)]
    pub fn new(
        lanes: Lanes<S>,
        (loss, even_prior): (Loss, bool),
        prior: &'a [Block],
        state: &'a mut [Block],
    ) -> Self {
        let (state, new_losses, zero) = (State::of(lanes, state), [[0.0; LANES]; SCORED], lanes.splat(0.0));
        let mut gate = Self {
            lanes,
            loss,
            even_prior,
            prior,
            state,
            new_losses,
            new_lag: zero,
            own_share: zero,
            shares: [zero; MEMBERS],
        };
        gate.end_learning();
        gate
    }

    /// Learns a case in the lanes that have one.
    #[inline(always)]
    pub fn learn(&mut self, case: &[Block], outcome: Vector<S>, (learns, new_time): (Mask<S>, Mask<S>)) {
        let (lanes, state, case) = (self.lanes, &mut self.state, Case::of(self.lanes, case));
        let (low, high, level) =
            (lanes.load(&case.low[0]), lanes.load(&case.high[0]), lanes.splat(self.loss.level()));
        let usual = lanes.load(&state.typical[0]) / lanes.load(&state.count[0]).max(1.0);
        let farthest = (high - low).max(usual) * FARTHEST;
        let near =
            if self.loss == Loss::Log { outcome } else { outcome.max(low - farthest).min(high + farthest) };

        // The very same value twice in a row is a sentinel, unless it is 0.
        let (far, doubted) = (learns & near.simd_ne(outcome), lanes.load(&state.doubted[0]));
        let real = !(far & outcome.simd_eq(doubted) & outcome.simd_ne(0.0));
        state.doubted[0] = learns.select(lanes.keep(far, outcome), doubted).to_array();
        let (learns, new_time) = (learns & real, new_time & real);

        let forecasts = lanes.field(case.forecasts);
        let (awake, misses) = (
            field!(|k| learns & !forecasts(k).is_nan()),
            field!(|k| errors(forecasts(k), near, level).abs()),
        );
        let [total, count] = lanes.sums(
            #[inline(always)]
            |k| [lanes.keep(awake(k), misses(k)), lanes.keep(awake(k), lanes.splat(1.0))],
        );
        let (mean, fade, one) =
            (total / count.max(1.0), lanes.or(!new_time, lanes.splat(1.0), FADE), lanes.splat(1.0));
        for (k, excess) in state.excess.iter_mut().enumerate() {
            add(excess, fade, lanes.keep(awake(k), misses(k) - mean));
        }
        add(&mut state.typical[0], fade, mean);
        add(&mut state.count[0], fade, lanes.keep(learns, one));
        add(&mut state.times[0], fade, lanes.keep(new_time, one));
        let learned = add(&mut state.learned[0], one, lanes.keep(learns, one));
        self.new_lag = self.new_lag.max(lanes.keep(learns, learned - lanes.load(&case.learned[0])));

        let (loss, unit) = if self.loss == Loss::Percentage {
            (Loss::Absolute, 1.0 / outcome.abs())
        } else {
            (self.loss, one)
        };
        let mut own = [[0.0; LANES]; SCORED];
        // A custom loss must not be asked about a lane that has no case.
        let near = lanes.or(learns & !outcome.is_nan(), near, f64::NAN);
        losses(lanes, loss, case.scored, near, level, &mut own);
        for (total, own) in self.new_losses.iter_mut().zip(&own[..case.scored.len()]) {
            add(total, one, lanes.keep(learns & !lanes.load(own).is_nan(), lanes.load(own) * unit));
        }
    }

    /// Takes in the cases of one cutoff as one round of Hedge.
    #[inline(always)]
    pub fn end_learning(&mut self) {
        let (lanes, over, state) = (self.lanes, self.lanes.over(SCORED), &mut self.state);
        let (new, one) = (std::mem::take(&mut self.new_losses), lanes.splat(1.0));
        let (gate, own) = (over.get(&new, MEMBERS), over.get(&new, MEMBERS + 1));
        let lead = add(&mut state.lead[0], one, gate - own);
        // The gate's own loss is part of the scale, so that a few small wins count for little.
        let scale =
            add(&mut state.lead_squares[0], one, (gate - own) * (gate - own) + gate * gate * 0.1).sqrt();

        let new = [over.get(&new, 0), over.get(&new, 1), over.get(&new, 2)];
        let (least, most) = (new[0].min(new[1]).min(new[2]), new[0].max(new[1]).max(new[2]));
        // The rate is free of scale, so it would turn a difference in rounding into weight.
        let (counts, mut totals) = ((most - least).simd_gt(most * 1e-9), new);
        for member in 0..MEMBERS {
            totals[member] = add(&mut state.losses[member], one, lanes.keep(counts, new[member] - least));
        }
        let squared_ranges =
            add(&mut state.squared_ranges[0], one, lanes.keep(counts, (most - least) * (most - least)));
        let rate = RATE / (squared_ranges.sqrt() + 1e-280);

        // Each is against the handover, or the gate, so three exponentials do.
        let (over, mut factors) = (lanes.over(MEMBERS), [[0.0; LANES]; MEMBERS]);
        lanes.pack(
            &[
                lead * LEAD_RATE / (scale + 1e-280),
                (totals[0] - totals[1]) * rate,
                (totals[0] - totals[2]) * rate,
            ],
            &mut factors,
        );
        for factor in &mut factors[..over.blocks] {
            *factor = exp(lanes.load(factor).min(300.0)).to_array();
        }
        let (mean, median) = (over.get(&factors, 1) * PRIOR[1], over.get(&factors, 2) * PRIOR[2]);
        let per_total = 1.0 / (mean + median + PRIOR[0]);
        self.shares = [per_total * PRIOR[0], mean * per_total, median * per_total];

        let lag = self.new_lag.simd_gt(0.0).select(self.new_lag, lanes.load(&state.lag[0]));
        (state.lag[0], self.new_lag) = (lag.to_array(), lanes.splat(0.0));
        let (learned, half) = (lanes.load(&state.learned[0]), lag.max(1.0) * HANDOVER);
        let odds = learned * learned * over.get(&factors, 0);
        self.own_share = odds / (odds + half * half);
    }

    /// Fills in a case that has its forecasts, given that of the track's own learner and the pool's factors.
    /// Returns the forecast and that learner's share of it. If there are `weights`, they get all the rest.
    #[inline(always)]
    pub fn predict(
        &self,
        case: &mut [Block],
        own: Vector<S>,
        pool: &[Block],
        [weights, scratch]: [&mut [Block]; 2],
    ) -> [Vector<S>; 2] {
        let (lanes, state, case) = (self.lanes, &self.state, Case::of(self.lanes, case));
        let (middle, values, excess) =
            (middle(lanes, case.forecasts), lanes.field(case.forecasts), lanes.field(state.excess));
        let (median, typical, times) =
            (middle.median(), lanes.load(&state.typical[0]), lanes.load(&state.times[0]));
        let [mut low, mut high, mut least] =
            [lanes.splat(f64::MAX), lanes.splat(f64::MIN), lanes.splat(f64::MAX)];
        for k in 0..lanes.blocks {
            let awake = !values(k).is_nan();
            (low, high) = (awake.select(low.min(values(k)), low), awake.select(high.max(values(k)), high));
            least = awake.select(least.min(excess(k)), least);
        }
        let (low, high, least) = (lanes.least(low), lanes.greatest(high), lanes.least(least));
        let best = (typical + least).max(0.0);

        let distances = field!(|k| (values(k) - median).abs());
        let mut usual = (best + typical * 0.1) / lanes.load(&state.count[0]).max(1.0);
        if usual.simd_eq(0.0).any_true() {
            seldom();
            lanes.store(distances, scratch);
            usual = usual.simd_eq(0.0).select(self::middle(lanes, scratch).median(), usual);
        }
        let per_reach = f64::from(self.even_prior) / ((times * 0.1 + 1.0) * usual * REACH + 1e-200);
        let (power, per_best) = (times.sqrt() * RECORD_POWER, 1.0 / (best + typical * 0.002 + 1e-280));
        // Straight lines between the powers 0, 1 and 2 of the record do as well as a true power.
        let (first, second) = (power.min(1.0) * per_best, (power - 1.0).max(0.0) * per_best);
        let (prior, pool) = (lanes.field(self.prior), lanes.field(pool));
        let prior = field!(|k| lanes.keep(!values(k).is_nan(), prior(k)));
        let scores = field!(|k| {
            let (behind, far) = ((excess(k) - least).max(0.0), (distances(k) * per_reach).min(1e50));
            let against = (behind * first + 1.0) * (behind * second + 1.0) * (far * far + 1.0);
            lanes.keep(!values(k).is_nan(), prior(k) * pool(k) / against)
        });
        let [total, weighted, prior_total, sum] = lanes.sums(
            #[inline(always)]
            |k| {
                let (score, value) = (scores(k), lanes.keep(!values(k).is_nan(), values(k) - median));
                [score, score * value, prior(k), prior(k) * value]
            },
        );
        let (gate, mean) =
            ((median + weighted / total).max(low).min(high), (median + sum / prior_total).max(low).min(high));

        // After three times, an expert that has never been wrong is left to the track's own learner, which follows it.
        let (started, flawless) = (times.simd_gt(2.5), times.simd_gt(2.5) & best.simd_lt(typical * 1e-10));
        let own = (own - gate).abs().simd_le(rounding(low, high)).select(gate, own);
        let handover = flawless.select(own, gate + self.own_share * (own - gate));
        // Until then the screen has no yardstick, and the mean may hold a wild forecast.
        let hedges = started & !flawless;
        // However little weight the mean has, one wild forecast must not reach the output through it.
        let farthest = best / lanes.load(&state.count[0]).max(1.0) * FARTHEST;
        let plain = mean;
        let mean = if self.even_prior { mean.max(median - farthest).min(median + farthest) } else { mean };
        let mut members = [handover, mean, if self.even_prior { median } else { mean }, gate, own];
        let mut shift = lanes.splat(0.0);
        for (member, &share) in members.iter_mut().zip(&self.shares).skip(1) {
            *member = (*member - handover).abs().simd_le(rounding(low, high)).select(handover, *member);
            shift += (*member - handover) * share;
        }
        lanes.pack(&members, case.scored);
        (case.low[0], case.high[0], case.learned[0]) = (low.to_array(), high.to_array(), state.learned[0]);

        let [to_handover, to_mean, to_median] = self.shares;
        let (to_handover, own_share) =
            (lanes.or(hedges, to_handover, 1.0), lanes.or(!flawless, self.own_share, 1.0));
        let [to_mean, to_median] = [lanes.keep(hedges, to_mean), lanes.keep(hedges, to_median)];
        if !weights.is_empty() {
            let kept = lanes.or(mean.simd_ne(plain), (mean - median) / (plain - median), 1.0);
            let (to_mean, to_median) = if self.even_prior {
                (to_mean * kept, to_median + to_mean * (1.0 - kept))
            } else {
                (to_mean + to_median, lanes.splat(0.0))
            };
            let (to_gate, to_mean) = (to_handover * (1.0 - own_share) / total, to_mean / prior_total);
            lanes.store(field!(|k| scores(k) * to_gate + prior(k) * to_mean), weights);
            middle.add_weights(lanes, case.forecasts, to_median, weights);
        }
        let forecast = (handover + lanes.keep(hedges, shift)).max(low.min(own)).min(high.max(own));
        [forecast + 0.0, to_handover * own_share]
    }
}
