//! The mean: the prior's weights, for ever.

use super::*;

#[derive(Clone)]
pub(crate) struct Uniform;

impl RegretRule for Uniform {
    const VERSION: u32 = 1;

    #[inline(always)]
    fn extent() -> impl Extent {}

    #[inline(always)]
    fn scores<S: Simd>(
        &self,
        _: Lanes<S>,
        _state: &[Block],
        awake: impl Field<S>,
        _: &mut [Block],
    ) -> impl Field<S> {
        awake
    }

    #[inline(always)]
    fn update<S: Simd>(&self, _: Lanes<S>, _state: &mut [Block], _: Context, _regrets: impl Field<S>) {}
}
