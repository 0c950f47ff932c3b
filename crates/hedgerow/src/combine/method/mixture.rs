//! The weighted average under any rule.

use super::blend::{blend, plain_regrets, slope_regrets};
use super::*;
use crate::Loss;
use crate::rule::Rule;

pub(super) struct Mixture<R> {
    pub rule: R,
    pub loss: Loss,
    pub gradient: bool,
}

impl<R: Rule> Method for Mixture<R> {
    fn state_shape(&self) -> Shape {
        rule_shape::<R>(Width::Experts)
    }

    #[inline(always)]
    fn predict<S: Simd>(
        &self,
        lanes: Lanes<S>,
        desk: &mut Desk,
        state: &[Block],
        forecasts: &mut [Block],
        _memo: &mut [Block],
    ) -> Vector<S> {
        let (scores, awake) = (&mut desk.scratch[..forecasts.len()], &desk.awake[..forecasts.len()]);
        self.rule.scores(lanes, state, awake, scores);
        let blend = blend(lanes, forecasts, awake, scores);
        if desk.explain {
            blend.add_weights(lanes, scores, lanes.splat(1.0), desk.weights);
        }
        blend.forecast
    }

    #[inline(always)]
    fn observe<S: Simd>(&self, lanes: Lanes<S>, desk: &mut Desk, state: &mut [Block], lesson: Lesson<S>) {
        if R::FIELDS == 0 {
            return;
        }
        let regrets = &mut desk.scratch[..lesson.forecasts.len()];
        if self.gradient {
            slope_regrets(lanes, self.loss, lesson, regrets);
        } else {
            plain_regrets(lanes, self.loss, lesson, regrets);
        }
        self.rule.update(lanes, state, desk.prior, regrets);
    }
}
