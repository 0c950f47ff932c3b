//! Online ridge regression towards the prior π: `w = (λI + Σxxᵀ)⁻¹ (λπ + Σyx)` (Azoury and Warmuth 2001).
//!
//! The state is a QR factorisation, updated by Givens rotations, so data far from zero keeps its precision.
//! A sleeper counts as having forecast the awake experts' mean, and they inherit its weight.
//! Without a penalty, BOA mixes a grid of them, in units of the experts' first squared error.

use super::blend::{average, awake, blend, present, slope_regrets};
use super::*;
use crate::Loss;
use crate::rule::{Boa, Context, RegretRule, accumulate};

/// The most experts that `ridge` takes: its time and memory grow with their square.
pub(in crate::combine) const MOST_RIDGE_EXPERTS: usize = 1000;

const GRID: [f64; 4] = [1.0, 10.0, 100.0, 10_000.0];
const OVER_GRID: Boa = Boa { discount: 1.0 };

pub(in crate::combine) struct Ridge {
    pub penalty: Option<f64>,
    pub discount: f64,
}

impl Ridge {
    fn members(&self) -> usize {
        if self.penalty.is_some() { 1 } else { GRID.len() }
    }
}

parts! {
    struct State(members) {
        /// That of the penalty.
        unit: Width::One,
        grid: Over(members, Boa::extent()),
        systems: Repeat(members, SystemParts::extent()),
    }
}

parts! {
    struct SystemParts {
        factor: Width::Square,
        targets: Width::Experts,
        shifts: Width::Experts,
    }
}

impl Method for Ridge {
    const VERSION: u32 = 1;

    fn state_extent(&self) -> impl Extent {
        State::extent(self.members())
    }

    fn memo_extent(&self) -> impl Extent {
        Then((), "members", Width::Fixed(self.members()))
    }

    #[inline(always)]
    fn predict<S: Simd>(
        &self,
        lanes: Lanes<S>,
        context: &mut StepContext,
        state: &[Block],
        forecasts: &mut [Block],
        memo: &mut [Block],
    ) -> Vector<S> {
        let (grid, size) = (lanes.over(self.members()), SystemParts::extent().blocks(lanes));
        let State { grid: over_grid, systems: members, .. } = State::of(lanes, state, self.members());
        let forecasts = lanes.field(forecasts);
        let awake = awake(lanes, forecasts, lanes.field(context.prior));
        let mean = average(lanes, forecasts, awake, &mut []);
        let filled = field!(|k| forecasts(k).is_nan().select(mean.forecast, forecasts(k)));
        let disagree = mean.low.simd_lt(mean.high);
        let mut values = [mean.forecast; GRID.len()];
        for (value, state) in values.iter_mut().zip(members.chunks_exact(size)) {
            let shifts = lanes.field(SystemParts::of(lanes, state).shifts);
            *value += lanes.keep(disagree, lanes.sum(field!(|k| shifts(k) * filled(k))));
        }
        lanes.pack(&values[..self.members()], memo);

        let [mut scratch, mut shares] = [[[0.0; LANES]; GRID.len()]; 2];
        let values = grid.field(memo);
        let scores = OVER_GRID.scores(grid, over_grid, present(grid, values), &mut scratch);
        let top = blend(grid, values, present(grid, values), scores, &mut shares);
        if context.explain {
            let mut inherited = lanes.splat(1.0);
            for (member, state) in members.chunks_exact(size).enumerate() {
                let share = lanes.keep(disagree, grid.get(&shares, member) / top.total);
                let shifts = lanes.field(SystemParts::of(lanes, state).shifts);
                inherited += lanes.sum(field!(|k| lanes.keep(forecasts(k).is_nan(), shifts(k) * share)));
                let own = field!(|k| lanes.keep(!forecasts(k).is_nan(), shifts(k) * share));
                accumulate(lanes, context.weights, 1.0, own);
            }
            mean.add_weights(lanes, awake, inherited, context.weights);
        }
        top.forecast
    }

    #[inline(always)]
    fn observe<S: Simd>(
        &self,
        lanes: Lanes<S>,
        context: &mut StepContext,
        state: &mut [Block],
        feedback: Feedback<S>,
    ) {
        let grid = lanes.over(self.members());
        let State { unit, grid: over_grid, systems: state } = State::of(lanes, state, self.members());
        let unit = &mut unit[0];
        let regrets = slope_regrets(grid, Loss::Square, Feedback { forecasts: feedback.memo, ..feedback });
        OVER_GRID.update(grid, over_grid, Context::default(), regrets);

        let (forecasts, prior) = (lanes.field(feedback.forecasts), lanes.field(context.prior));
        let mean = average(lanes, forecasts, awake(lanes, forecasts, prior), &mut []).forecast;
        let filled =
            field!(|k| lanes.keep(prior(k).simd_gt(0.0), forecasts(k).is_nan().select(mean, forecasts(k))));
        let errors = field!(|k| lanes.keep(prior(k).simd_gt(0.0), filled(k) - feedback.outcome));
        let first_unit = match self.penalty {
            Some(penalty) => lanes.splat(penalty),
            None => lanes.sum(field!(|k| errors(k) * errors(k))) / lanes.experts as f64,
        };
        *unit = lanes.load(unit).simd_gt(0.0).select(lanes.load(unit), first_unit).to_array();
        let unit = lanes.load(unit);

        let (mut rest, mut rows) = (&mut *state, &mut *context.scratch);
        let mut systems: [_; GRID.len()] = std::array::from_fn(|_| System::take(lanes, &mut rest, &mut rows));
        let systems = &mut systems[..self.members()];
        for (system, multiple) in systems.iter_mut().zip(GRID) {
            system.penalise(lanes, unit * multiple, self.discount);
            lanes.store(filled, system.row);
            system.target = feedback.outcome - mean;
        }
        // Each step waits for a root or a division, so the members take turns.
        for expert in 0..lanes.experts {
            for system in &mut *systems {
                system.rotate(lanes, expert);
            }
        }
        for system in &mut *systems {
            system.shifts.fill([0.0; LANES]);
        }
        for expert in (0..lanes.experts).rev() {
            for system in &mut *systems {
                system.solve_for(lanes, expert);
            }
        }
        // Until some expert errs there is no unit, and nothing to learn.
        if unit.simd_eq(0.0).any_true() {
            for block in state {
                *block = lanes.keep(unit.simd_gt(0.0), lanes.load(block)).to_array();
            }
        }
    }
}

