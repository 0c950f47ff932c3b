//! The options of `solve`.

use crate::schema::labelled::Labels;
use crate::{Common, ReadOptions};

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub(super) enum Method {
    /// No-regret dynamics find the strategies in use, and pivots finish
    #[default]
    Auto,
    /// Hedge against best responses, which needs about 1/ε² rounds
    Hedge,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub(super) enum Select {
    /// The equilibrium of greatest entropy, which is unique
    MaxEntropy,
    /// The first that is found
    Any,
}

/// The options of `hedgerow solve`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Options {
    /// Read entries as the row player's losses
    #[arg(long, alias = "minimise")]
    pub(super) minimize: bool,
    /// The largest upper − lower, as a share of the payoff range [default: 1e-9, and on to rounding error; 0.01 for hedge]
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    pub(super) tolerance: Option<f64>,
    #[arg(long, default_value = "auto", ignore_case = true, help = "How to solve it")]
    pub(super) method: Method,
    /// Which equilibrium to give [default: max-entropy where rows and columns have the same names; else any]
    #[arg(long, value_name = "WHICH", ignore_case = true)]
    pub(super) select: Option<Select>,
    /// Take a table's numbers as payoffs, even if they look like wins or a log
    #[arg(long)]
    pub(super) as_is: bool,
    /// Which sides of a table have labels [default: found from the table]
    #[arg(long, value_name = "SIDES", ignore_case = true)]
    pub(super) labels: Option<Labels>,
    #[command(flatten)]
    pub(super) read: ReadOptions,
    #[command(flatten)]
    #[allow(missing_docs)]
    pub common: Common,
}

impl Options {
    /// Whether a small game is sure to be solved in a moment.
    pub fn is_quick(&self) -> bool {
        matches!(self.method, Method::Auto) && self.select != Some(Select::MaxEntropy)
    }
}
