//! A loss and a rule of your own: Poisson deviance for counts, and MLpol written out.

use hedgerow::{Combiner, CustomLoss, CustomRule, Loss, Rule, Settings};

struct Poisson;

impl CustomLoss for Poisson {
    fn value(&self, forecast: f64, outcome: f64) -> f64 {
        let surprise = if outcome > 0.0 { outcome * (outcome / forecast).ln() } else { 0.0 };
        2.0 * (surprise + forecast - outcome)
    }

    fn slope(&self, forecast: f64, outcome: f64) -> f64 {
        2.0 * (1.0 - outcome / forecast)
    }
}

/// Its lists are each expert's total regret, the sum of its squares, and the largest square.
struct Polynomial;

impl CustomRule for Polynomial {
    fn memory(&self) -> usize {
        3
    }

    fn weights(&self, state: &[Vec<f64>], weights: &mut [f64]) {
        let largest = state[2].iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        for (expert, weight) in weights.iter_mut().enumerate() {
            *weight = state[0][expert].max(0.0) / (largest + state[1][expert]);
        }
    }

    fn update(&self, state: &mut [Vec<f64>], regrets: &[f64]) {
        for (expert, regret) in regrets.iter().enumerate() {
            state[0][expert] += regret;
            state[1][expert] += regret * regret;
            state[2][expert] = state[2][expert].max(regret * regret);
        }
    }
}

fn main() -> hedgerow::Result<()> {
    let settings = Settings { loss: Loss::custom(Poisson), ..Rule::custom(Polynomial).into() };
    let mut combiner = Combiner::new(settings)?;
    for day in 0..200 {
        combiner.predict(day, &[("low", 1.0), ("high", 5.0)])?;
        combiner.observe(day, (day % 5) as f64)?;
    }
    println!("The counts average 2, and the weights are {:.2?}", combiner.weights());
    Ok(())
}
