//! What every rule must do. A rule joins by being in `Rule::ALL`.

mod common;

use common::*;
use hedgerow::combine::{Request, replay};
use hedgerow::{Delay, InstructionSet, Loss, Rule, Settings};
use rand::prelude::*;

#[test]
fn weights_explain_the_forecast_and_sleepers_get_none() {
    let plain = every_setting().into_iter().map(|settings| (settings, SMALL));
    for (seed, (settings, shape)) in plain.chain(every_situation()).enumerate() {
        let data = Data::random(seed as u64, shape).suited_to(&settings);
        let replay = data.replay(settings.clone());
        let rows = data.values.chunks(shape.experts).zip(replay.weights.chunks(shape.experts + 1));
        for ((forecasts, weights), &combined) in rows.zip(&replay.combined) {
            assert_eq!(combined.is_nan(), forecasts.iter().all(|forecast| forecast.is_nan()), "{settings:?}");
            if combined.is_nan() {
                continue;
            }
            let (mut explained, mut total) = (weights[shape.experts], 0.0);
            for (&forecast, &weight) in forecasts.iter().zip(weights) {
                assert!(weight >= 0.0 || settings.rule == Rule::Ridge, "{settings:?}");
                assert!(weight == 0.0 || !forecast.is_nan(), "{settings:?}");
                explained += if forecast.is_nan() { 0.0 } else { weight * forecast };
                total += weight;
            }
            assert!((total - 1.0).abs() < 1e-12 || settings.rule == Rule::Ridge, "{settings:?}");
            assert!((explained / combined - 1.0).abs() < 1e-12, "{settings:?}");
        }
    }
}

#[test]
fn no_outcome_after_a_cutoff_changes_a_bit() {
    for (seed, (settings, shape)) in every_situation().into_iter().enumerate() {
        let (data, mut random) = (Data::random(seed as u64, shape), seeded(seed as u64));
        let honest = issued(&data.replay(settings.clone()));
        for known in [2, 7, 23] {
            let mut changed = data.clone();
            for (outcome, _) in
                changed.outcomes.iter_mut().zip(&data.times).filter(|(_, time)| **time > known)
            {
                *outcome = *[f64::NAN, 1e9, -3.0, *outcome * 1.1].choose(&mut random).unwrap();
            }
            let changed = issued(&changed.replay(settings.clone()));
            for round in 0..honest.len() {
                let cutoff = if let Delay::Horizon(steps) = settings.delay {
                    data.times[round] - i64::from(steps)
                } else {
                    data.cutoffs[round]
                };
                assert!(cutoff > known || honest[round] == changed[round], "{settings:?}");
            }
        }
    }
}

#[test]
fn self_tuned_rules_are_free_of_units() {
    let pooled = Settings { pool: true, ..Settings::default() };
    let tunes_itself = |settings: &Settings| {
        settings.learning_rate.or(settings.penalty).is_none() && settings.loss != Loss::Log
    };
    for (seed, settings) in every_setting().into_iter().chain([pooled]).filter(tunes_itself).enumerate() {
        let data = Data::random(seed as u64, SMALL);
        let plain = data.replay(settings.clone()).combined;
        for factor in [2f64.powi(-80), 2f64.powi(80), 1e-9, 1e9] {
            let scaled = data.mapped(|value| value * factor).replay(settings.clone()).combined;
            for (plain, scaled) in plain.iter().zip(scaled).filter(|(plain, _)| !plain.is_nan()) {
                assert!((scaled / factor / plain - 1.0).abs() < 1e-8, "{factor} {settings:?}");
            }
        }
    }
}

