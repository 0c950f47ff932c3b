//! The best strategy so far for each player. Every stage offers its results here, and the certificate judges them.

use super::certificate::{column_payoffs, greatest, least, row_payoffs};
use super::matrix::Game;
use super::small;
use crate::Monitor;
use crate::simd::dot;
use std::time::Instant;

/// A gap that is this share of the payoffs in play is taken for rounding.
pub(super) const POLISHED: f64 = 1e-13;

/// The bounds at one moment of a solve.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// Since the start.
    pub seconds: f64,
    /// The stage that was running.
    pub stage: &'static str,
    /// As [`Solution::gap`](super::Solution::gap).
    pub gap: f64,
}

/// One player's strategy.
#[derive(Clone, Default)]
pub(super) struct Side {
    pub strategy: Vec<f64>,
    /// The payoff of each of the opponent's replies, and of the best one.
    pub replies: Vec<f64>,
    pub secures: f64,
}

/// A strategy for each player.
#[derive(Clone)]
pub(super) struct Pair {
    pub rows: Side,
    pub columns: Side,
}

impl Pair {
    /// Tidies and evaluates strategies in any scale.
    pub fn new(game: &Game, [rows, columns]: [Vec<f64>; 2]) -> Self {
        let (rows, columns) = (normalised(rows), normalised(columns));
        let (against_rows, against_columns) = (column_payoffs(game, &rows), row_payoffs(game, &columns));
        Self {
            rows: Side { strategy: rows, secures: least(&against_rows), replies: against_rows },
            columns: Side {
                strategy: columns,
                secures: greatest(&against_columns),
                replies: against_columns,
            },
        }
    }

    pub fn width(&self) -> f64 {
        (self.columns.secures - self.rows.secures).max(0.0)
    }

    /// The expected payoff when both are played.
    pub fn value(&self) -> f64 {
        self.rows.strategy.iter().zip(&self.columns.replies).map(|(share, payoff)| share * payoff).sum()
    }
}

fn normalised(mut strategy: Vec<f64>) -> Vec<f64> {
    strategy
        .iter_mut()
        .for_each(|share| *share = if *share > 0.0 && share.is_finite() { *share } else { 0.0 });
    if strategy.iter().all(|&share| share == 0.0) {
        strategy.fill(1.0);
    }
    let total: f64 = strategy.iter().sum();
    strategy.iter_mut().for_each(|share| *share /= total);
    strategy
}

/// The expected size of a payoff. One huge entry widens the range, so a gap is also judged by this.
fn size_in_play(game: &Game, rows: &Side, columns: &Side) -> f64 {
    let mut sizes = vec![0.0; game.columns];
    game.for_each(|row, column, payoff| sizes[column] += rows.strategy[row] * payoff.abs());
    dot(&sizes, &columns.strategy)
}

pub(super) struct Incumbent<'a> {
    pub game: &'a Game<'a>,
    pub tolerance: f64,
    pub monitor: &'a Monitor,
    pub rows: Side,
    pub columns: Side,
    pub history: Vec<Step>,
    /// Set if a stop left the answer looser than was asked, even if within the tolerance.
    pub cut_short: bool,
    start: Instant,
}

impl<'a> Incumbent<'a> {
    /// If it `may_pivot`, a small game most often starts solved.
    pub fn new(game: &'a Game, tolerance: f64, monitor: &'a Monitor, may_pivot: bool) -> Self {
        let start = Instant::now();
        // A few strategies, evenly spaced, are enough to start from and cost next to nothing to judge.
        let spread = |count: usize| (0..count).map(|at| f64::from(at % count.div_ceil(8) == 0)).collect();
        let (stage, strategies) = match may_pivot && game.is_small() && !monitor.stopped() {
            true => ("pivots", small::solve(game)),
            false => ("start", [spread(game.rows), spread(game.columns)]),
        };
        let Pair { rows, columns } = Pair::new(game, strategies);
        let mut incumbent =
            Self { game, tolerance, monitor, rows, columns, history: Vec::new(), cut_short: false, start };
        incumbent.show(stage, incumbent.gap());
        incumbent
    }

    pub fn pair(&self) -> Pair {
        Pair { rows: self.rows.clone(), columns: self.columns.clone() }
    }

    pub fn gap(&self) -> f64 {
        let width = (self.columns.secures - self.rows.secures).abs();
        if width == 0.0 { 0.0 } else { width / self.game.range }
    }

    pub fn is_solved(&self) -> bool {
        self.gap() <= self.tolerance
    }

    /// The gap that rounding alone could cause.
    pub fn rounding(&self) -> f64 {
        POLISHED * size_in_play(self.game, &self.rows, &self.columns) / self.game.range
    }

    pub fn offer(&mut self, stage: &'static str, strategies: [Vec<f64>; 2]) -> Pair {
        let pair = Pair::new(self.game, strategies);
        if pair.rows.secures >= self.rows.secures {
            self.rows.clone_from(&pair.rows);
        }
        if pair.columns.secures <= self.columns.secures {
            self.columns.clone_from(&pair.columns);
        }
        self.show(stage, self.gap());
        pair
    }

    /// Takes other strategies in place of the best, if they too are within the tolerance, and close beside the payoffs in play.
    pub fn replace(&mut self, stage: &'static str, strategies: [Vec<f64>; 2]) -> bool {
        let pair = Pair::new(self.game, strategies);
        let mut smallest = self.game.range;
        self.game.for_each(|_, _, payoff| {
            smallest = if payoff == 0.0 { smallest } else { smallest.min(payoff.abs()) }
        });
        let size = size_in_play(self.game, &self.rows, &self.columns).max(smallest);
        let is_solved = pair.width() <= (self.tolerance * self.game.range).min(1e-6 * size);
        if is_solved {
            (self.rows, self.columns) = (pair.rows, pair.columns);
            self.show(stage, self.gap());
        }
        is_solved
    }

    /// Reports progress. A stage may give its own estimate of the gap between offers.
    pub fn show(&mut self, stage: &'static str, gap: f64) {
        let (seconds, gap) = (self.start.elapsed().as_secs_f64(), gap.min(self.gap()));
        // Steps are thinned, so that a long solve keeps a short history.
        if let [.., before, last] = self.history[..]
            && before.stage == stage
            && last.seconds < before.seconds * 1.01
        {
            self.history.pop();
        }
        self.history.push(Step { seconds, stage, gap });
        if seconds > 0.1 {
            self.monitor.begin(format!("{stage}: gap {gap:.1e}"), 0);
        }
    }
}
