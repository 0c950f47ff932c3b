//! A run in pieces equals an unbroken one.

mod common;

use common::*;
use hedgerow::combine::state::{CombinerState, Delivery};
use hedgerow::combine::{Receipt, Request};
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
            let replay = state
                .advance(
                    &part.panel(),
                    Delivery { series: &series, ..Delivery::default() },
                    Request::default(),
                )
                .unwrap()
                .replay;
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
    assert_eq!(combiner.observe(9, 3.0).unwrap(), Receipt::Unknown);
    assert_eq!(combiner.predict(1, &forecasts).unwrap(), Some(2.0));
    assert!(
        combiner.predict(0, &forecasts).is_err() && combiner.predict(3, &[("a", f64::INFINITY)]).is_err()
    );
    assert_eq!(combiner.weights(), [("a", 1.0), ("b", 0.0)]);
    assert_eq!(combiner.observe(1, 3.0).unwrap(), Receipt::Accepted);
    assert_eq!(combiner.weights(), [("a", 0.0), ("b", 1.0)]);
    (3..=10).for_each(|time| assert_eq!(combiner.predict(time, &forecasts).unwrap(), Some(3.0)));
    assert_eq!(combiner.observe(1, 2.0).unwrap(), Receipt::Revised(3.0));
    assert!(combiner.predict(1_000_000, &forecasts).is_err());
    combiner.allow_jump();
    assert!(combiner.predict(1_000_000, &forecasts).is_ok());
}

/// A combiner that is saved now and then also gives the bits of one that never is, with outcomes that come late too.
#[test]
fn a_combiner_that_is_put_right_equals_a_clean_replay() {
    for ((seed, settings), is_late) in
        every_setting().into_iter().enumerate().flat_map(|own| [(own.clone(), false), (own, true)])
    {
        let shape = Shape { series: 1, rounds: 200, ..SMALL };
        let (data, mut random) = (Data::random(seed as u64, shape).suited_to(&settings), seeded(seed as u64));
        let whole = data.replay(settings.clone()).combined;
        let mut combiners = [(); 2].map(|()| Combiner::new(settings.clone()).unwrap());
        let (mut to_come, mut compared) = (Vec::<(usize, usize)>::new(), 0);
        for (round, row) in data.values.chunks(5).enumerate() {
            let forecasts = |factor: f64| {
                data.experts.iter().zip(row.iter().map(|value| value * factor)).collect::<Vec<_>>()
            };
            let (is_corrected, is_put_off) = (random.random_bool(0.2), random.random_bool(0.1));
            let due: Vec<_> = to_come.extract_if(.., |own| own.0 == round).collect();
            let got = combiners.each_mut().map(|combiner| {
                due.iter()
                    .for_each(|&(_, old)| _ = combiner.observe(old as i64, data.outcomes[old]).unwrap());
                if is_corrected {
                    combiner.predict(round as i64, &forecasts(0.5)).unwrap();
                }
                let combined = combiner.predict(round as i64, &forecasts(1.0)).unwrap();
                if !(data.outcomes[round].is_nan() || is_put_off && is_late) {
                    let outcome = if is_put_off {
                        data.outcomes.iter().copied().fold(0.0, f64::max)
                    } else {
                        data.outcomes[round]
                    };
                    combiner.observe(round as i64, outcome).unwrap();
                }
                combined.unwrap_or(f64::NAN)
            });
            assert_eq!(bits(&got[..1]), bits(&got[1..]), "{round} {settings:?}");
            if to_come.is_empty() && !is_late {
                assert_eq!(bits(&got[..1]), bits(&whole[round..=round]), "{round} {settings:?}");
                compared += 1;
            }
            if is_put_off && !data.outcomes[round].is_nan() {
                to_come.push((round + random.random_range(1..=if is_late { 20 } else { 9 }), round));
            }
            if random.random_bool(0.1) {
                combiners[1] = Combiner::from_bytes(&combiners[1].to_bytes()).unwrap();
            }
        }
        assert!(is_late || compared > 50);
    }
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
