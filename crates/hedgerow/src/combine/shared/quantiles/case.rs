//! One forecast with all its levels, a level in each lane.

use crate::simd::*;

parts! {
    /// A group of up to eight levels, which rise. A spare lane has a level of NaN.
    pub(crate) struct Case {
        forecasts: Width::Experts,
        level: Width::One,
        median: Width::One,
        /// The experts' median distance from the median.
        spread: Width::One,
        /// The combined forecast, before its width is calibrated.
        inner: Width::One,
    }
}

/// Where the parts after the forecasts lie, counted from the end of a group.
pub(super) const LEVEL: usize = 4;
pub(super) const MEDIAN: usize = 3;
pub(super) const SPREAD: usize = 2;
pub(super) const INNER: usize = 1;

/// One of those parts for all of a case's levels.
#[inline(always)]
pub(super) fn read(case: &[Block], experts: usize, part: usize, values: &mut Vec<f64>) {
    values.clear();
    for group in case.chunks_exact(experts + LEVEL) {
        let count = group[experts].iter().filter(|level| !level.is_nan()).count();
        values.extend(&group[experts + LEVEL - part][..count]);
    }
}

#[inline(always)]
pub(super) fn write(case: &mut [Block], experts: usize, part: usize, values: &[f64]) {
    for (group, values) in case.chunks_exact_mut(experts + LEVEL).zip(values.chunks(LANES)) {
        group[experts + LEVEL - part][..values.len()].copy_from_slice(values);
    }
}

/// The value at the level 0.5, or between the two levels around it. There is none if all lie on one side.
#[inline(always)]
pub(super) fn centre(levels: &[f64], values: &[f64]) -> Option<f64> {
    let known = || levels.iter().zip(values).filter(|(_, value)| !value.is_nan());
    let ((below, low), (above, high)) =
        (known().rfind(|pair| *pair.0 <= 0.5)?, known().find(|pair| *pair.0 >= 0.5)?);
    Some(if above > below { low + (high - low) * (0.5 - below) / (above - below) } else { *low })
}

/// The mean distance of the levels from their centre.
#[inline(always)]
pub(super) fn width(levels: &[f64], values: &[f64]) -> f64 {
    centre(levels, values).map_or(0.0, |centre| {
        values.iter().map(|value| (value - centre).abs()).sum::<f64>() / values.len() as f64
    })
}

/// Calls `visit` with the lower level and both places of each central interval.
#[inline(always)]
pub(super) fn intervals(levels: &[f64], mut visit: impl FnMut(f64, [usize; 2])) {
    let mut upper = levels.len();
    for (lower, &level) in levels.iter().enumerate().take_while(|(_, level)| **level < 0.5) {
        while upper > 0 && levels[upper - 1] > 1.0 - level + 1e-9 {
            upper -= 1;
        }
        if upper > 0 && levels[upper - 1] > 1.0 - level - 1e-9 {
            visit(level, [lower, upper - 1]);
        }
    }
}

/// In each lane, the middle of the forecasts under `weights`; the midpoint where just half lies on each side.
/// It is NaN where no expert with weight has a forecast.
#[inline(always)]
pub(super) fn weighted_median<S: Simd>(
    lanes: Lanes<S>,
    forecasts: &[Block],
    weights: &[(usize, f64)],
    guess: Vector<S>,
) -> Vector<S> {
    let (mut low, mut high, mut total) =
        (lanes.splat(f64::INFINITY), lanes.splat(f64::NEG_INFINITY), lanes.splat(0.0));
    for &(expert, weight) in weights {
        let value = lanes.load(&forecasts[expert]);
        (low, high) = (value.simd_lt(low).select(value, low), value.simd_gt(high).select(value, high));
        total += lanes.keep(!value.is_nan(), lanes.splat(weight));
    }
    // The answer lies from `low` to `high`, which are among the forecasts. `next` is the one after `high`.
    let (mut pivot, mut next, mut up_to_high) = (guess, high, total);
    while low.simd_lt(high).any_true() {
        pivot = (pivot.simd_lt(high) & pivot.simd_ge(low)).select(pivot, low);
        let (mut at_most, mut before, mut after) = (lanes.splat(0.0), low, high);
        for &(expert, weight) in weights {
            let value = lanes.load(&forecasts[expert]);
            let left = value.simd_le(pivot);
            at_most += lanes.keep(left, lanes.splat(weight));
            before = (left & value.simd_gt(before)).select(value, before);
            after = (value.simd_gt(pivot) & value.simd_lt(after)).select(value, after);
        }
        let open = low.simd_lt(high);
        let down = open & at_most.simd_ge(total * (0.5 - 1e-9));
        (high, next, up_to_high) =
            (down.select(before, high), down.select(after, next), down.select(at_most, up_to_high));
        low = (open & !down).select(after, low);
        pivot = low + (high - low) * 0.5;
    }
    lanes.or(
        total.simd_gt(0.0),
        up_to_high.simd_lt(total * (0.5 + 1e-9)).select((high + next) * 0.5, high),
        f64::NAN,
    )
}
