//! Nash averaging (Balduzzi, Tuyls, Pérolat and Graepel 2018): an agent is rated against an equilibrium.

use crate::game::{self, Game, Options, Select, Solution};
use crate::simd::dot;
use crate::{Monitor, Result};

pub(super) fn equilibrium(
    payoffs: &[f64],
    columns: usize,
    select: Select,
    monitor: &Monitor,
) -> Result<Solution> {
    let game = Game::dense(payoffs.len() / columns, columns, payoffs)?;
    let solution = game::solve(&game, Options { select, ..Options::default() }, monitor)?;
    monitor.check().map(|()| solution)
}

/// Each row's payoff against a mix of the columns.
pub(super) fn against(payoffs: &[f64], mix: &[f64]) -> Vec<f64> {
    payoffs.chunks_exact(mix.len()).map(|row| dot(row, mix)).collect()
}

/// How many decimals a number has, rounding aside.
fn decimals(value: f64) -> usize {
    let scales = (0..12).map(|count| 10f64.powi(count));
    scales.take_while(|scale| (value - (value * scale).round() / scale).abs() > 1e-14).count()
}

/// The game between groups of clones. A near clone may blur an exact tie, on which the equilibria depend, so a margin is
/// the roundest of its members', and then the least.
pub(super) fn merged(groups: &[Vec<usize>], margin: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    let (count, mut margins) = (groups.len(), vec![0.0; groups.len() * groups.len()]);
    for (row, column) in (0..count).flat_map(|row| (0..row).map(move |column| (row, column))) {
        let cells = groups[row].iter().flat_map(|&own| groups[column].iter().map(move |&other| (own, other)));
        let least = cells
            .map(|(own, other)| margin(own, other))
            .min_by(|a, b| decimals(*a).cmp(&decimals(*b)).then(a.abs().total_cmp(&b.abs())));
        margins[row * count + column] = least.unwrap_or(0.0);
        margins[column * count + row] = -margins[row * count + column];
    }
    margins
}
