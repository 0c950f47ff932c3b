//! The best convex mix in hindsight.

use super::quadratic::Quadratic;
use super::scored::Scored;
use crate::simd::{dot, vectorised};
use crate::{Loss, Monitor, Result};

/// What [`Sample::best_mix`] costs, in vectorised passes such as the square loss needs one of.
pub(crate) const TYPICAL_PASSES: f64 = 100.0;

fn vertex(experts: usize, at: usize) -> Vec<f64> {
    (0..experts).map(|expert| f64::from(expert == at)).collect()
}

/// The weights of least square loss, from the products of the experts' errors. The search begins at expert `best`.
pub(crate) fn square(gram: &[f64], experts: usize, best: usize) -> Vec<f64> {
    let mut weights = vertex(experts, best);
    Quadratic { gram, stride: experts + 1, linear: &vec![0.0; experts] }.minimise(&mut weights);
    weights
}

/// The summed square loss of a mix, from the same products.
pub(crate) fn quadratic_form(gram: &[f64], weights: &[f64]) -> f64 {
    let rows = weights.iter().zip(gram.chunks(weights.len() + 1));
    rows.map(|(weight, row)| weight * dot(row, weights)).sum::<f64>().max(0.0)
}

/// The loss with its corner rounded over `width`, and its first two derivatives.
#[inline(always)]
fn smoothed(loss: Loss, error: f64, outcome: f64, width: f64) -> [f64; 3] {
    let (forecast, level) = (outcome + error, loss.level());
    let factor = match loss {
        Loss::Pinball(_) => 1.0,
        Loss::Absolute => 2.0,
        Loss::Percentage => 2.0 / outcome.abs(),
        Loss::Log => {
            let curvature =
                outcome / forecast.max(1e-8).powi(2) + (1.0 - outcome) / (1.0 - forecast).max(1e-8).powi(2);
            return [
                loss.of(forecast, outcome),
                loss.slope(forecast.clamp(1e-8, 1.0 - 1e-8), outcome, level),
                curvature,
            ];
        }
        Loss::Custom(_) => unreachable!("no mix is fitted under a custom loss"),
        Loss::Square | Loss::Expectile(_) => {
            let side = loss.slope(if error > 0.0 { 1.0 } else { -1.0 }, 0.0, level).abs();
            return [loss.of(error, 0.0), loss.slope(error, 0.0, level), side];
        }
    };
    let length = (error * error + width * width).sqrt();
    let rounded = [
        0.5 * length + (0.5 - level) * error,
        0.5 * error / length + 0.5 - level,
        0.5 * width * width / length.powi(3),
    ];
    rounded.map(|value| value * factor)
}

/// Rounds to which a mix is fitted, each with its loss and outcome. The losses differ at most in their level.
#[derive(Default)]
pub(crate) struct Sample {
    rounds: Vec<(Loss, f64)>,
    errors: Vec<f64>,
}

impl Sample {
    /// Adds a track, measured in `unit`.
    pub fn add(&mut self, scored: Scored, unit: f64) {
        for (outcome, forecasts) in scored.rounds() {
            self.rounds.push((scored.loss, outcome / unit));
            self.errors.extend(forecasts.map(|forecast| (forecast - outcome) / unit));
        }
    }

    /// A mix's loss in each round.
    pub fn losses(&self, weights: &[f64]) -> impl Iterator<Item = f64> {
        let rounds = self.errors.chunks(weights.len()).zip(&self.rounds);
        rounds.map(|(errors, &(loss, outcome))| loss.of(outcome + dot(errors, weights), outcome))
    }

    /// The weights of least loss, to about five digits of the loss of expert `best`, by Newton's method on ever less
    /// rounded losses. There must be a round.
    pub fn best_mix(&self, best: usize, monitor: &Monitor) -> Result<Vec<f64>> {
        let (Self { rounds, errors }, loss) = (self, self.rounds[0].0);
        let experts = errors.len() / rounds.len();
        let mix = |weights: &[f64]| errors.chunks(experts).map(|row| dot(row, weights)).collect::<Vec<_>>();
        let mut weights = vertex(experts, best);
        if loss == Loss::Log {
            weights.fill(1.0 / experts as f64);
        }
        let mut mixed = mix(&weights);
        let typical = mixed.iter().map(|error| error.abs()).sum::<f64>() / mixed.len() as f64;
        let stages = if matches!(loss, Loss::Log | Loss::Expectile(_)) { 1 } else { 9 };
        for width in (0..stages).map(|stage| typical * 0.17f64.powi(stage)).filter(|&width| width > 1e-90) {
            for _ in 0..40 {
                monitor.check()?;
                let (mut value, mut gram, mut linear) =
                    (0.0, vec![0.0; experts * experts], vec![0.0; experts]);
                vectorised!(_ => for ((row, &(loss, outcome)), &error) in errors.chunks(experts).zip(rounds).zip(&mixed) {
                    let [own, slope, curvature] = smoothed(loss, error, outcome, width);
                    value += own;
                    for ((totals, linear), entry) in gram.chunks_exact_mut(experts).zip(&mut linear).zip(row) {
                        *linear += (slope - curvature * error) * entry;
                        totals.iter_mut().zip(row).for_each(|(total, other)| *total += curvature * entry * other);
                    }
                });
                // With few rounds near their corner the matrix is singular. A slight pull towards the present mix mends that.
                let pull = 1e-10 * gram.iter().step_by(experts + 1).sum::<f64>();
                for (at, weight) in weights.iter().enumerate() {
                    gram[at * (experts + 1)] += pull;
                    linear[at] -= pull * weight;
                }
                let mut target = weights.clone();
                Quadratic { gram: &gram, stride: experts, linear: &linear }.minimise(&mut target);
                let total: f64 = target.iter().sum();
                target.iter_mut().for_each(|weight| *weight /= total);
                let aimed = mix(&target);
                let value_at = |step: f64| {
                    let rounds = mixed.iter().zip(&aimed).zip(rounds);
                    rounds
                        .map(|((from, to), &(loss, outcome))| {
                            smoothed(loss, from + step * (to - from), outcome, width)[0]
                        })
                        .sum::<f64>()
                };
                let mut steps =
                    (0..25).map(|shortened| 0.4f64.powi(shortened)).map(|step| (step, value_at(step)));
                let Some((step, reached)) = steps.find(|&(_, reached)| reached < value) else { break };
                for (values, ends) in [(&mut weights, &target), (&mut mixed, &aimed)] {
                    values.iter_mut().zip(ends).for_each(|(from, to)| *from += step * (to - *from));
                }
                let enough = if stages == 1 { 1e-11 } else { 1e-3 * width / typical };
                if step == 1.0 && value - reached <= enough * value {
                    break;
                }
            }
        }
        Ok(weights)
    }
}
