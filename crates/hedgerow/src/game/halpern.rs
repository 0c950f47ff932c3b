//! Restarted, reflected Halpern iteration on primal-dual projected gradient steps (Lu and Yang 2024).
//! Each strategy has its own step, so it copes with uneven scales, and it needs only products, so it suits sparse games.

use super::certificate::{greatest, least};
use super::incumbent::{Incumbent, Pair};
use super::operator::Operator;
use crate::simd::*;

const STAGE: &str = "gradient steps";

/// A strategy, which may stray off the simplex, with the opponent's payoffs against it.
#[derive(Clone)]
struct Point {
    strategy: Vec<f64>,
    replies: Vec<f64>,
}

struct Player {
    /// The relative step of each strategy.
    weights: Vec<f64>,
    current: Point,
    anchor: Point,
    /// Where the latest step landed, on the simplex.
    landed: Point,
    threshold: f64,
}

/// Sums `$term` over equally long slices, eight lanes at a time.
macro_rules! total {
    ([$($name:ident in $slice:expr),+] => [$($term:expr),+]) => {{
        let length = [$($slice.len()),+][0];
        vectorised!(simd => {
            let lanes = Lanes::new(simd, Packing::Experts, length);
            $(let $name = lanes.row(&$slice, 0.0);)+
            let totals = lanes.sums(#[inline(always)] |k| {
                $(let $name = $name(k);)+
                [$($term),+]
            });
            totals.map(#[inline(always)] |total| total[0])
        })
    }};
}

impl Player {
    fn new(variances: &[f64], opponents: usize) -> Self {
        let mut sorted: Vec<_> = variances.iter().copied().filter(|&variance| variance > 0.0).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        // A strategy that hardly varies must not get an enormous step.
        let floor = sorted.get(sorted.len() / 20).copied().unwrap_or(1.0);
        let weights: Vec<_> = variances.iter().map(|variance| floor / variance.max(floor)).collect();
        let total: f64 = weights.iter().sum();
        let point = Point {
            strategy: weights.iter().map(|weight| weight / total).collect(),
            replies: vec![0.0; opponents],
        };
        Self { weights, current: point.clone(), anchor: point.clone(), landed: point, threshold: 0.0 }
    }

    /// Steps along `ahead · first + behind · second`, and projects onto the simplex in the weighted norm.
    fn step(&mut self, (first, ahead): (&[f64], f64), (second, behind): (&[f64], f64)) {
        let (moved, weights) = (&mut self.landed.strategy, &self.weights);
        vectorised!(_ => for ((((moved, from), weight), first), second) in moved.iter_mut().zip(&self.current.strategy).zip(weights).zip(first).zip(second) {
            *moved = from + weight * (first * ahead + second * behind);
        });
        // Newton's method on a convex, piecewise linear function: after one step it rises to the root.
        for attempt in 0..100 {
            let threshold = self.threshold;
            let [mass, slope] = total!([value in moved, weight in weights] => [
                value.simd_gt(weight * threshold).select(value, value * 0.0),
                value.simd_gt(weight * threshold).select(weight, value * 0.0)
            ]);
            self.threshold = if slope > 0.0 { (mass - 1.0) / slope } else { f64::MIN };
            if attempt > 0 && self.threshold <= threshold {
                break;
            }
        }
        let threshold = self.threshold;
        vectorised!(_ => for (moved, weight) in moved.iter_mut().zip(weights) {
            *moved = (*moved - weight * threshold).max(0.0);
        });
    }

    /// The squared distance from `other` to where the step landed.
    fn distance(&self, other: &Point) -> f64 {
        total!([to in self.landed.strategy, from in other.strategy, weight in self.weights] => [(to - from) * (to - from) / weight.max(1e-300)])
            [0]
    }

    /// Reflects through the landing point, and leans towards the anchor.
    fn advance(&mut self, lean: f64) {
        let (current, landed, anchor) = (&mut self.current, &self.landed, &self.anchor);
        for (current, landed, anchor) in [
            (&mut current.strategy, &landed.strategy, &anchor.strategy),
            (&mut current.replies, &landed.replies, &anchor.replies),
        ] {
            vectorised!(_ => for ((current, landed), anchor) in current.iter_mut().zip(landed).zip(anchor) {
                *current = (1.0 - lean) * (2.0 * landed - *current) + lean * anchor;
            });
        }
    }

    /// Keeps a direction within the support, with a sum of zero, and scales it by the steps. Returns its length.
    fn confine(&self, direction: &mut [f64]) -> f64 {
        let weights = || {
            self.weights
                .iter()
                .zip(&self.landed.strategy)
                .map(|(&weight, &share)| if share > 0.0 { weight } else { 0.0 })
        };
        let mean = weights().zip(&*direction).map(|(weight, value)| weight * value).sum::<f64>()
            / weights().sum::<f64>();
        let length = weights()
            .zip(&*direction)
            .map(|(weight, value)| weight * (value - mean).powi(2))
            .sum::<f64>()
            .sqrt();
        direction
            .iter_mut()
            .zip(weights())
            .for_each(|(value, weight)| *value = weight * (*value - mean) / length.max(1e-300));
        length
    }
}

