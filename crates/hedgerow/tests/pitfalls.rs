//! Small inputs on which combiners tend to go wrong.

mod common;

use common::*;
use hedgerow::combine::{ABSENT, Screened};
use hedgerow::{Loss, Rule, Settings};
use rand::prelude::*;

const GAP: f64 = f64::NAN;

#[test]
fn a_gap_is_neither_zero_nor_contagious() {
    let data = Data::of_rows([[10.0, 10.0, 10.0], [10.0, 10.0, GAP], [10.0, 10.0, 10.0]]);
    for rule in Rule::ALL {
        assert_eq!(data.replay(rule).combined, [10.0; 3], "{rule}");
    }
}

#[test]
fn weights_do_not_underflow() {
    let settings = Settings { learning_rate: Some(0.5), gradient: false, ..Rule::Hedge.into() };
    assert_eq!(Data::of_rows([[150.0, 100.0, 110.0]; 2]).replay(settings).combined, [105.0, 110.0]);
}

#[test]
fn trivial_panels_give_the_one_forecast_there_is() {
    let wave = |round: i32| (f64::from(round).sin() * 3.0 + 0.1, f64::from(round).cos());
    for rule in Rule::ALL {
        let forecasts: Vec<_> = (0..30).map(|round| wave(round).0).collect();
        assert_eq!(
            Data::of_rows((0..30).map(wave).map(|(x, y)| [y, x])).replay(rule).combined,
            forecasts,
            "{rule}"
        );
        assert_eq!(
            Data::of_rows((0..30).map(wave).map(|(x, y)| [y, x, x, x])).replay(rule).combined,
            forecasts,
            "{rule}"
        );
        assert_eq!(Data::of_rows([[0.1; 4]; 30]).replay(rule).combined, [0.1; 30], "{rule}");
        assert_eq!(Data::of_rows([[GAP, 1.0, 1.0]]).replay(rule).combined, [1.0], "{rule}");
    }
    let perfect = Data::of_rows((0..30).map(wave).map(|(x, y)| [y, y, x, x + 1.0]));
    for (combined, outcome) in perfect.replay(Rule::Auto).combined.iter().zip(&perfect.outcomes).skip(3) {
        assert!((combined - outcome).abs() < 1e-12);
    }
}

#[test]
fn the_default_shifts_with_the_data() {
    let data = Data::random(5, Shape { series: 1, rounds: 200, ..SMALL });
    let data = data.mapped(|value| value / data.outcomes.iter().copied().fold(0.0, f64::max) * 30.0);
    let shifted = data.mapped(|value| value + 1e9).replay(Rule::Auto).combined;
    for (plain, shifted) in
        data.replay(Rule::Auto).combined.iter().zip(shifted).filter(|(plain, _)| !plain.is_nan())
    {
        assert!((shifted - 1e9 - plain).abs() < 1e-3, "{plain} {shifted}");
    }
}

#[test]
fn a_newcomer_does_not_outweigh_a_proven_expert() {
    let data = Data::of_rows([[10.0, 10.0, GAP]; 20].into_iter().chain([[10.0, 10.0, 99.0]]));
    for rule in Rule::ALL {
        assert!(data.replay(rule).combined[20] <= 54.5 + 1e-9, "{rule}");
    }
}

#[test]
fn mlpol_averages_experts_that_all_have_no_weight() {
    let data = Data::of_rows([[0.0, 0.0, 5.0, 7.0], [0.0, GAP, 5.0, 7.0]]);
    assert_eq!(data.replay(Rule::Mlpol).combined[1], 6.0);
}

#[test]
fn rounding_among_agreeing_experts_earns_no_weight() {
    let data = Data::of_rows(
        [[10.4, 10.1, 10.1, 10.1, GAP]; 50].into_iter().chain([[10.4, 10.1, 10.1, 10.1, 99.0]]),
    );
    for rule in Rule::ALL {
        let last = |unit: f64| data.mapped(|value| value * unit).replay(rule).combined[50] / unit;
        assert!(
            [0.3, 7.0, 1e-7, 1e11].iter().all(|&unit| (last(unit) / last(1.0) - 1.0).abs() < 1e-9),
            "{rule}"
        );
    }
}

