//! What a state keeps for each track.

use crate::combine::kernel::ModelState;
use crate::combine::timing::{PendingRound, expire};
use crate::panel::{Event, Panel};
use crate::{Delay, Loss, Settings};
use std::collections::VecDeque;

/// A round waits at least this many further rounds for its outcome, beyond its delay.
const LEAST_PATIENCE: u32 = 500;

/// One track's records.
#[derive(Clone)]
pub(super) struct TrackState {
    pub horizon: i32,
    pub level: Option<f64>,
    pub model: ModelState,
    /// The cutoff, time and event of the latest round.
    pub last: Option<(i64, i64, Event)>,
    /// The first and last time of the rounds that gave up waiting.
    pub expired: Option<(i64, i64)>,
    /// The times of the first rows after the latest round that no expert forecast.
    pub blanks: Vec<i64>,
    pub score: Score,
    pub log: u32,
}

/// Summed over the rounds whose outcomes have arrived.
#[derive(Clone, Copy, Default)]
pub(super) struct Score {
    pub rounds: f64,
    pub combined: f64,
    pub mean: f64,
}

impl Score {
    /// A `sign` of −1 takes a round back.
    pub fn add(
        &mut self,
        (settings, level): (&Settings, Option<f64>),
        combined: f64,
        forecasts: impl Iterator<Item = f64>,
        outcome: f64,
        sign: f64,
    ) {
        let loss = level.map_or(settings.loss, Loss::Pinball);
        // An event is scored once, by the probability of the class that came true.
        if !(combined + outcome).is_nan() && (!settings.classes || outcome == 1.0) {
            let (total, count) =
                forecasts.filter(|x| !x.is_nan()).fold((0.0, 0.0), |(sum, n), x| (sum + x, n + 1.0));
            self.rounds += sign;
            self.combined += sign * loss.of(combined, outcome);
            self.mean += sign * loss.of(total / count, outcome);
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Log {
    /// How many of the entries were there before the latest run.
    pub settled: u32,
    pub entries: VecDeque<Issued>,
}

#[derive(Clone)]
pub(super) struct Issued {
    pub cutoff: i64,
    pub time: i64,
    pub combined: f64,
    pub outcome: f64,
    /// The event and the intervals' ends, which most rounds do not have.
    pub more: Option<Box<(Event, Vec<f64>)>>,
}

impl Issued {
    pub fn identity(&self) -> (i64, i64, Event) {
        (self.cutoff, self.time, self.more.as_ref().map_or_else(Event::default, |more| more.0))
    }
}

impl Log {
    pub fn settle(&mut self, window: u32) {
        self.entries.drain(..self.entries.len().saturating_sub(window as usize));
        self.settled = self.entries.len() as u32;
    }
}

impl TrackState {
    /// Whether a round waits for its outcome, and the panel has a forecast for it that it did not have.
    pub fn has_other_forecasts(&self, panel: &Panel, round: usize) -> bool {
        let model = &self.model;
        let found = model.pending.binary_search_by_key(&panel.identity(round), PendingRound::identity);
        found.is_ok_and(|at| {
            let mut old = vec![f64::NAN; panel.experts.len()];
            model.pending[at].lay_out(&model.experts, &mut old);
            model.pending[at].outcome.is_nan()
                && panel.forecasts(round).zip(old).any(|(new, old)| !new.is_nan() && new != old)
        })
    }

    /// A row with no forecast counts towards a delay once a later round is issued, as it would in one run.
    pub fn count_blanks(&mut self, issued: &[i64], trailing: &[i64], horizon: u32) {
        if let Some(&first) = issued.first() {
            self.model.rounds += self.blanks.drain(..).filter(|&time| time < first).count() as u64;
        }
        let latest = self.blanks.last().copied();
        self.blanks.extend(trailing.iter().filter(|&&time| Some(time) > latest));
        self.blanks.truncate(horizon as usize);
    }

    /// How many further rounds one waits for its outcome.
    pub fn patience(&self, delay: Delay, window: u32) -> u64 {
        u64::from(window.max(LEAST_PATIENCE))
            + u64::from(delay.horizon().unwrap_or(self.horizon.max(0) as u32))
    }

    /// Drops the rounds that have waited too long for an outcome, and counts them.
    pub fn expire(&mut self, delay: Delay, window: u32) -> usize {
        let oldest = self.model.rounds.saturating_sub(self.patience(delay, window));
        let widen = |PendingRound { time, .. }| {
            self.expired =
                Some(self.expired.map_or((time, time), |(first, last)| (first.min(time), last.max(time))));
        };
        expire(&mut self.model.pending, oldest).map(widen).count()
    }
}
