//! Online gradient descent on the simplex: `w ← project(w − d / (D√t))`, where `d` is the loss's gradient in the
//! weights and D its largest norm so far (Zinkevich 2003). A sleeper counts as having made the combined forecast.

use super::blend::blend;
use super::*;
use crate::Loss;

pub(super) struct Ogd {
    pub loss: Loss,
    pub discount: f64,
}

/// The field is the weights less the prior; the scalars are D and t.
impl Method for Ogd {
    fn state_shape(&self) -> Shape {
        Shape::default().with(Width::Experts, 1).with(Width::One, 2)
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
        let scores = &mut desk.scratch[..forecasts.len()];
        let prior_total = lanes.sum_of(desk.prior);
        for ((score, shift), awake) in scores.iter_mut().zip(state).zip(&*desk.awake) {
            let awake = lanes.load(awake);
            *score =
                lanes.keep(awake.simd_gt(0.0), (awake / prior_total + lanes.load(shift)).max(0.0)).to_array();
        }
        let blend = blend(lanes, forecasts, desk.awake, scores);
        if desk.explain {
            blend.add_weights(lanes, scores, lanes.splat(1.0), desk.weights);
        }
        blend.forecast
    }

    #[inline(always)]
    fn observe<S: Simd>(&self, lanes: Lanes<S>, desk: &mut Desk, state: &mut [Block], lesson: Lesson<S>) {
        let blocks = desk.prior.len();
        let ([shifts], scalars) = fields_mut(state, blocks);
        let ([moved, start], _) = fields_mut(desk.scratch, blocks);
        let slope = self.loss.slope(lesson.issued, lesson.outcome, lesson.level);
        let prior_total = lanes.sum_of(desk.prior);
        let mut norm = lanes.sum();
        for k in 0..blocks {
            let (forecast, prior) = (lanes.load(&lesson.forecasts[k]), lanes.load(&desk.prior[k]));
            let gradient =
                lanes.keep(prior.simd_gt(0.0), slope * forecast.is_nan().select(lesson.issued, forecast));
            norm.add(k, gradient * gradient);
            (moved[k], start[k]) = (gradient.to_array(), (prior / prior_total).to_array());
        }
        let largest = (lanes.load(&scalars[0]) * self.discount).max(norm.total().sqrt());
        let rounds = lanes.load(&scalars[1]) * self.discount + 1.0;
        (scalars[0], scalars[1]) = (largest.to_array(), rounds.to_array());
        let step = lanes.keep(largest.simd_gt(1e-300), 1.0 / (largest * rounds.sqrt()));
        for k in 0..blocks {
            let start = lanes.load(&start[k]);
            let weight = start + lanes.load(&shifts[k]) - step * lanes.load(&moved[k]);
            moved[k] = lanes.or(start.simd_gt(0.0), weight, f64::MIN).to_array();
        }
        let threshold = simplex_threshold(lanes, moved);
        for k in 0..blocks {
            shifts[k] = ((lanes.load(&moved[k]) - threshold).max(0.0) - lanes.load(&start[k])).to_array();
        }
    }
}

/// The θ for which `max(values − θ, 0)` sums to one, by Michelot's iteration.
#[inline(always)]
fn simplex_threshold<S: Simd>(lanes: Lanes<S>, values: &[Block]) -> Vector<S> {
    let mut threshold = lanes.splat(f64::MIN);
    loop {
        let (mut total, mut count) = (lanes.sum(), lanes.splat(0.0));
        for (k, value) in values.iter().enumerate() {
            let above = lanes.load(value).simd_gt(threshold);
            total.add(k, lanes.keep(above, lanes.load(value)));
            count += lanes.keep(above, lanes.splat(1.0));
        }
        let next = (total.total() - 1.0) / lanes.count(count);
        let rose = next.simd_gt(threshold);
        if !rose.any_true() {
            return threshold;
        }
        threshold = rose.select(next, threshold);
    }
}