#[test]
fn rounds_with_no_forecast_or_no_outcome_teach_nothing() {
    for rule in Rule::ALL {
        let plain = Data::of_rows([[10.0, 9.0, 14.0], [10.0, 9.0, 14.0]]).replay(rule).combined;
        let gaps = Data::of_rows([[10.0, 9.0, 14.0], [50.0, GAP, GAP], [GAP, 9.0, 14.0], [10.0, 9.0, 14.0]])
            .replay(rule)
            .combined;
        assert_eq!(bits(&gaps), bits(&[plain[0], GAP, plain[1], plain[1]]), "{rule}");
    }
}

#[test]
fn a_prior_sets_the_first_forecast() {
    for rule in Rule::ALL {
        let settings = Settings { prior: [("a".into(), 0.75), ("b".into(), 0.25)].into(), ..rule.into() };
        assert!(
            settings.validate().is_err()
                || Data::of_rows([[GAP, 10.0, 14.0]]).replay(settings).combined == [11.0],
            "{rule}"
        );
    }
}

#[test]
fn percentage_loss_takes_the_size_of_a_negative_outcome() {
    let settings = Settings { loss: Loss::Percentage, ..Rule::Mlpol.into() };
    assert!(Data::of_rows([[-10.0, -10.5, -20.0]; 9]).replay(settings).combined[8] > -11.0);
}

#[test]
fn the_default_ignores_a_column_that_is_always_empty() {
    let data = Data::random(2, Shape { experts: 8, ..SMALL });
    let mut wider = data.clone();
    wider.experts.insert(0, "absent".into());
    wider.columns.insert(0, ABSENT);
    assert_eq!(bits(&wider.replay(Rule::Auto).combined), bits(&data.replay(Rule::Auto).combined));
}

fn error_from(first: usize, combined: &[f64], outcomes: &[f64]) -> f64 {
    combined
        .iter()
        .zip(outcomes)
        .skip(first)
        .map(|(combined, outcome)| (combined - outcome).powi(2))
        .sum::<f64>()
        .sqrt()
}

#[test]
fn one_typo_does_no_lasting_harm() {
    for seed in 0..10 {
        let data = Data::random(seed, Shape { series: 1, rounds: 400, gaps: 0.0, ..SMALL });
        let clean = data.replay(Rule::Auto).combined;
        for (round, in_outcome) in
            [0, 1, 2, 4, 5, 6, 9, 100].into_iter().flat_map(|round| [(round, false), (round, true)])
        {
            let mut typed = data.clone();
            *if in_outcome { &mut typed.outcomes[round] } else { &mut typed.values[round * 5 + 2] } *= 1000.0;
            let replay = typed.replay(Rule::Auto);
            let from = (round + 1).max(50);
            let harm =
                error_from(from, &replay.combined, &data.outcomes) / error_from(from, &clean, &data.outcomes);
            assert!(harm < 1.03, "seed {seed}, round {round}, outcome {in_outcome}: {harm}");
            assert!(
                in_outcome || (replay.combined[round] / clean[round] - 1.0).abs() < 0.1,
                "seed {seed}, round {round}"
            );
            let what = if in_outcome { Screened::Outcome } else { Screened::Forecast(2) };
            assert!(replay.notes.iter().map(|note| (note.round, note.screened)).eq([(Some(round), what)]));
        }
    }
}

#[test]
fn an_early_typo_among_values_around_zero_is_forgotten() {
    for seed in 0..10 {
        let data = Data::random(seed, Shape { series: 1, rounds: 1000, gaps: 0.0, ..SMALL });
        let data = data.mapped(|value| value - data.outcomes[2]);
        let mut typed = data.clone();
        typed.outcomes[0] += 1e4 * (data.values[0] - data.outcomes[0]).abs().max(data.outcomes[0].abs());
        let error = |data: &Data| error_from(100, &data.replay(Rule::Auto).combined, &data.outcomes);
        assert!(error(&typed) / error(&data) < 1.03, "seed {seed}");
    }
}