#[test]
fn bits_do_not_depend_on_instruction_set_layout_or_column_order() {
    for (seed, settings) in every_setting().into_iter().enumerate() {
        let experts = [1, 2, 7, 8, 9, 17, 33][seed % 7];
        let data = Data::random(seed as u64, Shape { experts, ..SMALL }).suited_to(&settings);
        let together = data.replay(settings.clone());
        for (name, instruction_set) in InstructionSet::available() {
            let request = Request { weights: true, instruction_set, ..Request::default() };
            let other = replay(&settings, &data.panel(), request).unwrap();
            assert_eq!(bits(&other.combined), bits(&together.combined), "{name} {settings:?}");
            assert_eq!(bits(&other.weights), bits(&together.weights), "{name} {settings:?}");
            // A series on its own has its experts in the lanes.
            let apart = data.replay(Settings { no_pool: true, ..settings.clone() }).combined;
            for track in &data.tracks {
                let (alone, _) = data.filtered(|other, _| other.series == track.series);
                let alone = replay(&settings, &alone.panel(), request).unwrap().combined;
                assert_eq!(bits(&alone), bits(&apart[track.rounds.clone()]), "{name} {settings:?}");
            }
        }
        let mut reversed = data.clone();
        reversed.values.chunks_mut(experts).for_each(<[f64]>::reverse);
        reversed.columns.reverse();
        assert_eq!(bits(&reversed.replay(settings).combined), bits(&together.combined));
    }
}

#[test]
fn bits_do_not_depend_on_threads() {
    let data = Data::random(1, Shape { series: 150, ..SMALL });
    for rule in Rule::ALL {
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            bits(&pool.install(|| data.replay(Settings { pool: true, ..rule.into() })).combined)
        };
        assert!(on(1) == on(2) && on(1) == on(5), "{rule}");
    }
}

#[test]
fn quantiles_never_cross() {
    for (seed, (settings, shape)) in
        every_situation().into_iter().filter(|(_, shape)| !shape.levels.is_empty()).enumerate()
    {
        let data = Data::random(seed as u64, shape);
        let combined = data.replay(settings).combined;
        for pair in data.tracks.windows(2).filter(|pair| pair[0].level < pair[1].level) {
            for (lower, upper) in pair[0].rounds.clone().zip(pair[1].rounds.clone()) {
                assert_ne!(combined[lower].partial_cmp(&combined[upper]), Some(std::cmp::Ordering::Greater));
            }
        }
    }
}

#[test]
fn rules_that_learn_find_a_clearly_better_expert() {
    let mut random = seeded(3);
    let mut row = |_| {
        let chance: f64 = random.random_range(0.2..0.8);
        [f64::from(random.random_bool(chance)), chance, 1.0 - chance, random.random_range(0.0..0.3)]
    };
    let data = Data::of_rows((0..4000).map(&mut row));
    for rule in
        Rule::ALL.into_iter().filter(|rule| ![Rule::Mean, Rule::Median, Rule::InverseError].contains(rule))
    {
        for loss in
            [Loss::Square, Loss::Log].into_iter().filter(|&loss| rule != Rule::Ridge || loss == Loss::Square)
        {
            let combined = data.replay(Settings { loss, ..rule.into() }).combined;
            let total = |forecast: &dyn Fn(usize) -> f64| {
                (2000..4000).map(|round| loss.of(forecast(round), data.outcomes[round])).sum::<f64>()
            };
            assert!(
                total(&|round| combined[round]) < 1.02 * total(&|round| data.values[3 * round]),
                "{rule} {loss}"
            );
        }
    }
}

#[test]
fn the_median_matches_sorting() {
    for experts in [1, 2, 3, 8, 24, 25, 48, 49, 200, 1001] {
        let data = Data::random(experts as u64, Shape { experts, series: 9, rounds: 9, ..SMALL })
            .mapped(|value| (value * 8.0).round());
        for (row, median) in data.values.chunks(experts).zip(data.replay(Rule::Median).combined) {
            let mut row: Vec<_> = row.iter().filter(|value| !value.is_nan()).collect();
            row.sort_by(|a, b| a.total_cmp(b));
            assert!(row.is_empty() || median == (row[(row.len() - 1) / 2] + row[row.len() / 2]) / 2.0);
        }
    }
}
