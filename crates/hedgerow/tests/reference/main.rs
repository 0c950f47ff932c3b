//! Every rule against a plain scalar loop, written from the formulas in `docs/` and sharing no code with the crate.

mod auto;
#[path = "../common/mod.rs"]
mod common;
mod formulas;
mod regret_rules;
mod sharing;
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
        InverseError => Box::new(auto::Losses::inverse_error(settings, prior)),
        Auto => Box::new(auto::Auto::new(settings, prior)),
        other => panic!("the rule {other} needs a scalar reference"),
    }
}

/// What each track's own learner forecasts.
fn by_track(settings: &Settings, data: &Data, prior: &[f64]) -> Vec<f64> {
    let (rows, mut issued): (Vec<_>, Vec<Vec<f64>>) = (data.values.chunks(prior.len()).collect(), Vec::new());
    for track in &data.tracks {
        let (mut learner, mut old) = (learner(settings, prior.to_vec()), track.rounds.start);
        for round in track.rounds.clone() {
            let is_known = |old: usize| match settings.delay {
                Delay::Horizon(steps) => old + steps as usize <= round,
                Delay::Cutoff => data.times[old] <= data.cutoffs[round],
            };
            while is_known(old) {
                if !(issued[old][0] + data.outcomes[old]).is_nan() {
                    learner.learn(rows[old], &issued[old], data.outcomes[old]);
                }
                old += 1;
            }
            let asleep = rows[round].iter().all(|forecast| forecast.is_nan());
            issued.push(if asleep { vec![f64::NAN] } else { learner.predict(rows[round]) });
        }
    }
    issued.into_iter().map(|issued| issued[0]).collect()
}

#[test]
fn every_rule_gives_the_numbers_of_its_formulas() {
    let plain = every_setting().into_iter().map(|settings| (settings, Shape { series: 3, ..SMALL }));
    let points = every_situation().into_iter().filter(|(_, shape)| shape.levels.is_empty());
    for (seed, (settings, shape)) in plain.chain(points).enumerate() {
        let mut data = Data::random(seed as u64, shape);
        if settings.rule != Rule::Auto {
            // A fixed rate or penalty suits one scale, and elsewhere magnifies rounding.
            data = Data::random(seed as u64, Shape { series: if settings.pool { 3 } else { 1 }, ..shape });
            let size = data.values.iter().copied().fold(0.0, f64::max);
            data = data.mapped(|value| value / size * 30.0);
        }
        let data = data.suited_to(&settings);
        let prior: Vec<_> =
            data.experts.iter().map(|name| settings.prior.get(name).copied().unwrap_or(1.0)).collect();
        let mut expected = by_track(&settings, &data, &prior);
        if settings.pool || settings.rule == Rule::Auto {
            expected = sharing::forecasts(&settings, &data, &prior, &expected);
        }
        for (round, (combined, expected)) in
            data.replay(settings.clone()).combined.into_iter().zip(expected).enumerate()
        {
            assert!(
                (combined / expected - 1.0).abs() < 1e-9 || expected.is_nan() && combined.is_nan(),
                "round {round}: {combined}, not {expected}, for {settings:?}"
            );
        }
    }
}
