//! Solves the part of a game that seems to matter, and adds the strategies that then beat the solution.
//! From a cold start this is the double oracle method (McMahan, Gordon and Blum 2003).

use super::incumbent::{Incumbent, Pair};
use super::matrix::Game;
use super::simplex::{Guess, Simplex};
use crate::simd::dot;

/// Best replies added each round, besides twice the support; and idle strategies kept.
const ADDED: usize = 24;
const KEPT_IDLE: usize = 96;
const FORGETFUL_ROUNDS: usize = 16;

/// Which lines of a subgame are brought to one size. No one choice suits every game.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scaling {
    None,
    Both,
    Rows,
    Columns,
}

impl Scaling {
    pub fn next(self) -> Self {
        match self {
            Self::None => Self::Both,
            Self::Both => Self::Rows,
            Self::Rows => Self::Columns,
            Self::Columns => Self::None,
        }
    }
}

/// One player's strategies as a pair sees them.
struct View<'a> {
    shares: &'a [f64],
    /// How much worse than the value each does; negative for one that beats it.
    slacks: Vec<f64>,
}

fn views(pair: &Pair) -> [View<'_>; 2] {
    let value = pair.value();
    [
        View {
            shares: &pair.rows.strategy,
            slacks: pair.columns.replies.iter().map(|payoff| value - payoff).collect(),
        },
        View {
            shares: &pair.columns.strategy,
            slacks: pair.rows.replies.iter().map(|payoff| payoff - value).collect(),
        },
    ]
}

/// The `count` candidates with the least keys, least first.
fn least_by(candidates: impl Iterator<Item = usize>, count: usize, key: impl Fn(usize) -> f64) -> Vec<usize> {
    let mut keyed: Vec<_> = candidates.map(|at| (key(at), at)).collect();
    if count < keyed.len() {
        keyed.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0));
        keyed.truncate(count);
    }
    keyed.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    keyed.into_iter().map(|(_, at)| at).collect()
}

/// The strategies in play. Each player's list begins with those that seem to be in use.
pub(super) struct WorkingSet {
    members: [Vec<usize>; 2],
    supports: [usize; 2],
    /// The latest solution, or the guess.
    pub pair: Pair,
    /// The size of the payoffs that it is made of.
    pub local_scale: f64,
    seed: u64,
}

impl WorkingSet {
    /// The best replies to `pair`, with no guess at the supports.
    pub fn cold(game: &Game, pair: Pair) -> Self {
        let count = if game.is_small() { usize::MAX } else { ADDED };
        let members = views(&pair).map(|view| least_by(0..view.slacks.len(), count, |at| view.slacks[at]));
        Self { members, supports: [1; 2], pair, local_scale: 0.0, seed: 0 }
    }

    /// The strategies that an approximate solution favours.
    pub fn around(pair: Pair, variances: &[Vec<f64>; 2]) -> Self {
        let views = views(&pair);
        let merits = [0, 1].map(|player| {
            // Probabilities and slacks are compared on a common scale, and after evening out the strategies' own.
            let (view, floor) = (&views[player], variances[player].iter().sum::<f64>() * 1e-14 + 1e-300);
            let spreads: Vec<_> =
                variances[player].iter().map(|variance| variance.max(floor).sqrt()).collect();
            let shares: Vec<_> =
                view.shares.iter().zip(&spreads).map(|(share, spread)| share * spread).collect();
            let slacks: Vec<_> =
                view.slacks.iter().zip(&spreads).map(|(slack, spread)| slack / spread).collect();
            let share_unit = dot(&shares, &shares) / shares.iter().sum::<f64>();
            let slack_unit =
                slacks.iter().map(|slack| slack.abs()).sum::<f64>() / slacks.len() as f64 + 1e-300;
            shares
                .iter()
                .zip(slacks)
                .map(|(share, slack)| share / share_unit - slack / slack_unit * 0.5)
                .collect::<Vec<_>>()
        });
        let used = merits.each_ref().map(|merits| merits.iter().filter(|&&merit| merit > 0.0).count());
        let support = ((used[0] + used[1]) / 2).min(merits[0].len()).min(merits[1].len()).max(1);
        let members = [0, 1].map(|player| {
            least_by(0..merits[player].len(), used[player].max(support) * 11 / 10 + ADDED, |at| {
                -merits[player][at]
            })
        });
        Self { members, supports: [support; 2], pair, local_scale: 0.0, seed: 0 }
    }

    pub fn support(&self) -> usize {
        self.supports[0].max(self.supports[1])
    }

    pub fn entries(&self) -> usize {
        self.members[0].len() * self.members[1].len()
    }

