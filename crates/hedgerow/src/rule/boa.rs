//! Bernstein Online Aggregation: weight ∝ prior · η · exp(ηQ), with `η = 1/√V` for each expert. V sums
//! `2.2 · regret²`, and Q sums `regret − η · regret²` (Wintenberger 2017, with the constant that opera uses).

use super::softmax::rated_softmax;
use super::*;

#[derive(Clone)]
pub(crate) struct Boa {
    pub discount: f64,
}

parts! {
    struct State {
        totals: Width::Experts,
        rates: Width::Experts,
        variances: Width::Experts,
    }
}

impl RegretRule for Boa {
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
        let State { totals, rates, .. } = State::of(lanes, state);
        let (totals, rates) = (lanes.field(totals), lanes.field(rates));
        rated_softmax(lanes, field!(|k| totals(k) * rates(k)), rates, awake, scratch)
    }

    #[inline(always)]
    fn update<S: Simd>(&self, lanes: Lanes<S>, state: &mut [Block], _: Context, regrets: impl Field<S>) {
        let State { totals, rates, variances } = State::of(lanes, state);
        for k in 0..lanes.blocks {
            let regret = regrets(k);
            // A sleeper's variance must not fade, or its rate, and so its weight, would grow while it is away.
            let fade = lanes.or(regret.simd_ne(0.0), lanes.splat(self.discount), 1.0);
            let variance = lanes.load(&variances[k]) * fade + regret * regret * 2.2;
            let rate = lanes.keep(variance.simd_gt(0.0), 1.0 / variance.sqrt());
            totals[k] =
                (lanes.load(&totals[k]) * self.discount + (regret - regret * regret * rate)).to_array();
            (rates[k], variances[k]) = (rate.to_array(), variance.to_array());
        }
    }
}
