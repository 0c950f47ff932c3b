//! The mix of experts whose errors have had the least variance, over all series (Bates and Granger 1969).
//!
//! Each round's errors are divided by the largest of them, so that no series and no typo counts for more than another.
//! They are split into their mean `m` and each expert's deviation `d`. A sleeper is charged as an average expert: it
//! has no deviation, and the variance of the others'. The sums of an expert that has not been seen are thus zeros.

use super::pool::Statistic;
use crate::loss::side;
use crate::simd::*;

/// With more experts than this, covariances are left out, since their cost grows with the square.
const MOST_COVARYING: usize = 128;
/// The largest error of a round becomes this. It is not round, so that no common ratio of errors falls on a half.
const RESOLUTION: f64 = 1024.37;
/// Each variance grows by this share, which keeps the mix from resting on small differences between alike experts.
const RIDGE: f64 = 0.1;
/// Added to each weight of the mix, so that a series' own record can still promote any expert.
const FLOOR: f64 = 0.03;
const SWEEPS: usize = 6;

/// The places in the first block of the sums: of the rounds, `m²` and the deviations' variance.
const ROUNDS: usize = 0;
const MEAN_SQUARE: usize = 1;
const VARIANCE: usize = 2;
/// Each group of eight experts then has a block for their rounds, `d·m`, the variance in their rounds, and `d²`.
/// Each of its experts has a row after that, of `d` times the deviations of this group and the earlier ones.
const AWAKE: usize = 0;
const BY_MEAN: usize = 1;
const AWAKE_VARIANCE: usize = 2;
const SQUARE: usize = 3;
const GROUP: usize = 4;

pub(crate) struct Covariance<'a> {
    /// The experts' names. Sums that are not exact go by name, so the order in which experts joined does not matter.
    pub experts: &'a [String],
}

/// The block at which a group begins, among the sums for `experts`.
#[inline(always)]
fn start_of(group: usize, experts: usize) -> usize {
    1 + GROUP * group + if experts > MOST_COVARYING { 0 } else { LANES * group * (group + 1) / 2 }
}

/// The sums for `experts`.
pub(crate) fn size(experts: usize) -> usize {
    let (whole, rest) = (experts / LANES, experts % LANES);
    let last = if experts > MOST_COVARYING { GROUP } else { GROUP + rest * (whole + 1) };
    LANES * (start_of(whole, experts) + if rest > 0 { last } else { 0 })
}

/// The errors, with the side that the loss minds more made larger.
#[inline(always)]
pub(super) fn errors<S: Simd>(forecasts: Vector<S>, outcome: Vector<S>, level: Vector<S>) -> Vector<S> {
    (forecasts - outcome) * (side(forecasts, outcome, level).abs() * 2.0)
}

/// Turns up to eight rounds' forecasts, each with its experts in the lanes, into scaled errors. Returns the mean of each
/// round's and their variance, which are NaN where there is no error at all.
#[inline(always)]
pub(super) fn scale<S: Simd>(
    lanes: Lanes<S>,
    rounds: &mut [Block],
    outcomes: &Block,
    level: f64,
) -> [Block; 2] {
    // Each step waits for a sum over experts, so the rounds take turns.
    let [mut largest, mut counts, mut totals, mut squares] = [[0.0; LANES]; 4];
    for (at, round) in rounds.chunks_exact_mut(lanes.blocks).take(LANES).enumerate() {
        let (mut most, mut count) = (lanes.splat(0.0), 0);
        for block in round {
            let error = errors(lanes.load(block), lanes.splat(outcomes[at]), lanes.splat(level));
            most = error.abs().simd_gt(most).select(error.abs(), most);
            count += (!error.is_nan()).to_bitmask().count_ones();
            *block = error.to_array();
        }
        (largest[at], counts[at]) = (most.reduce_max(), f64::from(count));
    }
    let (erred, counts) = (lanes.load(&largest).simd_gt(1e-300), lanes.load(&counts));
    let factors = (RESOLUTION / lanes.load(&largest)).to_array();
    for (at, round) in rounds.chunks_exact_mut(lanes.blocks).take(LANES).enumerate() {
        let [mut total, mut square] = [lanes.splat(0.0); 2];
        for block in round {
            let scaled = lanes.load(block) * factors[at] + ROUNDER - ROUNDER;
            let known = lanes.keep(!scaled.is_nan(), scaled);
            (*block, total, square) = (scaled.to_array(), total + known, square + known * known);
        }
        (totals[at], squares[at]) = (total.reduce_sum(), square.reduce_sum());
    }
    let (totals, squares) = (lanes.load(&totals), lanes.load(&squares));
    let variances = (squares * counts - totals * totals) / (counts * counts) + ROUNDER - ROUNDER;
    [lanes.or(erred, totals / counts + ROUNDER - ROUNDER, f64::NAN).to_array(), variances.to_array()]
}

