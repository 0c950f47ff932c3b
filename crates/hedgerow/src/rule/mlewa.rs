//! MLewa: weight ∝ prior · exp(η R) with a rate `η = √(ln K / S)` for each expert, where R sums its regrets
//! and S their squares (Gaillard 2015).

use super::softmax::{peak, tilted};
use super::*;

#[derive(Clone)]
pub(crate) struct MlEwa {
    pub log_experts: f64,
    pub discount: f64,
}

impl Rule for MlEwa {
    const FIELDS: usize = 2;
    const SCALARS: usize = 0;

    #[inline(always)]
    fn scores<S: Simd>(&self, lanes: Lanes<S>, state: &[Block], awake: &[Block], scores: &mut [Block]) {
        let ([totals, squares], _) = fields(state, awake.len());
        for ((score, total), square) in scores.iter_mut().zip(totals).zip(squares) {
            let square = lanes.load(square);
            *score = lanes.keep(square.simd_gt(0.0), lanes.load(total) / square.sqrt()).to_array();
        }
        let (peak, rate) = (peak(lanes, scores, awake), lanes.splat(self.log_experts.sqrt()));
        for (score, awake) in scores.iter_mut().zip(awake) {
            *score = tilted(lanes.load(awake), lanes.load(score), peak, rate).to_array();
        }
    }

    #[inline(always)]
    fn update<S: Simd>(&self, lanes: Lanes<S>, state: &mut [Block], _prior: &[Block], regrets: &mut [Block]) {
        let ([totals, squares], _) = fields_mut(state, regrets.len());
        accumulate(lanes, totals, self.discount, regrets);
        for (square, regret) in squares.iter_mut().zip(regrets) {
            let regret = lanes.load(regret);
            *square = (lanes.load(square) * self.discount + regret * regret).to_array();
        }
    }
}
