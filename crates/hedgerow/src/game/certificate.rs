//! What a pair of strategies proves. This works on the whole input in double precision, and uses nothing of the solver.

use super::matrix::{Compressed, Entries, Game};
use crate::simd::*;
use crate::{Error, Result};

/// Bounds on a game's value, exact but for the rounding of one sum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Certificate {
    /// What the maximising player's strategy secures against every reply.
    pub lower: f64,
    /// What the minimising player's strategy concedes at most.
    pub upper: f64,
}

/// The bounds that two strategies prove, wherever they came from.
///
/// # Errors
/// If a strategy has the wrong length, a negative entry, or a sum that is not 1.
pub fn certify(game: &Game, row_strategy: &[f64], column_strategy: &[f64]) -> Result<Certificate> {
    let fits = |strategy: &[f64], length| {
        strategy.len() == length
            && strategy.iter().all(|&share| share >= 0.0)
            && (strategy.iter().sum::<f64>() - 1.0).abs() < 1e-9
    };
    if !fits(row_strategy, game.shape().0) || !fits(column_strategy, game.shape().1) {
        return Err(Error::Input(
            "a strategy needs a probability for each row or column, and they must sum to 1".into(),
        ));
    }
    let (rows, columns) =
        if game.is_transposed() { (column_strategy, row_strategy) } else { (row_strategy, column_strategy) };
    let [lower, upper] =
        game.bounds_in_units(least(&column_payoffs(game, rows)), greatest(&row_payoffs(game, columns)));
    Ok(Certificate { lower, upper })
}

pub(super) fn least(values: &[f64]) -> f64 {
    -signed_peak(values, -1.0)
}

pub(super) fn greatest(values: &[f64]) -> f64 {
    signed_peak(values, 1.0)
}

fn signed_peak(values: &[f64], sign: f64) -> f64 {
    let (blocks, rest) = values.as_chunks::<LANES>();
    let peak = vectorised!(simd => {
        let mut peak = Vector::splat(simd, f64::MIN);
        for block in blocks {
            peak = peak.max(Vector::load_array_ref(simd, block) * sign);
        }
        peak.reduce_max()
    });
    rest.iter().fold(peak, |peak, value| peak.max(value * sign))
}

fn sparse_payoffs(lines: &Compressed, count: usize, strategy: &[f64], sign: f64) -> Vec<f64> {
    (0..count)
        .map(|line| sign * lines.line(line).map(|(index, value)| value * strategy[index]).sum::<f64>())
        .collect()
}

/// The inner payoff of each stored column against a mix of rows.
pub(super) fn column_payoffs(game: &Game, strategy: &[f64]) -> Vec<f64> {
    let values = match &game.entries {
        Entries::Dense(values) => values,
        Entries::Sparse(_, by_columns) => {
            return sparse_payoffs(by_columns, game.columns, strategy, game.sign);
        }
    };
    let (mut payoffs, shift) = (vec![0.0; game.columns], game.shift);
    vectorised!(_ => {
        for (row, &share) in values.chunks_exact(game.columns).zip(strategy) {
            if share > 0.0 {
                let share = share * game.sign;
                for (payoff, entry) in payoffs.iter_mut().zip(row) {
                    *payoff += (entry - shift) * share;
                }
            }
        }
    });
    payoffs
}

/// The inner payoff of each stored row against a mix of columns.
pub(super) fn row_payoffs(game: &Game, strategy: &[f64]) -> Vec<f64> {
    let values = match &game.entries {
        Entries::Dense(values) => values,
        Entries::Sparse(by_rows, _) => return sparse_payoffs(by_rows, game.rows, strategy, game.sign),
    };
    let (blocks, rest) = strategy.as_chunks::<LANES>();
    // Blocks of columns that are never played need not be fetched.
    let used: Vec<_> =
        (0..blocks.len()).filter(|&block| blocks[block].iter().any(|&share| share > 0.0)).collect();
    let mut payoffs = vec![0.0; game.rows];
    vectorised!(simd => {
        for (payoff, row) in payoffs.iter_mut().zip(values.chunks_exact(game.columns)) {
            let (entries, last) = row.as_chunks::<LANES>();
            let mut total = Vector::splat(simd, 0.0);
            for &block in &used {
                total += (Vector::load_array_ref(simd, &entries[block]) - game.shift) * Vector::load_array_ref(simd, &blocks[block]);
            }
            let last: f64 = last.iter().zip(rest).map(|(entry, share)| (entry - game.shift) * share).sum();
            *payoff = game.sign * (total.reduce_sum() + last);
        }
    });
    payoffs
}
