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
    /// This over the root of the round's number.
    Falling(f64),
    /// It starts afresh for 1, 2, 4, … rounds, with this over the root of that many.
    Doubling(f64),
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
            Rate::Falling(first) => first / (lanes.load(gap) + 1.0).sqrt(),
            Rate::Doubling(first) => first / lanes.load(&stretch(gap)).sqrt(),
        }
    }
}

/// The length of the stretch that follows so many rounds.
#[inline(always)]
fn stretch(rounds: &Block) -> Block {
    rounds.map(|rounds| f64::from_bits((rounds + 1.0).to_bits() >> 52 << 52))
}

parts! {
    struct State {
        totals: Width::Experts,
        /// The summed mixability gap or, where the rate goes by them, the rounds so far.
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
        if let Rate::Falling(_) | Rate::Doubling(_) = self.rate {
            seldom();
            let rounds = add(&mut gap[0], 1.0, lanes.splat(1.0));
            if let Rate::Doubling(_) = self.rate {
                let goes_on = lanes.load(&stretch(&gap[0])).simd_ne(rounds + 1.0);
                totals
                    .iter_mut()
                    .for_each(|total| *total = lanes.keep(goes_on, lanes.load(total)).to_array());
            }
        }
    }
}
