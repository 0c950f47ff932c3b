//! One series' quantiles, with one set of weights for all levels and horizons. `docs/intervals.md` explains it.

use super::case::{self, Case, INNER, LEVEL, MEDIAN, SPREAD, centre, weighted_median};
use super::losses::RESOLUTION;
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

/// Lists with a value for each level, which one thread reuses.
#[derive(Default)]
pub(super) struct Lists {
    pub pair: [Vec<f64>; 2],
    values: Vec<f64>,
    spreads: Vec<f64>,
}

/// Finds the medians and spreads of a case that has its forecasts and levels. An expert that gives only the centre
/// borrows the others' shape; `borrowers` marks those.
#[inline(always)]
pub(super) fn prepare<S: Simd>(
    lanes: Lanes<S>,
    case: &mut [Block],
    borrowers: &mut [bool],
    lists: &mut Lists,
    scratch: &mut [Block],
) {
    let (experts, size, Lists { pair: [levels, medians], values: points, .. }) =
        (lanes.experts, Case::extent().blocks(lanes), lists);
    case::read(case, experts, LEVEL, levels);
    let middle_lane = levels
        .iter()
        .position(|&level| level == 0.5)
        .filter(|_| levels[0] < 0.5 && levels[levels.len() - 1] > 0.5);
    points.clear();
    for (expert, borrows) in borrowers.iter_mut().enumerate() {
        let Some(at) = middle_lane else { break };
        let point = case[at / LANES * size + expert][at % LANES];
        *borrows = !point.is_nan();
        for group in case.chunks_exact(size) {
            *borrows &=
                !(!lanes.load(&group[expert]).is_nan() & lanes.load(&group[experts]).simd_ne(0.5)).any_true();
        }
        if *borrows {
            points.push(point);
            case.chunks_exact_mut(size).for_each(|group| group[expert] = [f64::NAN; LANES]);
        }
    }
    for group in case.chunks_exact_mut(size) {
        let group = Case::of(lanes, group);
        let (median, forecasts) = (middle(lanes, group.forecasts).median(), lanes.field(group.forecasts));
        lanes.store(field!(|k| (forecasts(k) - median).abs()), scratch);
        let spread = middle(lanes, scratch).median();
        (group.median[0], group.spread[0]) =
            (median.to_array(), lanes.keep(!spread.is_nan(), spread).to_array());
    }
    if points.is_empty() {
        return;
    }
    case::read(case, experts, MEDIAN, medians);
    let centre = centre(levels, medians).unwrap_or(points[0]);
    medians.iter_mut().filter(|median| median.is_nan()).for_each(|median| *median = centre);
    case::write(case, experts, MEDIAN, medians);
    for (expert, point) in (0..experts).filter(|&expert| borrowers[expert]).zip(&*points) {
        for group in case.chunks_exact_mut(size) {
            group[expert] = (lanes.load(&group[size - MEDIAN]) + (point - centre)).to_array();
        }
    }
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
    /// Each expert's weight at this cutoff, by all series and by this one.
    pub weights: [Vec<Block>; 2],
    /// How far the records are trusted.
    pub trust: f64,
    pub awake: [Vec<(usize, f64)>; 2],
}

