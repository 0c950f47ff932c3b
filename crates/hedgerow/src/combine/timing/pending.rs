//! Rounds that are kept until they can be learned from.

use crate::combine::slots::expert_in;
use crate::panel::Event;

/// A round that was issued and has not been learned from.
#[derive(Clone, Debug, Default)]
pub(crate) struct PendingRound {
    /// Its place among the track's rounds, from 0.
    pub number: u64,
    pub cutoff: i64,
    pub time: i64,
    pub event: Event,
    pub due: i64,
    /// NaN until it arrives.
    pub outcome: f64,
    /// How many slots `round` has.
    pub slots: u32,
    /// The forecasts, the method's memo and the learner's own forecast.
    pub round: Vec<f64>,
}

impl PendingRound {
    pub fn identity(&self) -> (i64, i64, Event) {
        (self.cutoff, self.time, self.event)
    }

    pub fn forecasts(&self) -> &[f64] {
        &self.round[..self.slots as usize]
    }

    /// Puts each forecast at its expert's place in `row`, and NaN elsewhere. `experts` has each slot's expert.
    pub fn lay_out(&self, experts: &[u32], row: &mut [f64]) {
        row.fill(f64::NAN);
        for (slot, &forecast) in self.forecasts().iter().enumerate() {
            row[expert_in(experts, slot)] = forecast;
        }
    }
}

/// Drops the rounds that have no outcome and a number below `oldest`, and returns them.
pub(crate) fn expire(pending: &mut Vec<PendingRound>, oldest: u64) -> impl Iterator<Item = PendingRound> {
    let old = pending.partition_point(|pending| pending.number < oldest);
    pending.extract_if(..old, |pending| pending.outcome.is_nan())
}
