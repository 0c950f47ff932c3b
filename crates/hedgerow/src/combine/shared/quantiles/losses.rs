//! Each expert's pinball loss over all levels, beside the median's on the same levels. Both are in a unit of the case's
//! own, so that no series and no typo counts for more than another.

use super::case::{self, Case};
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

/// Fills in a case's terms: a block that begins with their count, and then, for each eight experts, a block of their
/// losses and one of the median's. `scratch` is two lists.
#[inline(always)]
pub(super) fn terms<S: Simd>(
    lanes: Lanes<S>,
    case: &[Block],
    outcome: f64,
    terms: &mut [Block],
    [levels, medians]: &mut [Vec<f64>; 2],
) {
    case::read(case, lanes.experts, case::LEVEL, levels);
    case::read(case, lanes.experts, case::MEDIAN, medians);
    let (width, size, outcome) =
        (case::width(levels, medians), Case::extent().blocks(lanes), lanes.splat(outcome));
    let (over, pinball) = (Lanes::new(lanes.simd, Packing::Experts, levels.len()), Loss::Pinball(0.5));
    let part = std::convert::identity(
        #[inline(always)]
        |group: usize, part: usize| lanes.load(&case[(group + 1) * size - part]),
    );
    let par = field!(|group| pinball.value(part(group, case::MEDIAN), outcome, part(group, case::LEVEL)));
    // Half of the unit does not depend on the outcome, so a case that was easy counts for less.
    let units = field!(|group| lanes
        .keep(!par(group).is_nan(), par(group) * 0.5 + (part(group, case::SPREAD) + width) * 0.2));
    let unit = over.sum(units)[0];
    terms.fill([0.0; LANES]);
    if unit < 1e-300 {
        return;
    }
    terms[0][0] = 1.0;
    for expert in 0..lanes.experts {
        let [loss, par] = over.sums(
            #[inline(always)]
            |group| {
                let loss = pinball.value(
                    lanes.load(&case[group * size + expert]),
                    outcome,
                    part(group, case::LEVEL),
                );
                [lanes.keep(!loss.is_nan(), loss), lanes.keep(!loss.is_nan(), par(group))]
            },
        );
        let at = 1 + 2 * (expert / LANES);
        (terms[at][expert % LANES], terms[at + 1][expert % LANES]) = (loss[0], par[0]);
    }
    for block in &mut terms[1..] {
        *block = ((lanes.load(block) / unit).min(CAP) * RESOLUTION + ROUNDER - ROUNDER).to_array();
    }
}

impl Statistic for Losses {
    const FADE: f64 = 0.98;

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
