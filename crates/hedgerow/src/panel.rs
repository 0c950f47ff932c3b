//! Forecasts and outcomes, sorted into tracks.

use std::ops::Range;

/// In [`Panel::columns`], an expert that has no column.
pub const ABSENT: usize = usize::MAX;

/// See [`Panel::events`].
pub type Event = [u64; 2];

/// The rounds of one learner: one series at one horizon and one quantile level.
#[derive(Clone, Debug, Default)]
pub struct Track {
    /// Its rounds in the panel, in the order in which they were issued.
    pub rounds: Range<usize>,
    /// The number of its series.
    pub series: u32,
    /// How many steps ahead it forecasts, where rounds have cutoffs; else 0.
    pub horizon: i32,
    /// Its quantile level. With one, its loss is the pinball loss at that level.
    pub level: Option<f64>,
}

/// Forecasts and outcomes, sorted into tracks. NaN stands for a missing value.
#[derive(Clone, Copy, Debug, Default)]
pub struct Panel<'a> {
    /// The experts' names. Sums are taken in this order.
    pub experts: &'a [String],
    /// Each expert's column in `values`.
    pub columns: &'a [usize],
    /// A matrix, row by row.
    pub values: &'a [f64],
    /// The length of a row.
    pub stride: usize,
    /// Each round's row; empty if round and row are the same.
    pub rows: &'a [u32],
    /// Each round's outcome.
    pub outcomes: &'a [f64],
    /// Each round's time. Without times, series cannot learn from each other, and no state can be kept.
    pub times: &'a [i64],
    /// With [`Delay::Cutoff`](crate::Delay::Cutoff), each round's cutoff; never falling within a track.
    pub cutoffs: &'a [i64],
    /// With cutoffs, the first cutoff at which each round's outcome is known. Under a horizon it may be empty, or give the
    /// time of the latest round that was issued without the outcome, if that came late, and else the round's own time.
    pub due: &'a [i64],
    /// With cutoffs, what tells apart a track's rounds of one cutoff and time, in rising order: a number for the event,
    /// and one for the class, from 1 to 2⁵³ or else 0. Empty if there are no such rounds.
    pub events: &'a [Event],
    /// In the order of their rounds, with those of a series adjacent, and the levels of a horizon adjacent and rising.
    pub tracks: &'a [Track],
}

impl<'a> Panel<'a> {
    /// The row that holds a round.
    #[inline(always)]
    pub fn row_number(&self, round: usize) -> usize {
        self.rows.get(round).map_or(round, |&row| row as usize)
    }

    #[inline(always)]
    pub(crate) fn row(&self, round: usize) -> &'a [f64] {
        &self.values[self.row_number(round) * self.stride..][..self.stride]
    }

    /// A round's forecasts, in the order of the experts.
    #[inline(always)]
    pub fn forecasts(&self, round: usize) -> impl Iterator<Item = f64> + use<'a> {
        let row = self.row(round);
        self.columns.iter().map(move |&column| cell(row, column))
    }

    /// What orders each round among those of all series: its cutoff or, with none, its time.
    #[doc(hidden)]
    pub fn origins(&self) -> &'a [i64] {
        if self.cutoffs.is_empty() { self.times } else { self.cutoffs }
    }

    pub(crate) fn event(&self, round: usize) -> Event {
        self.events.get(round).copied().unwrap_or_default()
    }

    /// What identifies a round within its track.
    pub(crate) fn identity(&self, round: usize) -> (i64, i64, Event) {
        let (cutoff, time) = self.key(round);
        (cutoff, time, self.event(round))
    }

    /// The round's cutoff and time.
    pub(crate) fn key(&self, round: usize) -> (i64, i64) {
        let at = |values: &[i64]| values.get(round).copied().unwrap_or(0);
        (at(self.cutoffs), at(self.times))
    }
}

#[inline(always)]
pub(crate) fn cell(row: &[f64], column: usize) -> f64 {
    row.get(column).copied().unwrap_or(f64::NAN)
}
