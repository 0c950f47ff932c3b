//! MLpol: weight ∝ prior · max(R, 0) / (B + S), where R sums an expert's regrets, S sums their squares and
//! B is the largest squared regret of any expert (Gaillard, Stoltz and van Erven 2014).
//!
//! B stands where the paper, whose losses lie in [0, 1], has 1. That frees the rule of units.

use super::*;

#[derive(Clone)]
pub(crate) struct MlPol {
    pub discount: f64,
}

impl Rule for MlPol {
    const FIELDS: usize = 2;
    const SCALARS: usize = 1;

    #[inline(always)]
    fn scores<S: Simd>(&self, lanes: Lanes<S>, state: &[Block], awake: &[Block], scores: &mut [Block]) {
        let blocks = awake.len();
        let ([totals, squares], largest) = fields(state, blocks);
        let largest = lanes.load(&largest[0]);
        for (k, score) in scores[..blocks].iter_mut().enumerate() {
            let lead = lanes.load(&totals[k]).max(0.0) * lanes.load(&awake[k]);
            *score = (lead / (largest + (lanes.load(&squares[k]) + f64::MIN_POSITIVE))).to_array();
        }
    }

    #[inline(always)]
    fn update<S: Simd>(&self, lanes: Lanes<S>, state: &mut [Block], _prior: &[Block], regrets: &mut [Block]) {
        let ([totals, squares], largest) = fields_mut(state, regrets.len());
        let mut peak = lanes.load(&largest[0]) * self.discount;
        for (k, regret) in regrets.iter().enumerate() {
            let regret = lanes.load(regret);
            totals[k] = (lanes.load(&totals[k]) * self.discount + regret).to_array();
            squares[k] = (lanes.load(&squares[k]) * self.discount + regret * regret).to_array();
            peak = peak.max(regret * regret);
        }
        largest[0] = lanes.greatest(peak).to_array();
    }
}
