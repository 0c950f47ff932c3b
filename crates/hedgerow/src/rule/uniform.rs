//! The mean: the prior's weights, for ever.

use super::*;

#[derive(Clone)]
pub(crate) struct Uniform;

impl Rule for Uniform {
    const FIELDS: usize = 0;
    const SCALARS: usize = 0;

    #[inline(always)]
    fn scores<S: Simd>(&self, _lanes: Lanes<S>, _state: &[Block], awake: &[Block], scores: &mut [Block]) {
        for (score, awake) in scores.iter_mut().zip(awake) {
            *score = *awake;
        }
    }

    #[inline(always)]
    fn update<S: Simd>(&self, _: Lanes<S>, _state: &mut [Block], _prior: &[Block], _regrets: &mut [Block]) {}
}