/// Adds a round that went through [`scale`] to `sums`, or with a `sign` of −1 takes it back. The round is spoiled.
#[inline(always)]
pub(super) fn add_round<S: Simd>(
    lanes: Lanes<S>,
    round: &mut [Block],
    (mean, variance): (f64, f64),
    sign: f64,
    sums: &mut [f64],
) {
    let (round, mut sums) = (&mut round[..lanes.blocks], sums.as_chunks_mut::<LANES>().0);
    let head = lanes.gather(
        #[inline(always)]
        |lane| match lane {
            ROUNDS => 1.0,
            MEAN_SQUARE => mean * mean,
            VARIANCE => variance,
            _ => 0.0,
        },
    );
    add(&mut sums.cut(1)[0], 1.0, head * sign);
    for group in 0..round.len() {
        let (own, block) = (sums.cut(GROUP), lanes.load(&round[group]) - mean);
        let (awake, deviations) =
            (lanes.keep(!block.is_nan(), lanes.splat(sign)), lanes.keep(!block.is_nan(), block));
        add(&mut own[AWAKE], 1.0, awake);
        add(&mut own[BY_MEAN], 1.0, deviations * (sign * mean));
        add(&mut own[AWAKE_VARIANCE], 1.0, awake * variance);
        add(&mut own[SQUARE], 1.0, deviations * deviations * sign);
        if lanes.experts > MOST_COVARYING {
            continue;
        }
        round[group] = deviations.to_array();
        let (factors, members) = (
            (deviations * sign).to_array(),
            if group + 1 < round.len() { LANES } else { lanes.experts - group * LANES },
        );
        let rows = sums.cut(members * (group + 1));
        for (other, block) in round[..=group].iter().enumerate() {
            for (member, &factor) in factors[..members].iter().enumerate() {
                add(&mut rows[member * (group + 1) + other], 1.0, lanes.load(block) * factor);
            }
        }
    }
}

impl Statistic for Covariance<'_> {
    fn size(&self) -> usize {
        size(self.experts.len())
    }

    fn grow(&self, sums: &mut Vec<f64>, experts: usize) {
        if experts <= MOST_COVARYING && self.experts.len() > MOST_COVARYING && !sums.is_empty() {
            let groups = (0..experts.div_ceil(LANES)).map(|group| start_of(group, experts) * LANES);
            let kept = (0..LANES).chain(groups.flat_map(|start| start..start + GROUP * LANES));
            *sums = kept.map(|at| sums[at]).collect();
        }
        sums.resize(self.size(), 0.0);
    }

    /// A factor for the weight of an expert that has not been seen, and then one for each expert.
    fn digest(&self, totals: &[f64], _: u64) -> Vec<f64> {
        let (blocks, start) =
            (totals.as_chunks::<LANES>().0, |expert| start_of(expert / LANES, self.experts.len()));
        let own = |expert: usize, part: usize| blocks[start(expert) + part][expert % LANES];
        let mut seen: Vec<_> = (0..self.experts.len()).filter(|&expert| own(expert, AWAKE) > 0.0).collect();
        seen.sort_by_key(|&expert| &self.experts[expert]);
        let moment = |first: usize, second: usize| {
            let (later, earlier) = (first.max(second), first.min(second));
            let product = match first == second {
                true => own(first, SQUARE) + (totals[VARIANCE] - own(first, AWAKE_VARIANCE)),
                false => {
                    blocks[start(later) + GROUP + later % LANES * (later / LANES + 1) + earlier / LANES]
                        [earlier % LANES]
                }
            };
            totals[MEAN_SQUARE] + (own(first, BY_MEAN) + own(second, BY_MEAN)) + product
        };
        // The sums are rounded, so less than one unit a round cannot be told from none.
        let variances: Vec<_> = seen
            .iter()
            .map(|&expert| moment(expert, expert).max(0.0) * (1.0 + RIDGE) + totals[ROUNDS])
            .collect();
        let mut mix: Vec<_> = variances.iter().map(|variance| 1.0 / (variance * variance)).collect();
        if self.experts.len() <= MOST_COVARYING {
            let mut moments = Vec::with_capacity(seen.len() * seen.len());
            seen.iter().for_each(|&first| moments.extend(seen.iter().map(|&second| moment(first, second))));
            mix = least_variance(moments, &variances);
        }
        let (total, floor) =
            (mix.iter().sum::<f64>(), if self.experts.len() > MOST_COVARYING { 0.0 } else { FLOOR });
        let factor = |weight: f64| (weight + floor) * (weight + floor).sqrt();
        let mut digest = vec![factor(1.0 / seen.len() as f64); 1 + self.experts.len()];
        seen.iter().zip(mix).for_each(|(expert, weight)| digest[1 + expert] = factor(weight / total));
        digest
    }
}

/// Up to a common factor, the weights `w ≥ 0` with the least `wᵀMw` for their sum, where M has `variances` on its
/// diagonal. That is the least `wᵀMw/2 − Σw`, which coordinate descent approaches.
fn least_variance(mut moments: Vec<f64>, variances: &[f64]) -> Vec<f64> {
    let count = variances.len();
    let (mut weights, mut slopes) = (vec![0.0; count], vec![-1.0; count]);
    moments.iter_mut().step_by(count + 1).zip(variances).for_each(|(moment, variance)| *moment = *variance);
    // The experts go from the best to the worst, so that their names decide nothing but ties.
    let mut order: Vec<_> = (0..count).map(|expert| (expert, 1.0 / variances[expert])).collect();
    order.sort_by(|a, b| b.1.total_cmp(&a.1));
    for &(expert, inverse) in (0..SWEEPS).flat_map(|_| &order) {
        let step = (-slopes[expert] * inverse).max(-weights[expert]);
        if step != 0.0 {
            weights[expert] += step;
            slopes
                .iter_mut()
                .zip(&moments[expert * count..])
                .for_each(|(slope, moment)| *slope += step * moment);
        }
    }
    weights
}
