//! One forecast with all its levels. Its experts' values are blocks: for each eight levels, one for each expert.

use crate::combine::shared::by_series::saved_rounds;
use crate::simd::*;

/// The parts of each level of a saved case.
pub(crate) fn extent() -> impl Extent {
    let forecasts = Then(Then((), "forecasts", Width::Experts), "level", Width::One);
    Then(Then(Then(forecasts, "median", Width::One), "spread", Width::One), "inner", Width::One)
}

/// How many lists a [`Case`] has.
pub(super) const LISTS: usize = 4;

/// What is kept of a case from pass to pass. The experts' values are gathered again, since they would fill the memory.
pub(super) struct Case<'a> {
    /// They rise.
    pub levels: &'a mut [f64],
    pub medians: &'a mut [f64],
    /// The experts' median distance from the median.
    pub spreads: &'a mut [f64],
    /// The combined forecast, before its width is calibrated.
    pub inner: &'a mut [f64],
}

impl<'a> Case<'a> {
    #[inline(always)]
    pub fn of(lists: &'a mut [f64]) -> Self {
        let (front, back) = lists.split_at_mut(lists.len() / 2);
        let ((levels, medians), (spreads, inner)) =
            (front.split_at_mut(front.len() / 2), back.split_at_mut(back.len() / 2));
        Self { levels, medians, spreads, inner }
    }

    /// Finds the medians and spreads. An expert that gives only the centre is marked in `borrowers`, and has no say in them.
    #[inline(always)]
    pub fn summarise<S: Simd>(
        &mut self,
        lanes: Lanes<S>,
        forecasts: &[Block],
        borrowers: &mut [bool],
        scratch: &mut [Block],
    ) {
        let (experts, levels) = (lanes.experts, &*self.levels);
        let middle_lane =
            levels.iter().position(|&level| level == 0.5).filter(|&at| at > 0 && at + 1 < levels.len());
        let given = |expert: usize, at: usize| !forecasts[at / LANES * experts + expert][at % LANES].is_nan();
        for (expert, borrows) in borrowers.iter_mut().enumerate() {
            *borrows = middle_lane
                .is_some_and(|middle| (0..levels.len()).all(|at| given(expert, at) == (at == middle)));
        }
        for (at, forecasts) in forecasts.chunks_exact(experts).enumerate() {
            for ((block, forecasts), &borrows) in scratch.iter_mut().zip(forecasts).zip(&*borrowers) {
                *block = if borrows { [f64::NAN; LANES] } else { *forecasts };
            }
            let median = middle(lanes, scratch).median();
            for block in &mut *scratch {
                *block = (lanes.load(block) - median).abs().to_array();
            }
            let spread = middle(lanes, scratch).median();
            set_group(self.medians, at, median);
            set_group(self.spreads, at, lanes.keep(!spread.is_nan(), spread));
        }
        if let Some((at, expert)) = middle_lane.zip(borrowers.iter().position(|borrows| *borrows)) {
            let centre =
                centre(levels, self.medians).unwrap_or(forecasts[at / LANES * experts + expert][at % LANES]);
            self.medians.iter_mut().filter(|median| median.is_nan()).for_each(|median| *median = centre);
        }
    }

    /// Gives the borrowers the shape of the medians.
    #[inline(always)]
    pub fn lend<S: Simd>(&self, lanes: Lanes<S>, forecasts: &mut [Block], borrowers: &[bool]) {
        for expert in (0..lanes.experts).filter(|&expert| borrowers[expert]) {
            let at = self.levels.partition_point(|&level| level < 0.5);
            let shift = forecasts[at / LANES * lanes.experts + expert][at % LANES] - self.medians[at];
            for (at, blocks) in forecasts.chunks_exact_mut(lanes.experts).enumerate() {
                blocks[expert] = (group(lanes, self.medians, at) + shift).to_array();
            }
        }
    }

    /// Its numbers, level after level.
    pub fn saved(&self, forecasts: &[Block], experts: usize) -> (u32, Vec<f64>) {
        saved_rounds(forecasts, experts, self.levels.len(), |at| {
            [self.levels[at], self.medians[at], self.spreads[at], self.inner[at]]
        })
    }
}

/// Eight of a list's values; NaN beyond its end.
#[inline(always)]
pub(super) fn group<S: Simd>(lanes: Lanes<S>, list: &[f64], at: usize) -> Vector<S> {
    lanes.gather(
        #[inline(always)]
        |lane| list.get(at * LANES + lane).copied().unwrap_or(f64::NAN),
    )
}

#[inline(always)]
pub(super) fn set_group<S: Simd>(list: &mut [f64], at: usize, values: Vector<S>) {
    for (lane, value) in values.to_array().into_iter().enumerate() {
        if let Some(place) = list.get_mut(at * LANES + lane) {
            *place = value;
        }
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
