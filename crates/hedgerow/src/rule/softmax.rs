//! The exponential-weights kernels. Each subtracts the largest exponent first, so weights cannot all underflow.

use crate::simd::*;

/// The largest of the values whose mass is positive.
#[inline(always)]
pub(super) fn peak<S: Simd>(lanes: Lanes<S>, values: &[Block], mass: &[Block]) -> Vector<S> {
    let mut peak = lanes.splat(f64::MIN);
    for (value, mass) in values.iter().zip(mass) {
        peak = peak.max(lanes.or(lanes.load(mass).simd_gt(0.0), lanes.load(value), f64::MIN));
    }
    lanes.greatest(peak)
}

/// `mass · exp(rate · (value − peak))`, and 0 where there is no mass.
#[inline(always)]
pub(super) fn tilted<S: Simd>(
    mass: Vector<S>,
    value: Vector<S>,
    peak: Vector<S>,
    rate: Vector<S>,
) -> Vector<S> {
    mass * exp(((value - peak) * rate).min(0.0))
}

/// `scores ∝ awake · exp(rate · values)`
#[inline(always)]
pub(super) fn softmax<S: Simd>(
    lanes: Lanes<S>,
    values: &[Block],
    rate: Vector<S>,
    awake: &[Block],
    scores: &mut [Block],
) {
    let peak = peak(lanes, values, awake);
    for ((score, value), awake) in scores.iter_mut().zip(values).zip(awake) {
        *score = tilted(lanes.load(awake), lanes.load(value), peak, rate).to_array();
    }
}

/// Turns the exponents in `scores` into `prior · rate · exp(exponent)`, for rules with a rate per expert.
/// An expert with no rate yet keeps its prior share, and the others divide the rest.
#[inline(always)]
pub(super) fn rated_softmax<S: Simd>(
    lanes: Lanes<S>,
    rates: &[Block],
    awake: &[Block],
    scores: &mut [Block],
) {
    let blocks = awake.len();
    let (rates, scores) = (&rates[..blocks], &mut scores[..blocks]);
    let mut peak = lanes.splat(f64::MIN);
    let mut started_prior = lanes.sum();
    for k in 0..blocks {
        let prior = lanes.keep(lanes.load(&rates[k]).simd_gt(0.0), lanes.load(&awake[k]));
        peak = peak.max(lanes.or(prior.simd_gt(0.0), lanes.load(&scores[k]), f64::MIN));
        started_prior.add(k, prior);
    }
    let peak = lanes.greatest(peak);
    let mut total = lanes.sum();
    for k in 0..blocks {
        let mass = lanes.load(&awake[k]) * lanes.load(&rates[k]);
        let score = tilted(mass, lanes.load(&scores[k]), peak, lanes.splat(1.0));
        total.add(k, score);
        scores[k] = score.to_array();
    }
    let factor = started_prior.total() / total.total().max(f64::MIN_POSITIVE);
    for k in 0..blocks {
        let started = lanes.load(&rates[k]).simd_gt(0.0);
        scores[k] = started.select(lanes.load(&scores[k]) * factor, lanes.load(&awake[k])).to_array();
    }
}

/// `ln(experts) / gap`. While the gap is 0 the rate is as good as infinite.
#[inline(always)]
pub(super) fn adaptive_rate<S: Simd>(log_experts: Vector<S>, gap: Vector<S>) -> Vector<S> {
    log_experts / gap.max(1e-200)
}

/// How far the weights `prior · exp(rate · values)` fell short of their mix loss in one round.
/// Both sums are taken from the exponents, so a weight that underflowed still counts.
#[inline(always)]
pub(super) fn mixability_gap<S: Simd>(
    lanes: Lanes<S>,
    values: &[Block],
    rate: Vector<S>,
    prior: &[Block],
    regrets: &[Block],
) -> Vector<S> {
    let blocks = prior.len();
    let (values, regrets) = (&values[..blocks], &regrets[..blocks]);
    let [mut peak_before, mut peak_after] = [lanes.splat(f64::MIN); 2];
    for k in 0..blocks {
        let (real, value) = (lanes.load(&prior[k]).simd_gt(0.0), lanes.load(&values[k]));
        peak_before = peak_before.max(lanes.or(real, value, f64::MIN));
        peak_after = peak_after.max(lanes.or(real, value + lanes.load(&regrets[k]), f64::MIN));
    }
    let (peak_before, peak_after) = (lanes.greatest(peak_before), lanes.greatest(peak_after));
    let (mut before, mut after, mut expected) = (lanes.sum(), lanes.sum(), lanes.sum());
    for k in 0..blocks {
        let (prior, value, regret) = (lanes.load(&prior[k]), lanes.load(&values[k]), lanes.load(&regrets[k]));
        let weight = tilted(prior, value, peak_before, rate);
        before.add(k, weight);
        expected.add(k, weight * regret);
        after.add(k, tilted(prior, value + regret, peak_after, rate));
    }
    let before = before.total();
    let mixed = (peak_after - peak_before) + ln(after.total() / before) / rate;
    (mixed - expected.total() / before).max(0.0)
}

/// `exp(exponent)` up to a common factor, for a number of experts that keeps changing.
pub(crate) fn exponential_weights(exponents: &[f64]) -> Vec<f64> {
    let blocks = exponents.len().div_ceil(LANES);
    let [mut values, mut mass, mut weights] = [0, 1, 2].map(|_| vec![[0.0; LANES]; blocks]);
    values.as_flattened_mut()[..exponents.len()].copy_from_slice(exponents);
    mass.as_flattened_mut()[..exponents.len()].fill(1.0);
    with_lanes!(InstructionSet::default(), Layout::Experts, lanes => softmax(lanes, &values, lanes.splat(1.0), &mass, &mut weights));
    let mut weights = weights.into_flattened();
    weights.truncate(exponents.len());
    weights
}
