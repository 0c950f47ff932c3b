//! Intervals, whether from the experts' quantiles or from past errors.

mod common;

use common::*;
use hedgerow::combine::{Request, replay};
use hedgerow::{Combiner, Delay, InstructionSet, Rule, Settings};
use rand::prelude::*;

fn with_intervals() -> impl Iterator<Item = (Data, Settings)> {
    let has_intervals = |(settings, shape): &(Settings, Shape)| {
        !settings.levels.is_empty() || settings.rule == Rule::Auto && !shape.levels.is_empty()
    };
    every_situation()
        .into_iter()
        .filter(has_intervals)
        .zip(0..)
        .map(|((settings, shape), seed)| (Data::random(seed, shape), settings))
}

fn normal(random: &mut impl Rng) -> f64 {
    (0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0
}

#[test]
fn bits_do_not_depend_on_instruction_set_or_column_order_and_units_do_not_matter() {
    for (data, settings) in with_intervals() {
        let plain = data.replay(settings.clone());
        for (name, instruction_set) in InstructionSet::available() {
            let other =
                replay(&settings, &data.panel(), Request { instruction_set, ..Request::default() }).unwrap();
            assert_eq!(issued(&other), issued(&plain), "{name} {settings:?}");
        }
        let mut reversed = data.clone();
        reversed.values.chunks_mut(data.experts.len()).for_each(<[f64]>::reverse);
        reversed.columns.reverse();
        assert_eq!(issued(&reversed.replay(settings.clone())), issued(&plain));
        let scaled = data.mapped(|value| value * 1e9).replay(settings.clone());
        for (plain, scaled) in
            [plain.combined, plain.bounds].concat().iter().zip([scaled.combined, scaled.bounds].concat())
        {
            assert!(plain.is_nan() || (scaled / 1e9 / plain - 1.0).abs() < 1e-8, "{settings:?}");
        }
    }
}

#[test]
fn bits_do_not_depend_on_threads() {
    for (levels, coverages) in [(&[0.1, 0.5, 0.9][..], vec![]), (&[], vec![0.8])] {
        let data = Data::random(1, Shape { series: 300, levels, ..SMALL });
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            issued(
                &pool.install(|| data.replay(Settings { levels: coverages.clone(), ..Settings::default() })),
            )
        };
        assert!(on(1) == on(2) && on(1) == on(5));
    }
}

#[test]
fn bounds_hold_the_point_and_are_not_negative_for_counts() {
    for (mut data, settings) in with_intervals() {
        let mut random = seeded(1);
        for value in data.values.iter_mut().chain(&mut data.outcomes).filter(|value| !value.is_nan()) {
            *value = random.random_range(-9.0..9.0f64).max(0.0).round();
        }
        let replay = data.replay(settings.clone());
        assert!(replay.combined.iter().chain(&replay.bounds).all(|value| value.is_nan() || *value >= 0.0));
        for (bounds, &point) in replay.bounds.chunks(4).zip(&replay.combined).filter(|own| !own.0[0].is_nan())
        {
            assert!([bounds[0], bounds[1], point, bounds[2], bounds[3]].is_sorted());
        }
        assert_eq!(
            bits(&data.replay(Settings { levels: Vec::new(), ..settings }).combined),
            bits(&replay.combined)
        );
    }
}

#[test]
fn a_point_forecast_lies_inside_the_experts_combined_intervals() {
    for (rule, seed) in Rule::ALL.into_iter().filter(|&rule| rule != Rule::Ridge).zip(0..) {
        let mut data = Data::random(seed, Shape { levels: &[0.999, 0.4, 0.6], ..SMALL });
        data.tracks.iter_mut().step_by(3).for_each(|track| track.level = None);
        let combined = data.replay(rule).combined;
        for tracks in data.tracks.chunks(3) {
            for step in 0..tracks[0].rounds.len() {
                let values = [1, 0, 2].map(|track| combined[tracks[track].rounds.start + step]);
                assert!(values.iter().filter(|value| !value.is_nan()).is_sorted(), "{rule}");
            }
        }
    }
}

#[test]
fn coverage_holds_in_the_long_run_through_shifts_and_heavy_tails() {
    let mut random = seeded(2);
    let row = |time: usize| {
        let (scale, noise) = ([1.0, 8.0, 0.3, 3.0][time / 500 % 4], normal(&mut random));
        let truth = 100.0 + (time / 1300) as f64 * 20.0;
        [truth + scale * if time < 4000 { noise } else { noise.powi(3) }, 100.0, truth + normal(&mut random)]
    };
    let data = Data::of_rows((0..8000).map(row));
    for (rule, delay) in [(Rule::Auto, 1), (Rule::Mean, 1), (Rule::Mlpol, 6)] {
        let bounds = data
            .replay(Settings { levels: vec![0.8, 0.95], delay: Delay::Horizon(delay), ..rule.into() })
            .bounds;
        assert!(
            bounds[..4 * delay as usize].iter().all(|bound| bound.is_nan())
                && !bounds[4 * delay as usize].is_nan()
        );
        for (level, lower, upper) in [(0.8, 1, 2), (0.95, 0, 3)] {
            let held = bounds
                .chunks(4)
                .zip(&data.outcomes)
                .filter(|(ends, outcome)| (ends[lower]..=ends[upper]).contains(outcome));
            assert!((held.count() as f64 / 8000.0 - level).abs() < 0.01, "{rule} {level}");
        }
    }
}

