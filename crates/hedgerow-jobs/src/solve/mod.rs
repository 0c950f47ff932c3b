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

use crate::{Input, Result};
use hedgerow::{Monitor, game};
use options::Method;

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
    let solution = game::solve(
        &game,
        game::Options { method, tolerance: options.tolerance, ..Default::default() },
        monitor,
    )?;
    let summary = Summary::new(solution, method, options.minimize, labels, warnings);
    options.common.finish(Vec::new(), || Ok(summary.report()))?;
    Ok(summary)
}
