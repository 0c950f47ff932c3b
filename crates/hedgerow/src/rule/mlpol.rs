//! MLpol: weight ∝ prior · max(R, 0) / (B + S), where R sums an expert's regrets, S sums their squares and
//! B is the largest squared regret of any expert (Gaillard, Stoltz and van Erven 2014).
//!
//! B stands where the paper, whose losses lie in [0, 1], has 1. That frees the rule of units.

use super::*;

#[derive(Clone)]
pub(crate) struct MlPol {
    pub discount: f64,
}

parts! {
    struct State {
        totals: Width::Experts,
        squares: Width::Experts,
        largest: Width::One,
    }
}

impl MlPol {
    /// Zeroes a total whose regrets have cancelled. Where no other is positive, its rounding would take all the weight.
    #[inline(always)]
    pub fn drop_rounding<S: Simd>(lanes: Lanes<S>, state: &mut [Block]) {
        let State { totals, squares, .. } = State::of(lanes, state);
        for (block, square) in totals.iter_mut().zip(squares) {
            let total = lanes.load(block);
            *block = lanes.keep((total * total).simd_gt(lanes.load(square) * 1e-18), total).to_array();
        }
    }
}

impl RegretRule for MlPol {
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
        let State { totals, squares, largest } = State::of(lanes, state);
        let (totals, squares) = (lanes.field(totals), lanes.field(squares));
        let largest = lanes.load(&largest[0]) + f64::MIN_POSITIVE;
        field!(|k| totals(k).max(0.0) * awake(k) / (largest + squares(k)))
    }

    #[inline(always)]
    fn update<S: Simd>(&self, lanes: Lanes<S>, state: &mut [Block], _: Context, regrets: impl Field<S>) {
        let State { totals, squares, largest } = State::of(lanes, state);
        let faded = lanes.load(&largest[0]) * self.discount;
        let mut peak = faded;
        for k in 0..lanes.blocks {
            let regret = regrets(k);
            totals[k] = (lanes.load(&totals[k]) * self.discount + regret).to_array();
            squares[k] = (lanes.load(&squares[k]) * self.discount + regret * regret).to_array();
            peak = peak.max(regret * regret);
        }
        largest[0] = lanes.raised(faded, peak).to_array();
    }
}
