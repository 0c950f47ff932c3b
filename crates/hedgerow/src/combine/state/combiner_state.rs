//! Everything that combining remembers between runs: tracks by name, and a window of what was issued.

use super::track::{Log, Score, TrackState};
use crate::clock::Clock;
use crate::combine::kernel::ModelState;
use crate::combine::shared::{Pools, SharedState};
use crate::panel::Track;
use crate::{Result, Settings};
use foldhash::HashMap;
use std::collections::BTreeMap;

/// How many recent rounds of each track are remembered, unless [`CombinerState::set_window`] says otherwise.
pub const DEFAULT_WINDOW: u32 = 64;

#[derive(Clone)]
pub(super) struct Series {
    pub name: String,
    pub tracks: Vec<TrackState>,
    pub shared: SharedState,
}

/// The state behind [`Combiner`](crate::Combiner) and `hedgerow combine --state`, for many series at once.
#[derive(Clone)]
pub struct CombinerState {
    pub(super) settings: Settings,
    pub(super) window: u32,
    pub(super) clock: Option<Clock>,
    pub(super) labels: BTreeMap<String, String>,
    /// In the order in which they joined, and by name among those that joined together.
    pub(super) experts: Vec<String>,
    pub(super) series: Vec<Series>,
    pub(super) pools: Pools,
    pub(super) logs: Vec<Log>,
    /// The latest run's fingerprint and, encoded, all but the logs as it was before that run; or empty.
    pub(super) rewind: Vec<u8>,
    pub(super) series_numbers: HashMap<String, usize>,
}

impl CombinerState {
    /// A state that has seen nothing.
    ///
    /// # Errors
    /// If the settings are invalid.
    pub fn new(settings: Settings) -> Result<Self> {
        settings.validate()?;
        let (clock, labels, experts, series, pools, logs, rewind, series_numbers) = Default::default();
        Ok(Self {
            settings,
            window: DEFAULT_WINDOW,
            clock,
            labels,
            experts,
            series,
            pools,
            logs,
            rewind,
            series_numbers,
        })
    }

    /// The settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Lets the series of an `auto` state learn from each other from now on.
    pub fn start_pooling(&mut self) {
        self.settings.no_pool = false;
        self.series.iter_mut().for_each(|series| series.shared.pools = Pools::default());
    }

    /// Puts intervals around the forecasts of a state that had none.
    pub fn start_intervals(&mut self, levels: &[f64]) {
        if self.settings.levels.is_empty() {
            self.settings.levels = levels.into();
        }
    }

    /// Every expert that was ever admitted.
    pub fn experts(&self) -> &[String] {
        &self.experts
    }

    /// What times mean, once that is known.
    pub fn clock(&self) -> Option<Clock> {
        self.clock
    }

    /// Records what times mean.
    pub fn set_clock(&mut self, clock: Clock) {
        self.clock = Some(clock);
    }

    /// How many recent rounds of each track are remembered.
    pub fn window(&self) -> u32 {
        self.window
    }

    /// Changes the window. Rounds also wait that long for their outcomes, and never less than 500 rounds.
    pub fn set_window(&mut self, window: u32) {
        self.window = window.max(1);
    }

    /// Text that the caller keeps with the state, such as the names of columns.
    pub fn labels(&self) -> &BTreeMap<String, String> {
        &self.labels
    }

    /// As [`Self::labels`].
    pub fn labels_mut(&mut self) -> &mut BTreeMap<String, String> {
        &mut self.labels
    }

    /// The names of the series, in the order in which they joined.
    pub fn series(&self) -> impl Iterator<Item = &str> {
        self.series.iter().map(|series| &*series.name)
    }

    /// The horizon and level of each track of a series; nothing if the series is new.
    pub fn tracks_of(&self, series: &str) -> impl Iterator<Item = (i32, Option<f64>)> {
        self.track_states(series).iter().map(|kept| (kept.horizon, kept.level))
    }

    pub(super) fn track_states(&self, series: &str) -> &[TrackState] {
        self.series_numbers.get(series).map_or(&[], |&number| &self.series[number].tracks)
    }

    /// The time of the latest round of a series' first track.
    pub(in crate::combine) fn last_time(&self, series: &str) -> Option<i64> {
        Some(self.track_states(series).first()?.last?.1)
    }

    /// For changes that no run could repeat.
    pub(in crate::combine) fn forget_run(&mut self) {
        self.rewind = Vec::new();
    }

    /// Adds the experts that are new. Panels must then list [`Self::experts`].
    pub fn admit<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        let known: foldhash::HashSet<&str> = self.experts.iter().map(String::as_str).collect();
        let new: std::collections::BTreeSet<&str> =
            names.into_iter().filter(|name| !known.contains(name)).collect();
        self.experts.extend(new.into_iter().map(str::to_owned));
    }

    /// The places of a track's series and state, which are created if new.
    pub(super) fn open(&mut self, name: &str, track: &Track) -> (usize, usize) {
        let series = self.series_numbers.get(name).copied().unwrap_or_else(|| {
            self.series_numbers.insert(name.to_owned(), self.series.len());
            self.series.push(Series {
                name: name.to_owned(),
                tracks: Vec::new(),
                shared: SharedState::default(),
            });
            self.series.len() - 1
        });
        let (states, &Track { horizon, level, .. }) = (&mut self.series[series].tracks, track);
        let kept = states.iter().position(|kept| (kept.horizon, kept.level) == (horizon, level));
        let kept = kept.unwrap_or_else(|| {
            let (model, score, log) = (ModelState::default(), Score::default(), self.logs.len() as u32);
            states.reserve_exact(1);
            states.push(TrackState {
                horizon,
                level,
                model,
                last: None,
                expired: None,
                blanks: Vec::new(),
                score,
                log,
            });
            self.logs.push(Log::default());
            states.len() - 1
        });
        (series, kept)
    }
}
