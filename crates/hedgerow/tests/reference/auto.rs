//! A track's own learner under the default rule, on data that has no wild value.

use crate::formulas::*;
use crate::regret_rules::Mixture;
use hedgerow::{Loss, Rule, Settings};

/// Each expert's discounted loss; a sleeper is charged the mean.
pub struct Losses {
    loss: Loss,
    prior: Vec<f64>,
    totals: Vec<f64>,
    discount: f64,
    power: i32,
}

impl Losses {
    pub fn inverse_error(settings: &Settings, prior: Vec<f64>) -> Self {
        Self {
            loss: settings.loss,
            totals: vec![0.0; prior.len()],
            prior,
            discount: settings.discount.unwrap_or(1.0),
            power: 1,
        }
    }

    fn scores(&self, prior: &[f64]) -> Vec<f64> {
        each(prior.len(), |k| {
            prior[k] * if self.totals[k] > 0.0 { self.totals[k].powi(-self.power) } else { 1.0 }
        })
    }
}

impl Learner for Losses {
    fn predict(&self, forecasts: &[f64]) -> Vec<f64> {
        vec![average(forecasts, &self.scores(&self.prior), &self.prior)]
    }

    fn learn(&mut self, forecasts: &[f64], _: &[f64], outcome: f64) {
        let losses = each(forecasts.len(), |k| score(self.loss, forecasts[k], outcome).0);
        for (total, own) in self.totals.iter_mut().zip(&losses) {
            *total = *total * self.discount + if own.is_nan() { mean(&losses) } else { *own };
        }
    }
}

pub struct Auto {
    settings: Settings,
    prior: Vec<f64>,
    mlpol: Mixture,
    by_accuracy: [Losses; 3],
    member_losses: Losses,
    boa: Mixture,
    top: Mixture,
    /// Each learned round's features, the base's error and the outcome.
    past: Vec<(Vec<f64>, f64, f64)>,
    coefficients: [f64; 4],
    multiple: f64,
    usual_range: f64,
    usual_error: f64,
}

impl Auto {
    pub fn new(settings: &Settings, prior: Vec<f64>) -> Self {
        let rule = |rule: Rule, count| {
            Mixture::new(&Settings { loss: settings.loss, ..rule.into() }, vec![1.0; count])
        };
        let losses = |count, (discount, power)| Losses {
            discount,
            power,
            ..Losses::inverse_error(settings, vec![1.0; count])
        };
        Self {
            mlpol: rule(Rule::Mlpol, prior.len()),
            by_accuracy: [(0.98, 8), (0.9, 4), (0.7, 2)].map(|memory| losses(prior.len(), memory)),
            member_losses: losses(5, (0.98, 1)),
            boa: rule(Rule::Boa, 5),
            top: rule(Rule::Mlpol, 3),
            settings: settings.clone(),
            prior,
            past: Vec::new(),
            coefficients: [0.0; 4],
            multiple: 0.0,
            usual_range: 0.0,
            usual_error: 0.0,
        }
    }

    fn features(&self, base: f64) -> Vec<f64> {
        let faded = |memory: f64| {
            let add = |(sum, count), round: &(_, f64, _)| (sum * memory + round.1, count * memory + 1.0);
            let (sum, count) = self.past.iter().fold((0.0, 0.0), add);
            sum / (count + 1.0)
        };
        self.past.last().map_or(vec![0.0; 4], |last| vec![faded(0.97), faded(0.6), last.1, last.2 - base])
    }
}

impl Learner for Auto {
    fn predict(&self, forecasts: &[f64]) -> Vec<f64> {
        let (count, rounds, even) = (forecasts.len(), self.past.len() as f64, self.settings.prior.is_empty());
        let distances = each(count, |k| (forecasts[k] - median(forecasts)).abs());
        let reach = 3.0 * (rounds + 1.0) * median(&distances) + 1e-300;
        let doubted = each(count, |k| 1.0 / (1.0 + (distances[k] / reach).powi(2)));
        let prior = if even && rounds < 8.0 { &doubted } else { &self.prior };

        let tempered = each(count, |k| prior[k] / self.by_accuracy[0].totals[k].max(1e-100));
        let mut members = vec![self.mlpol.average_under(forecasts, &tempered, prior)];
        members
            .extend(self.by_accuracy.iter().map(|losses| average(forecasts, &losses.scores(prior), prior)));
        members.push(average(forecasts, prior, prior));
        let base = self.boa.average(&members, &self.member_losses.scores(&[1.0; 5]));

        let features = self.features(base);
        let regressed = base + sum(&each(4, |k| features[k] * self.coefficients[k]));
        let tracked = base + self.multiple * mean(&each(count, |k| (forecasts[k] - base).abs()));
        let seen = [awake(forecasts), self.past.iter().map(|round| round.2).collect()].concat();
        let (range, usual) = (largest(forecasts) - least(forecasts), self.usual_range);
        let farthest =
            16.0 * (range / usual).min(1.0) * (range - usual / 16.0).min(16.0 * usual - range).max(0.0);
        let farthest = farthest.min(2.0 * self.usual_error);
        let corrects = awake(forecasts).len() > 1 && self.settings.loss != Loss::Log;
        let kept = |value: f64, used: bool| {
            if used {
                value.clamp(least(&seen), largest(&seen)).clamp(base - farthest, base + farthest)
            } else {
                f64::NAN
            }
        };
        let candidates = vec![
            base,
            kept(regressed, corrects && self.settings.loss.level() == 0.5),
            kept(tracked, corrects),
        ];
        [self.top.predict(&candidates), candidates, members, features, vec![rounds]].concat()
    }

    fn learn(&mut self, forecasts: &[f64], issued: &[f64], outcome: f64) {
        let (candidates, members, features) = (&issued[1..4], &issued[4..9], &issued[9..13]);
        let (loss, delay) = (self.settings.loss, self.past.len() as f64 - issued[13] + 1.0);
        self.mlpol.learn(forecasts, members, outcome);
        self.by_accuracy.iter_mut().for_each(|losses| losses.learn(forecasts, &[], outcome));
        self.member_losses.learn(members, &[], outcome);
        self.boa.learn(members, candidates, outcome);
        self.top.learn(candidates, issued, outcome);
        let step =
            if candidates[2].is_nan() { 0.0 } else { loss.level() - f64::from(candidates[2] > outcome) };
        self.multiple = 0.5 * self.multiple + 0.5 * step / delay;

        self.past.push((features.to_vec(), outcome - candidates[0], outcome));
        let rate = if self.usual_range > 0.0 { (1.0 / self.past.len() as f64).max(0.02) } else { 1.0 };
        self.usual_range += rate * (largest(forecasts) - least(forecasts) - self.usual_range);
        let rate = if self.usual_error > 0.0 { (1.0 / self.past.len() as f64).max(0.02) } else { 1.0 };
        self.usual_error += rate * ((outcome - candidates[0]).abs() - self.usual_error);
        let total = |term: &dyn Fn(&[f64], f64) -> f64| {
            self.past.iter().map(|round| term(&round.0, round.1)).sum::<f64>()
        };
        for k in 0..4 {
            let (old, own) = (self.coefficients, total(&|features, _| features[k].powi(2)));
            let others = |features: &[f64]| sum(&each(4, |j| f64::from(j != k) * features[j] * old[j]));
            let penalty =
                20.0 * delay / self.past.len() as f64 * (own + 0.05 * total(&|_, error| error * error));
            self.coefficients[k] =
                total(&|features, error| features[k] * (error - others(features))) / (own + penalty);
        }
    }
}