pub(super) struct Halpern<'a> {
    operator: &'a Operator<'a>,
    rows: Player,
    columns: Player,
    /// The geometric mean of the two players' steps, and the ratio of the row player's to it.
    step: f64,
    balance: f64,
    /// A share of the longest step that seems stable.
    caution: f64,
    /// The leading singular direction, kept from one estimate to the next.
    probe: Vec<f64>,
    pub iterations: usize,
}

impl<'a> Halpern<'a> {
    pub fn new(operator: &'a Operator, [row_variances, column_variances]: &[Vec<f64>; 2]) -> Self {
        let (mut rows, mut columns) = (
            Player::new(row_variances, column_variances.len()),
            Player::new(column_variances, row_variances.len()),
        );
        operator.column_payoffs(&rows.landed.strategy, &mut rows.landed.replies);
        operator.row_payoffs(&columns.landed.strategy, &mut columns.landed.replies);
        let balance = (columns.weights.iter().sum::<f64>() / rows.weights.iter().sum::<f64>()).sqrt();
        Self {
            operator,
            probe: vec![0.0; column_variances.len()],
            rows,
            columns,
            step: 0.0,
            balance,
            caution: 0.95,
            iterations: 0,
        }
    }

    /// Anchors at the landing point. The step comes from the norm of the centred matrix on the present supports.
    fn restart(&mut self) {
        let (mut image, mut norm) = (vec![0.0; self.rows.weights.len()], 0.0);
        let size = greatest(&self.probe).max(1e-100) * 0.02;
        self.probe
            .iter_mut()
            .enumerate()
            .for_each(|(at, value)| *value += size * ((at as f64 * 0.618_033_988_75).fract() - 0.5));
        for _ in 0..if self.iterations == 0 { 10 } else { 4 } {
            self.columns.confine(&mut self.probe);
            self.operator.row_payoffs(&self.probe, &mut image);
            self.rows.confine(&mut image);
            self.operator.column_payoffs(&image, &mut self.probe);
            norm = self.columns.confine(&mut self.probe.clone());
        }
        // A support of one strategy has no norm, and says nothing about the step.
        let longest = if self.step > 0.0 { 2.0 * self.step } else { 1e6 };
        self.step = (self.caution / norm).min(longest);
        for player in [&mut self.rows, &mut self.columns] {
            player.anchor.clone_from(&player.landed);
            player.current.clone_from(&player.landed);
        }
    }

    /// Takes one step for each player, and returns how far they moved.
    fn iterate(&mut self) -> f64 {
        let (rows, columns, (up, down)) =
            (&mut self.rows, &mut self.columns, (self.step * self.balance, self.step / self.balance));
        rows.step((&columns.current.replies, up), (&columns.current.replies, 0.0));
        self.operator.column_payoffs(&rows.landed.strategy, &mut rows.landed.replies);
        columns.step((&rows.landed.replies, -2.0 * down), (&rows.current.replies, down));
        self.operator.row_payoffs(&columns.landed.strategy, &mut columns.landed.replies);
        self.iterations += 1;
        let [coupling] = total!([to in rows.landed.strategy, from in rows.current.strategy, new in columns.landed.replies, old in columns.current.replies] => [(to - from) * (new - old)]);
        rows.distance(&rows.current) / up + columns.distance(&columns.current) / down + 2.0 * coupling
    }

    /// Goes on until the gap seems to be under `target`, for at most `more` iterations.
    pub fn run(&mut self, best: &mut Incumbent, target: f64, more: usize) -> Pair {
        let (end, mut least_gap) = (self.iterations + more, f64::MAX);
        let mut kept = [self.rows.landed.strategy.clone(), self.columns.landed.strategy.clone()];
        while self.iterations < end && least_gap > target && !best.monitor.stopped() {
            self.restart();
            let (mut first, mut previous) = (0.0, f64::MAX);
            for inner in 0.. {
                let residual = self.iterate();
                let gap = greatest(&self.columns.landed.replies) - least(&self.rows.landed.replies);
                if gap < least_gap {
                    least_gap = gap;
                    kept[0].copy_from_slice(&self.rows.landed.strategy);
                    kept[1].copy_from_slice(&self.columns.landed.strategy);
                }
                first = if inner == 0 { residual } else { first };
                if residual < 0.0 || residual > 2.0 * first || residual.is_nan() {
                    (self.caution, self.step) = (self.caution * 0.8, self.step * 0.4);
                    break;
                }
                let enough = residual <= 0.04 * first
                    || residual <= 0.64 * first && residual > previous
                    || inner * 3 > self.iterations;
                if inner >= 16 && enough {
                    let (up, down) =
                        (self.rows.distance(&self.rows.anchor), self.columns.distance(&self.columns.anchor));
                    self.balance = if up > 0.0 && down > 0.0 {
                        (self.balance * (up / down).sqrt()).sqrt()
                    } else {
                        self.balance
                    };
                    self.caution = (self.caution * 1.05).min(0.95);
                    break;
                }
                if gap <= target || self.iterations >= end || best.monitor.stopped() {
                    break;
                }
                previous = residual;
                [&mut self.rows, &mut self.columns]
                    .into_iter()
                    .for_each(|player| player.advance(1.0 / f64::from(inner as u32 + 2)));
            }
            best.show(STAGE, least_gap);
        }
        best.offer(STAGE, kept)
    }
}
