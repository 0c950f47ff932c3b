//! Format 1, which is frozen and only read. The encoding is positional, so nothing here may move.

use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Deserialize)]
pub(crate) struct Combiner {
    pub settings: Settings,
    pub window: u32,
    pub clock: Option<Clock>,
    pub labels: BTreeMap<String, String>,
    pub experts: Vec<String>,
    pub series: Vec<(String, Vec<Track>)>,
    pub pools: Vec<Pool>,
}

#[derive(Deserialize)]
pub(crate) struct Settings {
    pub rule: Rule,
    pub loss: Loss,
    pub gradient: bool,
    pub learning_rate: Option<f64>,
    pub share: Option<f64>,
    pub penalty: Option<f64>,
    pub discount: Option<f64>,
    pub prior: BTreeMap<String, f64>,
    pub pool: bool,
    pub delay: Delay,
}

#[derive(Clone, Copy, Deserialize)]
pub(crate) enum Rule {
    Auto,
    Hedge,
    FixedShare,
    Mlpol,
    Mlprod,
    Mlewa,
    Boa,
    Ogd,
    Ridge,
    Leader,
    Mean,
    Median,
}

#[derive(Deserialize)]
pub(crate) enum Loss {
    Square,
    Absolute,
    Percentage,
    Pinball(f64),
    Expectile(f64),
    Log,
}

#[derive(Deserialize)]
pub(crate) enum Delay {
    Horizon(u32),
    Cutoff,
}

#[derive(Deserialize)]
pub(crate) enum Clock {
    Integer,
    Decimal,
    Calendar,
}

#[derive(Deserialize)]
pub(crate) struct Track {
    pub horizon: i32,
    pub level: Option<f64>,
    pub rounds: u64,
    pub slots: u32,
    pub experts: Vec<u32>,
    pub state: Vec<f64>,
    pub pending: Vec<PendingRound>,
    _scale: [f64; 2],
    _last: Option<(i64, i64)>,
    pub expired: Option<(i64, i64)>,
    pub blanks: Vec<i64>,
    pub score: [f64; 3],
    pub log: u32,
}

#[derive(Deserialize)]
pub(crate) struct PendingRound {
    pub number: u64,
    pub cutoff: i64,
    pub time: i64,
    pub due: i64,
    pub outcome: f64,
    _pooled: f64,
    pub reported: f64,
    pub slots: u32,
    pub round: Vec<f64>,
}

#[derive(Deserialize)]
pub(crate) struct Pool {
    _horizon: i32,
    pub level: Option<f64>,
    pub clock: i64,
    pub experts: Vec<u32>,
    /// BOA's totals, rates and variances, over the series' own forecast and then the experts.
    pub state: Vec<f64>,
}

#[derive(Deserialize)]
pub(crate) struct Log {
    pub settled: u32,
    /// The cutoff, time, combined forecast and outcome.
    pub entries: Vec<(i64, i64, f64, f64)>,
}

#[derive(Deserialize)]
pub(crate) struct Hedge {
    pub rule: Rule,
    pub tuning: Tuning,
    pub range: Option<(f64, f64)>,
    pub gains: bool,
    pub actions: Vec<String>,
    pub rounds: u64,
    pub loss: f64,
    pub seen: (f64, f64),
    pub state: Vec<f64>,
    pub totals: Vec<f64>,
}

#[derive(Deserialize)]
pub(crate) enum Tuning {
    Adaptive,
    Fixed(f64),
    Anytime,
    Doubling,
    Rounds(u64),
    Loss(f64),
    Rwm(f64),
    RwmRounds(u64),
    RwmLoss(f64),
}

#[derive(Default, Deserialize)]
pub(crate) struct Progress {
    pub latest: Option<(i64, Clock)>,
    pub sampled_loss: f64,
    pub rewind: Option<(u64, Vec<u8>)>,
}

#[derive(Deserialize)]
pub(crate) struct Bandit {
    pub arms: Vec<String>,
    pub experts: Option<u64>,
    pub range: (f64, f64),
    pub seed: u64,
    pub decisions: u64,
    pub pending: BTreeMap<u64, Decision>,
    pub state: Vec<f64>,
}

#[derive(Deserialize)]
pub(crate) struct Decision {
    pub id: u64,
    pub arm: u64,
    pub probability: f64,
    pub advice: Vec<f64>,
}
