//! One series' quantiles, with one set of weights for all levels and horizons. `docs/intervals.md` explains it.

use super::case::{self, Case, centre, group, set_group, weighted_median};
use super::losses::{RESOLUTION, Terms};
use crate::simd::*;

/// Of the series' record, at each time that brings outcomes.
const FADE: f64 = 0.9;
/// The series' record starts with this many cases in which each expert did as it does in all series.
const PRIOR_CASES: f64 = 2.0;
/// The powers of the ratio of losses that weigh an expert: in all series, and in this one.
const POWERS: [f64; 2] = [12.0, 6.0];
/// In the mean, a forecast lies at most this many usual distances from the median.
const FARTHEST: f64 = 10.0;
/// The experts' median distance from each other, as a standard deviation that their own intervals lack.
const DISAGREEMENT: f64 = 0.75;
/// The shift's step, and how much of it is not applied, in standard deviations. It is for a lasting bias alone.
const DRIFT: f64 = 0.01;
const DEAD_ZONE: f64 = 0.2;

parts! {
    pub(crate) struct State {
        /// Each expert's faded loss, and the median's where that expert was awake.
        loss: Width::Experts,
        par: Width::Experts,
        shift: Width::One,
        /// The faded misses of the median's middle level, and their number.
        misses: Width::One,
        count: Width::One,
        /// 1 once any value has been negative.
        negative: Width::One,
        /// How many cases had a point forecast.
        points: Width::One,
    }
}

/// What one thread's learners reuse.
#[derive(Default)]
pub(super) struct Scratch {
    /// Each expert's weight at this cutoff, by all series and by this one.
    weights: [Vec<Block>; 2],
    /// The experts that had weight in the latest case, in the order of their names.
    pub awake: [Vec<(usize, f64)>; 2],
    /// The latest levels, and their normal scores.
    levels: Vec<f64>,
    scores: Vec<f64>,
}

/// A series' state, with its experts in the lanes. A value that belongs to the series is in the first lane.
pub(super) struct Learner<'a, S: Simd> {
    /// With levels in the lanes.
    pub lanes: Lanes<S>,
    pub state: State<&'a mut [Block]>,
    pub prior: &'a [f64],
    /// Whether the user gave no prior.
    pub even_prior: bool,
    pub by_name: &'a [usize],
    /// How far the records are trusted.
    pub trust: f64,
    pub digest: &'a [f64],
    pub scratch: &'a mut Scratch,
}

impl<'a, S: Simd> Learner<'a, S> {
    #[inline(always)]
    pub fn learn(&mut self, case: &Case, terms: &[Terms], outcome: f64, new_time: bool) {
        let (lanes, state, fade) = (self.lanes, &mut self.state, if new_time { FADE } else { 1.0 });
        for (k, terms) in terms[1..].chunks_exact(2).enumerate() {
            add(&mut state.loss[k], fade, lanes.load(&terms[0].map(f64::from)));
            add(&mut state.par[k], fade, lanes.load(&terms[1].map(f64::from)));
        }
        let (misses, count) = (state.misses[0][0], state.count[0][0]);
        let farthest = if misses > 0.0 { FARTHEST * misses / count } else { f64::MAX };
        state.misses[0][0] =
            misses * fade + (outcome - case.medians[case.medians.len() / 2]).abs().min(farthest);
        state.count[0][0] = count * fade + 1.0;
        state.negative[0][0] = state.negative[0][0].max(f64::from(outcome < 0.0));
        if new_time {
            // A tie says nothing.
            let missed = case
                .levels
                .iter()
                .zip(&*case.inner)
                .filter(|(_, value)| (**value - outcome).abs() > outcome.abs() * 1e-12);
            let pull: f64 = missed
                .map(|(level, &value)| (level - f64::from(outcome < value)) / (level * (1.0 - level)).sqrt())
                .sum();
            state.shift[0][0] =
                (state.shift[0][0] + DRIFT * pull / case.levels.len() as f64).clamp(-10.0, 10.0);
        }
    }

