//! A parametric self-dual simplex method (Dantzig 1963; Vanderbei 2001) that starts from a guess.
//!
//! It minimises `v` subject to `s = v − Ay ≥ 0`, `y ≥ 0` and `Σy = 1`. The guessed supports are pivoted in, and the
//! problem is perturbed so that the guess is optimal. The perturbation is then shrunk to nothing, with a pivot
//! whenever a probability or a slack would turn negative. A good guess needs few of them.

use super::tableau::Tableau;
use crate::Monitor;
use crate::simd::*;
use rand::prelude::*;

/// A guessed pair of strategies is passed over if its pivot is smaller than this, in a matrix scaled to about 1.
const SMALLEST_GUESSED_PIVOT: f64 = 1e-4;

/// What is believed about one player's strategies, in the scaled game.
pub(super) struct Guess {
    pub shares: Vec<f64>,
    /// How much worse than the value each strategy does.
    pub slacks: Vec<f64>,
    /// How many strategies, from the first, seem to be in use.
    pub support: usize,
    /// What each strategy's payoffs were multiplied by.
    pub scales: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Variable {
    /// A column's probability. Its reduced cost is the column's slack.
    Share(usize),
    /// A row's slack. Its reduced cost is the row's probability.
    Slack(usize),
    Value,
    Total,
}

/// The basic variables with their values, or the others with their reduced costs.
#[derive(Default)]
struct Border {
    variables: Vec<Variable>,
    /// The place of the value or the total, which never moves and has no sign to keep.
    fixed: usize,
    /// With no perturbation, and with the present one.
    goal: Vec<f64>,
    now: Vec<f64>,
    /// The latest column or row of the tableau along this border.
    line: Vec<f64>,
}

pub(super) struct Simplex<'a> {
    matrix: &'a [f64],
    guesses: &'a [Guess; 2],
    tableau: Tableau,
    basic: Border,
    idle: Border,
    random: SmallRng,
}

impl Border {
    /// How far the perturbation can shrink before something turns negative, and what does.
    fn blocker(&self, tolerance: f64) -> (f64, usize) {
        let (mut share, mut place) = (1.0, usize::MAX);
        for (at, (&now, &goal)) in self.now.iter().zip(&self.goal).enumerate() {
            if (goal < -tolerance) & (now < share * (now - goal)) && at != self.fixed {
                (share, place) = (now / (now - goal), at);
            }
        }
        (share, place)
    }

    /// Harris's ratio test: of the entries of `sign · line` that come within `give` of blocking first, the largest.
    fn ratio_test(&mut self, sign: f64, give: f64) -> Option<usize> {
        let own = std::mem::take(&mut self.line[self.fixed]);
        let (mut limit, mut largest, mut place) = (f64::MAX, 1e-11, None);
        for (&now, entry) in self.now.iter().zip(&self.line) {
            if (now + give < limit * (sign * entry)) & (sign * entry > 1e-11) {
                limit = (now + give) / (sign * entry);
            }
        }
        for (at, (&now, entry)) in self.now.iter().zip(&self.line).enumerate() {
            if (now <= limit * (sign * entry)) & (sign * entry > largest) {
                (largest, place) = (sign * entry, Some(at));
            }
        }
        self.line[self.fixed] = own;
        place
    }

    /// Follows a pivot at `place`.
    fn pivot(&mut self, place: usize, sign: f64, floor: f64) {
        let steps = [self.now[place], self.goal[place]].map(|value| value / self.line[place]);
        vectorised!(_ => for ((now, goal), entry) in self.now.iter_mut().zip(&mut self.goal).zip(&self.line) {
            (*now, *goal) = ((*now - steps[0] * entry).max(floor), *goal - steps[1] * entry);
        });
        (self.now[place], self.goal[place]) = ((sign * steps[0]).max(floor), sign * steps[1]);
    }
}

