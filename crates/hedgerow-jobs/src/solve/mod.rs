//! `hedgerow solve`: a zero-sum game, from a file to a certified answer.

mod market;
mod named_game;
mod nfg;
mod npy;
mod options;
mod read;
mod summary;

pub use named_game::NamedGame;
pub use options::Options;
pub use read::read;
pub use summary::Summary;

use crate::schema::contests::matching_columns;
use crate::{Input, Result};
use hedgerow::{Monitor, game};
use options::{Method, Select};
use rayon::prelude::*;

/// Reads a game and solves it.
pub fn run(input: &Input, options: &Options, monitor: &Monitor) -> Result<Summary> {
    options.common.check_files(input.path(), &[])?;
    let game = read(input, options)?;
    monitor.begin("solving", 0);
    solve(game, options, monitor)
}

/// Solves a game, and writes the report if one is wanted.
pub fn solve(named: NamedGame, options: &Options, monitor: &Monitor) -> Result<Summary> {
    let method =
        if matches!(options.method, Method::Hedge) { game::Method::Hedge } else { game::Method::Auto };
    let NamedGame { game, labels, mut warnings } = named;
    let game = if options.minimize { game.minimizing() } else { game };
    let is_tournament =
        matches!(&labels, [Some(rows), Some(columns)] if matching_columns(rows, columns).is_some());
    let wants_entropy =
        options.select.map_or(is_tournament && method == game::Method::Auto, |own| own == Select::MaxEntropy);
    let select = if wants_entropy { game::Select::MaxEntropy } else { game::Select::Any };
    let wanted = game::Options { method, select, tolerance: options.tolerance, ..Default::default() };
    let solution = game::solve(&game, wanted, monitor)?;
    if solution.select != select {
        let reason = match game.shape().0 * game.shape().1 {
            _ if monitor.stopped() => "the job was stopped",
            size if size > game::MOST_PAYOFFS_FOR_ENTROPY => "the game has over 4 million payoffs",
            _ => "some strategies differ by little more than rounding",
        };
        warnings.push(format!("this equilibrium may not be that of greatest entropy, since {reason}"));
    }
    let summary = Summary::new(solution, method, options.minimize, labels, warnings);
    options.common.finish(Vec::new(), || Ok(summary.report()))?;
    Ok(summary)
}

/// Solves games of one shape, which lie one after another, each row by row.
pub fn solve_batch(
    payoffs: &[f64],
    (rows, columns): (usize, usize),
    options: &Options,
    monitor: &Monitor,
) -> Result<Vec<Summary>> {
    let one = |(at, own): (usize, &[f64])| {
        let game = game::Game::dense(rows, columns, own);
        let game = game.map_err(|error| crate::Error::Input(format!("game {at}: {error}")))?;
        solve(game.into(), options, monitor)
    };
    payoffs.par_chunks((rows * columns).max(1)).enumerate().map(one).collect()
}