    /// Works out the weights for a cutoff, from the pool's digest if there is one.
    #[inline(always)]
    pub fn weigh(&mut self, digest: &'a [f64]) {
        let (lanes, own_cases, [by_all, by_own]) =
            (self.lanes, self.state.count[0][0], &mut self.scratch.weights);
        let is_new = digest.is_empty() || !std::ptr::eq(self.digest, digest);
        self.digest = digest;
        self.trust = digest.first().copied().unwrap_or(own_cases / (own_cases + 10.0));
        by_all.resize(self.state.loss.len(), [0.0; LANES]);
        by_own.resize(self.state.loss.len(), [0.0; LANES]);
        for k in 0..self.state.loss.len() {
            let (all, prior) =
                (group(lanes, digest.get(1..).unwrap_or_default(), k), group(lanes, self.prior, k));
            let all = lanes.or(!all.is_nan(), all, 1.0);
            let own = (lanes.load(&self.state.loss[k]) + all * (PRIOR_CASES * RESOLUTION))
                / (lanes.load(&self.state.par[k]) + PRIOR_CASES * RESOLUTION);
            by_own[k] = (exp(ln(own) * (-self.trust * POWERS[1])) * prior).to_array();
            if is_new {
                by_all[k] = (exp(ln(all) * (-self.trust * POWERS[0])) * prior).to_array();
            }
        }
    }

    /// Fills in the case's `inner`, and returns whether it may be negative. A nowcast gets the plain median, since first
    /// reports say little of how good it was.
    #[inline(always)]
    pub fn predict(
        &mut self,
        case: &mut Case,
        forecasts: &[Block],
        borrowers: &[bool],
        nowcast: bool,
    ) -> bool {
        let (lanes, trust, Scratch { weights, awake, levels, scores }) =
            (self.lanes, if nowcast { 0.0 } else { self.trust }, &mut *self.scratch);
        for (awake, weights) in awake.iter_mut().zip(&*weights) {
            let weights = if nowcast { self.prior } else { weights.as_flattened() };
            awake.clear();
            awake.extend(
                self.by_name
                    .iter()
                    .map(|&expert| (expert, weights[expert] * if borrowers[expert] { trust } else { 1.0 })),
            );
            awake.retain(|pair| pair.1 > 0.0);
        }
        let (state, width) = (&mut self.state, case::width(case.levels, case.medians));
        let (usual_miss, mut negative) =
            (state.misses[0][0] / state.count[0][0].max(1.0), Mask::splat(lanes.simd, false));
        for (at, forecasts) in forecasts.chunks_exact(lanes.experts).enumerate() {
            let (median, reach) = (
                group(lanes, case.medians, at),
                (group(lanes, case.spreads, at) + (width + usual_miss)) * FARTHEST,
            );
            let [mut total, mut weighted] = [lanes.splat(0.0); 2];
            for &(expert, weight) in &awake[1] {
                let value = lanes.load(&forecasts[expert]);
                total += lanes.keep(!value.is_nan(), lanes.splat(weight));
                weighted += lanes.keep(!value.is_nan(), (value - median).max(-reach).min(reach) * weight);
                negative |= value.simd_lt(0.0) & Mask::splat(lanes.simd, !borrowers[expert]);
            }
            let middle = if trust == 0.0 && self.even_prior {
                median
            } else {
                weighted_median(lanes, forecasts, &awake[0], median)
            };
            let inner = if trust == 0.0 { middle } else { (middle + (median + weighted / total)) * 0.5 };
            set_group(case.inner, at, inner.is_nan().select(median, inner));
        }
        state.negative[0][0] =
            state.negative[0][0].max(f64::from(negative.any_true() || case.medians[0] < 0.0));
        if nowcast {
            return true;
        }

        if !levels.iter().eq(&*case.levels) {
            (*levels, *scores) = (case.levels.into(), case.levels.into());
            // The logistic quantile over 1.7 is near the normal one.
            scores.iter_mut().for_each(|level| *level = portable_ln(*level / (1.0 - *level)) / 1.7);
        }
        let (centre, shift) =
            (centre(levels, case.inner).filter(|_| levels[0] < levels[levels.len() - 1]), state.shift[0][0]);
        if let Some(centre) = centre.filter(|_| trust > 0.0) {
            let spread = self::centre(levels, case.spreads).unwrap_or(0.0);
            for ((value, &score), own) in case.inner.iter_mut().zip(&*scores).zip(&*case.spreads) {
                let more = DISAGREEMENT * score * spread.min(*own);
                if more != 0.0 {
                    *value =
                        centre + ((*value - centre) * (*value - centre) + more * more).sqrt().copysign(score);
                }
            }
        }
        if shift.abs() > DEAD_ZONE {
            let deviation = centre.map_or(usual_miss, |centre| {
                case.inner.iter().map(|value| (value - centre).abs()).sum::<f64>()
                    / scores.iter().map(|score| score.abs()).sum::<f64>()
            });
            case.inner.iter_mut().for_each(|value| *value += (shift - DEAD_ZONE.copysign(shift)) * deviation);
        }
        state.negative[0][0] > 0.0
    }
}