impl<'a> Simplex<'a> {
    /// `matrix` is scaled as the guesses say.
    pub fn new(matrix: &'a [f64], guesses: &'a [Guess; 2], seed: u64, monitor: &Monitor) -> Self {
        let [rows, columns] = guesses;
        let (height, width) = (rows.shares.len(), columns.shares.len());
        let tableau =
            Tableau::new(height + 1, width + 1, |row, to| match matrix.get(row * width..(row + 1) * width) {
                Some(from) => {
                    to.iter_mut().zip(from).for_each(|(to, from)| *to = -from);
                    to[width] = rows.scales[row];
                }
                None => to[..width].copy_from_slice(&columns.scales),
            });
        let border = |variables: Vec<_>| Border { variables, ..Border::default() };
        let basic = border((0..height).map(Variable::Slack).chain([Variable::Total]).collect());
        let idle = border((0..width).map(Variable::Share).chain([Variable::Value]).collect());
        let mut simplex =
            Self { matrix, guesses, tableau, basic, idle, random: SmallRng::seed_from_u64(seed) };
        // The total and the value go in against the first strategies, which leaves the value in row 0 and the total in column 0.
        for (row, column) in [(height, 0), (0, width)] {
            simplex.tableau.column(column, &mut simplex.basic.line);
            simplex.tableau.row(row, &mut simplex.idle.line);
            simplex.exchange(row, column);
        }
        let mut free: Vec<_> = (1..rows.support).collect();
        for column in (1..columns.support).take_while(|column| column % 64 != 0 || !monitor.stopped()) {
            simplex.tableau.column(column, &mut simplex.basic.line);
            let size = |at: usize| simplex.basic.line[free[at]].abs();
            let largest = (0..free.len()).fold((SMALLEST_GUESSED_PIVOT, None), |best, at| {
                if size(at) > best.0 { (size(at), Some(at)) } else { best }
            });
            if let Some(row) = largest.1.map(|at| free.swap_remove(at)) {
                simplex.tableau.row(row, &mut simplex.idle.line);
                simplex.exchange(row, column);
            }
        }
        simplex.tableau.column(0, &mut simplex.basic.goal);
        simplex.tableau.row(0, &mut simplex.idle.goal);
        simplex.basic.goal.truncate(height + 1);
        simplex.idle.goal.truncate(width + 1);
        simplex
    }

    fn exchange(&mut self, row: usize, column: usize) {
        self.tableau.exchange((row, &self.idle.line), (column, &self.basic.line));
        std::mem::swap(&mut self.basic.variables[row], &mut self.idle.variables[column]);
    }

    /// The row and column strategies, in the scaled game.
    pub fn strategies(&self) -> [Vec<f64>; 2] {
        let [mut rows, mut columns] = self.guesses.each_ref().map(|guess| vec![0.0; guess.shares.len()]);
        for (variable, &cost) in self.idle.variables.iter().zip(&self.idle.goal) {
            if let Variable::Slack(row) = *variable {
                rows[row] = cost;
            }
        }
        for (variable, &value) in self.basic.variables.iter().zip(&self.basic.goal) {
            if let Variable::Share(column) = *variable {
                columns[column] = value;
            }
        }
        [rows, columns]
    }

    /// Pivots to an optimum within `tolerance`, refines it, and repeats while refining shows it to be none.
    pub fn solve(&mut self, tolerance: f64, monitor: &Monitor) {
        let [rows, columns] = self.guesses;
        let mut jitter = |value: f64| value * self.random.random_range(0.9..1.1);
        let of_variable = |variable: &Variable, of_share: &[f64], of_slack: &[f64]| match *variable {
            Variable::Share(column) => of_share[column],
            Variable::Slack(row) => of_slack[row],
            _ => 1.0,
        };
        self.basic.now = self
            .basic
            .variables
            .iter()
            .map(|variable| jitter(of_variable(variable, &columns.shares, &rows.slacks)))
            .collect();
        self.idle.now = self
            .idle
            .variables
            .iter()
            .map(|variable| jitter(of_variable(variable, &columns.slacks, &rows.shares)))
            .collect();
        for _ in 0..4 {
            let reached = self.follow(tolerance, monitor);
            self.refine();
            let worst = [&self.basic, &self.idle]
                .map(|border| border.goal[1..].iter().fold(0.0, |worst: f64, goal| worst.max(-goal)));
            let worst = worst[0].max(worst[1]);
            if !reached || worst <= tolerance {
                return;
            }
            for border in [&mut self.basic, &mut self.idle] {
                border.now = border
                    .goal
                    .iter()
                    .map(|goal| goal.max(0.0) + worst * self.random.random_range(1.0..2.0))
                    .collect();
            }
        }
    }

