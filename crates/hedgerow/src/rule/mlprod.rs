//! MLprod: weight ∝ prior · η · exp(G), where G sums `ln(1 + η · regret)` and is rescaled whenever the expert's
//! rate `η = min(1/2E, √(ln K / S))` changes. E is its largest regret in size, and S sums their squares
//! (Gaillard, Stoltz and van Erven 2014).
//!
//! The paper has `1 + S`, which depends on units.

use super::softmax::rated_softmax;
use super::*;

#[derive(Clone)]
pub(crate) struct MlProd {
    pub log_experts: f64,
    pub discount: f64,
}

parts! {
    struct State {
        gains: Width::Experts,
        rates: Width::Experts,
        squares: Width::Experts,
        extremes: Width::Experts,
    }
}

impl RegretRule for MlProd {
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
        let State { gains, rates, .. } = State::of(lanes, state);
        rated_softmax(lanes, lanes.field(gains), lanes.field(rates), awake, scratch)
    }

    #[inline(always)]
    fn update<S: Simd>(&self, lanes: Lanes<S>, state: &mut [Block], _: Context, regrets: impl Field<S>) {
        let State { gains, rates, squares, extremes } = State::of(lanes, state);
        for k in 0..lanes.blocks {
            let regret = regrets(k);
            // A sleeper's scale must not fade, or its rate, and so its weight, would grow while it is away.
            let fade = lanes.or(regret.simd_ne(0.0), lanes.splat(self.discount), 1.0);
            let square = lanes.load(&squares[k]) * fade + regret * regret;
            let extreme = (lanes.load(&extremes[k]) * fade).max(regret.abs());
            let inverse = (extreme * 2.0).max((square * (1.0 / self.log_experts)).sqrt());
            let rate = lanes.keep(square.simd_gt(0.0), 1.0 / inverse);
            let old_rate = lanes.load(&rates[k]);
            let carried = lanes.keep(old_rate.simd_gt(0.0), rate / old_rate * lanes.load(&gains[k]));
            gains[k] = (carried * self.discount + ln(rate * regret + 1.0)).to_array();
            (rates[k], squares[k], extremes[k]) = (rate.to_array(), square.to_array(), extreme.to_array());
        }
    }
}
