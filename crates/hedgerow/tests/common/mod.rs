//! Seeded panels for property tests.
#![allow(dead_code)]

use hedgerow::combine::{Panel, Replay, Request, Track, replay};
use hedgerow::{Delay, Loss, Rule, Settings};
use rand::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;

pub fn seeded(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

#[derive(Clone, Default)]
pub struct Data {
    pub experts: Vec<String>,
    pub columns: Vec<usize>,
    pub values: Vec<f64>,
    pub outcomes: Vec<f64>,
    pub times: Vec<i64>,
    pub cutoffs: Vec<i64>,
    pub tracks: Vec<Track>,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub series: u32,
    pub rounds: usize,
    pub experts: usize,
    /// The chance that a forecast, or an outcome, is missing.
    pub gaps: f64,
    /// With more than 0, rounds have cutoffs.
    pub horizons: i32,
    pub levels: &'static [f64],
}

pub const SMALL: Shape = Shape { series: 11, rounds: 40, experts: 5, gaps: 0.15, horizons: 0, levels: &[] };

impl Data {
    /// Random walks of different scales, lengths and starts, and experts with their own bias and noise.
    pub fn random(seed: u64, shape: Shape) -> Self {
        let mut random = seeded(seed);
        let experts = (0..shape.experts).map(|expert| format!("e{expert:03}")).collect();
        let mut data = Self { experts, columns: (0..shape.experts).collect(), ..Self::default() };
        let levels: Vec<_> = if shape.levels.is_empty() {
            vec![None]
        } else {
            shape.levels.iter().copied().map(Some).collect()
        };
        for series in 0..shape.series {
            let (scale, start) = (10f64.powf(random.random_range(-2.0..3.0)), random.random_range(0..4));
            let mut walk = 30.0;
            let mut step = |_| {
                walk += random.random_range(-1.0..1.0);
                (walk, random.random_bool(shape.gaps))
            };
            let truth: Vec<_> = (0..shape.rounds + 10).map(&mut step).collect();
            let rounds = shape.rounds - random.random_range(0..=shape.rounds / 8);
            let biases: Vec<f64> = (0..shape.experts).map(|_| random.random_range(-1.0..1.5)).collect();
            for horizon in shape.horizons.min(1)..=shape.horizons {
                for &level in &levels {
                    let first = data.outcomes.len();
                    for issued in start..start + rounds {
                        let time = issued + horizon as usize;
                        let (value, unknown) = truth[time];
                        for bias in &biases {
                            let forecast =
                                value + bias + level.unwrap_or(0.5) - 0.5 + random.random_range(-1.0..1.0);
                            data.values.push(if random.random_bool(shape.gaps) {
                                f64::NAN
                            } else {
                                forecast * scale
                            });
                        }
                        data.outcomes.push(if unknown { f64::NAN } else { value * scale });
                        data.times.push(time as i64);
                        data.cutoffs.extend((horizon > 0).then_some(issued as i64));
                    }
                    data.tracks.push(Track { rounds: first..data.outcomes.len(), series, horizon, level });
                }
            }
        }
        data
    }

    /// One series, from rows of an outcome and then its forecasts.
    pub fn of_rows<const WIDTH: usize>(rows: impl IntoIterator<Item = [f64; WIDTH]>) -> Self {
        let experts = ('a'..).take(WIDTH - 1).map(String::from).collect();
        let mut data = Self { experts, columns: (0..WIDTH - 1).collect(), ..Self::default() };
        for row in rows {
            data.times.push(data.outcomes.len() as i64);
            data.outcomes.push(row[0]);
            data.values.extend(&row[1..]);
        }
        data.tracks.push(Track { rounds: 0..data.outcomes.len(), ..Track::default() });
        data
    }

    pub fn panel(&self) -> Panel<'_> {
        Panel {
            experts: &self.experts,
            columns: &self.columns,
            values: &self.values,
            stride: self.values.len() / self.outcomes.len().max(1),
            rows: &[],
            outcomes: &self.outcomes,
            times: &self.times,
            cutoffs: &self.cutoffs,
            due: &self.times,
            events: &[],
            tracks: &self.tracks,
        }
    }

    pub fn replay(&self, settings: impl Into<Settings>) -> Replay {
        replay(&settings.into(), &self.panel(), Request { weights: true, ..Request::default() }).unwrap()
    }

    pub fn mapped(&self, change: impl Fn(f64) -> f64) -> Self {
        let map = |values: &[f64]| values.iter().map(|&value| change(value)).collect();
        Self { values: map(&self.values), outcomes: map(&self.outcomes), ..self.clone() }
    }

    pub fn append(&mut self, other: Self) {
        let first = self.outcomes.len();
        let moved =
            |track: Track| Track { rounds: first + track.rounds.start..first + track.rounds.end, ..track };
        self.tracks.extend(other.tracks.into_iter().map(moved));
        self.values.extend(other.values);
        self.outcomes.extend(other.outcomes);
        self.times.extend(other.times);
        self.cutoffs.extend(other.cutoffs);
    }

    /// As probabilities, if the loss needs them.
    pub fn suited_to(self, settings: &Settings) -> Self {
        if settings.loss == Loss::Log {
            self.mapped(|value| 0.5 + 0.45 * (9.0 * value.ln()).sin())
        } else {
            self
        }
    }

    /// The rounds that pass, given their track and number.
    pub fn filtered(&self, keep: impl Fn(&Track, usize) -> bool) -> (Self, Vec<usize>) {
        let mut part =
            Self { experts: self.experts.clone(), columns: self.columns.clone(), ..Self::default() };
        let (mut kept, stride) = (Vec::new(), self.panel().stride);
        for track in &self.tracks {
            let first = kept.len();
            kept.extend(track.rounds.clone().filter(|&round| keep(track, round)));
            part.tracks.extend((kept.len() > first).then_some(Track { rounds: first..kept.len(), ..*track }));
        }
        for &round in &kept {
            part.values.extend(&self.values[round * stride..][..stride]);
            part.outcomes.push(self.outcomes[round]);
            part.times.push(self.times[round]);
            part.cutoffs.extend(self.cutoffs.get(round));
        }
        (part, kept)
    }
}

