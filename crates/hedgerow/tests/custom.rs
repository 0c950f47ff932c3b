//! Losses and rules from outside the crate, and what outside callers can get wrong.

mod common;

use common::*;
use hedgerow::combine::state::{CombinerState, Delivery, Outcome};
use hedgerow::combine::{Layout, Panel, Track, replay};
use hedgerow::{Combiner, CustomLoss, CustomRule, Loss, Rule, Settings};

struct Square;

impl CustomLoss for Square {
    fn value(&self, forecast: f64, outcome: f64) -> f64 {
        (forecast - outcome) * (forecast - outcome)
    }

    fn slope(&self, forecast: f64, outcome: f64) -> f64 {
        2.0 * (forecast - outcome)
    }
}

struct Polynomial;

impl CustomRule for Polynomial {
    fn memory(&self) -> usize {
        3
    }

    fn weights(&self, state: &[Vec<f64>], weights: &mut [f64]) {
        let largest = state[2].iter().copied().fold(0.0, f64::max) + f64::MIN_POSITIVE;
        (0..weights.len()).for_each(|k| weights[k] = state[0][k].max(0.0) / (largest + state[1][k]));
    }

    fn update(&self, state: &mut [Vec<f64>], regrets: &[f64]) {
        for (k, regret) in regrets.iter().enumerate() {
            state[0][k] += regret;
            state[1][k] += regret * regret;
            state[2][k] = state[2][k].max(regret * regret);
        }
    }
}

#[test]
fn a_custom_square_loss_and_mlpol_have_the_built_in_bits() {
    let mut compared = [0; 2];
    for (seed, (settings, shape)) in every_situation().into_iter().enumerate() {
        let data = Data::random(seed as u64, shape).suited_to(&settings);
        let expected = issued(&data.replay(settings.clone()));
        if settings.loss == Loss::Square && settings.rule != Rule::Ridge {
            let own = Settings { loss: Loss::Custom(&Square), ..settings.clone() };
            assert_eq!(issued(&data.replay(own)), expected, "{settings:?}");
            compared[0] += 1;
        }
        let plain = Settings { rule: Rule::Mlpol, ..settings };
        if plain.validate().is_ok() && plain.discount.is_none() && plain.prior.is_empty() {
            let own = Settings { rule: Rule::Custom(&Polynomial), ..plain.clone() };
            assert_eq!(issued(&data.replay(own)), issued(&data.replay(plain.clone())), "{plain:?}");
            compared[1] += 1;
        }
    }
    assert!(compared.iter().all(|&count| count > 10), "{compared:?}");
}

#[test]
fn a_saved_state_needs_its_custom_parts_again() {
    let settings = Settings { loss: Loss::custom(Square), ..Rule::custom(Polynomial).into() };
    let (mut own, mut built_in) =
        (Combiner::new(settings.clone()).unwrap(), Combiner::new(Rule::Mlpol).unwrap());
    for time in 0..40 {
        let forecasts = [("a", time as f64), ("b", 20.0), ("c", 50.0 - time as f64)];
        let forecasts = &forecasts[..if time < 15 { 2 } else { 3 }];
        assert_eq!(own.predict(time, forecasts).unwrap(), built_in.predict(time, forecasts).unwrap());
        [&mut own, &mut built_in].into_iter().for_each(|own| _ = own.observe(time, 22.5).unwrap());
        let state = CombinerState::from_bytes_with(&own.to_bytes(), settings.clone());
        own = Combiner::from_state(state.unwrap()).unwrap();
    }
    assert!(Combiner::from_bytes(&own.to_bytes()).unwrap_err().to_string().contains("custom rule"));
}

#[test]
fn a_panel_that_does_not_fit_is_refused() {
    let layout = Layout::new(["a", "b"], [2, 1]);
    let panel = Panel::new(&layout, &[1.0; 6], &[1.0; 3]).unwrap();
    assert!(Panel::new(&Layout::new(["a", "a"], [3]), &[1.0; 6], &[1.0; 3]).is_err());
    assert!(panel.with_times(&[2, 1, 1]).is_err() && panel.with_times(&[1, 2]).is_err());
    let (long, crossed) =
        ([Track { rounds: 0..4, ..Track::default() }], [1, 0].map(|at| panel.tracks[at].clone()));
    for broken in [
        Panel { values: &[1.0; 5], ..panel },
        Panel { columns: &[0], ..panel },
        Panel { columns: &[0, 2], ..panel },
        Panel { rows: &[0, 1, 3], ..panel },
        Panel { times: &[1], ..panel },
        Panel { tracks: &long, ..panel },
        Panel { tracks: &crossed, ..panel },
        Panel { cutoffs: &[2, 1, 1], ..panel },
    ] {
        assert!(replay(&Settings::default(), &broken, Default::default()).is_err(), "{broken:?}");
    }
}

#[test]
fn a_state_matches_experts_by_name_and_checks_its_delivery() {
    let (series, mut state) = (["s".to_string()], CombinerState::new(Rule::Mlpol).unwrap());
    let delivery = Delivery { series: &series, ..Delivery::default() };
    let mut run = |experts: [&str; 2], time: &[i64], delivery| {
        let layout = Layout::new(experts, [1]);
        let panel = Panel { times: time, ..Panel::new(&layout, &[10.0, 14.0], &[10.0])? };
        state.advance(&panel, delivery, Default::default()).map(|own| own.replay.combined[0])
    };
    assert_eq!(run(["b", "a"], &[1], delivery).unwrap(), 12.0);
    assert_eq!(run(["new", "b"], &[2], delivery).unwrap(), 14.0);
    let unsorted = [vec![Outcome::new(2, 1.0), Outcome::new(1, 1.0)]];
    assert!(run(["a", "b"], &[], delivery).is_err() && run(["a", "b"], &[3], Delivery::default()).is_err());
    assert!(run(["a", "b"], &[3], Delivery { outcomes: &unsorted, ..delivery }).is_err());
}

#[test]
fn errors_name_no_flags() {
    let wrong = [
        Settings { learning_rate: Some(1.0), ..Rule::Mlpol.into() },
        Settings { levels: vec![80.0], ..Settings::default() },
        Settings { pool: true, no_pool: true, ..Settings::default() },
    ];
    for (settings, field) in wrong.into_iter().zip(["`learning_rate`", "`levels`", "`no_pool`"]) {
        let message = Combiner::new(settings).unwrap_err().to_string();
        assert!(message.contains(field) && !message.contains("--"), "{message}");
    }
}