/// An upper triangular system `factor · shifts = targets`, where the shifts are `w − π`, and an equation
/// `row · shifts = target` on its way in.
struct System<'a, S: Simd> {
    factor: &'a mut [Block],
    targets: &'a mut [Block],
    shifts: &'a mut [Block],
    row: &'a mut [Block],
    target: Vector<S>,
}

impl<'a, S: Simd> System<'a, S> {
    /// The next system in `state`; an empty one if there is none.
    #[inline(always)]
    fn take(lanes: Lanes<S>, state: &mut &'a mut [Block], scratch: &mut &'a mut [Block]) -> Self {
        let lanes = lanes.over(if state.is_empty() { 0 } else { lanes.experts });
        let SystemParts { factor, targets, shifts } =
            SystemParts::of(lanes, state.cut(SystemParts::extent().blocks(lanes)));
        Self { factor, targets, shifts, row: scratch.cut(lanes.blocks), target: lanes.splat(0.0) }
    }

    /// Fades the past and keeps the penalty at full strength, for new experts too.
    #[inline(always)]
    fn penalise(&mut self, lanes: Lanes<S>, penalty: Vector<S>, discount: f64) {
        // Experts join at the end, so the last is new if any is.
        let last = lanes.experts - 1;
        if lanes.get(&self.factor[last * lanes.blocks..], last).simd_eq(0.0).any_true() {
            for (expert, factor) in self.factor.chunks_exact_mut(lanes.blocks).enumerate() {
                let diagonal = lanes.get(factor, expert);
                lanes.set(factor, expert, diagonal.simd_eq(0.0).select(penalty.sqrt(), diagonal));
            }
        }
        if discount < 1.0 {
            for value in self.factor.as_flattened_mut().iter_mut().chain(self.targets.as_flattened_mut()) {
                *value *= discount.sqrt();
            }
            for first in 0..lanes.experts {
                self.row.fill([0.0; LANES]);
                lanes.set(self.row, first, (penalty * (1.0 - discount)).sqrt());
                self.target = lanes.splat(0.0);
                for expert in first..lanes.experts {
                    self.rotate(lanes, expert);
                }
            }
        }
    }

    /// Rotates one entry of the row into the factor. The entries before it must be 0.
    #[inline(always)]
    fn rotate(&mut self, lanes: Lanes<S>, expert: usize) {
        let factor = &mut self.factor[expert * lanes.blocks..][..lanes.blocks];
        let (diagonal, entry) = (lanes.get(factor, expert), lanes.get(self.row, expert));
        let inverse = 1.0 / (diagonal * diagonal + entry * entry).sqrt();
        let (cosine, sine, first) = (diagonal * inverse, entry * inverse, lanes.packing.block_of(expert));
        for (k, (upper, lower)) in (first..).zip(factor[first..].iter_mut().zip(&mut self.row[first..])) {
            let (old, new) = (lanes.load(upper), lanes.load(lower));
            *upper = (old * cosine + new * sine).to_array();
            *lower =
                lanes.keep(lanes.experts_in(k).simd_gt(expert as f64), new * cosine - old * sine).to_array();
        }
        let old = lanes.get(self.targets, expert);
        lanes.set(self.targets, expert, old * cosine + self.target * sine);
        self.target = self.target * cosine - old * sine;
    }

    /// Finds one shift from the later ones. It and the earlier ones must be 0.
    #[inline(always)]
    fn solve_for(&mut self, lanes: Lanes<S>, expert: usize) {
        // Whole turns of the eight parts are skipped, which leaves the order of the sum as it is.
        let (factor, first) = (&self.factor[expert * lanes.blocks..], expert / LANES * LANES);
        let (later, skipped) = (lanes.over(lanes.experts - first), lanes.packing.block_of(first));
        let (entries, shifts) = (later.field(&factor[skipped..]), later.field(&self.shifts[skipped..]));
        let known = later.sum(field!(|k| entries(k) * shifts(k)));
        let shift = (lanes.get(self.targets, expert) - known) / lanes.get(factor, expert);
        lanes.set(self.shifts, expert, shift);
    }
}
