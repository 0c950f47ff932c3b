//! Follow the leader: all weight on the awake expert with the least loss so far; on a tie, the first.
//! A sleeper is charged the learner's loss. Like any rule that picks one expert, it can be forced to linear regret.

use super::softmax::peak;
use super::*;

#[derive(Clone)]
pub(crate) struct Leader {
    pub discount: f64,
}

parts! {
    struct State {
        totals: Width::Experts,
    }
}

impl RegretRule for Leader {
    const VERSION: u32 = 1;
    const SHIFT_BLIND: bool = true;

    #[inline(always)]
    fn extent() -> impl Extent {
        State::extent()
    }

    #[inline(always)]
    fn scores<S: Simd>(
        &self,
        lanes: Lanes<S>,
        state: &[Block],
        awake: impl Field<S>,
        _scratch: &mut [Block],
    ) -> impl Field<S> {
        let totals = lanes.field(State::of(lanes, state).totals);
        let peak = peak(lanes, totals, awake);
        let mut first = lanes.splat(f64::MAX);
        for k in 0..lanes.blocks {
            let leads = awake(k).simd_gt(0.0) & totals(k).simd_eq(peak);
            first = first.min(lanes.or(leads, lanes.experts_in(k), f64::MAX));
        }
        let first = lanes.least(first);
        field!(|k| lanes.keep(lanes.experts_in(k).simd_eq(first), lanes.splat(1.0)))
    }

    #[inline(always)]
    fn update<S: Simd>(&self, lanes: Lanes<S>, state: &mut [Block], _: Context, regrets: impl Field<S>) {
        accumulate(lanes, State::of(lanes, state).totals, self.discount, regrets);
    }
}