    /// Returns whether the perturbation reached zero.
    fn follow(&mut self, tolerance: f64, monitor: &Monitor) -> bool {
        let smallest = self.basic.now.iter().chain(&self.idle.now).copied().fold(f64::MAX, f64::min);
        let mut left = 1.0;
        for pivots in 0..20 * (self.basic.now.len() + self.idle.now.len()) {
            let ((primal, row), (dual, column)) =
                (self.basic.blocker(tolerance), self.idle.blocker(tolerance));
            let share = primal.min(dual);
            if (row, column) == (usize::MAX, usize::MAX) || pivots % 32 == 31 && monitor.stopped() {
                return (row, column) == (usize::MAX, usize::MAX);
            }
            left *= 1.0 - share;
            let give = (smallest * left * 1e-2).max(tolerance * 0.1);
            let leaves = column == usize::MAX || row != usize::MAX && primal <= dual;
            let (own, other, place) = if leaves {
                (&mut self.basic, &mut self.idle, row)
            } else {
                (&mut self.idle, &mut self.basic, column)
            };
            vectorised!(_ => for border in [&mut *own, &mut *other] {
                border.now.iter_mut().zip(&border.goal).for_each(|(now, goal)| *now = (*now + share * (goal - *now)).max(0.0));
            });
            if leaves {
                self.tableau.row(place, &mut other.line)
            } else {
                self.tableau.column(place, &mut other.line)
            }
            let Some(partner) = other.ratio_test(if leaves { 1.0 } else { -1.0 }, give) else {
                // Only rounding can leave a variable with no pivot, and it is then as good as zero.
                own.goal[place] = 0.0;
                continue;
            };
            if leaves {
                self.tableau.column(partner, &mut own.line)
            } else {
                self.tableau.row(partner, &mut own.line)
            }
            let (row, column) = if leaves { (place, partner) } else { (partner, place) };
            // Keeping values off zero, by a random amount, breaks ties and so prevents cycling.
            let floor = give * self.random.random_range(0.01..0.1);
            self.basic.pivot(row, -1.0, floor);
            self.idle.pivot(column, 1.0, floor);
            self.exchange(row, column);
        }
        false
    }

    /// Corrects values and costs against the matrix itself, with the tableau as an approximate inverse.
    fn refine(&mut self) {
        let ([rows, columns], [x, y], value) = (self.guesses, self.strategies(), self.basic.goal[0]);
        let mut column_slacks: Vec<_> = columns.scales.iter().map(|scale| -value * scale).collect();
        let mut row_slacks = Vec::with_capacity(x.len());
        for ((row, scale), &share) in self.matrix.chunks_exact(y.len()).zip(&rows.scales).zip(&x) {
            row_slacks.push(value * scale - dot(row, &y));
            if share != 0.0 {
                vectorised!(_ => column_slacks.iter_mut().zip(row).for_each(|(slack, entry)| *slack += share * entry));
            }
        }
        // What each variable really is, where the matrix decides it, and what it ought to be.
        let excess = |variable: &Variable| match *variable {
            Variable::Slack(row) => row_slacks[row],
            Variable::Total => dot(&columns.scales, &y) - 1.0,
            _ => 0.0,
        };
        let change = self.tableau.times(&self.idle.variables.iter().map(excess).collect::<Vec<_>>());
        for ((goal, variable), change) in self.basic.goal.iter_mut().zip(&self.basic.variables).zip(change) {
            *goal = if let Variable::Slack(row) = *variable { row_slacks[row] } else { *goal } - change;
        }
        let excess = |variable: &Variable| match *variable {
            Variable::Share(column) => column_slacks[column],
            Variable::Value => 1.0 - dot(&rows.scales, &x),
            _ => 0.0,
        };
        let change =
            self.tableau.times_from_left(&self.basic.variables.iter().map(excess).collect::<Vec<_>>());
        for ((goal, variable), change) in self.idle.goal.iter_mut().zip(&self.idle.variables).zip(change) {
            *goal =
                if let Variable::Share(column) = *variable { column_slacks[column] } else { *goal } + change;
        }
    }
}
