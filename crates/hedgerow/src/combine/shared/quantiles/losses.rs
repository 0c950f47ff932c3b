//! Each expert's pinball loss over all levels, beside the median's on the same levels. Both are in a unit of the case's
//! own, so that no series and no typo counts for more than another.

use super::case::{self, Case, group};
use crate::Loss;
use crate::combine::shared::pool::Statistic;
use crate::simd::*;

/// One unit, as a whole number.
pub(super) const RESOLUTION: f64 = 1024.37;
/// A loss counts for at most this many units.
const CAP: f64 = 3.0;
/// The share of all cases in which each expert is taken to have done as well as the median.
const PRIOR_SHARE: f64 = 0.03;
/// With this many cases, the records count at half their strength.
const YOUNG: f64 = 10.0;

pub(crate) struct Losses {
    pub experts: usize,
}

/// Eight terms. They are small whole numbers.
pub(super) type Terms = [u16; LANES];

/// Fills in a case's terms: a block that begins with their count, and then, for each eight experts, a block of their
/// losses and one of the median's.
#[inline(always)]
pub(super) fn terms<S: Simd>(
    lanes: Lanes<S>,
    case: &Case,
    forecasts: &[Block],
    outcome: f64,
    terms: &mut [Terms],
    scratch: &mut Vec<[Block; 2]>,
) {
    let (width, outcome, pinball) =
        (case::width(case.levels, case.medians), lanes.splat(outcome), Loss::Pinball(0.5));
    let (over, mut units) = (Lanes::new(lanes.simd, Packing::Experts, case.levels.len()), lanes.splat(0.0));
    scratch.clear();
    for at in 0..over.blocks {
        let level = group(lanes, case.levels, at);
        let par = pinball.value(group(lanes, case.medians, at), outcome, level);
        // Half of the unit does not depend on the outcome, so a case that was easy counts for less.
        units += lanes.keep(!par.is_nan(), par * 0.5 + (group(lanes, case.spreads, at) + width) * 0.2);
        scratch.push([level.to_array(), par.to_array()]);
    }
    let unit: f64 = units.to_array().iter().sum();
    terms.fill([0; LANES]);
    if unit < 1e-300 {
        return;
    }
    terms[0][0] = 1;
    let scale = 1.0 / unit;
    for expert in 0..lanes.experts {
        let sums = over.sums(
            #[inline(always)]
            |at| {
                let loss = pinball.value(
                    lanes.load(&forecasts[at * lanes.experts + expert]),
                    outcome,
                    lanes.load(&scratch[at][0]),
                );
                [lanes.keep(!loss.is_nan(), loss), lanes.keep(!loss.is_nan(), lanes.load(&scratch[at][1]))]
            },
        );
        for (terms, sum) in terms[1 + 2 * (expert / LANES)..].iter_mut().zip(sums) {
            terms[expert % LANES] = ((sum[0] * scale).min(CAP) * RESOLUTION + ROUNDER).to_bits() as u16;
        }
    }
}

#[inline(always)]
pub(super) fn add(sums: &mut [f64], terms: &[Terms], sign: f64) {
    sums.iter_mut().zip(terms.as_flattened()).for_each(|(sum, &term)| *sum += sign * f64::from(term));
}

impl Statistic for Losses {
    fn size(&self) -> usize {
        LANES * (1 + 2 * self.experts.div_ceil(LANES))
    }

    /// How far the records can be trusted, and then each expert's loss over the median's.
    fn digest(&self, totals: &[f64], _: u64) -> Vec<f64> {
        let (prior, blocks) = (PRIOR_SHARE * RESOLUTION * totals[0], &totals.as_chunks::<LANES>().0[1..]);
        let ratio = |expert: usize| {
            let (at, lane) = (2 * (expert / LANES), expert % LANES);
            (blocks[at][lane] + prior) / (blocks[at + 1][lane] + prior)
        };
        [totals[0] / (totals[0] + YOUNG)].into_iter().chain((0..self.experts).map(ratio)).collect()
    }
}
