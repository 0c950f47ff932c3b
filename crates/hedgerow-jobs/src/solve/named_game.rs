//! What every reader of games gives, and how large it may be.

use crate::Result;
use crate::error::refuse;
use hedgerow::game::{Game, MOST_STRATEGIES};

/// The most payoffs of a dense game, which take 20 GB.
const MOST_PAYOFFS: u128 = 2_500_000_000;

/// A game with the names of its strategies, where it has any.
pub struct NamedGame<'a> {
    pub(super) game: Game<'a>,
    pub(super) labels: [Option<Vec<String>>; 2],
    pub(super) warnings: Vec<String>,
}

impl<'a> From<Game<'a>> for NamedGame<'a> {
    fn from(game: Game<'a>) -> Self {
        Self { game, labels: [None, None], warnings: Vec::new() }
    }
}

/// Refuses a declared size before anything is set aside for it.
pub(super) fn check_size(name: &str, rows: u64, columns: u64, stored: u128) -> Result<(usize, usize)> {
    if rows == 0 || columns == 0 || rows.max(columns) > MOST_STRATEGIES as u64 || stored > MOST_PAYOFFS {
        refuse!(
            "{name}: it declares a game of {rows} by {columns} with {stored} payoffs; the limit is 1 to 5 million strategies a side, and 2.5 billion payoffs"
        );
    }
    Ok((rows as usize, columns as usize))
}