#[test]
fn a_true_level_shift_is_followed() {
    let mut random = seeded(1);
    let level = |round: i32| if round < 100 { 10.0 } else { 10_000.0 };
    let mut row = |round| {
        [level(round), level(round), level(round - 1), level(round - 5)]
            .map(|value| value + random.random_range(-1.0..1.0))
    };
    let data = Data::of_rows((0..140).map(&mut row));
    for (combined, outcome) in data.replay(Rule::Auto).combined.iter().zip(&data.outcomes).skip(110) {
        assert!((combined - outcome).abs() < 10.0, "{combined}");
    }
}

#[test]
fn intermittent_demand_keeps_its_sales_and_stays_positive() {
    for seed in 0..30 {
        let (mut random, mut average, mut last) = (seeded(seed), 0.0, 0.0);
        let mut row = |_| {
            let sale = if random.random_bool(0.1) { f64::from(random.random_range(1..20)) } else { 0.0 };
            let row = [sale, 0.0, average, last];
            (average, last) = (0.9 * average + 0.1 * sale, sale);
            row
        };
        let replay = Data::of_rows((0..300).map(&mut row)).replay(Rule::Auto);
        assert_eq!(replay.notes, []);
        assert!(replay.combined.iter().all(|&combined| combined >= 0.0));
    }
}

#[test]
fn a_wild_first_forecast_around_zero_does_not_reach_the_output() {
    let data = Data::of_rows([[0.1, -0.4, 0.2, 0.5, 300.0], [0.0, 0.3, -0.1, -0.2, 0.1]]);
    assert!(data.replay(Rule::Auto).combined[0].abs() < 0.5);
}

/// A level of 100, and three experts with some noise.
fn steady(seed: u64, rounds: usize) -> Data {
    let mut random = seeded(seed);
    Data::of_rows(
        (0..rounds).map(|_| [2.0, 3.0, 3.0, 3.0].map(|noise| 100.0 + noise * random.random_range(-1.0..1.0))),
    )
}

#[test]
fn a_spike_that_an_expert_predicts_is_real() {
    for (seed, size) in (0..12).zip([10.0, 1000.0, -5.0].into_iter().cycle()) {
        let mut data = steady(seed, 300);
        for round in (20..300).step_by(25) {
            (data.outcomes[round], data.values[3 * round + 1]) =
                (data.outcomes[round] * size, data.values[3 * round + 1] * size);
        }
        let replay = data.replay(Rule::Auto);
        assert!(
            replay.notes.iter().all(|note| (note.round, note.screened) == (Some(20), Screened::Forecast(1))),
            "seed {seed}"
        );
        for round in (95..300).step_by(25) {
            assert!(
                (replay.combined[round] / data.outcomes[round] - 1.0).abs() < 0.1,
                "seed {seed}, round {round}"
            );
        }
    }
}

#[test]
fn a_spike_that_recurs_is_set_aside_only_once() {
    let mut data = steady(1, 300);
    (20..300).step_by(25).for_each(|round| data.outcomes[round] *= 10.0);
    assert!(data.replay(Rule::Auto).notes.iter().map(|note| note.round).eq([Some(20)]));
}

#[test]
fn a_run_of_sentinels_does_no_lasting_harm() {
    for (seed, (first, count)) in [(0, 2), (1, 3), (50, 2), (50, 3), (50, 30)].into_iter().enumerate() {
        for (shift, sentinel) in [(0.0, -9999.0), (0.0, 99_999.0), (-100.0, -9999.0)] {
            let clean = steady(seed as u64, 600).mapped(|value| value + shift);
            let mut data = clean.clone();
            data.outcomes[first..first + count].fill(sentinel);
            let [plain, spoiled] = [&clean, &data].map(|data| data.replay(Rule::Auto).combined);
            let harm = error_from(100, &spoiled, &clean.outcomes) / error_from(100, &plain, &clean.outcomes);
            assert!(harm < 1.03, "{count} from {first}, at {shift}: {harm}");
            assert!(
                spoiled.iter().all(|combined| (combined - shift - 100.0).abs() < 10.0)
                    || shift < 0.0 && first < 6
            );
        }
    }
}

