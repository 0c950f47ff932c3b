//! Online ridge regression towards the prior π: `w = (λI + Σxxᵀ)⁻¹ (λπ + Σyx)` (Azoury and Warmuth 2001).
//!
//! The state is a QR factorisation, updated by Givens rotations, so data far from zero keeps its precision.
//! A sleeper counts as having forecast the awake experts' mean, and they inherit its weight.
//! Without a penalty, BOA mixes a grid of them, in units of the experts' first squared error.

use super::blend::{average, blend, slope_regrets, wake_members};
use super::*;
use crate::Loss;
use crate::rule::{Boa, Rule};

/// The most experts that `ridge` takes: its time and memory grow with their square.
pub const MOST_RIDGE_EXPERTS: usize = 1000;

const GRID: [f64; 4] = [1.0, 10.0, 100.0, 10_000.0];
const OVER_GRID: Boa = Boa { discount: 1.0 };

pub(super) struct Ridge {
    pub penalty: Option<f64>,
    pub discount: f64,
}

impl Ridge {
    fn members(&self) -> usize {
        if self.penalty.is_some() { 1 } else { GRID.len() }
    }
}

/// The state is the penalty's unit, BOA over the members, and for each member the factor R, the rotated
/// targets and `w − π`.
impl Method for Ridge {
    const ACROSS_SERIES: bool = false;

    fn state_shape(&self) -> Shape {
        let head = Shape::default().with(Width::One, 1).then(rule_shape::<Boa>(Width::Fixed(self.members())));
        (0..self.members()).fold(head, |shape, _| shape.with(Width::Square, 1).with(Width::Experts, 2))
    }

    fn memo_shape(&self) -> Shape {
        Shape::default().with(Width::Fixed(self.members()), 1)
    }

    #[inline(always)]
    fn predict<S: Simd>(
        &self,
        lanes: Lanes<S>,
        desk: &mut Desk,
        state: &[Block],
        forecasts: &mut [Block],
        memo: &mut [Block],
    ) -> Vector<S> {
        let blocks = forecasts.len();
        let (over_grid, members) = state[1..].split_at(Boa::size(1));
        let mean = average(lanes, forecasts, desk.awake);
        let agree = mean.low[0] >= mean.high[0];
        let size = (desk.experts + 2) * blocks;
        memo[0] = [f64::NAN; LANES];
        for (member, state) in members.chunks_exact(size).enumerate() {
            let mut change = lanes.sum();
            for (k, (forecast, shift)) in forecasts.iter().zip(&state[size - blocks..]).enumerate() {
                let forecast = lanes.load(forecast);
                change.add(k, lanes.load(shift) * forecast.is_nan().select(mean.forecast, forecast));
            }
            memo[0][member] = mean.forecast[0] + if agree { 0.0 } else { change.total()[0] };
        }
        let [mut awake, mut scores] = [[[0.0; LANES]]; 2];
        wake_members(lanes, memo, &mut awake);
        OVER_GRID.scores(lanes, over_grid, &awake, &mut scores);
        let top = blend(lanes, memo, &awake, &mut scores);
        if desk.explain {
            let mut inherited = lanes.sum();
            for (member, state) in members.chunks_exact(size).enumerate().filter(|_| !agree) {
                let share = lanes.get(&scores, member) / top.total;
                for (k, shift) in state[size - blocks..].iter().enumerate() {
                    let (shift, asleep) = (lanes.load(shift) * share, lanes.load(&forecasts[k]).is_nan());
                    inherited.add(k, lanes.keep(asleep, shift));
                    desk.weights[k] = (lanes.load(&desk.weights[k]) + lanes.keep(!asleep, shift)).to_array();
                }
            }
            mean.add_weights(lanes, desk.awake, inherited.total() + 1.0, desk.weights);
        }
        top.forecast
    }