/// Every rule as it comes, and with each setting that it takes.
pub fn every_setting() -> Vec<Settings> {
    let variants = |rule: Rule| {
        let plain = Settings::from(rule);
        let losses = [Loss::Absolute, Loss::Percentage, Loss::Pinball(0.8), Loss::Expectile(0.3), Loss::Log];
        let others = [
            Settings { gradient: false, ..plain.clone() },
            Settings { learning_rate: Some(0.02), ..plain.clone() },
            Settings { share: Some(0.05), ..plain.clone() },
            Settings { learning_rate: Some(0.02), share: Some(0.05), gradient: false, ..plain.clone() },
            Settings { penalty: Some(40.0), ..plain.clone() },
            Settings { penalty: Some(40.0), discount: Some(0.9), ..plain.clone() },
            Settings { discount: Some(0.9), ..plain.clone() },
            Settings { prior: [("e001".into(), 3.0)].into(), ..plain.clone() },
            Settings { delay: Delay::Horizon(3), ..plain.clone() },
        ];
        [plain.clone()].into_iter().chain(losses.map(|loss| Settings { loss, ..plain.clone() })).chain(others)
    };
    Rule::ALL.into_iter().flat_map(variants).filter(|settings| settings.validate().is_ok()).collect()
}

/// Every rule, with and without a pool, under a delay, under cutoffs and on quantiles; and some with intervals.
pub fn every_situation() -> Vec<(Settings, Shape)> {
    let shapes = [
        (Delay::Horizon(1), SMALL),
        (Delay::Horizon(3), Shape { levels: &[0.1, 0.5, 0.9], series: 4, ..SMALL }),
        (Delay::Cutoff, Shape { horizons: 3, series: 4, ..SMALL }),
        (Delay::Cutoff, Shape { horizons: 2, levels: &[0.2, 0.8], series: 3, ..SMALL }),
    ];
    let mut situations = Vec::new();
    for rule in Rule::ALL {
        for (delay, shape) in
            shapes.into_iter().filter(|(_, shape)| rule != Rule::Ridge || shape.levels.is_empty())
        {
            situations.extend(
                [false, true].map(|pool| (Settings { delay, pool, no_pool: !pool, ..rule.into() }, shape)),
            );
        }
    }
    let with_intervals = situations.iter().filter(|(settings, shape)| {
        [Rule::Auto, Rule::Mlpol].contains(&settings.rule) && shape.levels.is_empty()
    });
    let with_intervals: Vec<_> = with_intervals
        .map(|(settings, shape)| (Settings { levels: vec![0.5, 0.95], ..settings.clone() }, *shape))
        .collect();
    let many = Shape {
        horizons: 2,
        levels: &[0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99],
        series: 3,
        ..SMALL
    };
    [situations, with_intervals, vec![(Settings { delay: Delay::Cutoff, ..Settings::default() }, many)]]
        .concat()
}

/// The bits of each round's forecast and bounds.
pub fn issued(replay: &Replay) -> Vec<Vec<u64>> {
    let ends = replay.bounds.len() / replay.combined.len().max(1);
    let round =
        |(at, &combined): (usize, &f64)| bits(&[&[combined], &replay.bounds[at * ends..][..ends]].concat());
    replay.combined.iter().enumerate().map(round).collect()
}

pub fn picked<T: Clone>(values: &[T], rounds: &[usize]) -> Vec<T> {
    rounds.iter().map(|&round| values[round].clone()).collect()
}

/// Bits, with all NaNs alike.
pub fn bits(values: &[f64]) -> Vec<u64> {
    values.iter().map(|value| if value.is_nan() { u64::MAX } else { value.to_bits() }).collect()
}
