//! The methods that work on the weights themselves: gradient descent and ridge regression.

use crate::formulas::*;
use crate::regret_rules::Mixture;
use hedgerow::{Rule, Settings};

fn filled(forecasts: &[f64], filler: f64) -> Vec<f64> {
    each(forecasts.len(), |k| if forecasts[k].is_nan() { filler } else { forecasts[k] })
}

fn dot(first: &[f64], second: &[f64]) -> f64 {
    sum(&each(first.len(), |k| first[k] * second[k]))
}

pub struct Ogd {
    settings: Settings,
    prior: Vec<f64>,
    weights: Vec<f64>,
    norm: f64,
    rounds: f64,
}

impl Ogd {
    pub fn new(settings: &Settings, prior: Vec<f64>) -> Self {
        let weights = each(prior.len(), |k| prior[k] / sum(&prior));
        Self { settings: settings.clone(), prior, weights, norm: 0.0, rounds: 0.0 }
    }
}

impl Learner for Ogd {
    fn predict(&self, forecasts: &[f64]) -> Vec<f64> {
        vec![average(forecasts, &self.weights, &self.prior)]
    }

    fn learn(&mut self, forecasts: &[f64], issued: &[f64], outcome: f64) {
        let (discount, count) = (self.settings.discount.unwrap_or(1.0), forecasts.len());
        let gradient = each(count, |k| {
            score(self.settings.loss, issued[0], outcome).1 * filled(forecasts, issued[0])[k]
        });
        self.norm = (self.norm * discount).max(dot(&gradient, &gradient).sqrt());
        self.rounds = self.rounds * discount + 1.0;
        let stepped = each(count, |k| self.weights[k] - gradient[k] / (self.norm * self.rounds.sqrt()));
        // The projection by sorting (Held, Wolfe and Crowder 1974).
        let mut sorted = stepped.clone();
        sorted.sort_by(|a, b| b.total_cmp(a));
        let threshold = largest(&each(count, |k| (sum(&sorted[..=k]) - 1.0) / (k + 1) as f64));
        self.weights = each(count, |k| (stepped[k] - threshold).max(0.0));
    }
}

pub struct Ridge {
    settings: Settings,
    prior: Vec<f64>,
    /// Each round's forecasts, and its outcome less their mean.
    past: Vec<(Vec<f64>, f64)>,
    unit: Option<f64>,
    grid: Mixture,
}

impl Ridge {
    pub fn new(settings: &Settings, prior: Vec<f64>) -> Self {
        let grid = Mixture::new(&Rule::Boa.into(), vec![1.0; if settings.penalty.is_some() { 1 } else { 4 }]);
        Self { settings: settings.clone(), prior, past: Vec::new(), unit: settings.penalty, grid }
    }

    /// The weights less the prior, from the normal equations by Gauss–Jordan elimination.
    fn shifts(&self, penalty: f64) -> Vec<f64> {
        let count = self.prior.len();
        let mut rows: Vec<_> =
            (0..count).map(|row| each(count + 1, |k| penalty * f64::from(k == row))).collect();
        for (age, (forecasts, target)) in self.past.iter().rev().enumerate() {
            let weight = self.settings.discount.unwrap_or(1.0).powi(age as i32);
            for (row, forecast) in rows.iter_mut().zip(forecasts) {
                *row = each(count + 1, |k| row[k] + weight * forecast * forecasts.get(k).unwrap_or(target));
            }
        }
        for pivot in 0..count {
            let unit = each(count + 1, |k| rows[pivot][k] / rows[pivot][pivot]);
            rows.iter_mut().for_each(|row| *row = each(count + 1, |k| row[k] - row[pivot] * unit[k]));
            rows[pivot] = unit;
        }
        each(count, |k| rows[k][count])
    }
}

impl Learner for Ridge {
    fn predict(&self, forecasts: &[f64]) -> Vec<f64> {
        let mean = average(forecasts, &self.prior, &self.prior);
        let member = |&multiple: &f64| match self.unit.filter(|_| awake(forecasts).len() > 1) {
            Some(unit) => mean + dot(&self.shifts(unit * multiple), &filled(forecasts, mean)),
            None => mean,
        };
        let grid = &[1.0, 10.0, 100.0, 10_000.0][..if self.settings.penalty.is_some() { 1 } else { 4 }];
        let members: Vec<_> = grid.iter().map(member).collect();
        [self.grid.predict(&members), members].concat()
    }

    fn learn(&mut self, forecasts: &[f64], issued: &[f64], outcome: f64) {
        self.grid.learn(&issued[1..], issued, outcome);
        let centre = average(forecasts, &self.prior, &self.prior);
        let forecasts = filled(forecasts, centre);
        self.unit.get_or_insert(mean(&each(forecasts.len(), |k| (forecasts[k] - outcome).powi(2))));
        self.past.push((forecasts, outcome - centre));
    }
}
