//! Hedge: weight ∝ prior · exp(η · regret so far).
//!
//! With a fixed rate η and losses in [0, 1], regret is at most `ln K / η + ηT/8`
//! (Littlestone and Warmuth 1994; Freund and Schapire 1997). AdaHedge sets `η = ln K / Δ`, where Δ sums the
//! mixability gaps, and needs neither the horizon nor the range (de Rooij, van Erven, Grünwald and Koolen 2014).

use super::softmax::{adaptive_rate, mixability_gap, softmax};
use super::*;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Rate {
    Fixed(f64),
    /// AdaHedge.
    Adaptive,
}

#[derive(Clone)]
pub(crate) struct Hedge {
    pub rate: Rate,
    pub log_experts: f64,
    pub discount: f64,
}

impl Hedge {
    #[inline(always)]
    fn rate<S: Simd>(&self, lanes: Lanes<S>, gap: &Block) -> Vector<S> {
        match self.rate {
            Rate::Fixed(rate) => lanes.splat(rate.min(1e200)),
            Rate::Adaptive => adaptive_rate(lanes.splat(self.log_experts), lanes.load(gap)),
        }
    }
}

parts! {
    struct State {
        totals: Width::Experts,
        /// The summed mixability gap.
        gap: Width::One,
    }
}

impl RegretRule for Hedge {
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
        let State { totals, gap } = State::of(lanes, state);
        softmax(lanes, lanes.field(totals), self.rate(lanes, &gap[0]), awake)
    }

    #[inline(always)]
    fn update<S: Simd>(
        &self,
        lanes: Lanes<S>,
        state: &mut [Block],
        context: Context,
        regrets: impl Field<S>,
    ) {
        let State { totals, gap } = State::of(lanes, state);
        if let Rate::Adaptive = self.rate {
            let more = mixability_gap(
                lanes,
                lanes.field(totals),
                self.rate(lanes, &gap[0]),
                lanes.field(context.prior),
                regrets,
                context.scores,
            );
            gap[0] = (lanes.load(&gap[0]) * self.discount + more).to_array();
        }
        accumulate(lanes, totals, self.discount, regrets);
    }
}