    /// Solves the subgame, and returns its own gap, in payoffs.
    pub fn solve(&mut self, best: &mut Incumbent, scaling: Scaling) -> f64 {
        let (game, [rows, columns]) = (best.game, &self.members);
        let mut matrix = game.block(rows, columns);
        let (unit, scales) = scale(&mut matrix, columns.len(), scaling);
        let views = views(&self.pair);
        let guesses = [0, 1].map(|player| {
            let (view, members, scales) = (&views[player], &self.members[player], scales[player].clone());
            let shares: Vec<_> =
                members.iter().zip(&scales).map(|(&at, scale)| view.shares[at] / scale).collect();
            let slacks: Vec<_> = members
                .iter()
                .zip(&scales)
                .map(|(&at, scale)| view.slacks[at].abs() * scale / unit)
                .collect();
            let off_zero = |values: Vec<f64>| {
                let floor = (values.iter().sum::<f64>() / values.len() as f64).max(1e-9) * 0.02;
                values.into_iter().map(|value| value + floor).collect()
            };
            Guess {
                shares: off_zero(shares),
                slacks: off_zero(slacks),
                support: self.supports[player],
                scales,
            }
        });
        self.seed += 1;
        let mut simplex = Simplex::new(&matrix, &guesses, self.seed, best.monitor);
        simplex.solve(1e-14, best.monitor);
        let [x, y] = simplex.strategies();
        let size = |(row, share): (&[f64], &f64)| {
            if *share > 0.0 {
                share * row.iter().zip(&y).map(|(entry, share)| (entry * share).abs()).sum::<f64>()
            } else {
                0.0
            }
        };
        self.local_scale =
            (unit * matrix.chunks_exact(y.len()).zip(&x).map(size).sum::<f64>()).min(game.range);
        let strategies = [(0, x, game.rows), (1, y, game.columns)].map(|(player, own, count)| {
            let mut strategy = vec![0.0; count];
            self.members[player]
                .iter()
                .zip(own)
                .zip(&scales[player])
                .for_each(|((&at, share), scale)| strategy[at] = share * scale);
            strategy
        });
        self.pair = best.offer("pivots", strategies);
        let upper = rows.iter().map(|&row| self.pair.columns.replies[row]).fold(f64::MIN, f64::max);
        (upper - columns.iter().map(|&column| self.pair.rows.replies[column]).fold(f64::MAX, f64::min))
            .max(0.0)
    }

    /// Adds the strategies that beat the solution by more than `margin`, and says how many. In the first rounds, the
    /// idle ones that are furthest from use are dropped. That could cycle, so later the set only grows, and ever faster.
    pub fn grow(&mut self, margin: f64, round: usize) -> usize {
        let (mut added, forget) = (0, round < FORGETFUL_ROUNDS);
        for ((view, members), support) in
            views(&self.pair).iter().zip(&mut self.members).zip(&mut self.supports)
        {
            let mut inside = vec![false; view.shares.len()];
            members.iter().for_each(|&at| inside[at] = true);
            let mut next =
                least_by(members.iter().copied().filter(|&at| view.shares[at] > 0.0), usize::MAX, |at| {
                    -view.shares[at]
                });
            *support = next.len().max(1);
            let kept = if forget { KEPT_IDLE.max(*support / 4) } else { usize::MAX };
            next.extend(least_by(members.iter().copied().filter(|&at| view.shares[at] == 0.0), kept, |at| {
                view.slacks[at]
            }));
            let better = (0..inside.len()).filter(|&at| (view.slacks[at] < -margin) & !inside[at]);
            let better = least_by(better, ADDED + 2 * *support, |at| view.slacks[at]);
            added += better.len();
            better.iter().for_each(|&at| inside[at] = true);
            let others = (0..inside.len()).filter(|&at| !forget && !inside[at]);
            *members = [
                next,
                better,
                least_by(others, round.saturating_sub(FORGETFUL_ROUNDS) * 4, |at| view.slacks[at]),
            ]
            .concat();
        }
        added
    }
}

/// Brings typical entries to about 1. Returns the common divisor, and each row's and column's factor.
fn scale(matrix: &mut [f64], width: usize, scaling: Scaling) -> (f64, [Vec<f64>; 2]) {
    let height = matrix.len() / width;
    let inverse = |sum: f64| if sum > 0.0 { 1.0 / sum } else { 0.0 };
    let mut scales = [vec![1.0; height], vec![1.0; width]];
    for _ in 0..match scaling {
        Scaling::None => 0,
        Scaling::Both => 4,
        _ => 1,
    } {
        let (mut column_sums, [rows, columns]) = (vec![0.0; width], &mut scales);
        for (row, scale) in matrix.chunks_exact(width).zip(rows.iter_mut()) {
            let sum: f64 = row.iter().zip(&*columns).map(|(entry, scale)| entry.abs() * scale).sum();
            *scale = if scaling == Scaling::Columns { 1.0 } else { inverse(sum) };
            column_sums.iter_mut().zip(row).for_each(|(sum, entry)| *sum += entry.abs() * *scale);
        }
        columns
            .iter_mut()
            .zip(column_sums)
            .for_each(|(scale, sum)| *scale = if scaling == Scaling::Rows { 1.0 } else { inverse(sum) });
    }
    for scales in &mut scales {
        // A line of zeros gets the largest factor, and that becomes 1.
        let largest = scales.iter().copied().fold(1e-300, f64::max);
        scales
            .iter_mut()
            .for_each(|scale| *scale = if *scale > 0.0 { (*scale / largest).max(1e-100) } else { 1.0 });
    }
    let [rows, columns] = &scales;
    let size = |at: usize| (matrix[at] * rows[at / width] * columns[at % width]).abs();
    let mut sample: Vec<_> =
        (0..matrix.len()).step_by((matrix.len() / 200) | 1).map(size).filter(|&size| size > 0.0).collect();
    // A high quantile ignores a few huge entries, and a mass of tiny ones.
    let unit = match sample.len() {
        0 => (0..matrix.len()).map(size).fold(1e-300, f64::max),
        count => *sample.select_nth_unstable_by((count - 1) * 9 / 10, f64::total_cmp).1,
    };
    for (row, scale) in matrix.chunks_exact_mut(width).zip(rows) {
        let scale = scale / unit;
        row.iter_mut().zip(columns).for_each(|(entry, other)| *entry *= scale * other);
    }
    (unit, scales)
}
