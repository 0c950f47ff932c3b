//! The middle of each series' forecasts, found without moving them.

use super::*;

/// Up to this many blocks, ranking every value beats narrowing a bracket.
const FEW_BLOCKS: usize = 24;

/// The two middle values; equal when the count is odd, NaN when there are none.
#[derive(Clone, Copy)]
pub(crate) struct Middle<S: Simd> {
    pub lower: Vector<S>,
    pub upper: Vector<S>,
}

impl<S: Simd> Middle<S> {
    #[inline(always)]
    pub fn median(self) -> Vector<S> {
        (self.lower + self.upper) * 0.5
    }

    /// Adds `share` of the median, as weights on `values`. Ties split their half evenly.
    #[inline(always)]
    pub fn add_weights(self, lanes: Lanes<S>, values: &[Block], share: Vector<S>, weights: &mut [Block]) {
        for end in [self.lower, self.upper] {
            let mut ties = lanes.splat(0.0);
            for block in values {
                ties += lanes.keep(lanes.load(block).simd_eq(end), lanes.splat(2.0));
            }
            let each = share / lanes.count(ties);
            for (block, weight) in values.iter().zip(&mut *weights) {
                *weight = (lanes.load(weight) + lanes.keep(lanes.load(block).simd_eq(end), each)).to_array();
            }
        }
    }
}

/// The middle of each series' values, leaving NaNs out.
#[inline(always)]
pub(crate) fn middle<S: Simd>(lanes: Lanes<S>, values: &[Block]) -> Middle<S> {
    let (values, experts, mut count) = (&values[..lanes.blocks], lanes.experts, lanes.splat(0.0));
    for block in values {
        count += lanes.keep(!lanes.load(block).is_nan(), lanes.splat(1.0));
    }
    let count = lanes.count(count);
    let Middle { lower, upper } = if experts <= 2 * FEW_BLOCKS && values.len() <= FEW_BLOCKS {
        by_rank(lanes, values, count)
    } else {
        by_bracket(lanes, values, count)
    };
    let any = count.simd_gt(0.0);
    Middle { lower: lanes.or(any, lower, f64::NAN), upper: lanes.or(any, upper, f64::NAN) }
}

#[inline(always)]
fn by_rank<S: Simd>(lanes: Lanes<S>, values: &[Block], count: Vector<S>) -> Middle<S> {
    let [mut lower, mut upper] = [lanes.splat(f64::NEG_INFINITY); 2];
    let one = fearless_simd::i64x8::splat(lanes.simd, 1);
    // Two blocks at a time, since each count waits for the one before.
    for pair in values.chunks(2) {
        let (pair, mut below) = ([lanes.load(&pair[0]), lanes.load(&pair[pair.len() - 1])], [one - 1; 2]);
        for other in 0..lanes.experts {
            let other = lanes.get(values, other);
            below = [
                other.simd_lt(pair[0]).select(below[0] + one, below[0]),
                other.simd_lt(pair[1]).select(below[1] + one, below[1]),
            ];
        }
        for (value, below) in pair.into_iter().zip(below) {
            let twice = (below + below).to_float::<Vector<S>>();
            lower = (twice.simd_lt(count) & value.simd_gt(lower)).select(value, lower);
            upper = (twice.simd_le(count) & value.simd_gt(upper)).select(value, upper);
        }
    }
    Middle { lower: lanes.greatest(lower), upper: lanes.greatest(upper) }
}

/// How a pivot splits the values.
struct Split<S: Simd> {
    at_most: Vector<S>,
    before: Vector<S>,
    after: Vector<S>,
}

#[inline(always)]
fn split<S: Simd>(lanes: Lanes<S>, values: &[Block], pivot: Vector<S>) -> Split<S> {
    let one = fearless_simd::i64x8::splat(lanes.simd, 1);
    let mut at_most = one - 1;
    let (mut before, mut after) = (lanes.splat(f64::NEG_INFINITY), lanes.splat(f64::INFINITY));
    for block in values {
        let value = lanes.load(block);
        let left = value.simd_le(pivot);
        at_most = left.select(at_most + one, at_most);
        before = before.max(lanes.or(left, value, f64::NEG_INFINITY));
        after = after.min(lanes.or(value.simd_gt(pivot), value, f64::INFINITY));
    }
    Split {
        at_most: lanes.count(at_most.to_float()),
        before: lanes.greatest(before),
        after: lanes.least(after),
    }
}

/// Narrows `[low, high]`, whose ends are always among the values, onto the lower middle.
#[inline(always)]
fn by_bracket<S: Simd>(lanes: Lanes<S>, values: &[Block], count: Vector<S>) -> Middle<S> {
    let half = count * 0.5;
    let (mut low, mut high) = (lanes.splat(f64::INFINITY), lanes.splat(f64::NEG_INFINITY));
    for block in values {
        let value = lanes.load(block);
        low = value.simd_lt(low).select(value, low);
        high = value.simd_gt(high).select(value, high);
    }
    let (mut low, mut high) = (lanes.least(low), lanes.greatest(high));
    let (mut under_low, mut up_to_high, mut next) = (lanes.splat(0.0), count, high);
    for pass in 0.. {
        let open = low.simd_lt(high);
        if !open.any_true() {
            break;
        }
        // Interpolation is quick on smooth data; every third pass halves, which bounds the worst case.
        let share =
            if pass % 3 == 2 { lanes.splat(0.5) } else { (half - under_low) / (up_to_high - under_low) };
        let pivot = low + (high - low) * share;
        let split = split(lanes, values, pivot.simd_lt(high).select(pivot, low));
        let down = open & split.at_most.simd_ge(half);
        // Exactly the lower half lies left of the pivot, so its largest value is the answer.
        let found = down & split.at_most.simd_lt(half + 1.0);
        let up = open & !down;
        high = down.select(split.before, high);
        next = down.select(split.after, next);
        up_to_high = down.select(split.at_most, up_to_high);
        low = found.select(high, up.select(split.after, low));
        under_low = up.select(split.at_most, under_low);
    }
    Middle { lower: high, upper: up_to_high.simd_eq(half).select(next, high) }
}
