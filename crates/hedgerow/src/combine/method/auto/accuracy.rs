//! Weights in proportion to a power of 1 / (discounted loss), after Bates and Granger (1969).
//!
//! A sleeper is charged the awake experts' mean loss. The state is each expert's excess over that mean, and then
//! the mean's own sum, so an expert that has never been seen is all zeros like any other newcomer.

use super::*;

/// Losses are told apart down to this share of the mean loss; below it they are rounding noise.
const FLAWLESS: f64 = 1e-10;

pub(super) struct Accuracy {
    pub discount: f64,
    /// The power is 2 to this.
    pub squarings: u32,
}

impl Accuracy {
    #[inline(always)]
    pub fn size(blocks: usize) -> usize {
        blocks + 1
    }

    pub fn shape(width: Width) -> Shape {
        Shape::default().with(width, 1).with(Width::One, 1)
    }

    /// Scores are positive for every awake expert.
    #[inline(always)]
    pub fn scores<S: Simd>(&self, lanes: Lanes<S>, state: &[Block], awake: &[Block], scores: &mut [Block]) {
        let ([excess], typical) = fields(state, awake.len());
        let typical = lanes.load(&typical[0]) + 1e-280;
        for ((score, excess), awake) in scores.iter_mut().zip(excess).zip(awake) {
            let mut ratio = typical / (typical + lanes.load(excess)).max(typical * FLAWLESS);
            for _ in 0..self.squarings {
                ratio *= ratio;
            }
            *score = (ratio * lanes.load(awake)).to_array();
        }
    }

    /// Whether some awake expert has lost nothing, while others have.
    #[inline(always)]
    pub fn has_flawless<S: Simd>(lanes: Lanes<S>, state: &[Block], awake: &[Block]) -> Mask<S> {
        let ([excess], typical) = fields(state, awake.len());
        let mut least = lanes.splat(0.0);
        for (excess, awake) in excess.iter().zip(awake) {
            least = least.min(lanes.keep(lanes.load(awake).simd_gt(0.0), lanes.load(excess)));
        }
        let typical = lanes.load(&typical[0]);
        (typical + lanes.least(least)).simd_lt(typical * FLAWLESS)
    }

    #[inline(always)]
    pub fn update<S: Simd>(
        &self,
        lanes: Lanes<S>,
        state: &mut [Block],
        excess: &[Block],
        typical: Vector<S>,
    ) {
        let ([totals], mean) = fields_mut(state, excess.len());
        crate::rule::accumulate(lanes, totals, self.discount, excess);
        mean[0] = (lanes.load(&mean[0]) * self.discount + typical).to_array();
    }
}

/// Fills in each awake expert's loss less their mean loss, and returns that mean.
#[inline(always)]
pub(super) fn excess_losses<S: Simd>(
    lanes: Lanes<S>,
    loss: Loss,
    lesson: Lesson<S>,
    excess: &mut [Block],
) -> Vector<S> {
    losses(lanes, loss, lesson.forecasts, lesson.outcome, lesson.level, excess);
    let mean = mean_of_awake(lanes, lesson.forecasts, excess);
    for (excess, forecast) in excess.iter_mut().zip(lesson.forecasts) {
        *excess = lanes.keep(!lanes.load(forecast).is_nan(), lanes.load(excess) - mean).to_array();
    }
    mean
}

#[inline(always)]
fn mean_of_awake<S: Simd>(lanes: Lanes<S>, forecasts: &[Block], values: &[Block]) -> Vector<S> {
    let (mut total, mut count) = (lanes.sum(), lanes.splat(0.0));
    for (k, (forecast, value)) in forecasts.iter().zip(values).enumerate() {
        let awake = !lanes.load(forecast).is_nan();
        total.add(k, lanes.keep(awake, lanes.load(value)));
        count += lanes.keep(awake, lanes.splat(1.0));
    }
    total.total() / lanes.count(count)
}
