//! A track on its way through a run.

use super::model_state::ModelState;
use crate::combine::timing::{PendingRound, Schedule};
use std::ops::Range;

/// What was decided about a track before its run.
pub(crate) struct Plan {
    pub schedule: Schedule,
    /// Rounds from earlier runs that this one learns. One that is set aside loses its outcome.
    pub carried: Vec<PendingRound>,
    /// As [`ModelState::experts`].
    pub experts: Vec<u32>,
    pub slots: usize,
}

/// A track with its plan, its memory and the place for its results.
pub(crate) struct TrackRun<'a> {
    pub track: usize,
    pub is_quantile: bool,
    pub rounds: Range<usize>,
    pub plan: Plan,
    pub model: Option<&'a mut ModelState>,
    pub combined: &'a mut [f64],
    pub weights: &'a mut [f64],
}

impl TrackRun<'_> {
    /// Tracks of one kind can share a vector.
    pub fn kind(&self) -> (bool, &Schedule) {
        (self.is_quantile, &self.plan.schedule)
    }
}
