//! The options of `rank`.

use crate::schema::labelled::Labels;
use crate::{Common, ReadOptions};
use std::path::PathBuf;

/// What a table holds.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A row for each battle
    Battles,
    /// How often each row beat each column
    Counts,
    /// The share of their battles that each row won against each column
    Rates,
    /// What each row gains against each column
    Margins,
    /// Each agent's score on each task
    Scores,
}

/// What agents are ranked by.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    /// The Bradley–Terry rating
    Rating,
    /// The Nash rating
    Nash,
    /// The mean of the scaled scores
    Mean,
}

/// The options of `hedgerow rank`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Options {
    /// Write a row for each agent, as CSV or Parquet; - for standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// What to rank by [default: rating, where there are battles]
    #[arg(long, value_name = "BY", ignore_case = true)]
    pub(super) order: Option<Order>,
    /// How often to resample for the intervals [default: 1000, and fewer beyond 300 agents]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=100_000))]
    pub(super) resamples: Option<u32>,
    /// What the table holds [default: found from the table]
    #[arg(long, ignore_case = true)]
    pub(super) kind: Option<Kind>,
    /// In a log, the two columns that name the agents [default: such as model_a,model_b or left,right]
    #[arg(long, value_name = "COL,COL")]
    pub(super) sides: Vec<String>,
    /// In a log, the column that says who won, or the two with each side's points [default: such as winner]
    #[arg(long, value_name = "COL,…")]
    pub(super) winner: Vec<String>,
    /// The column that names the agent [default: the first with text]
    #[arg(long, value_name = "COL")]
    pub(super) agent: Option<String>,
    /// In a list of scores, the column that names the task [default: the only other one]
    #[arg(long, value_name = "COL")]
    pub(super) task: Option<String>,
    /// In a list of scores, the column that has them [default: such as score]
    #[arg(long, value_name = "COL")]
    pub(super) score: Option<String>,
    /// Columns to leave out
    #[arg(long, value_name = "COL,…")]
    pub(super) ignore: Vec<String>,
    /// Lower scores or points are better
    #[arg(long)]
    pub(super) minimize: bool,
    /// A matrix has a column for each agent, and not a row
    #[arg(long)]
    pub(super) transpose: bool,
    /// Which sides of a matrix have labels [default: found from the table]
    #[arg(long, value_name = "SIDES", ignore_case = true)]
    pub(super) labels: Option<Labels>,
    #[command(flatten)]
    pub(super) read: ReadOptions,
    #[command(flatten)]
    #[allow(missing_docs)]
    pub common: Common,
}
