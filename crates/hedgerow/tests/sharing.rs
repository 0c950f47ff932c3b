//! What series learn from each other, and the default's bound against the mean and the median.

mod common;

use common::*;
use hedgerow::combine::part::{Evidence, replay_part};
use hedgerow::combine::state::{CombinerState, Delivery};
use hedgerow::combine::{Panel, Request, replay};
use hedgerow::{Combiner, Delay, Rule, Settings};
use rand::prelude::*;

#[test]
fn the_order_of_series_changes_no_bit() {
    for (seed, (settings, shape)) in every_situation().into_iter().enumerate() {
        let data = Data::random(seed as u64, shape);
        let (mut reversed, mut rounds) = (data.filtered(|_, _| false).0, Vec::new());
        for series in (0..shape.series).rev() {
            let (part, own) = data.filtered(|track, _| track.series == series);
            reversed.append(part);
            rounds.extend(own);
        }
        assert_eq!(
            issued(&reversed.replay(settings.clone())),
            picked(&issued(&data.replay(settings)), &rounds)
        );
    }
}

#[test]
fn parts_that_exchange_their_sums_have_the_bits_of_the_whole() {
    for (seed, (settings, shape)) in every_situation().into_iter().enumerate() {
        let data = Data::random(seed as u64, shape);
        let parts = [0, 1].map(|rest| data.filtered(|track, _| track.series % 2 == rest));
        let mut all: Vec<Evidence> = Vec::new();
        for pass in 0..2 {
            let asked = parts
                .each_ref()
                .map(|(part, _)| replay_part(&settings, &part.panel(), pass, &all).unwrap().1);
            for own in asked.concat() {
                match all.iter_mut().find(|other| (other.key, other.time) == (own.key, own.time)) {
                    Some(other) => other.sums.iter_mut().zip(own.sums).for_each(|(total, sum)| *total += sum),
                    None => all.push(own),
                }
            }
            all.sort_by_key(|evidence| evidence.time);
        }
        let whole = issued(&data.replay(settings.clone()));
        for (part, rounds) in &parts {
            let (replay, _) = replay_part(&settings, &part.panel(), 2, &all).unwrap();
            assert_eq!(issued(&replay), picked(&whole, rounds));
        }
    }
}

#[test]
fn a_combiner_of_many_series_equals_a_replay_even_after_long_gaps() {
    for steps in [1, 3] {
        let settings = Settings { delay: Delay::Horizon(steps), ..Settings::default() };
        let data = Data::random(3, Shape { series: 3, rounds: 2200, ..SMALL });
        let data =
            data.filtered(|track, round| track.series > 0 || !(90..1800).contains(&data.times[round])).0;
        let (whole, mut combiner) =
            (data.replay(settings.clone()).combined, Combiner::new(settings).unwrap());
        let mut rounds: Vec<_> = data
            .tracks
            .iter()
            .flat_map(|track| track.rounds.clone().map(|round| (round, track.series)))
            .collect();
        rounds.sort_by_key(|&(round, _)| data.times[round]);
        for (round, series) in rounds {
            combiner.select_series(&series.to_string());
            let forecasts: Vec<_> =
                data.experts.iter().zip(data.values[5 * round..].iter().copied()).collect();
            let combined = combiner.predict(data.times[round], &forecasts).unwrap();
            assert_eq!(bits(&[combined.unwrap_or(f64::NAN)]), bits(&whole[round..=round]), "round {round}");
            // An outcome that is corrected in time leaves no trace.
            for outcome in [-5.0, data.outcomes[round]].into_iter().filter(|_| !data.outcomes[round].is_nan())
            {
                combiner.observe(data.times[round], outcome).unwrap();
            }
        }
    }
}

#[test]
fn a_new_series_starts_from_what_the_others_know_whatever_their_scale() {
    let mut data = Data::random(4, Shape { series: 30, rounds: 8, gaps: 0.0, ..SMALL });
    let mut random = seeded(4);
    for (row, outcome) in data.values.chunks_mut(5).zip(&data.outcomes) {
        row[2] = outcome * random.random_range(0.999..1.001);
    }
    let data = data.filtered(|track, round| track.series > 0 || data.times[round] >= 6).0;
    let weight = |no_pool| data.replay(Settings { no_pool, ..Settings::default() }).weights[2];
    assert!(weight(false) > 0.9 && weight(true) < 0.4);
}

#[test]
fn without_times_series_learn_alone() {
    let data = Data::random(5, SMALL);
    let timeless = Panel { times: &[], ..data.panel() };
    let alone = data.replay(Settings { no_pool: true, ..Settings::default() }).combined;
    assert_eq!(
        bits(&replay(&Rule::Auto.into(), &timeless, Request::default()).unwrap().combined),
        bits(&alone)
    );
}

#[test]
fn a_state_goes_on_when_its_experts_become_too_many_for_covariances() {
    let (data, names) =
        (Data::random(6, Shape { series: 2, experts: 140, ..SMALL }), ["a".into(), "b".into()]);
    let mut state = CombinerState::new(Settings::default()).unwrap();
    for (count, times) in [(100, 0..20), (140, 20..50)] {
        let part = data.filtered(|_, round| times.contains(&data.times[round])).0;
        let panel =
            Panel { experts: &data.experts[..count], columns: &data.columns[..count], ..part.panel() };
        state.admit(panel.experts.iter().map(String::as_str));
        let combined = state
            .advance(&panel, Delivery { series: &names, ..Delivery::default() }, Request::default())
            .unwrap()
            .replay
            .combined;
        assert!(
            combined
                .iter()
                .zip(&part.outcomes)
                .all(|(combined, outcome)| outcome.is_nan() || (combined / outcome - 1.0).abs() < 0.03)
        );
        state = CombinerState::from_bytes(&state.to_bytes()).unwrap();
    }
}

/// The outcome is always the expert that was trusted least, which makes any learner trail the mean.
#[test]
fn the_default_keeps_its_bound_against_an_adversary() {
    let (mut combiner, mut random) = (Combiner::new(Rule::Auto).unwrap(), seeded(7));
    let (mut regret, mut squares) = (0.0, 0.0);
    for time in 0..5000 {
        let size: f64 = random.random_range(0.5..1.0);
        let combined = combiner.predict(time, &[("a", -size), ("b", size)]).unwrap().unwrap();
        let outcome = if combined > 0.0 { -size } else { size };
        combiner.observe(time, outcome).unwrap();
        if time >= 3 {
            regret += (combined - outcome).powi(2) - outcome * outcome;
        }
        // No member is further from the outcome than this.
        squares += (size + 1.0).powi(4);
    }
    assert!(regret > 0.0 && regret < 3.7 * f64::sqrt(squares), "{regret}");
}
