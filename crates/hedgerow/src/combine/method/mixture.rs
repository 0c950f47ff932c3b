//! The weighted average under any rule.

use super::blend::{awake, blend, regrets};
use super::*;
use crate::Loss;
use crate::rule::{Context, RegretRule};

pub(in crate::combine) struct Mixture<R> {
    pub rule: R,
    pub loss: Loss,
    pub gradient: bool,
}

impl<R: RegretRule> Method for Mixture<R> {
    const VERSION: u32 = R::VERSION;

    fn state_extent(&self) -> impl Extent {
        R::extent()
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
        let forecasts = lanes.field(forecasts);
        let awake = awake(lanes, forecasts, lanes.field(context.prior));
        let (scratch, kept) = context.scratch.split_at_mut(lanes.blocks);
        let scores = self.rule.scores(lanes, state, awake, scratch);
        let explained = context.explain.then_some((kept, &mut *context.weights));
        mix(lanes, forecasts, awake, fetching(context.upcoming, 0, scores), explained)
    }

    #[inline(always)]
    fn observe<S: Simd>(
        &self,
        lanes: Lanes<S>,
        context: &mut StepContext,
        state: &mut [Block],
        feedback: Feedback<S>,
    ) {
        if R::extent().blocks(lanes) == 0 {
            return;
        }
        let regrets = regrets(lanes, (self.loss, self.gradient), feedback, context.scratch);
        self.rule.update(lanes, state, Context { prior: context.prior, scores: None }, regrets);
    }
}

/// The average under `scores`. To be `explained` it needs room for a field, and the weights to add to.
#[inline(always)]
pub(super) fn mix<S: Simd>(
    lanes: Lanes<S>,
    forecasts: impl Field<S>,
    awake: impl Field<S>,
    scores: impl Field<S>,
    explained: Option<(&mut [Block], &mut [Block])>,
) -> Vector<S> {
    let (kept, weights) = explained.unwrap_or_default();
    let blend = blend(lanes, forecasts, awake, scores, kept);
    if !weights.is_empty() {
        blend.add_weights(lanes, lanes.field(kept), lanes.splat(1.0), weights);
    }
    blend.forecast
}
