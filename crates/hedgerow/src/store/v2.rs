//! Format 2, which is read and written. The encoding is positional, so any change here is a new format.
//!
//! Rules, losses and tunings go by the names that users type, and a learner's numbers by the names of their parts,
//! so those can grow without one.

use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::BTreeMap;

/// What a list of a learner's numbers holds.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Parts {
    /// The rule's own version, which rises whenever its parts or their meaning change.
    pub version: u32,
    pub parts: Vec<Part>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Part {
    pub name: String,
    pub width: Width,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Width {
    Fixed(u8),
    Experts,
    Square,
}

/// All of a combiner but its series, whose layout is in `combine/state/packed.rs`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Header<'a> {
    pub settings: Settings<'a>,
    pub window: u32,
    pub clock: Option<Clock>,
    pub labels: Cow<'a, BTreeMap<String, String>>,
    pub experts: Cow<'a, [String]>,
    pub has_quantiles: bool,
    /// These two are packed as a series' own pools are.
    pub pools: Vec<u8>,
    pub ahead: Vec<u8>,
    pub quiet_before: i64,
    pub earlier: Tally,
    pub by_time: Vec<(i64, Tally)>,
    pub heard: Cow<'a, [i64]>,
    pub origins: Cow<'a, [i64]>,
}

/// For points and for quantiles: the rounds, and the summed losses of the combined forecast and of the mean. Then for
/// each level: itself, its forecasts, and the outcomes below them.
#[derive(Serialize, Deserialize)]
pub(crate) struct Tally(pub [[f64; 3]; 2], pub Vec<[f64; 3]>);

/// What the numbers of a combiner's learners are.
#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Layout {
    /// Of a track's state and of a pending round: for point forecasts, and then for quantiles if theirs differ.
    pub tracks: Vec<[Parts; 2]>,
    /// Of a series' state and of a pending case, for each kind of learner.
    pub series: Vec<(u8, [Parts; 2])>,
}

/// A combiner's latest run.
#[derive(Serialize, Deserialize)]
pub(crate) struct Run<'a> {
    pub fingerprint: Option<u64>,
    pub before: Header<'a>,
    pub committed: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Settings<'a> {
    pub rule: String,
    pub loss: String,
    pub gradient: bool,
    pub learning_rate: Option<f64>,
    pub share: Option<f64>,
    pub penalty: Option<f64>,
    pub discount: Option<f64>,
    pub prior: Cow<'a, BTreeMap<String, f64>>,
    pub pool: bool,
    pub levels: Vec<f64>,
    pub classes: bool,
    /// `None` where rounds have cutoffs.
    pub horizon: Option<u32>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Clock {
    Integer,
    Decimal,
    /// With or without a zone.
    Calendar,
    Local,
    Zoned,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RuleState {
    pub parts: Parts,
    pub values: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Hedge<'a> {
    pub rule: String,
    pub tuning: String,
    pub range: Option<(f64, f64)>,
    pub gains: bool,
    pub actions: Cow<'a, [String]>,
    pub rounds: u64,
    pub loss: f64,
    pub seen: (f64, f64),
    pub state: RuleState,
    pub totals: Cow<'a, [f64]>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Progress<'a> {
    pub latest: Option<(i64, Clock)>,
    pub sampled_loss: f64,
    /// The latest run's fingerprint, and a whole state file from before that run.
    pub rewind: Option<(u64, Cow<'a, [u8]>)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Bandit<'a> {
    pub arms: Cow<'a, [String]>,
    pub experts: Option<u64>,
    pub range: (f64, f64),
    pub seed: u64,
    pub decisions: u64,
    pub pending: Vec<Decision<'a>>,
    pub state: RuleState,
}

/// A bandit's second section. Without it, the bandit is EXP3 or EXP4 and has its first arms.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Arms {
    pub retired: Vec<bool>,
    pub has_changed: bool,
    /// For the default method: each arm's record, and the longest recent delay.
    pub records: Option<(Vec<Arm>, Option<f64>)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Arm {
    pub count: u64,
    pub sum: f64,
    pub squares: f64,
    pub sums: Vec<[f64; 2]>,
    pub promise: f64,
    pub waiting: Vec<(u64, Option<f64>)>,
    pub since: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Decision<'a> {
    pub id: u64,
    pub arm: u64,
    pub probability: f64,
    pub advice: Cow<'a, [f64]>,
}

impl From<crate::clock::Clock> for Clock {
    fn from(clock: crate::clock::Clock) -> Self {
        match clock {
            crate::clock::Clock::Integer => Self::Integer,
            crate::clock::Clock::Decimal => Self::Decimal,
            crate::clock::Clock::Calendar { zoned: None } => Self::Calendar,
            crate::clock::Clock::Calendar { zoned: Some(false) } => Self::Local,
            crate::clock::Clock::Calendar { zoned: Some(true) } => Self::Zoned,
        }
    }
}

impl From<Clock> for crate::clock::Clock {
    fn from(clock: Clock) -> Self {
        match clock {
            Clock::Integer => Self::Integer,
            Clock::Decimal => Self::Decimal,
            Clock::Calendar => Self::Calendar { zoned: None },
            Clock::Local => Self::Calendar { zoned: Some(false) },
            Clock::Zoned => Self::Calendar { zoned: Some(true) },
        }
    }
}
