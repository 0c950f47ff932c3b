//! The options of `simulate`.

use crate::Common;
use crate::concept::ClassOptions;
use crate::hedge::RateOptions;
use hedgerow::Loss;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Opponent {
    Spiteful,
    Coins,
    Stochastic,
    Switching,
    Bits,
    Tree,
    TreeCoins,
    Bisection,
    BisectionCoins,
}

/// The options of `hedgerow simulate`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Options {
    /// Show which learners pair with which adversaries
    #[arg(long)]
    pub list: bool,
    /// Who learns [default: hedge; soa with --class; erm against bisection]
    #[arg(long, value_name = "NAME")]
    pub(super) learner: Option<String>,
    /// Who sets the losses or labels [default: spiteful; tree with --class]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    pub(super) adversary: Option<Opponent>,
    /// Rounds in a run
    #[arg(long, value_name = "T", default_value_t = 1000, value_parser = clap::value_parser!(u64).range(1..=10_000_000_000))]
    pub(super) rounds: u64,
    /// The number of actions or experts [default: 10]
    #[arg(long, value_name = "N", conflicts_with = "class", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub(super) experts: Option<u32>,
    /// A class, as `hedgerow dimension` takes it
    #[arg(long)]
    pub(super) class: Option<PathBuf>,
    /// Average over this many runs, each with its own seed
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) runs: u32,
    /// Show each round of the first run
    #[arg(long)]
    pub(super) trace: bool,
    /// For the adversary bits: absolute or square [default: absolute]
    #[arg(long)]
    pub(super) loss: Option<Loss>,
    /// For stochastic labels: the chance that one is flipped [default: 0]
    #[arg(long, value_name = "CHANCE")]
    pub(super) noise: Option<f64>,
    #[command(flatten)]
    pub(super) rate: RateOptions,
    #[command(flatten)]
    pub(super) reading: ClassOptions,
    #[command(flatten)]
    #[allow(missing_docs)]
    pub common: Common,
}