    #[inline(always)]
    fn observe<S: Simd>(&self, lanes: Lanes<S>, desk: &mut Desk, mut state: &mut [Block], lesson: Lesson<S>) {
        let (blocks, experts) = (desk.prior.len(), desk.experts);
        let unit = &mut take_mut(&mut state, 1)[0];
        let mut regrets = [[0.0; LANES]];
        slope_regrets(lanes, Loss::Square, Lesson { forecasts: lesson.memo, ..lesson }, &mut regrets);
        OVER_GRID.update(lanes, take_mut(&mut state, Boa::size(1)), &[], &mut regrets);

        blend::wake(lanes, lesson.forecasts, desk.prior, desk.awake);
        let mean = average(lanes, lesson.forecasts, desk.awake).forecast;
        let ([filled, row], _) = fields_mut(desk.scratch, blocks);
        let mut squared_error = lanes.sum();
        for (k, filled) in filled.iter_mut().enumerate() {
            let (forecast, real) =
                (lanes.load(&lesson.forecasts[k]), lanes.load(&desk.prior[k]).simd_gt(0.0));
            let forecast = forecast.is_nan().select(mean, forecast);
            squared_error.add(k, lanes.keep(real, (forecast - lesson.outcome) * (forecast - lesson.outcome)));
            *filled = lanes.keep(real, forecast).to_array();
        }
        if unit[0] == 0.0 {
            *unit = [self.penalty.unwrap_or(squared_error.total()[0] / experts as f64); LANES];
        }
        if unit[0] == 0.0 {
            return;
        }
        for (state, multiple) in state.chunks_exact_mut((experts + 2) * blocks).zip(GRID) {
            let (factor, rest) = state.split_at_mut(experts * blocks);
            let (targets, shifts) = rest.split_at_mut(blocks);
            let mut system = System { factor, targets: targets.as_flattened_mut(), blocks };
            system.penalise(lanes, unit[0] * multiple, self.discount, row);
            row.copy_from_slice(filled);
            system.add_row(lanes, row, lesson.outcome[0] - mean[0], 0);
            system.solve(lanes, shifts);
        }
    }
}

/// An upper triangular system `factor · shifts = targets`.
struct System<'a> {
    factor: &'a mut [Block],
    targets: &'a mut [f64],
    blocks: usize,
}

impl System<'_> {
    /// Fades the past and keeps the penalty at full strength, for new experts too.
    #[inline(always)]
    fn penalise<S: Simd>(&mut self, lanes: Lanes<S>, penalty: f64, discount: f64, row: &mut [Block]) {
        for (expert, factor) in self.factor.chunks_exact_mut(self.blocks).enumerate() {
            let diagonal = &mut factor.as_flattened_mut()[expert];
            if *diagonal == 0.0 {
                *diagonal = penalty.sqrt();
            }
        }
        if discount < 1.0 {
            for value in self.factor.as_flattened_mut().iter_mut().chain(&mut *self.targets) {
                *value *= discount.sqrt();
            }
            for expert in 0..self.factor.len() / self.blocks {
                row.fill([0.0; LANES]);
                row.as_flattened_mut()[expert] = (penalty * (1.0 - discount)).sqrt();
                self.add_row(lanes, row, 0.0, expert);
            }
        }
    }

    /// Rotates in the equation `row · shifts = target`, whose entries before `first` are 0.
    #[inline(always)]
    fn add_row<S: Simd>(&mut self, lanes: Lanes<S>, row: &mut [Block], mut target: f64, first: usize) {
        for (expert, factor) in self.factor.chunks_exact_mut(self.blocks).enumerate().skip(first) {
            let (diagonal, entry) = (factor.as_flattened()[expert], row.as_flattened()[expert]);
            let length = (diagonal * diagonal + entry * entry).sqrt();
            let (cosine, sine) = (diagonal / length, entry / length);
            for (k, (upper, lower)) in factor.iter_mut().zip(&mut *row).enumerate().skip(expert / LANES) {
                let (old, new) = (lanes.load(upper), lanes.load(lower));
                *upper = (old * cosine + new * sine).to_array();
                *lower = lanes
                    .keep(lanes.experts_in(k).simd_gt(expert as f64), new * cosine - old * sine)
                    .to_array();
            }
            let old = self.targets[expert];
            (self.targets[expert], target) = (old * cosine + target * sine, target * cosine - old * sine);
        }
    }

    #[inline(always)]
    fn solve<S: Simd>(&self, lanes: Lanes<S>, shifts: &mut [Block]) {
        shifts.fill([0.0; LANES]);
        for (expert, factor) in self.factor.chunks_exact(self.blocks).enumerate().rev() {
            let mut known = lanes.sum();
            for (k, (entry, shift)) in factor.iter().zip(&*shifts).enumerate().skip(expert / LANES) {
                known.add(k, lanes.load(entry) * lanes.load(shift));
            }
            shifts.as_flattened_mut()[expert] =
                (self.targets[expert] - known.total()[0]) / factor.as_flattened()[expert];
        }
    }
}
