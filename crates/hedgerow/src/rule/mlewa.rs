//! MLewa: weight ∝ prior · exp(η R) with a rate `η = √(ln K / S)` for each expert, where R sums its regrets
//! and S their squares (Gaillard 2015).

use super::softmax::softmax;
use super::*;

#[derive(Clone)]
pub(crate) struct MlEwa {
    pub log_experts: f64,
    pub discount: f64,
}

parts! {
    struct State {
        totals: Width::Experts,
        squares: Width::Experts,
    }
}

impl RegretRule for MlEwa {
    const VERSION: u32 = 1;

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
        scratch: &mut [Block],
    ) -> impl Field<S> {
        let State { totals, squares } = State::of(lanes, state);
        let (totals, squares) = (lanes.field(totals), lanes.field(squares));
        lanes.store(field!(|k| lanes.keep(squares(k).simd_gt(0.0), totals(k) / squares(k).sqrt())), scratch);
        softmax(lanes, lanes.field(scratch), lanes.splat(self.log_experts.sqrt()), awake)
    }

    #[inline(always)]
    fn update<S: Simd>(&self, lanes: Lanes<S>, state: &mut [Block], _: Context, regrets: impl Field<S>) {
        let State { totals, squares } = State::of(lanes, state);
        for k in 0..lanes.blocks {
            let regret = regrets(k);
            totals[k] = (lanes.load(&totals[k]) * self.discount + regret).to_array();
            squares[k] = (lanes.load(&squares[k]) * self.discount + regret * regret).to_array();
        }
    }
}