#[test]
fn the_correction_of_the_day_is_not_made_at_night() {
    let mut random = seeded(2);
    for floor in [0.0, 5000.0] {
        let mut row = |hour: usize| {
            let sun =
                (std::f64::consts::PI * (hour % 24) as f64 / 12.0).sin() * random.random_range(800.0..1000.0);
            if sun > 1.0 { [sun, 0.6 * sun, 0.7 * sun] } else { [0.0, 0.0, 1.0] }.map(|value| value + floor)
        };
        let data = Data::of_rows((0..2000).map(&mut row));
        let nights = data
            .replay(Rule::Auto)
            .combined
            .into_iter()
            .zip(&data.outcomes)
            .filter(|(_, outcome)| **outcome == floor);
        nights.for_each(|(combined, _)| assert!(combined - floor <= 1.0, "{combined}"));
    }
}

#[test]
fn an_ordinary_outcome_is_not_wild_beside_a_low_quantile() {
    let mut data = steady(3, 50);
    data.values.iter_mut().for_each(|forecast| *forecast /= 1000.0);
    assert_eq!(data.replay(Settings { loss: Loss::Pinball(0.01), ..Settings::default() }).notes, []);
}

#[test]
fn rounding_decides_no_tie() {
    for (seed, loss) in
        [Loss::Square, Loss::Absolute, Loss::Pinball(0.8), Loss::Percentage].into_iter().enumerate()
    {
        for experts in [2, 3, 5] {
            let (mut data, mut random) =
                (Data::random(0, Shape { series: 300, experts, ..SMALL }), seeded(seed as u64));
            data.values
                .iter_mut()
                .chain(&mut data.outcomes)
                .for_each(|value| *value = f64::from(random.random_range(96..105)));
            let settings = Settings { loss, ..Settings::default() };
            let [tenths, whole] = [0.1, 100.0]
                .map(|unit| data.mapped(|value| value / (1.0 / unit)).replay(settings.clone()).combined);
            for (round, (tenths, whole)) in tenths.iter().zip(whole).enumerate() {
                assert!(
                    (tenths * 1000.0 / whole - 1.0).abs() < 1e-6,
                    "{loss}, {experts} experts, round {round}"
                );
            }
        }
    }
}

#[test]
fn a_pool_honours_a_prior() {
    let mut data = Data::random(0, Shape { experts: 2, gaps: 0.0, ..SMALL });
    data.values.chunks_mut(2).for_each(|row| row.copy_from_slice(&[10.0, 110.0]));
    for rule in [Rule::Auto, Rule::Mlpol] {
        let prior = [("e000".into(), 1e15), ("e001".into(), 1e-15)].into();
        let combined = data.replay(Settings { pool: true, prior, ..rule.into() }).combined;
        assert!(data.tracks.iter().all(|track| (combined[track.rounds.start] - 10.0).abs() < 1e-9), "{rule}");
    }
}

/// As [`steady`], on values that range from 100 to 1,900.
fn seasonal(seed: u64) -> Data {
    let mut data = steady(seed, 300);
    for (round, row) in data.values.chunks_mut(3).enumerate() {
        row.iter_mut()
            .chain([&mut data.outcomes[round]])
            .for_each(|value| *value *= 10.0 + 9.0 * (round as f64).sin());
    }
    data
}

#[test]
fn a_negative_sentinel_is_known_by_its_sign_and_an_expert_that_is_stuck_by_its_size() {
    let clean = seasonal(4);
    let (mut sentinels, mut stuck) = (clean.clone(), clean.clone());
    sentinels.outcomes[40..45].fill(-9999.0);
    stuck.values.iter_mut().step_by(3).for_each(|forecast| *forecast = 1e9);
    for data in [sentinels, stuck] {
        let combined = data.replay(Rule::Auto).combined;
        assert!(
            combined
                .iter()
                .zip(&clean.outcomes)
                .all(|(combined, outcome)| (combined / outcome - 1.0).abs() < 0.1)
        );
    }
}
