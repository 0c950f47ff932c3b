//! The median of the awake experts.

use super::*;

pub(in crate::combine) struct Median;

impl Method for Median {
    const VERSION: u32 = 1;

    fn state_extent(&self) -> impl Extent {}

    #[inline(always)]
    fn predict<S: Simd>(
        &self,
        lanes: Lanes<S>,
        context: &mut StepContext,
        _state: &[Block],
        forecasts: &mut [Block],
        _memo: &mut [Block],
    ) -> Vector<S> {
        let middle = middle(lanes, forecasts);
        if context.explain {
            middle.add_weights(lanes, forecasts, lanes.splat(1.0), context.weights);
        }
        middle.median()
    }

    #[inline(always)]
    fn observe<S: Simd>(&self, _: Lanes<S>, _: &mut StepContext, _: &mut [Block], _: Feedback<S>) {}
}