#[test]
fn intervals_widen_with_the_horizon() {
    let data = Data::random(3, Shape { horizons: 4, series: 1, gaps: 0.0, ..SMALL });
    let bounds =
        data.replay(Settings { levels: vec![0.8], delay: Delay::Cutoff, ..Settings::default() }).bounds;
    let mut totals = [0.0; 4];
    for step in 1..data.tracks[0].rounds.len() {
        let ends = data.tracks.iter().map(|track| &bounds[2 * (track.rounds.start + step)..]);
        let widths: Vec<_> = ends.map(|ends| ends[1] - ends[0]).collect();
        assert!(widths.is_sorted_by(|a, b| *a <= b * (1.0 + 1e-9)));
        totals.iter_mut().zip(widths).for_each(|(total, width)| *total += width);
    }
    assert!(totals.is_sorted_by(|a, b| a < b));
}

#[test]
fn how_errors_grow_with_the_horizon_is_learned() {
    for power in [0.0, 0.6] {
        let (mut data, mut random) =
            (Data::random(6, Shape { horizons: 24, series: 1, rounds: 1500, gaps: 0.0, ..SMALL }), seeded(6));
        data.outcomes.fill(0.0);
        for track in &data.tracks {
            for row in data.values[5 * track.rounds.start..5 * track.rounds.end].chunks_mut(5) {
                row.fill(f64::from(track.horizon).powf(power) * normal(&mut random));
            }
        }
        let bounds =
            data.replay(Settings { levels: vec![0.8], delay: Delay::Cutoff, ..Rule::Mean.into() }).bounds;
        for track in [&data.tracks[0], &data.tracks[23]] {
            let held =
                track.rounds.clone().filter(|round| bounds[2 * round] <= 0.0 && 0.0 <= bounds[2 * round + 1]);
            assert!(
                (held.count() as f64 / track.rounds.len() as f64 - 0.8).abs() < 0.07,
                "{power} {}",
                track.horizon
            );
        }
    }
}

#[test]
fn overconfident_experts_are_widened_and_the_best_gets_the_weight() {
    let (mut data, mut random) =
        (Data::random(4, Shape { series: 40, levels: &[0.1, 0.5, 0.9], gaps: 0.0, ..SMALL }), seeded(4));
    for tracks in data.tracks.chunks(3) {
        for step in 0..tracks[0].rounds.len() {
            let (outcome, centres) =
                (normal(&mut random), [2.0, 2.0, 0.0, 2.0, 2.0].map(|noise| noise * normal(&mut random)));
            for (track, reach) in tracks.iter().zip([-0.5, 0.0, 0.5]) {
                let round = track.rounds.start + step;
                data.outcomes[round] = outcome;
                data.values[5 * round..][..5].copy_from_slice(&centres.map(|centre| centre + reach));
            }
        }
    }
    let (replay, mut held) = (data.replay(Rule::Auto), Vec::new());
    for tracks in data.tracks.chunks(3) {
        for (lower, upper) in tracks[0].rounds.clone().zip(tracks[2].rounds.clone()).skip(20) {
            held.push((replay.combined[lower]..=replay.combined[upper]).contains(&data.outcomes[lower]));
            assert!(replay.weights[6 * lower + 2] > 0.5);
        }
    }
    assert!((held.iter().filter(|held| **held).count() as f64 / held.len() as f64 - 0.8).abs() < 0.05);
}

#[test]
fn a_combiner_gives_the_intervals_of_a_replay() {
    let (data, settings) = (
        Data::random(5, Shape { series: 1, gaps: 0.0, ..SMALL }),
        Settings { levels: vec![0.8, 0.95], ..Settings::default() },
    );
    let (whole, mut combiner) = (data.replay(settings.clone()), Combiner::new(settings).unwrap());
    for (round, ends) in whole.bounds.chunks(4).enumerate() {
        let forecasts: Vec<_> = data.experts.iter().zip(data.values[5 * round..].iter().copied()).collect();
        combiner.predict(round as i64, &forecasts).unwrap();
        let expected = [(0.8, [ends[1], ends[2]]), (0.95, [ends[0], ends[3]])];
        assert_eq!(combiner.intervals().collect::<Vec<_>>(), expected[..2 * round.min(1)]);
        combiner.observe(round as i64, data.outcomes[round]).unwrap();
    }
}
