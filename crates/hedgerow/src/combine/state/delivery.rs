//! The names and the outcomes that come with a run's panel.

use super::outcome::Outcome;
use crate::combine::shared::by_series::lines_up;
use crate::panel::Panel;
use crate::{Error, Result, Settings};

/// What a run brings besides its panel.
#[derive(Clone, Copy, Debug, Default)]
pub struct Delivery<'a> {
    /// The names of the panel's series, and then of any others that have outcomes.
    pub series: &'a [String],
    /// For each of those, the outcomes of earlier rounds, sorted by time and event. The list may end early.
    pub outcomes: &'a [Vec<Outcome>],
    /// Whether an outcome stays as it was learned, since the panel has the version to learn.
    pub keeps_outcomes: bool,
    /// Whether time may leap ahead.
    pub allows_jump: bool,
    #[doc(hidden)]
    pub _rest: crate::rest::Rest,
}

impl Delivery<'_> {
    pub(super) fn check(&self, panel: &Panel, settings: &Settings) -> Result<()> {
        let refuse = |message: &str| Err(Error::Input(message.into()));
        if panel.times.len() != panel.outcomes.len() || !lines_up(settings.delay, panel) {
            return refuse("a state needs a time for every round, rising within each track");
        }
        let names: foldhash::HashSet<_> = self.series.iter().collect();
        let is_named = panel.tracks.iter().all(|track| (track.series as usize) < self.series.len());
        if !is_named || names.len() < self.series.len() || self.outcomes.len() > self.series.len() {
            return refuse("a delivery needs a different name for each series that has rounds or outcomes");
        }
        if !self.outcomes.iter().all(|own| own.is_sorted_by_key(|outcome| (outcome.time, outcome.event[0]))) {
            return refuse("a series' outcomes must be sorted by time and event");
        }
        self.outcomes.iter().flatten().try_for_each(|Outcome { value, .. }| {
            let fault = settings.check_outcome(*value);
            fault.map_err(|fault| Error::Input(format!("the outcome {value:?} {fault}")))
        })
    }
}
