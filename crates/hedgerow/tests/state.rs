//! A run in pieces equals an unbroken one.

mod common;

use common::*;
use hedgerow::combine::{Receipt, Request};
use hedgerow::internal::CombinerState;
use hedgerow::{Combiner, Delay, Rule, Settings};
use rand::prelude::*;

#[test]
fn any_split_gives_the_same_bits() {
    for (seed, (settings, shape)) in every_situation().into_iter().enumerate() {
        let (data, mut random) = (
            Data::random(seed as u64, Shape { experts: 2 + seed % 9, gaps: 0.3, ..shape }),
            seeded(seed as u64),
        );
        let whole = issued(&data.replay(settings.clone()));
        let series: Vec<_> = (0..shape.series).map(|series| format!("{series:02}")).collect();
        let (mut bytes, mut from) = (CombinerState::new(settings.clone()).unwrap().to_bytes(), 0);
        while from < 50 {
            let to = from + *[1, 1, 2, 9].choose(&mut random).unwrap();
            let (part, rounds) = data.filtered(|_, round| {
                (from..to).contains(data.cutoffs.get(round).unwrap_or(&data.times[round]))
            });
            let mut state = CombinerState::from_bytes(&bytes).unwrap();
            state.admit(data.experts.iter().map(String::as_str));
            let replay = state.advance(&part.panel(), &series, Request::default()).unwrap().replay;
            assert_eq!(issued(&replay), picked(&whole, &rounds), "{settings:?}");
            (bytes, from) = (state.to_bytes(), to);
        }
    }
}

#[test]
fn a_combiner_with_late_outcomes_equals_a_replay_with_that_delay() {
    for (seed, settings) in every_setting().into_iter().enumerate() {
        let Delay::Horizon(delay) = settings.delay else { unreachable!() };
        let data = Data::random(seed as u64, Shape { series: 1, ..SMALL }).suited_to(&settings);
        let whole = data.replay(settings.clone()).combined;
        let mut combiner = Combiner::new(settings.clone()).unwrap();
        for (round, row) in data.values.chunks(5).enumerate() {
            if let Some(known) =
                round.checked_sub(delay as usize).filter(|&known| !data.outcomes[known].is_nan())
            {
                combiner.observe(known as i64, data.outcomes[known]).unwrap();
            }
            let forecasts: Vec<_> = data.experts.iter().zip(row.iter().copied()).rev().collect();
            let combined = combiner.predict(round as i64, &forecasts).unwrap();
            assert_eq!(
                bits(&[combined.unwrap_or(f64::NAN)]),
                bits(&whole[round..=round]),
                "{round} {settings:?}"
            );
            if round % 7 == 3 {
                combiner = Combiner::from_bytes(&combiner.to_bytes()).unwrap();
            }
        }
    }
}

#[test]
fn receipts_say_what_became_of_an_outcome() {
    let mut combiner = Combiner::new(Rule::Mlpol).unwrap();
    let forecasts = [("a", 1.0), ("b", 3.0)];
    assert_eq!(combiner.predict(1, &forecasts).unwrap(), Some(2.0));
    assert_eq!(combiner.observe(1, 1.0).unwrap(), Receipt::Accepted);
    assert_eq!(combiner.predict(2, &forecasts).unwrap(), Some(1.0));
    assert_eq!(combiner.observe(1, 3.0).unwrap(), Receipt::Revised(1.0));
    assert_eq!(combiner.observe(9, 3.0).unwrap(), Receipt::Unknown);
    assert_eq!(combiner.predict(1, &forecasts).unwrap(), Some(2.0));
    assert!(
        combiner.predict(0, &forecasts).is_err() && combiner.predict(3, &[("a", f64::INFINITY)]).is_err()
    );
    assert_eq!(combiner.weights(), [("a", 1.0), ("b", 0.0)]);
}

#[test]
fn the_state_does_not_grow_with_age_even_if_outcomes_never_come() {
    for every in [1, i64::MAX] {
        let mut combiner = Combiner::new(Rule::Auto).unwrap();
        let mut size_after = |rounds: std::ops::Range<i64>| {
            for time in rounds.map(|round| round + (1 << 21)) {
                combiner.predict(time, &[("a", (time % 7) as f64), ("b", 2.0)]).unwrap();
                if time % every == 0 {
                    combiner.observe(time, (time % 5) as f64).unwrap();
                }
            }
            combiner.to_bytes().len() as f64
        };
        let young = size_after(0..1000);
        assert!(size_after(1000..50_000) < young * 1.01);
    }
}

#[test]
fn every_truncation_and_flipped_byte_is_refused() {
    let mut combiner = Combiner::new(Settings { pool: true, ..Settings::default() }).unwrap();
    combiner.predict(1, &[("a", 1.0), ("b", 3.0)]).unwrap();
    let bytes = combiner.to_bytes();
    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 0x10;
        assert!(
            CombinerState::from_bytes(&bytes[..at]).is_err() && CombinerState::from_bytes(&flipped).is_err()
        );
    }
}
