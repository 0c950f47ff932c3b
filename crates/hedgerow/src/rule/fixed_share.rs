//! Fixed Share: a Hedge step, after which a share α of the weight goes back to the prior.
//!
//! With fixed settings, losses in [0, 1] and α ≤ ½, regret to any sequence of experts with `m` switches is at most
//! `((m+1) ln K + m ln(1/α) + (T−1−m) ln(1/(1−α))) / η + ηT/8` (Herbster and Warmuth 1998).
//!
//! Left to itself it takes `α = 1/(t+1)` and AdaHedge's rate with `ln(K·t)` in place of `ln K`, which is the price
//! of one switch. No bound is claimed for that tuning.

use super::softmax::{adaptive_rate, mixability_gap, peak, softmax, tilted};
use super::*;

#[derive(Clone)]
pub(crate) struct FixedShare {
    pub rate: Rate,
    pub share: Option<f64>,
    pub log_experts: f64,
}

impl FixedShare {
    #[inline(always)]
    fn rate<S: Simd>(&self, lanes: Lanes<S>, gap: &[Block], rounds: &[Block]) -> Vector<S> {
        match self.rate {
            Rate::Fixed(rate) => lanes.splat(rate),
            _ => adaptive_rate(ln(lanes.load(&rounds[0]) + 1.0) + self.log_experts, lanes.load(&gap[0])),
        }
    }
}

parts! {
    struct State {
        /// `ln(weight / prior) / rate`, so a falling rate flattens the weights as it does for Hedge.
        leads: Width::Experts,
        /// The summed mixability gap.
        gap: Width::One,
        rounds: Width::One,
    }
}

impl RegretRule for FixedShare {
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
        _scratch: &mut [Block],
    ) -> impl Field<S> {
        let State { leads, gap, rounds } = State::of(lanes, state);
        softmax(lanes, lanes.field(leads), self.rate(lanes, gap, rounds), awake)
    }

    #[inline(always)]
    fn update<S: Simd>(
        &self,
        lanes: Lanes<S>,
        state: &mut [Block],
        context: Context,
        regrets: impl Field<S>,
    ) {
        let State { leads, gap, rounds } = State::of(lanes, state);
        let prior = lanes.field(context.prior);
        if let Rate::Adaptive = self.rate {
            let more = mixability_gap(
                lanes,
                lanes.field(leads),
                self.rate(lanes, gap, rounds),
                prior,
                regrets,
                context.scores,
            );
            gap[0] = (lanes.load(&gap[0]) + more).to_array();
        }
        rounds[0] = (lanes.load(&rounds[0]) + 1.0).to_array();
        let rate = self.rate(lanes, gap, rounds);
        let share = match self.share {
            Some(share) => lanes.splat(share),
            None => 1.0 / (lanes.load(&rounds[0]) + 1.0),
        };

        accumulate(lanes, leads, 1.0, regrets);
        let peak = peak(lanes, lanes.field(leads), prior);
        let [total, prior_total] = lanes.sums(
            #[inline(always)]
            |k| {
                let factor = tilted(lanes.splat(1.0), lanes.load(&leads[k]), peak, rate);
                leads[k] = factor.to_array();
                [factor * prior(k), prior(k)]
            },
        );
        let kept = (1.0 - share) * prior_total / total;
        for (k, lead) in leads.iter_mut().enumerate() {
            let ratio = (lanes.load(lead) * kept + share).max(f64::MIN_POSITIVE);
            *lead = lanes.keep(prior(k).simd_gt(0.0), ln(ratio) / rate).to_array();
        }
    }
}
