//! Losses and averages.

use hedgerow::Loss;

pub trait Learner {
    /// The combined forecast, and then whatever else `learn` needs of this round. Some expert is awake.
    fn predict(&self, forecasts: &[f64]) -> Vec<f64>;

    fn learn(&mut self, forecasts: &[f64], issued: &[f64], outcome: f64);
}

/// The loss and its slope.
pub fn score(loss: Loss, forecast: f64, outcome: f64) -> (f64, f64) {
    let (error, over) = (forecast - outcome, f64::from(forecast > outcome));
    match loss {
        Loss::Square => (error * error, 2.0 * error),
        Loss::Absolute => (error.abs(), error.signum()),
        Loss::Percentage => ((error / outcome).abs(), error.signum() / outcome.abs()),
        Loss::Pinball(level) => ((over - level) * error, over - level),
        Loss::Expectile(level) => ((over - level).abs() * error * error, 2.0 * (over - level).abs() * error),
        Loss::Log => (
            -outcome * forecast.ln() - (1.0 - outcome) * (1.0 - forecast).ln(),
            (1.0 - outcome) / (1.0 - forecast) - outcome / forecast,
        ),
        other => panic!("the loss {other} needs a scalar reference"),
    }
}

pub fn regrets(loss: Loss, gradient: bool, forecasts: &[f64], issued: f64, outcome: f64) -> Vec<f64> {
    let (own, slope) = score(loss, issued, outcome);
    let regret = |&forecast: &f64| match forecast {
        _ if forecast.is_nan() || (forecast / issued - 1.0).abs() < 1e-14 => 0.0,
        _ if gradient => slope * (issued - forecast),
        _ => own - score(loss, forecast, outcome).0,
    };
    forecasts.iter().map(regret).collect()
}

pub fn awake(forecasts: &[f64]) -> Vec<f64> {
    forecasts.iter().copied().filter(|forecast| !forecast.is_nan()).collect()
}

/// The weights, with 0 for each sleeper.
pub fn if_awake(forecasts: &[f64], weights: &[f64]) -> Vec<f64> {
    each(forecasts.len(), |k| if forecasts[k].is_nan() { 0.0 } else { weights[k] })
}

pub fn each(count: usize, value: impl Fn(usize) -> f64) -> Vec<f64> {
    (0..count).map(value).collect()
}

pub fn sum(values: &[f64]) -> f64 {
    values.iter().sum()
}

pub fn mean(values: &[f64]) -> f64 {
    sum(&awake(values)) / awake(values).len() as f64
}

pub fn largest(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::MIN, f64::max)
}

pub fn least(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::MAX, f64::min)
}

pub fn median(values: &[f64]) -> f64 {
    let mut values = awake(values);
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// Under `scores`, or under `prior` if no awake expert has any.
pub fn average(forecasts: &[f64], scores: &[f64], prior: &[f64]) -> f64 {
    let weights = if_awake(forecasts, if sum(&if_awake(forecasts, scores)) > 0.0 { scores } else { prior });
    sum(&awake(&each(forecasts.len(), |k| weights[k] * forecasts[k]))) / sum(&weights)
}
