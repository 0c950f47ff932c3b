//! Alternating, discounted regret matching (Brown and Sandholm 2019), with both products in one pass.

use super::incumbent::{Incumbent, Pair};
use super::operator::{Dense, WIDTH, add_rows, dot};
use crate::simd::*;

const STAGE: &str = "regret matching";

#[derive(Clone, Copy, Default)]
struct Row {
    regret: f32,
    payoff: f32,
}

/// Positive regrets fade slowly, and negative ones halve.
#[inline(always)]
fn faded(regret: f32, fade: f32) -> f32 {
    let regret = regret * if regret > 0.0 { fade } else { 0.5 };
    if regret.abs() < 1e-18 { 0.0 } else { regret }
}

/// A weighted sum of a player's strategies, and of the opponent's payoffs against them.
struct Average {
    strategy: Vec<f64>,
    replies: Vec<f64>,
}

#[inline(always)]
fn add(totals: &mut [f64], amounts: impl Iterator<Item = f32>, weight: f64) {
    totals.iter_mut().zip(amounts).for_each(|(total, amount)| *total += f64::from(amount) * weight);
}

#[inline(always)]
fn sum(values: impl Iterator<Item = f32>) -> f32 {
    values.sum()
}

/// Plays until the gap seems to be under `target`, for at most `sweeps`.
pub(super) fn play(best: &mut Incumbent, matrix: &Dense, target: f64, sweeps: usize) -> Pair {
    let (height, width) = (matrix.rows, matrix.columns);
    let mut rows = vec![Row::default(); height];
    let [mut regrets, mut strategy, mut ones] = [0, 1, 2].map(|_| vec![[0.0f32; WIDTH]; matrix.chunks]);
    ones.as_flattened_mut()[..width].fill(1.0);
    strategy.as_flattened_mut()[..width].fill(1.0 / width as f32);
    let mut of_rows = Average { strategy: vec![0.0; height], replies: vec![0.0; width] };
    let mut of_columns = Average { strategy: vec![0.0; width], replies: vec![0.0; height] };
    // The value of the last row strategy against the present column strategy.
    let mut value = vectorised!(simd => sum((0..height).map(#[inline(always)] |row| dot(simd, matrix.row(row), &strategy))))
        / height as f32;
    let mut total_weight = 0.0;

    for sweep in 1..=sweeps {
        let (fade, weight) = (1.0 / (1.0 + (sweep as f32).powf(-1.5)), (sweep * sweep) as f64);
        // A row's new regret needs only its own payoff, so it is scored and then added while it is in cache.
        let mut payoffs = matrix.sweep(&mut rows, |first, rows, totals| {
            vectorised!(simd => {
                let (mut played, mut count) = ([(matrix.row(0), 0.0); 4], 0);
                for (index, row) in (first..).zip(rows) {
                    row.payoff = dot(simd, matrix.row(index), &strategy);
                    row.regret = faded(row.regret + row.payoff - value, fade);
                    played[count] = (matrix.row(index), row.regret);
                    count += usize::from(row.regret > 0.0);
                    if count == played.len() {
                        add_rows(simd, played, totals);
                        count = 0;
                    }
                }
                for &one in &played[..count] {
                    add_rows(simd, [one], totals);
                }
            });
        });
        let moved = vectorised!(simd => {
            let mass = sum(rows.iter().map(|row| row.regret.max(0.0)));
            if mass <= 0.0 {
                return false;
            }
            payoffs.iter_mut().for_each(|payoff| *payoff /= mass);
            add(&mut of_rows.strategy, rows.iter().map(|row| row.regret.max(0.0)), weight / f64::from(mass));
            add(&mut of_rows.replies, payoffs.iter().copied(), weight);
            add(&mut of_columns.strategy, strategy.as_flattened().iter().copied(), weight);
            add(&mut of_columns.replies, rows.iter().map(|row| row.payoff), weight);

            let (conceded, mut positive) = (dot(simd, payoffs.as_chunks().0, &strategy), strategy.clone());
            let columns = regrets.as_flattened_mut()[..width].iter_mut().zip(positive.as_flattened_mut());
            for ((regret, positive), payoff) in columns.zip(&payoffs) {
                *regret = faded(*regret + conceded - payoff, fade);
                *positive = regret.max(0.0);
            }
            let mass = dot(simd, &positive, &ones);
            if mass > 0.0 {
                strategy.as_flattened_mut().iter_mut().zip(positive.as_flattened()).for_each(|(share, regret)| *share = regret / mass);
            }
            value = dot(simd, payoffs.as_chunks().0, &strategy);
            true
        });
        if !moved {
            // No row has any regret, so any row strategy will do; a push makes it the even one.
            rows.iter_mut().for_each(|row| row.regret = 1e-6);
            continue;
        }
        total_weight += weight;
        if sweep % 8 == 0 {
            let gap = (super::certificate::greatest(&of_columns.replies)
                - super::certificate::least(&of_rows.replies))
                / total_weight;
            best.show(STAGE, gap);
            if gap <= target || best.monitor.stopped() {
                break;
            }
        }
    }
    best.offer(STAGE, [of_rows.strategy, of_columns.strategy])
}
