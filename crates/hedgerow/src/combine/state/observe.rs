//! Hands outcomes to the rounds that wait for them.

use super::combiner_state::CombinerState;
use crate::{Delay, Loss};

/// An outcome for rounds that may have been issued earlier.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// The time that it belongs to.
    pub time: i64,
    /// Its value.
    pub value: f64,
    /// The first cutoff at which it is known.
    pub due: i64,
}

/// What became of a series' outcomes.
#[derive(Clone, Debug, Default)]
pub struct Arrivals {
    /// How many waiting rounds got their outcome.
    pub delivered: usize,
    /// How many rounds had this outcome already, or had it replaced before it was learned.
    pub known: usize,
    /// Outcomes that differ from what was learned: the time, the old value and the new.
    pub revised: Vec<(i64, f64, f64)>,
    /// The times of outcomes from a stretch in which rounds gave up pending.
    pub too_late: Vec<i64>,
}

impl CombinerState {
    /// Hands a series' outcomes, sorted by time, to the rounds that wait for them. They are learned from when the
    /// next round is issued, if their delay has passed by then.
    pub fn observe(&mut self, series: &str, outcomes: &[Outcome]) -> Arrivals {
        let mut arrivals = Arrivals::default();
        let (Some(&number), Some(earliest)) = (self.series_numbers.get(series), outcomes.first()) else {
            return arrivals;
        };
        let find = |time: i64| {
            outcomes.binary_search_by_key(&time, |outcome| outcome.time).ok().map(|at| outcomes[at])
        };
        let known = |time| find(time).map(|outcome| (outcome.value, outcome.due));
        self.series[number].shared.observe(&self.settings, &self.experts, &mut self.pools, known);
        let by_cutoff = self.settings.delay == Delay::Cutoff;
        for kept in &mut self.series[number].tracks {
            let loss = kept.level.map_or(self.settings.loss, Loss::Pinball);
            for pending in &mut kept.model.pending {
                let Some(outcome) = find(pending.time) else { continue };
                *if pending.outcome.is_nan() { &mut arrivals.delivered } else { &mut arrivals.known } += 1;
                if pending.outcome != outcome.value {
                    for (value, sign) in [(pending.outcome, -1.0), (outcome.value, 1.0)] {
                        kept.score.add(
                            loss,
                            pending.reported,
                            pending.forecasts().iter().copied(),
                            value,
                            sign,
                        );
                    }
                }
                (pending.outcome, pending.due) = (outcome.value, outcome.due);
            }
            let waits = |key| {
                kept.model
                    .pending
                    .binary_search_by_key(&key, |pending| (pending.cutoff, pending.time))
                    .is_ok()
            };
            let entries = &mut self.logs[kept.log as usize].entries;
            let oldest = entries.front().map_or(i64::MAX, |issued| issued.time);
            for issued in
                entries.iter_mut().rev().take_while(|issued| by_cutoff || issued.time >= earliest.time)
            {
                let Some(outcome) = find(issued.time) else { continue };
                if waits((issued.cutoff, issued.time)) || issued.combined.is_nan() {
                    issued.outcome = outcome.value;
                } else if issued.outcome == outcome.value {
                    arrivals.known += 1;
                } else {
                    arrivals.revised.push((issued.time, issued.outcome, outcome.value));
                }
            }
            if let Some((first, last)) = kept.expired {
                let late = outcomes
                    .iter()
                    .map(|outcome| outcome.time)
                    .take_while(|&time| time <= last && time < oldest);
                arrivals.too_late.extend(late.filter(|&time| time >= first));
            }
        }
        arrivals.revised.sort_by_key(|revision| revision.0);
        arrivals.revised.dedup_by_key(|revision| revision.0);
        arrivals.too_late.sort_unstable();
        arrivals.too_late.dedup();
        arrivals
    }
}
