//! The weighted average under a caller's rule, which gets one series at a time as plain lists.

use super::blend::regrets;
use super::mixture::mix;
use super::*;
use crate::{CustomRule, Loss};

pub(in crate::combine) struct Custom {
    pub rule: &'static dyn CustomRule,
    pub loss: Loss,
    pub gradient: bool,
}

fn read(place: Place, field: &[Block]) -> Vec<f64> {
    (0..place.experts).map(|expert| field.as_flattened()[place.packing.index(place.series, expert)]).collect()
}

fn write(place: Place, values: &[f64], field: &mut [Block]) {
    for (expert, &value) in values[..place.experts].iter().enumerate() {
        field.as_flattened_mut()[place.packing.index(place.series, expert)] = value;
    }
}

/// The series that have something to do.
fn places(first: Place, is_busy: impl Fn(Place) -> bool) -> impl Iterator<Item = Place> {
    let count = if first.packing == Packing::Series { LANES } else { 1 };
    (0..count).map(move |series| Place { series, ..first }).filter(move |&place| is_busy(place))
}

impl Custom {
    #[inline(never)]
    fn weigh(&self, first: Place, state: &[Block], forecasts: &[Block], weights: &mut [Block]) {
        weights.fill([0.0; LANES]);
        for place in places(first, |place| read(place, forecasts).iter().any(|own| !own.is_nan())) {
            let lists: Vec<_> = state.chunks(weights.len()).map(|field| read(place, field)).collect();
            let mut own = vec![0.0; place.experts];
            self.rule.weights(&lists, &mut own);
            assert!(
                own.iter().all(|weight| weight.is_finite() && *weight >= 0.0),
                "the custom rule gave the weights {own:?}, which must be finite and not negative"
            );
            // A power of two changes no ratio, and keeps the sums from overflowing.
            let unit = own.iter().copied().fold(1.0, f64::max).log2().floor().min(1000.0).exp2();
            own.iter_mut().for_each(|weight| *weight /= unit);
            write(place, &own, weights);
        }
    }

    #[inline(never)]
    fn learn(&self, first: Place, errors: Block, state: &mut [Block], regrets: &[Block]) {
        for place in places(first, |place| !errors[place.series].is_nan()) {
            let mut lists: Vec<_> = state.chunks(regrets.len()).map(|field| read(place, field)).collect();
            self.rule.update(&mut lists, &read(place, regrets));
            state.chunks_mut(regrets.len()).zip(&lists).for_each(|(field, list)| write(place, list, field));
        }
    }
}

impl Method for Custom {
    const VERSION: u32 = 1;

    fn state_extent(&self) -> impl Extent {
        Repeat(self.rule.memory(), Width::Experts)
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
        let (weights, kept) = context.scratch.split_at_mut(lanes.blocks);
        self.weigh(lanes.first_place(), state, forecasts, weights);
        let (forecasts, weights) = (lanes.field(forecasts), lanes.field(weights));
        let awake = blend::awake(lanes, forecasts, lanes.field(context.prior));
        let explained = context.explain.then_some((kept, &mut *context.weights));
        mix(lanes, forecasts, awake, field!(|k| weights(k) * awake(k)), explained)
    }

    #[inline(always)]
    fn observe<S: Simd>(
        &self,
        lanes: Lanes<S>,
        context: &mut StepContext,
        state: &mut [Block],
        feedback: Feedback<S>,
    ) {
        let (own, scratch) = context.scratch.split_at_mut(lanes.blocks);
        lanes.store(regrets(lanes, (self.loss, self.gradient), feedback, scratch), own);
        self.learn(lanes.first_place(), (feedback.issued - feedback.outcome).to_array(), state, own);
    }
}
