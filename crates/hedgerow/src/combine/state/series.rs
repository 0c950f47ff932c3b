//! What a state keeps for one series. A run's changes to it have the same form, with no learners.

use super::score::Score;
use crate::Delay;
use crate::combine::kernel::ModelState;
use crate::combine::shared::SharedState;
use crate::combine::timing::after;
use crate::panel::Event;

#[derive(Clone, Default)]
pub(super) struct Series {
    /// By horizon, and then by level.
    pub tracks: Vec<TrackLog>,
    pub values: Values,
    /// As they were after the settled rounds.
    pub learners: Learners,
}

#[derive(Clone, Default)]
pub(super) struct Learners {
    /// One for each track.
    pub models: Vec<ModelState>,
    pub shared: SharedState,
}

/// One track's rounds: those of the window, and any older ones that still wait.
#[derive(Clone, Default)]
pub(super) struct TrackLog {
    pub horizon: i32,
    pub level: Option<f64>,
    pub rounds: Vec<Issued>,
    /// How many of them are settled.
    pub settled: usize,
    /// The times of rows after the latest round that no expert forecast.
    pub blanks: Vec<i64>,
    /// The first and last time of the rounds that gave up waiting.
    pub expired: Option<(i64, i64)>,
    /// Of the rounds that can no longer change.
    pub score: Score,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Issued {
    pub cutoff: i64,
    pub time: i64,
    pub event: Event,
    /// The forecast that the user got.
    pub combined: f64,
    pub outcome: f64,
    /// As in [`Panel::due`](crate::panel::Panel::due).
    pub due: i64,
    /// Each expert's, for as long as the round can change.
    pub forecasts: Span,
    /// The intervals' ends.
    pub bounds: Span,
    /// Whether its track's score has it while it still has forecasts, as in format 1.
    pub is_scored: bool,
}

/// A stretch of [`Values`].
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    start: u32,
    pub length: u32,
}

/// The lists of numbers of a series' rounds, end to end.
#[derive(Clone, Default)]
pub(super) struct Values(Vec<f64>);

impl Span {
    pub fn is_empty(self) -> bool {
        self.length == 0
    }
}

impl Values {
    pub fn push(&mut self, values: impl IntoIterator<Item = f64>) -> Span {
        let start = self.0.len();
        self.0.extend(values);
        Span { start: start as u32, length: (self.0.len() - start) as u32 }
    }

    pub fn of(&self, span: Span) -> &[f64] {
        &self.0[span.start as usize..][..span.length as usize]
    }

    pub fn of_mut(&mut self, span: Span) -> &mut [f64] {
        &mut self.0[span.start as usize..][..span.length as usize]
    }

    pub fn reserve(&mut self, count: usize) {
        self.0.reserve(count);
    }

    /// A round of `other`, with its numbers copied here.
    pub fn adopt(&mut self, round: &Issued, other: &Self) -> Issued {
        let [forecasts, bounds] =
            [round.forecasts, round.bounds].map(|span| self.push(other.of(span).iter().copied()));
        Issued { forecasts, bounds, ..*round }
    }
}

impl Issued {
    pub fn identity(&self) -> (i64, i64, Event) {
        (self.cutoff, self.time, self.event)
    }

    /// What orders it among the rounds of all series: its cutoff or, under a horizon, its time.
    pub fn origin(&self, delay: Delay) -> i64 {
        if delay == Delay::Cutoff { self.cutoff } else { self.time }
    }
}

impl TrackLog {
    pub fn place(&self, identity: (i64, i64, Event)) -> Result<usize, usize> {
        match self.rounds.last().map(|last| identity.cmp(&last.identity())) {
            Some(std::cmp::Ordering::Greater) => Err(self.rounds.len()),
            Some(std::cmp::Ordering::Equal) => Ok(self.rounds.len() - 1),
            _ => self.rounds.binary_search_by_key(&identity, Issued::identity),
        }
    }

    /// Whether a round has been issued that could use the outcome of the one at `place`, were that due at `due`.
    /// `latest` is the series' latest origin.
    pub fn could_use(&self, place: usize, due: i64, when: (Delay, i64)) -> bool {
        self.could_use_among(self.rounds.len(), place, due, when)
    }

    /// The same, among the first `count` rounds.
    pub fn could_use_among(
        &self,
        count: usize,
        place: usize,
        due: i64,
        (delay, latest): (Delay, i64),
    ) -> bool {
        let last = count - 1;
        match delay {
            Delay::Horizon(steps) => last - place >= steps as usize && due < self.rounds[last].time,
            Delay::Cutoff => after(self.rounds[place].cutoff, due) <= latest,
        }
    }

    /// Whether the round at `place` has been learned from.
    pub fn has_learned(&self, place: usize, when: (Delay, i64)) -> bool {
        !self.rounds[place].outcome.is_nan() && self.could_use(place, self.rounds[place].due, when)
    }
}

impl Series {
    pub fn find(&self, horizon: i32, level: Option<f64>) -> Result<usize, usize> {
        let key = (horizon, level.map(f64::to_bits));
        self.tracks.binary_search_by_key(&key, |log| (log.horizon, log.level.map(f64::to_bits)))
    }

    /// The place of a track, which is created if new.
    pub fn open(&mut self, horizon: i32, level: Option<f64>) -> usize {
        self.find(horizon, level).unwrap_or_else(|at| {
            self.tracks.insert(at, TrackLog { horizon, level, ..TrackLog::default() });
            self.learners.models.insert(at, ModelState::default());
            at
        })
    }

    /// The latest origin, or `i64::MIN`.
    pub fn latest(&self, delay: Delay) -> i64 {
        self.tracks.iter().filter_map(|log| Some(log.rounds.last()?.origin(delay))).max().unwrap_or(i64::MIN)
    }

    pub fn has_open_rounds(&self) -> bool {
        self.tracks.iter().any(|log| log.settled < log.rounds.len())
    }

    /// Frees the numbers that no round refers to.
    pub fn compact(&mut self) {
        let old = std::mem::take(&mut self.values);
        for round in self.tracks.iter_mut().flat_map(|log| &mut log.rounds) {
            *round = self.values.adopt(round, &old);
        }
    }

    /// Applies `change` to every time.
    pub fn map_times(&mut self, change: impl Fn(&mut i64) + Copy) {
        let Learners { models, shared } = &mut self.learners;
        for log in &mut self.tracks {
            log.rounds
                .iter_mut()
                .flat_map(|own| [&mut own.cutoff, &mut own.time, &mut own.due])
                .for_each(change);
            log.blanks.iter_mut().for_each(change);
            log.expired.iter_mut().flat_map(|(first, last)| [first, last]).for_each(change);
        }
        shared.models.iter_mut().flat_map(|model| &mut model.history.cutoffs).for_each(change);
        let cases = shared.models.iter_mut().flat_map(|model| &mut model.history.pending);
        let pending = models.iter_mut().flat_map(|model| &mut model.pending).chain(cases);
        pending.flat_map(|own| [&mut own.cutoff, &mut own.time, &mut own.due]).for_each(change);
        shared.pools.map_times(change);
    }
}
