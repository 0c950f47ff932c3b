//! The exponential-weights kernels. Each subtracts the largest exponent first, so weights cannot all underflow.

use crate::simd::*;

/// The largest of the values whose mass is positive.
#[inline(always)]
pub(super) fn peak<S: Simd>(lanes: Lanes<S>, values: impl Field<S>, mass: impl Field<S>) -> Vector<S> {
    let mut peak = lanes.splat(f64::MIN);
    for k in 0..lanes.blocks {
        peak = mass(k).simd_gt(0.0).select(peak.max(values(k)), peak);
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

/// `awake · exp(rate · values)`, up to a common factor.
#[inline(always)]
pub(super) fn softmax<S: Simd>(
    lanes: Lanes<S>,
    values: impl Field<S>,
    rate: Vector<S>,
    awake: impl Field<S>,
) -> impl Field<S> {
    let peak = peak(lanes, values, awake);
    field!(|k| tilted(awake(k), values(k), peak, rate))
}

/// `awake · rate · exp(exponent)`, for rules with a rate per expert.
/// An expert with no rate yet keeps its prior share, and the others divide the rest.
#[inline(always)]
pub(super) fn rated_softmax<S: Simd>(
    lanes: Lanes<S>,
    exponents: impl Field<S>,
    rates: impl Field<S>,
    awake: impl Field<S>,
    scratch: &mut [Block],
) -> impl Field<S> {
    let started = field!(|k| lanes.keep(rates(k).simd_gt(0.0), awake(k)));
    let (peak, scratch) = (peak(lanes, exponents, started), &mut scratch[..lanes.blocks]);
    let [total, started_total] = lanes.sums(
        #[inline(always)]
        |k| {
            let score = tilted(awake(k) * rates(k), exponents(k), peak, lanes.splat(1.0));
            scratch[k] = score.to_array();
            [score, started(k)]
        },
    );
    let (scores, factor) = (lanes.field(scratch), started_total / total.max(f64::MIN_POSITIVE));
    field!(|k| rates(k).simd_gt(0.0).select(scores(k) * factor, awake(k)))
}

/// `ln(experts) / gap`. While the gap is 0 the rate is as good as infinite.
#[inline(always)]
pub(super) fn adaptive_rate<S: Simd>(log_experts: Vector<S>, gap: Vector<S>) -> Vector<S> {
    log_experts / gap.max(1e-200)
}

/// How far the weights `prior · exp(rate · values)` fell short of their mix loss in one round.
/// Both sums are taken from the exponents, so a weight that underflowed still counts.
/// `known_weights` saves working out again what [`softmax`] just gave.
#[inline(always)]
pub(super) fn mixability_gap<S: Simd>(
    lanes: Lanes<S>,
    values: impl Field<S>,
    rate: Vector<S>,
    prior: impl Field<S>,
    regrets: impl Field<S>,
    known_weights: Option<&[Block]>,
) -> Vector<S> {
    let (peak_before, peak_after) =
        (peak(lanes, values, prior), peak(lanes, field!(|k| values(k) + regrets(k)), prior));
    let [before, after, expected] = lanes.sums(
        #[inline(always)]
        |k| {
            let (prior, value, regret) = (prior(k), values(k), regrets(k));
            let weight = match known_weights {
                Some(weights) => lanes.load(&weights[k]),
                None => tilted(prior, value, peak_before, rate),
            };
            [weight, tilted(prior, value + regret, peak_after, rate), weight * regret]
        },
    );
    let mixed = (peak_after - peak_before) + ln(after / before) * (1.0 / rate);
    (mixed - expected / before).max(0.0)
}

/// `exp(exponent)` up to a common factor, and their sum, for a number of experts that keeps changing.
pub(crate) fn exponential_weights(exponents: &[f64]) -> (Vec<f64>, f64) {
    let blocks = exponents.len().div_ceil(LANES);
    let [mut values, mut mass, mut weights] = [0, 1, 2].map(|_| vec![[0.0; LANES]; blocks]);
    values.as_flattened_mut()[..exponents.len()].copy_from_slice(exponents);
    mass.as_flattened_mut()[..exponents.len()].fill(1.0);
    let total = with_lanes!(InstructionSet::default(), Packing::Experts, exponents.len(), lanes => {
        lanes.store(softmax(lanes, lanes.field(&values), lanes.splat(1.0), lanes.field(&mass)), &mut weights);
        lanes.sum(lanes.field(&weights)).to_array()[0]
    });
    let mut weights = weights.into_flattened();
    weights.truncate(exponents.len());
    (weights, total)
}
