//! `hedgerow solve`: a zero-sum game, from a file to a certified answer.

mod market;
mod nfg;
mod npy;
mod read;
mod summary;

pub use read::{NamedGame, read};
pub use summary::Summary;

use crate::labelled::Labels;
use crate::{Common, Input, ReadOptions, Result};
use hedgerow::{Monitor, game};

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Method {
    /// No-regret dynamics find the strategies in use, and pivots finish
    #[default]
    Auto,
    /// Hedge against best responses, which needs about 1/ε² rounds
    Hedge,
}

/// The options of `hedgerow solve`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Options {
    /// Read entries as the row player's losses
    #[arg(long, alias = "minimise")]
    minimize: bool,
    /// The largest upper − lower, as a share of the payoff range [default: 1e-9, and on to rounding error; 0.01 for hedge]
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    tolerance: Option<f64>,
    #[arg(long, default_value = "auto", ignore_case = true, help = "How to solve it")]
    method: Method,
    /// Which sides of a table have labels [default: found from the table]
    #[arg(long, value_name = "SIDES", ignore_case = true)]
    labels: Option<Labels>,
    #[command(flatten)]
    read: ReadOptions,
    #[command(flatten)]
    #[allow(missing_docs)]
    pub common: Common,
}

impl Options {
    /// Whether a small game is sure to be solved in a moment.
    pub fn is_quick(&self) -> bool {
        matches!(self.method, Method::Auto)
    }
}

/// Reads a game and solves it.
pub fn run(input: &Input, options: &Options, monitor: &Monitor) -> Result<Summary> {
    options.common.check_files(input.path(), &[])?;
    solve(read(input, options)?, options, monitor)
}

/// Solves a game, and writes the report if one is wanted.
pub fn solve(named: NamedGame, options: &Options, monitor: &Monitor) -> Result<Summary> {
    let method =
        if matches!(options.method, Method::Hedge) { game::Method::Hedge } else { game::Method::Auto };
    let NamedGame { game, labels, warnings } = named;
    let game = if options.minimize { game.minimizing() } else { game };
    monitor.begin("solving", 0);
    let solution = game::solve(&game, game::Options { method, tolerance: options.tolerance }, monitor)?;
    let summary = Summary::new(solution, method, options.minimize, labels, warnings);
    options.common.finish(Vec::new(), || Ok(summary.report()), None)?;
    Ok(summary)
}
