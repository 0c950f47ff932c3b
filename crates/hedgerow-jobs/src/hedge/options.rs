//! The options of `hedge`.

use crate::job::parse_range;
use crate::time::DateOrder;
use crate::{Common, ReadOptions, Result};
use hedgerow::Rule;
use hedgerow::allocate::{HedgeSettings, Tuning};
use std::path::PathBuf;

/// How Hedge's rate is set.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct RateOptions {
    /// adaptive, anytime, doubling, rounds:T, loss:L, rwm:EPS, rwm-rounds:T or rwm-loss:L [default: adaptive]
    #[arg(long)]
    tuning: Option<Tuning>,
    /// A fixed rate, per unit of loss
    #[arg(long, value_name = "RATE", conflicts_with = "tuning", allow_negative_numbers = true)]
    learning_rate: Option<f64>,
}

impl RateOptions {
    pub(crate) fn tuning(&self) -> Option<Tuning> {
        self.learning_rate.map(Tuning::Fixed).or(self.tuning)
    }
}

/// The options that shape learning.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct LearningOptions {
    /// hedge, fixed-share, mlpol, mlprod, mlewa, boa, leader or mean [default: hedge]
    #[arg(long)]
    rule: Option<Rule>,
    #[command(flatten)]
    rate: RateOptions,
    /// What every value lies within [default: none, or 0,1 for a tuning that needs one]
    #[arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true, value_parser = parse_range)]
    range: Option<(f64, f64)>,
    /// The values are gains, of which more is better. They must add up, as returns that compound do not
    #[arg(long)]
    gains: bool,
}

impl LearningOptions {
    /// The settings that these options ask for, on top of `base`.
    pub fn settings(&self, base: HedgeSettings) -> Result<HedgeSettings> {
        Ok(HedgeSettings {
            rule: self.rule.unwrap_or(base.rule),
            tuning: self.rate.tuning().unwrap_or(base.tuning),
            range: self.range.or(base.range),
            gains: base.gains || self.gains,
            ..base
        })
    }
}

/// The options of `hedgerow hedge`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Options {
    #[command(flatten)]
    pub(super) learning: LearningOptions,
    /// Also draw one action in each round, by --seed
    #[arg(long)]
    pub(super) sample: bool,
    /// Orders the rounds [default: time, ds, date or round; else file order]
    #[arg(long, value_name = "COL")]
    pub(super) time: Option<String>,
    /// Columns that are not actions
    #[arg(long, value_name = "COL,…")]
    pub(super) ignore: Vec<String>,
    /// How to read dates such as 01/02/2024
    #[arg(long, value_name = "ORDER", ignore_case = true)]
    pub(super) dates: Option<DateOrder>,
    /// Write each round's allocation, made before its values were seen
    #[arg(long, short = 'o', visible_alias = "output", value_name = "FILE")]
    pub weights: Option<PathBuf>,
    /// Continue from this file if it exists, and save to it
    #[arg(long, value_name = "FILE")]
    pub(super) state: Option<PathBuf>,
    #[command(flatten)]
    pub(super) read: ReadOptions,
    #[command(flatten)]
    #[allow(missing_docs)]
    pub common: Common,
}
