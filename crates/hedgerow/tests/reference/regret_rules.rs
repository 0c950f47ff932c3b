//! The rules that see only regrets.

use crate::formulas::*;
use hedgerow::{Rule, Settings};

pub struct Mixture {
    settings: Settings,
    prior: Vec<f64>,
    totals: Vec<f64>,
    squares: Vec<f64>,
    rates: Vec<f64>,
    extremes: Vec<f64>,
    /// MLpol's largest squared regret, or AdaHedge's summed gap.
    size: f64,
    rounds: f64,
}

impl Mixture {
    pub fn new(settings: &Settings, prior: Vec<f64>) -> Self {
        let [totals, squares, rates, extremes] = [0; 4].map(|_| vec![0.0; prior.len()]);
        Self { settings: settings.clone(), prior, totals, squares, rates, extremes, size: 0.0, rounds: 0.0 }
    }

    fn log_experts(&self) -> f64 {
        (self.prior.len() as f64).ln()
    }

    fn rate(&self) -> f64 {
        let switch = if self.settings.rule == Rule::FixedShare { (self.rounds + 1.0).ln() } else { 0.0 };
        self.settings.learning_rate.unwrap_or((self.log_experts() + switch) / self.size.max(1e-200))
    }

    pub fn average(&self, forecasts: &[f64], prior: &[f64]) -> f64 {
        self.average_under(forecasts, prior, prior)
    }

    /// The average under this round's prior, or under `otherwise` where the rule has no scores.
    pub fn average_under(&self, forecasts: &[f64], prior: &[f64], otherwise: &[f64]) -> f64 {
        let (prior, count) = (if_awake(forecasts, prior), prior.len());
        let scores = match self.settings.rule {
            Rule::Hedge | Rule::FixedShare => exponential(&prior, &self.totals, self.rate()).0,
            Rule::Mlpol => each(count, |k| {
                prior[k] * self.totals[k].max(0.0) / (self.size + self.squares[k]).max(1e-300)
            }),
            Rule::Mlewa => {
                let leads = each(count, |k| self.totals[k] / self.squares[k].sqrt().max(1e-300));
                exponential(&prior, &leads, self.log_experts().sqrt()).0
            }
            Rule::Boa | Rule::Mlprod => {
                let factor = |k: usize| if self.settings.rule == Rule::Boa { self.rates[k] } else { 1.0 };
                let own = each(count, |k| prior[k] * self.rates[k] * (factor(k) * self.totals[k]).exp());
                // An expert with no rate yet keeps its share of the prior.
                let rated = sum(&each(count, |k| prior[k] * f64::from(self.rates[k] > 0.0)));
                each(count, |k| {
                    if self.rates[k] > 0.0 { own[k] / sum(&own).max(1e-300) * rated } else { prior[k] }
                })
            }
            Rule::Leader => {
                let totals = each(count, |k| if prior[k] > 0.0 { self.totals[k] } else { f64::MIN });
                let first = totals.iter().position(|&total| total == largest(&totals));
                each(count, |k| f64::from(Some(k) == first))
            }
            _ => prior.clone(),
        };
        average(forecasts, &scores, otherwise)
    }
}

/// `prior · exp(rate · (value − peak))`, and the peak.
fn exponential(prior: &[f64], values: &[f64], rate: f64) -> (Vec<f64>, f64) {
    let peak = largest(&each(prior.len(), |k| if prior[k] > 0.0 { values[k] } else { f64::MIN }));
    (each(prior.len(), |k| prior[k] * (rate * (values[k] - peak).min(0.0)).exp()), peak)
}

impl Learner for Mixture {
    fn predict(&self, forecasts: &[f64]) -> Vec<f64> {
        vec![self.average(forecasts, &self.prior)]
    }

    fn learn(&mut self, forecasts: &[f64], issued: &[f64], outcome: f64) {
        let Settings { rule, loss, gradient, share, .. } = self.settings;
        let (discount, count) = (self.settings.discount.unwrap_or(1.0), self.prior.len());
        let regrets = regrets(loss, gradient && rule != Rule::Leader, forecasts, issued[0], outcome);
        if rule == Rule::Mlpol {
            self.size = (self.size * discount).max(largest(&each(count, |k| regrets[k].powi(2))));
        } else {
            let (before, old_peak) = exponential(&self.prior, &self.totals, self.rate());
            let (after, peak) =
                exponential(&self.prior, &each(count, |k| self.totals[k] + regrets[k]), self.rate());
            let mixed = peak - old_peak + (sum(&after) / sum(&before)).ln() / self.rate();
            self.size = self.size * discount + (mixed - average(&regrets, &before, &before)).max(0.0);
        }
        self.rounds += 1.0;
        for (k, &regret) in regrets.iter().enumerate() {
            let rests = regret == 0.0 && [Rule::Boa, Rule::Mlprod].contains(&rule);
            let (fade, old_rate) = (if rests { 1.0 } else { discount }, self.rates[k]);
            self.squares[k] = self.squares[k] * fade + regret * regret;
            self.extremes[k] = (self.extremes[k] * fade).max(regret.abs());
            self.totals[k] *= discount;
            match rule {
                _ if self.squares[k] == 0.0 => {}
                Rule::Boa => {
                    self.rates[k] = 1.0 / (2.2 * self.squares[k]).sqrt();
                    self.totals[k] += regret - self.rates[k] * regret * regret;
                }
                Rule::Mlprod => {
                    self.rates[k] =
                        (0.5 / self.extremes[k]).min((self.log_experts() / self.squares[k]).sqrt());
                    let carried =
                        if old_rate > 0.0 { self.totals[k] * self.rates[k] / old_rate } else { 0.0 };
                    self.totals[k] = carried + (self.rates[k] * regret).ln_1p();
                }
                _ => self.totals[k] += regret,
            }
        }
        if rule == Rule::FixedShare {
            let (share, rate) = (share.unwrap_or(1.0 / (self.rounds + 1.0)), self.rate());
            let (weights, prior) = (exponential(&self.prior, &self.totals, rate).0, &self.prior);
            let ratio = |k: usize| weights[k] / sum(&weights) / (prior[k] / sum(prior));
            self.totals = each(count, |k| ((1.0 - share) * ratio(k) + share).ln() / rate);
        }
    }
}
