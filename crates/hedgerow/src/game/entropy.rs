//! The equilibrium of greatest entropy, which is unique.
//!
//! Some equilibrium uses every strategy that any does, and leaves each other one strictly worse (Goldman and Tucker 1956).
//! A few more solves find one. The optimal strategies are then a polytope with that point inside, on which a barrier
//! method maximises the entropy.

use super::auto;
use super::basis::{Basis, add_multiple, least_squares};
use super::incumbent::Incumbent;
use super::matrix::Game;
use crate::Monitor;
use crate::simd::dot;

/// A probability or payoff below this, where the payoffs' range is 1, is taken for 0.
const NOTHING: f64 = 1e-10;
/// The most payoffs of a game in which it is looked for.
pub const MOST_PAYOFFS_FOR_ENTROPY: usize = 4_000_000;

/// Replaces the best strategies, which must be optimal. Returns whether it could, within the tolerance.
pub(super) fn maximise(best: &mut Incumbent) -> bool {
    let (game, pair) = (best.game, best.pair());
    if game.rows * game.columns > MOST_PAYOFFS_FOR_ENTROPY {
        return false;
    }
    let all = |count: usize| (0..count).collect::<Vec<_>>();
    let (value, range) = (pair.value(), game.range.max(f64::MIN_POSITIVE));
    let block = game.block(&all(game.rows), &all(game.columns));
    let entry = |row: usize, column: usize| (block[row * game.columns + column] - value) / range;
    let rows = (0..game.rows).map(|row| (0..game.columns).map(|column| entry(row, column)).collect());
    let columns = (0..game.columns).map(|column| (0..game.rows).map(|row| -entry(row, column)).collect());
    let players =
        [rows.collect(), columns.collect()].map(|payoffs| Player { payoffs, monitor: best.monitor });
    let found = || {
        let (rows, columns) = players[0].widen(pair.rows.strategy.clone(), pair.columns.strategy.clone())?;
        let (columns, rows) = players[1].widen(columns, rows)?;
        Some([players[0].centre(&rows, &columns)?, players[1].centre(&columns, &rows)?])
    };
    found().is_some_and(|strategies| best.replace("greatest entropy", strategies))
}

/// Each of a player's strategies, as its payoff less the value against each of the opponent's.
struct Player<'a> {
    payoffs: Vec<Vec<f64>>,
    monitor: &'a Monitor,
}

fn is_used(share: f64) -> bool {
    share > NOTHING / 100.0
}

fn mixed(first: &[f64], second: &[f64], share: f64) -> Vec<f64> {
    first.iter().zip(second).map(|(first, second)| first + share * (second - first)).collect()
}