impl<S: Simd> Learner<'_, S> {
    #[inline(always)]
    pub fn learn(
        &mut self,
        (case, terms): (&[Block], &[Block]),
        outcome: f64,
        new_time: bool,
        lists: &mut Lists,
    ) {
        let (lanes, state, fade) = (self.lanes, &mut self.state, if new_time { FADE } else { 1.0 });
        for (k, terms) in terms[1..].chunks_exact(2).enumerate() {
            add(&mut state.loss[k], fade, lanes.load(&terms[0]));
            add(&mut state.par[k], fade, lanes.load(&terms[1]));
        }
        let [levels, values] = &mut lists.pair;
        case::read(case, lanes.experts, LEVEL, levels);
        case::read(case, lanes.experts, MEDIAN, values);
        let (misses, count) = (state.misses[0][0], state.count[0][0]);
        let farthest = if misses > 0.0 { FARTHEST * misses / count } else { f64::MAX };
        state.misses[0][0] = misses * fade + (outcome - values[values.len() / 2]).abs().min(farthest);
        state.count[0][0] = count * fade + 1.0;
        state.negative[0][0] = state.negative[0][0].max(f64::from(outcome < 0.0));
        if new_time {
            case::read(case, lanes.experts, INNER, values);
            // A tie says nothing.
            let missed = levels
                .iter()
                .zip(&*values)
                .filter(|(_, value)| (**value - outcome).abs() > outcome.abs() * 1e-12);
            let pull: f64 = missed
                .map(|(level, &value)| (level - f64::from(outcome < value)) / (level * (1.0 - level)).sqrt())
                .sum();
            state.shift[0][0] = (state.shift[0][0] + DRIFT * pull / levels.len() as f64).clamp(-10.0, 10.0);
        }
    }

    /// Works out the weights for a cutoff, from the pool's digest if there is one.
    #[inline(always)]
    pub fn weigh(&mut self, digest: &[f64]) {
        let (lanes, own_cases) = (self.lanes, self.state.count[0][0]);
        self.trust = digest.first().copied().unwrap_or(own_cases / (own_cases + 10.0));
        for k in 0..self.state.loss.len() {
            let [all, prior] = [(digest, 1), (self.prior, 0)].map(
                #[inline(always)]
                |(values, first)| {
                    lanes.load(&std::array::from_fn(|lane| {
                        values.get(first + k * LANES + lane).copied().unwrap_or(1.0)
                    }))
                },
            );
            let own = (lanes.load(&self.state.loss[k]) + all * (PRIOR_CASES * RESOLUTION))
                / (lanes.load(&self.state.par[k]) + PRIOR_CASES * RESOLUTION);
            self.weights[0][k] = (exp(ln(all) * (-self.trust * POWERS[0])) * prior).to_array();
            self.weights[1][k] = (exp(ln(own) * (-self.trust * POWERS[1])) * prior).to_array();
        }
    }

    /// Fills in the case's `inner`, and leaves the weights that it used in `awake`. Returns whether it may be negative.
    /// A nowcast gets the plain median, since first reports say little of how good it was.
    #[inline(always)]
    pub fn predict(
        &mut self,
        case: &mut [Block],
        borrowers: &[bool],
        nowcast: bool,
        lists: &mut Lists,
    ) -> bool {
        let (lanes, experts, Lists { pair: [levels, medians], values, spreads }) =
            (self.lanes, self.lanes.experts, lists);
        let (size, trust) = (Case::extent().blocks(lanes), if nowcast { 0.0 } else { self.trust });
        for (awake, weights) in self.awake.iter_mut().zip(&self.weights) {
            let weights = if nowcast { self.prior } else { weights.as_flattened() };
            awake.clear();
            let weight =
                |&expert: &usize| (expert, weights[expert] * if borrowers[expert] { trust } else { 1.0 });
            awake.extend(self.by_name.iter().map(weight).filter(|pair| pair.1 > 0.0));
        }
        case::read(case, experts, LEVEL, levels);
        case::read(case, experts, MEDIAN, medians);
        let (state, width) = (&mut self.state, case::width(levels, medians));
        let (usual_miss, mut negative) =
            (state.misses[0][0] / state.count[0][0].max(1.0), Mask::splat(lanes.simd, false));
        for group in case.chunks_exact_mut(size) {
            let group = Case::of(lanes, group);
            let (median, reach) = (
                lanes.load(&group.median[0]),
                (lanes.load(&group.spread[0]) + (width + usual_miss)) * FARTHEST,
            );
            let [mut total, mut weighted] = [lanes.splat(0.0); 2];
            for &(expert, weight) in &self.awake[1] {
                let value = lanes.load(&group.forecasts[expert]);
                total += lanes.keep(!value.is_nan(), lanes.splat(weight));
                weighted += lanes.keep(!value.is_nan(), (value - median).max(-reach).min(reach) * weight);
                negative |= value.simd_lt(0.0) & Mask::splat(lanes.simd, !borrowers[expert]);
            }
            let middle = if trust == 0.0 && self.even_prior {
                median
            } else {
                weighted_median(lanes, group.forecasts, &self.awake[0], median)
            };
            let inner = if trust == 0.0 { middle } else { (middle + (median + weighted / total)) * 0.5 };
            group.inner[0] = inner.is_nan().select(median, inner).to_array();
        }
        state.negative[0][0] = state.negative[0][0].max(f64::from(negative.any_true() || medians[0] < 0.0));
        if nowcast {
            return true;
        }

        case::read(case, experts, INNER, values);
        case::read(case, experts, SPREAD, spreads);
        let mut deviation = usual_miss;
        if let Some(centre) = centre(levels, values).filter(|_| levels[0] < levels[levels.len() - 1]) {
            let spread = self::centre(levels, spreads).unwrap_or(0.0);
            // The logistic quantile over 1.7 is near the normal one.
            for (group, scores) in case.chunks_exact(size).zip(medians.chunks_mut(LANES)) {
                let level = lanes.load(&group[experts]);
                scores.copy_from_slice(&(ln(level / (1.0 - level)) / 1.7).to_array()[..scores.len()]);
            }
            for ((value, &score), own) in values.iter_mut().zip(&*medians).zip(&*spreads) {
                let more = DISAGREEMENT * score * spread.min(*own);
                if more != 0.0 {
                    *value =
                        centre + ((*value - centre) * (*value - centre) + more * more).sqrt().copysign(score);
                }
            }
            deviation = values.iter().map(|value| (value - centre).abs()).sum::<f64>()
                / medians.iter().map(|score| score.abs()).sum::<f64>();
        }
        let shift = state.shift[0][0] - state.shift[0][0].clamp(-DEAD_ZONE, DEAD_ZONE);
        values.iter_mut().for_each(|value| *value += shift * deviation);
        case::write(case, experts, INNER, values);
        state.negative[0][0] > 0.0
    }
}
