//! Every rule against a plain scalar loop, written from the formulas in `docs/` and sharing no code with the crate.

mod auto;
#[path = "../common/mod.rs"]
mod common;
mod formulas;
mod regret_rules;
mod weight_methods;

use common::*;
use formulas::{Learner, median};
use hedgerow::{Delay, Rule, Settings};

struct Median;

impl Learner for Median {
    fn predict(&self, forecasts: &[f64]) -> Vec<f64> {
        vec![median(forecasts)]
    }

    fn learn(&mut self, _: &[f64], _: &[f64], _: f64) {}
}

fn learner(settings: &Settings, prior: Vec<f64>) -> Box<dyn Learner> {
    use Rule::*;
    match settings.rule {
        Hedge | FixedShare | Mlpol | Mlprod | Mlewa | Boa | Leader | Mean => {
            Box::new(regret_rules::Mixture::new(settings, prior))
        }
        Ogd => Box::new(weight_methods::Ogd::new(settings, prior)),
        Ridge => Box::new(weight_methods::Ridge::new(settings, prior)),
        Median => Box::new(self::Median),
        Auto => Box::new(auto::Auto::new(settings, prior)),
    }
}

#[test]
fn every_rule_gives_the_numbers_of_its_formulas() {
    for (seed, settings) in every_setting().into_iter().enumerate() {
        let Delay::Horizon(delay) = settings.delay else { unreachable!() };
        let data = Data::random(seed as u64, Shape { series: 1, ..SMALL });
        let size = data.values.iter().copied().fold(0.0, f64::max);
        let data = data.mapped(|value| value / size * 30.0).suited_to(&settings);
        let prior = data.experts.iter().map(|name| settings.prior.get(name).copied().unwrap_or(1.0));
        let mut learner = learner(&settings, prior.collect());
        let (rows, mut issued): (Vec<_>, Vec<Vec<f64>>) =
            (data.values.chunks(SMALL.experts).collect(), Vec::new());
        for (round, combined) in data.replay(settings.clone()).combined.into_iter().enumerate() {
            if let Some(old) = round.checked_sub(delay as usize)
                && !(issued[old][0] + data.outcomes[old]).is_nan()
            {
                learner.learn(rows[old], &issued[old], data.outcomes[old]);
            }
            let asleep = rows[round].iter().all(|forecast| forecast.is_nan());
            issued.push(if asleep { vec![f64::NAN] } else { learner.predict(rows[round]) });
            let expected = issued[round][0];
            assert!(
                (combined / expected - 1.0).abs() < 1e-9 || asleep && combined.is_nan(),
                "round {round}: {combined}, not {expected}, for {settings:?}"
            );
        }
    }
}
