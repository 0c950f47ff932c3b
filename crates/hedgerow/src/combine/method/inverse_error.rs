//! Weights in proportion to 1 / (loss so far), which under square loss is inverse-MSE weighting.

use super::accuracy::{self, Accuracy};
use super::blend::{average, awake};
use super::*;
use crate::Loss;

pub(in crate::combine) struct InverseError {
    pub loss: Loss,
    pub discount: f64,
}

impl InverseError {
    #[inline(always)]
    fn rule(&self) -> Accuracy {
        Accuracy { discount: self.discount, squarings: 0 }
    }
}

impl Method for InverseError {
    const VERSION: u32 = 1;

    fn state_extent(&self) -> impl Extent {
        accuracy::State::extent()
    }

    #[inline(always)]
    fn predict<S: Simd>(
        &self,
        lanes: Lanes<S>,
        context: &mut StepContext,
        state: &[Block],
        forecasts: &mut [Block],
        _memo: &mut [Block],
    ) -> Vector<S> {
        let (forecasts, rule) = (lanes.field(forecasts), self.rule());
        let scores = rule.scores(lanes, state, awake(lanes, forecasts, lanes.field(context.prior)));
        let kept = if context.explain { &mut *context.scratch } else { &mut [] };
        let blend = average(lanes, forecasts, fetching(context.upcoming, 0, scores), kept);
        if context.explain {
            blend.add_weights(lanes, lanes.field(kept), lanes.splat(1.0), context.weights);
        }
        blend.forecast
    }

    #[inline(always)]
    fn observe<S: Simd>(
        &self,
        lanes: Lanes<S>,
        context: &mut StepContext,
        state: &mut [Block],
        feedback: Feedback<S>,
    ) {
        self.rule().update(
            lanes,
            state,
            accuracy::excess_losses(lanes, self.loss, feedback, context.scratch),
        );
    }
}
