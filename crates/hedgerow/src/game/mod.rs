//! Zero-sum matrix games, solved with a certificate. `docs/solve.md` describes the methods.
//!
//! ```
//! use hedgerow::game::{Game, Options, solve};
//!
//! let game = Game::dense(2, 2, &[3.0, -1.0, -2.0, 1.0][..])?;
//! let solution = solve(&game, Options::default(), &Default::default())?;
//! assert!((solution.value - 1.0 / 7.0).abs() < 1e-15 && solution.upper - solution.lower < 1e-15);
//! # Ok::<(), hedgerow::Error>(())
//! ```

mod auto;
mod basis;
mod certificate;
mod entropy;
mod halpern;
mod hedge;
mod incumbent;
mod matrix;
mod operator;
mod regret_matching;
mod simplex;
mod small;
mod tableau;
mod working_set;

pub use certificate::{Certificate, certify};
pub use entropy::MOST_PAYOFFS_FOR_ENTROPY;
pub use incumbent::Step;
pub use matrix::{Game, MOST_STRATEGIES};

use crate::{Error, Monitor, Result};
use incumbent::Incumbent;
use serde::Serialize;

/// How to solve a game.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// No-regret dynamics find the strategies in use, and pivots finish.
    #[default]
    Auto,
    /// Hedge plays against best responses, as in the proof of the minimax theorem. It needs about `1/ε²` rounds.
    Hedge,
}

/// Which equilibrium to give, where there are several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Select {
    /// The first that is found, which may depend on the order of the strategies.
    #[default]
    Any,
    /// The one of greatest entropy, which is unique.
    MaxEntropy,
}

/// What to ask of [`solve`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// The method.
    pub method: Method,
    /// The largest `upper − lower` to accept, as a share of the payoffs' range. Without one, `Auto` reaches 1e-9
    /// and goes on to rounding error where pivots can, and `Hedge` reaches 0.01.
    pub tolerance: Option<f64>,
    /// The equilibrium. [`Solution::select`] says whether it was found.
    pub select: Select,
    #[doc(hidden)]
    pub _rest: crate::rest::Rest,
}

/// Why the solver stopped. The bounds hold in every case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// The gap is within the tolerance.
    Solved,
    /// The monitor asked it to.
    Stopped,
    /// The gap no longer shrank.
    Stalled,
}

/// Two strategies, and what they prove about the value.
#[derive(Clone, Debug, Serialize)]
pub struct Solution {
    /// The middle of the bounds.
    pub value: f64,
    /// The value is at least this.
    pub lower: f64,
    /// The value is at most this.
    pub upper: f64,
    /// `upper − lower`, as a share of the payoffs' range.
    pub gap: f64,
    /// The gap that was aimed at.
    pub tolerance: f64,
    /// Why the solver stopped.
    pub status: Status,
    /// Which equilibrium this is. It is any one where that of greatest entropy could not be found: the game was too large,
    /// time ran out, or strategies differ by little more than rounding.
    pub select: Select,
    /// A probability for each row.
    pub row_strategy: Vec<f64>,
    /// A probability for each column.
    pub column_strategy: Vec<f64>,
    /// Each row's expected entry against the column strategy.
    pub row_payoffs: Vec<f64>,
    /// Each column's expected entry against the row strategy.
    pub column_payoffs: Vec<f64>,
    /// For [`Method::Hedge`], the rounds played.
    pub rounds: Option<u64>,
    /// For [`Method::Hedge`], the gap that the regret bound promises after that many rounds.
    pub bound: Option<f64>,
    /// How the bounds closed.
    #[serde(skip)]
    pub history: Vec<Step>,
}

/// Solves a game on the current rayon thread pool. If the monitor asks to stop, the best bounds so far are returned.
///
/// # Errors
/// If the tolerance is not above 0, or Hedge is asked to choose an equilibrium.
pub fn solve(game: &Game, options: Options, monitor: &Monitor) -> Result<Solution> {
    let tolerance = options.tolerance.unwrap_or(if options.method == Method::Hedge { 0.01 } else { 1e-9 });
    if tolerance.is_nan() || tolerance <= 0.0 {
        return Err(Error::Setting(format!("`tolerance` must be above 0, not {tolerance}")));
    }
    let wants_entropy = options.select == Select::MaxEntropy;
    if wants_entropy && options.method == Method::Hedge {
        return Err(Error::Setting(
            "`method` hedge cannot choose among equilibria; leave out `select`".into(),
        ));
    }
    let aim = if wants_entropy { tolerance.min(1e-9) } else { tolerance };
    let mut best = Incumbent::new(game, aim, monitor, options.method == Method::Auto);
    let played = match options.method {
        Method::Hedge => Some(hedge::play(&mut best)),
        Method::Auto => {
            auto::solve(&mut best, options.tolerance.is_none() || wants_entropy);
            None
        }
    };
    let is_central = wants_entropy && best.is_solved() && entropy::maximise(&mut best);
    let (gap, select) = (best.gap(), if is_central { Select::MaxEntropy } else { Select::Any });
    let status = match () {
        () if gap <= tolerance && !best.cut_short => Status::Solved,
        () if monitor.stopped() => Status::Stopped,
        () => Status::Stalled,
    };
    let Incumbent { rows, columns, history, .. } = best;
    let (mut strategies, mut payoffs) = ([rows.strategy, columns.strategy], [columns.replies, rows.replies]);
    let [lower, upper] = game.bounds_in_units(rows.secures, columns.secures);
    payoffs.iter_mut().flatten().for_each(|payoff| *payoff = game.in_units(*payoff));
    if game.is_transposed() {
        strategies.reverse();
        payoffs.reverse();
    }
    let ([row_strategy, column_strategy], [row_payoffs, column_payoffs]) = (strategies, payoffs);
    let (value, (rounds, bound)) = (lower / 2.0 + upper / 2.0 + 0.0, played.unzip());
    Ok(Solution {
        value,
        lower,
        upper,
        gap,
        tolerance,
        status,
        select,
        row_strategy,
        column_strategy,
        row_payoffs,
        column_payoffs,
        rounds,
        bound,
        history,
    })
}
