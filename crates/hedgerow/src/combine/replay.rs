//! What is asked of a replay, and what comes out.

use crate::Monitor;
use crate::panel::Panel;
use crate::simd::InstructionSet;

/// How to run a replay. None of this changes a forecast.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    /// Whether to record each round's weights.
    pub weights: bool,
    /// The instruction set to use.
    pub instruction_set: InstructionSet,
    /// Where to count rounds, and to look for a request to stop.
    pub monitor: Option<&'a Monitor>,
    #[doc(hidden)]
    pub _rest: crate::rest::Rest,
}

/// How many threads a panel is worth.
pub(super) fn threads_for(panel: &Panel) -> usize {
    // Below this many forecasts, starting threads costs more than it saves.
    let alone = panel.tracks.len() == 1 || panel.outcomes.len() * panel.experts.len() < 20_000;
    if alone { 1 } else { rayon::current_num_threads() }
}

/// The forecasts that a replay issued.
#[derive(Clone, Debug, Default)]
pub struct Replay {
    /// One per round; NaN where no expert forecast.
    pub combined: Vec<f64>,
    /// If asked for: for each round, a weight per expert and then the offset.
    pub weights: Vec<f64>,
    /// With [`Settings::levels`](crate::Settings::levels): for each round, its intervals' ends from the lowest to the highest.
    /// They are NaN until its series has an error to go by.
    pub bounds: Vec<f64>,
    /// What the screen did, by track and then in the order in which it happened.
    pub notes: Vec<Note>,
}

/// Something that the screen did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Note {
    /// The track's number.
    pub track: usize,
    /// The round, unless it was issued by an earlier run.
    pub round: Option<usize>,
    /// The round's time, if the panel has times.
    pub time: i64,
    /// What was done.
    pub screened: Screened,
}

/// What the screen can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Screened {
    /// This expert's forecast was wild, so it slept.
    Forecast(usize),
    /// The outcome lay wildly far from the forecasts, so nothing was learned.
    Outcome,
    /// One of the first rounds proved to be wild, so learning began again after this one.
    Restart,
}
