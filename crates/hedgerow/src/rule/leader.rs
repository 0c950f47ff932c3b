//! Follow the leader: all weight on the awake expert with the least loss so far; on a tie, the first.
//! A sleeper is charged the learner's loss. Like any rule that picks one expert, it can be forced to linear regret.

use super::softmax::peak;
use super::*;

#[derive(Clone)]
pub(crate) struct Leader {
    pub discount: f64,
}

impl Rule for Leader {
    const FIELDS: usize = 1;
    const SCALARS: usize = 0;

    #[inline(always)]
    fn scores<S: Simd>(&self, lanes: Lanes<S>, state: &[Block], awake: &[Block], scores: &mut [Block]) {
        let ([totals], _) = fields(state, awake.len());
        let peak = peak(lanes, totals, awake);
        let mut first = lanes.splat(f64::MAX);
        for (k, (total, awake)) in totals.iter().zip(awake).enumerate() {
            let leads = lanes.load(awake).simd_gt(0.0) & lanes.load(total).simd_eq(peak);
            first = first.min(lanes.or(leads, lanes.experts_in(k), f64::MAX));
        }
        let first = lanes.least(first);
        for (k, score) in scores.iter_mut().enumerate() {
            *score = lanes.keep(lanes.experts_in(k).simd_eq(first), lanes.splat(1.0)).to_array();
        }
    }

    #[inline(always)]
    fn update<S: Simd>(&self, lanes: Lanes<S>, state: &mut [Block], _prior: &[Block], regrets: &mut [Block]) {
        accumulate(lanes, state, self.discount, regrets);
    }
}