impl Player<'_> {
    /// The payoff of a mix against each of the opponent's strategies.
    fn against(&self, mix: &[f64]) -> Vec<f64> {
        let mut payoffs = vec![0.0; self.payoffs[0].len()];
        let used = self.payoffs.iter().zip(mix).filter(|own| *own.1 != 0.0);
        used.for_each(|(own, &share)| add_multiple(&mut payoffs, share, own));
        payoffs
    }

    /// From an equilibrium, one in which each of this player's strategies is used or strictly worse.
    ///
    /// A best reply that is unused gets a small bonus. Either the game with that bonus has an equilibrium that uses some,
    /// and is optimal here too, or the opponent's strategy in it shows them all to be worse.
    fn widen(&self, mut own: Vec<f64>, other: Vec<f64>) -> Option<(Vec<f64>, Vec<f64>)> {
        let shortfalls: Vec<_> = self.payoffs.iter().map(|payoffs| -dot(payoffs, &other)).collect();
        let replies: Vec<_> = (0..own.len()).filter(|&at| shortfalls[at] < NOTHING).collect();
        let (mut bonus, mut count) = (1e-2, 1.0);
        own.iter_mut().for_each(|share| *share *= f64::from(is_used(*share)));
        while replies.iter().any(|&at| !is_used(own[at])) {
            let raised = |&at: &usize| {
                let extra = bonus * f64::from(!is_used(own[at]));
                self.payoffs[at].iter().map(move |payoff| payoff + extra)
            };
            let game =
                Game::dense(replies.len(), other.len(), Vec::from_iter(replies.iter().flat_map(raised)))
                    .ok()?;
            let mut best = Incumbent::new(&game, NOTHING / 100.0, self.monitor, true);
            auto::solve(&mut best, true);
            let mut new = vec![0.0; own.len()];
            replies.iter().zip(&best.rows.strategy).for_each(|(&at, &share)| new[at] = share);
            if self.monitor.stopped() || bonus < 10.0 * NOTHING {
                return None;
            } else if self.against(&new).iter().any(|&payoff| payoff < -NOTHING / 100.0) {
                bonus /= 10.0;
            } else if replies.iter().any(|&at| !is_used(own[at]) && new[at] > 1e4 * NOTHING) {
                count += 1.0;
                own = mixed(&own, &new, 1.0 / count);
            } else {
                // It is optimal only against the best replies, so take too little of it to let another strategy gain.
                let proof = &best.columns.strategy;
                let room = |(payoffs, &shortfall): (&Vec<f64>, &f64)| {
                    if shortfall < NOTHING {
                        1.0
                    } else {
                        shortfall / (shortfall + dot(payoffs, proof).max(0.0))
                    }
                };
                let share = self.payoffs.iter().zip(&shortfalls).map(room).fold(1.0, f64::min) / 2.0;
                return Some((own, mixed(&other, proof, share)));
            }
        }
        Some((own, other))
    }

    /// The optimal strategy of greatest entropy, from an equilibrium that [`Self::widen`] gave for both players.
    fn centre(&self, own: &[f64], other: &[f64]) -> Option<Vec<f64>> {
        let used: Vec<_> = (0..own.len()).filter(|&at| is_used(own[at])).collect();
        let column = |column: usize| Vec::from_iter(used.iter().map(|&at| self.payoffs[at][column]));
        let (tied, loose): (Vec<_>, Vec<_>) = (0..other.len()).partition(|&column| is_used(other[column]));
        let (mut basis, stop) = (Basis::default(), || self.monitor.stopped());
        basis.extend(tied.into_iter().map(column).chain([vec![1.0; used.len()]]).collect(), NOTHING, stop);
        let rank = basis.0.len();
        if rank >= used.len() {
            return Some(own.into());
        }
        let unit = |one: usize| (0..used.len()).map(|at| f64::from(at == one)).collect();
        basis.extend((0..used.len()).map(unit).collect(), 1e-6, stop);

        // A point is the probabilities, and then the payoffs against the strategies that the opponent never uses.
        let loose: Vec<_> = loose.into_iter().map(column).collect();
        let extended = |shares: &Vec<f64>| {
            Vec::from_iter(shares.iter().copied().chain(loose.iter().map(|column| dot(column, shares))))
        };
        let mut point = extended(&used.iter().map(|&at| own[at]).collect());
        // Rounding may put a payoff that should be just above 0 on or under it.
        point.iter_mut().for_each(|value| *value = value.max(1e-14));
        let directions: Vec<_> = basis.0[rank..].iter().map(extended).collect();
        follow_barrier(&mut point, used.len(), &directions, self.monitor)?;
        let mut strategy = vec![0.0; own.len()];
        used.iter().zip(point).for_each(|(&at, share)| strategy[at] = share);
        Some(strategy)
    }
}

/// Maximises the entropy of a point's first `count` entries along `directions`, and keeps all entries positive.
fn follow_barrier(point: &mut [f64], count: usize, directions: &[Vec<f64>], monitor: &Monitor) -> Option<()> {
    let mut last = 0.0;
    for barrier in (0..9).map(|stage| 0.1 * 0.01f64.powi(stage)) {
        for _ in 0..100 {
            // Newton's step as least squares, since the normal equations would lose all digits to a small barrier.
            let (scales, target): (Vec<_>, Vec<_>) = (point.iter().enumerate())
                .map(|(at, value)| match at < count {
                    // Without a barrier of its own, a probability can get stuck near 0.
                    true => {
                        let scale = (value + barrier).sqrt() / value;
                        (scale, (barrier / value - value.ln()) / scale)
                    }
                    false => (barrier.sqrt() / value, barrier.sqrt()),
                })
                .unzip();
            let scaled = |own: &Vec<f64>| own.iter().zip(&scales).map(|(own, scale)| own * scale).collect();
            let (mix, decrement) = least_squares(directions.iter().map(scaled), target);
            let mut step = vec![0.0; point.len()];
            directions.iter().zip(mix).for_each(|(own, share)| add_multiple(&mut step, share, own));
            let steepest = point.iter().zip(&step).map(|(value, step)| -step / value).fold(0.9, f64::max);
            add_multiple(point, 0.9 / steepest, &step);
            last = decrement;
            if monitor.stopped() || !decrement.is_finite() {
                return None;
            } else if decrement < barrier / 10.0 {
                break;
            }
        }
    }
    (last < 1e-12).then_some(())
}
