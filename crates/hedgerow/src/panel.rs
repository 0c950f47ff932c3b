//! Forecasts and outcomes, sorted into tracks.

use crate::{Error, Result};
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

/// Names the columns of a matrix of forecasts, and says which of its rows belong to which series.
#[derive(Clone, Debug)]
pub struct Layout {
    experts: Vec<String>,
    columns: Vec<usize>,
    tracks: Vec<Track>,
}

impl Layout {
    /// `lengths` has the number of rounds of each series. Their rows follow one another.
    pub fn new(
        experts: impl IntoIterator<Item = impl Into<String>>,
        lengths: impl IntoIterator<Item = usize>,
    ) -> Self {
        let (experts, mut end): (Vec<_>, usize) = (experts.into_iter().map(Into::into).collect(), 0);
        let track = |(series, length): (u32, usize)| {
            let start = end;
            end = end.saturating_add(length);
            Track { rounds: start..end, series, ..Track::default() }
        };
        Self {
            columns: (0..experts.len()).collect(),
            experts,
            tracks: (0..).zip(lengths).map(track).collect(),
        }
    }
}

/// Forecasts and outcomes, sorted into tracks. NaN stands for a missing value.
///
/// [`Panel::new`] makes the usual kind. For cutoffs, quantiles or events, set the other fields on top of that.
///
/// ```
/// use hedgerow::combine::{Layout, Panel, replay};
///
/// let layout = Layout::new(["arima", "gbm"], [2]);
/// let panel = Panel::new(&layout, &[10.0, 14.0, 11.0, 15.0], &[10.5, f64::NAN])?;
/// assert_eq!(replay(&hedgerow::Rule::Mlpol.into(), &panel, Default::default())?.combined, [12.0, 11.0]);
/// assert!(Panel::new(&layout, &[10.0, 14.0, 11.0], &[10.5, f64::NAN]).is_err());
/// # Ok::<(), hedgerow::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Panel<'a> {
    /// The experts' names.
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
    /// `forecasts` has a row for each round, with a value for each expert, and `outcomes` has one for each round.
    ///
    /// # Errors
    /// If the sizes do not fit the layout, or two experts have one name.
    pub fn new(layout: &'a Layout, forecasts: &'a [f64], outcomes: &'a [f64]) -> Result<Self> {
        let Layout { experts, columns, tracks } = layout;
        let (rounds, stride) = (tracks.last().map_or(0, |track| track.rounds.end), experts.len());
        if stride == 0 || outcomes.len() != rounds || Some(forecasts.len()) != rounds.checked_mul(stride) {
            return Err(Error::Input(format!(
                "{} forecasts and {} outcomes do not fit {rounds} rounds of {stride} experts; give a forecast for \
                 each round and expert, and an outcome for each round, with NaN for those that are missing",
                forecasts.len(),
                outcomes.len()
            )));
        }
        let panel = Self { experts, columns, values: forecasts, stride, outcomes, tracks, ..Self::default() };
        panel.check().map(|()| panel)
    }

    /// Gives each round a time, so that series can learn from each other and a state can be kept.
    ///
    /// # Errors
    /// Unless there is one for each round, rising within each track.
    pub fn with_times(self, times: &'a [i64]) -> Result<Self> {
        let rises =
            |track: &Track| times.get(track.rounds.clone()).is_some_and(|own| own.is_sorted_by(|a, b| a < b));
        if times.len() != self.outcomes.len() || !self.tracks.iter().all(rises) {
            return Err(Error::Input(
                "there must be a time for each round, rising within each series".into(),
            ));
        }
        Ok(Self { times, ..self })
    }

    /// Checks that the fields fit together.
    ///
    /// # Errors
    /// [`Error::Input`], naming the first that does not.
    pub fn check(&self) -> Result<()> {
        let Self { experts, columns, values, stride, rows, times, cutoffs, due, events, tracks, .. } = *self;
        let (rounds, names) = (self.outcomes.len(), experts.iter().collect::<foldhash::HashSet<_>>());
        let lengths = [rows.len(), times.len(), cutoffs.len(), due.len(), events.len()];
        let needed = rows.iter().max().map_or(rounds, |&last| last as usize + 1);
        let ends = tracks.iter().flat_map(|track| [track.rounds.start, track.rounds.end]).chain([rounds]);
        let is_level = |track: &Track| track.level.is_none_or(|level| 0.0 < level && level < 1.0);
        let fault = match () {
            () if names.len() < experts.len() => "a different name for each expert",
            () if columns.len() != experts.len()
                || columns.iter().any(|&own| own >= stride && own != ABSENT && rounds > 0) =>
            {
                "a column within the stride for each expert"
            }
            () if lengths.iter().any(|&length| length != 0 && length != rounds) => {
                "as many rows, times, cutoffs, due times and events as outcomes, or none"
            }
            () if values.len() < needed.saturating_mul(stride) => "a row of values for each round",
            () if !ends.is_sorted() => "tracks that follow one another within its rounds",
            () if !tracks.iter().all(is_level) => "levels strictly between 0 and 1",
            () if !cutoffs.is_empty()
                && !tracks.iter().all(|own| cutoffs[own.rounds.clone()].is_sorted()) =>
            {
                "cutoffs that never fall within a track"
            }
            () => return Ok(()),
        };
        Err(Error::Input(format!("a panel needs {fault}")))
    }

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
