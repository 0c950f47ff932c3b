//! Everything that combining remembers between runs. Its series stay packed, and are opened a few at a time.

use super::header::Header;
use super::series::Series;
use crate::clock::Clock;
use crate::debug::brief_debug;
use crate::simd::LANES;
use crate::{Result, Settings};
use foldhash::HashMap;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// About so many packed bytes are open on a thread at a time.
const BYTES_IN_A_BATCH: usize = 1 << 16;

#[derive(Clone, Default)]
pub(super) struct Stored {
    pub name: String,
    /// The series without the latest run's changes, and those changes.
    pub committed: Vec<u8>,
    pub changes: Vec<u8>,
    /// What `committed` was before the latest run, if that is [`Run::committed`].
    pub before: Vec<u8>,
}

/// The latest run, which can be undone.
#[derive(Clone)]
pub(super) struct Run {
    pub fingerprint: Option<u64>,
    pub before: Header,
    /// Whether it changed the committed series, as when its changes were larger than those.
    pub committed: bool,
}

/// The state behind [`Combiner`](crate::Combiner) and `hedgerow combine --state`, for many series at once.
///
/// Each run gives it a panel. It forecasts the new rounds, and learns the outcomes of earlier ones, whether those are
/// among the panel's rounds or in the [`Delivery`](super::Delivery).
///
/// ```
/// use hedgerow::Rule;
/// use hedgerow::combine::state::{CombinerState, Delivery, Outcome};
/// use hedgerow::combine::{Layout, Panel};
///
/// let series = ["north".to_string(), "south".to_string()];
/// let layout = Layout::new(["arima", "gbm"], [1, 1]);
/// let mut state = CombinerState::new(Rule::Mlpol)?;
///
/// let monday = Panel::new(&layout, &[10.0, 14.0, 20.0, 24.0], &[f64::NAN; 2])?.with_times(&[1, 1])?;
/// let delivery = Delivery { series: &series, ..Delivery::default() };
/// assert_eq!(state.advance(&monday, delivery, Default::default())?.replay.combined, [12.0, 22.0]);
///
/// let tuesday = Panel::new(&layout, &[11.0, 15.0, 21.0, 25.0], &[f64::NAN; 2])?.with_times(&[2, 2])?;
/// let outcomes = [vec![Outcome::new(1, 10.5)], vec![Outcome::new(1, 24.5)]];
/// let delivery = Delivery { outcomes: &outcomes, ..delivery };
/// assert_eq!(state.advance(&tuesday, delivery, Default::default())?.replay.combined, [11.0, 25.0]);
/// # Ok::<(), hedgerow::Error>(())
/// ```
#[derive(Clone)]
pub struct CombinerState {
    pub(super) header: Header,
    pub(super) series: Vec<Stored>,
    pub(super) run: Option<Run>,
    pub(super) numbers: HashMap<String, usize>,
    /// Rounds that gave up waiting, and have yet to be reported.
    pub(super) expired: usize,
}

brief_debug!(CombinerState, |own| settings: own.settings(), experts: own.experts(), series: own.series.len());

impl CombinerState {
    /// A state that has seen nothing.
    ///
    /// # Errors
    /// If the settings are invalid.
    pub fn new(settings: impl Into<Settings>) -> Result<Self> {
        let settings = settings.into();
        settings.validate()?;
        Ok(Self::of(Header::new(settings), Vec::new(), None))
    }

    pub(super) fn of(header: Header, series: Vec<Stored>, run: Option<Run>) -> Self {
        let mut state = Self { header, series, run, numbers: HashMap::default(), expired: 0 };
        state.renumber();
        state
    }

    /// Drops the series that have nothing.
    pub(super) fn renumber(&mut self) {
        self.series.retain(|own| !own.committed.is_empty() || !own.changes.is_empty());
        if self.numbers.len() != self.series.len() {
            self.numbers = self.series.iter().map(|series| series.name.clone()).zip(0..).collect();
        }
    }

    /// The settings.
    pub fn settings(&self) -> &Settings {
        &self.header.settings
    }

    /// Lets the series of an `auto` state learn from each other from now on.
    pub fn start_pooling(&mut self) {
        self.header.settings.no_pool = false;
    }

    /// Puts intervals around the forecasts of a state that had none.
    pub fn start_intervals(&mut self, levels: &[f64]) {
        if self.header.settings.levels.is_empty() {
            self.header.settings.levels = levels.into();
        }
    }

    /// Every expert that was ever admitted.
    pub fn experts(&self) -> &[String] {
        &self.header.experts
    }

    /// Adds the experts that are new.
    pub fn admit<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        self.header.admit(names);
    }

    /// What times mean, once that is known.
    pub fn clock(&self) -> Option<Clock> {
        self.header.clock
    }

    /// How many recent rounds of each track are remembered.
    pub fn window(&self) -> u32 {
        self.header.window
    }

    /// Changes the window. Rounds also wait that long for their outcomes, and never less than 500 rounds.
    pub fn set_window(&mut self, window: u32) {
        self.header.window = window.max(1);
    }

    /// Text that the caller keeps with the state, such as the names of columns.
    pub fn labels(&self) -> &BTreeMap<String, String> {
        &self.header.labels
    }

    /// As [`Self::labels`].
    pub fn labels_mut(&mut self) -> &mut BTreeMap<String, String> {
        &mut self.header.labels
    }

    /// The names of the series, in the order in which they joined.
    pub fn series(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.series.iter().map(|series| &*series.name)
    }

    /// The latest cutoff of any series or, under a horizon, the latest time.
    pub fn latest_origin(&self) -> Option<i64> {
        self.header.record.origins.last().copied()
    }

    /// Whether a series has been forecast.
    pub fn has_series(&self, name: &str) -> bool {
        self.numbers.contains_key(name)
    }

    /// The longest horizon of a series, unless that is new.
    pub fn longest_horizon(&self, series: &str) -> Option<i32> {
        let Stored { committed, changes, .. } = &self.series[*self.numbers.get(series)?];
        Series::horizons_in(committed).chain(Series::horizons_in(changes)).max()
    }
}

/// Does `work` on batches of series, on threads. It gets the number of a batch's first. `extra` is how many bytes a
/// series will gain. The batches do not depend on the threads, so neither do sums over them.
pub(super) fn in_batches<T: Send>(
    mut series: &mut [Stored],
    extra: impl Fn(usize) -> usize,
    work: impl Fn(usize, &mut [Stored]) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let (mut batches, mut first) = (Vec::new(), 0);
    while !series.is_empty() {
        let mut bytes = 0;
        let fits = |(at, own): &(usize, &Stored)| {
            bytes += own.committed.len() + own.changes.len() + extra(first + at);
            bytes < BYTES_IN_A_BATCH
        };
        let count = (series.iter().enumerate().take_while(fits).count() + 1)
            .next_multiple_of(LANES)
            .min(series.len());
        batches.push((first, series.split_off_mut(..count).unwrap_or_default()));
        first += count;
    }
    match batches.len() {
        1 => batches.into_iter().map(|(first, batch)| work(first, batch)).collect(),
        _ => batches.into_par_iter().with_max_len(1).map(|(first, batch)| work(first, batch)).collect(),
    }
}
