//! Format 2, which is read and written. The encoding is positional, so any change here is a new format.
//!
//! Rules, losses and tunings go by the names that users type, and a learner's numbers by the names of their parts,
//! so those can grow without one.

pub(crate) use super::floats::Floats;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::BTreeMap;

/// What a list of a learner's numbers holds.
#[derive(Clone, Serialize, Deserialize)]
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

#[derive(Serialize, Deserialize)]
pub(crate) struct Combiner<'a> {
    pub settings: Settings<'a>,
    /// Of a track's state and of a pending round: for point forecasts, and then for quantiles if theirs differ.
    pub parts: Vec<[Parts; 2]>,
    /// Of a series' state and of a pending case, for each kind of learner that some series has.
    pub series_parts: Vec<(u8, [Parts; 2])>,
    pub window: u32,
    pub clock: Option<Clock>,
    pub labels: Cow<'a, BTreeMap<String, String>>,
    pub experts: Cow<'a, [String]>,
    pub series: Vec<Series<'a>>,
    pub pools: Vec<Pool<'a>>,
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
pub(crate) struct Series<'a> {
    pub name: Cow<'a, str>,
    pub tracks: Vec<Track<'a>>,
    pub models: Vec<SeriesModel<'a>>,
    pub pools: Vec<Pool<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Track<'a> {
    pub horizon: i32,
    pub level: Option<f64>,
    pub model: Model<'a>,
    pub last: Option<(i64, i64, [u64; 2])>,
    pub expired: Option<(i64, i64)>,
    pub blanks: Cow<'a, [i64]>,
    /// The rounds scored, and the summed losses of the combined forecast and of the mean.
    pub score: [f64; 3],
    pub log: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Model<'a> {
    pub rounds: u64,
    pub slots: u32,
    pub experts: Cow<'a, [u32]>,
    pub state: Floats<'a>,
    pub pending: Vec<PendingRound<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct PendingRound<'a> {
    pub number: u64,
    pub cutoff: i64,
    pub time: i64,
    pub event: [u64; 2],
    pub due: i64,
    pub outcome: f64,
    pub reported: f64,
    pub slots: u32,
    pub round: Floats<'a>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SeriesModel<'a> {
    pub kind: u8,
    pub level: Option<f64>,
    /// Its rounds are cases.
    pub model: Model<'a>,
    pub cutoffs: Vec<i64>,
}

/// Its sums are laid out as the version of the series' parts says.
#[derive(Serialize, Deserialize)]
pub(crate) struct Pool<'a> {
    pub kind: u8,
    pub level: Option<f64>,
    pub experts: u32,
    pub cutoff: i64,
    pub times: u64,
    pub totals: Floats<'a>,
    pub waiting: Vec<(i64, Floats<'a>)>,
    pub digests: Vec<(i64, Floats<'a>)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Log {
    pub settled: u32,
    pub entries: Vec<Issued>,
}

/// The cutoff, time, combined forecast and outcome; and the event and the intervals' ends, if there are any.
#[derive(Serialize, Deserialize)]
pub(crate) struct Issued(pub i64, pub i64, pub f64, pub f64, pub Option<Box<([u64; 2], Vec<f64>)>>);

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
