//! Takes remembered rounds through learners.

use super::header::Header;
use super::series::{Issued, Learners, Series, TrackLog, Values};
use crate::combine::driver::Driver;
use crate::combine::replay::{Replay, Request};
use crate::combine::shared::{Evidence, Exchange, Others, Pools};
use crate::panel::{Event, Panel, Track};
use crate::{Delay, Result};

/// What rounds are played for. Only a step adds to the pools; otherwise they have these rounds already.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    /// The evidence for one pass. The learners are spoiled.
    Evidence(u8),
    /// The learners are spoiled here too.
    Forecasts,
    /// The forecasts, and the learners as they are afterwards.
    Learners,
    /// The learners, and all evidence.
    Settling,
    /// The forecasts of new rounds, and the learners.
    Step,
}

/// Rounds of some series, as the parts of a panel.
#[derive(Clone, Default)]
pub(super) struct Rounds {
    columns: Vec<usize>,
    values: Vec<f64>,
    outcomes: Vec<f64>,
    times: Vec<i64>,
    cutoffs: Vec<i64>,
    due: Vec<i64>,
    events: Vec<Event>,
    /// Every track of each series, with or without rounds.
    pub tracks: Vec<Track>,
}

impl Rounds {
    /// The open rounds of some series.
    pub fn open<'a>(header: &Header, series: impl IntoIterator<Item = &'a Series, IntoIter: Clone>) -> Self {
        let (mut rounds, series) = (Self::default(), series.into_iter());
        let count =
            series.clone().flat_map(|series| &series.tracks).map(|log| log.rounds.len() - log.settled).sum();
        rounds.values.reserve(count * header.experts.len());
        rounds.outcomes.reserve(count);
        [&mut rounds.times, &mut rounds.due].into_iter().for_each(|times| times.reserve(count));
        for series in series {
            rounds.add(header, series, |_, log| log.rounds[log.settled..].iter().copied());
        }
        rounds
    }

    pub fn clear(&mut self) {
        self.values.clear();
        self.outcomes.clear();
        self.times.clear();
        self.cutoffs.clear();
        self.due.clear();
        self.events.clear();
        self.tracks.clear();
    }

    /// Adds a series, with the rounds that `chosen` gives for each track and its place.
    pub fn add<'a, I: IntoIterator<Item = Issued>>(
        &mut self,
        header: &Header,
        series: &'a Series,
        chosen: impl Fn(usize, &'a TrackLog) -> I,
    ) {
        let (experts, number) =
            (header.experts.len(), self.tracks.last().map_or(0, |track| track.series + 1));
        self.columns.extend(self.columns.len()..experts);
        for (at, log) in series.tracks.iter().enumerate() {
            let start = self.times.len();
            for round in chosen(at, log) {
                self.values.extend_from_slice(series.values.of(round.forecasts));
                self.values.resize((self.times.len() + 1) * experts, f64::NAN);
                self.outcomes.push(round.outcome);
                self.times.push(round.time);
                self.due.push(round.due);
                if header.settings.delay == Delay::Cutoff {
                    self.cutoffs.push(round.cutoff);
                    self.events.push(round.event);
                }
            }
            self.tracks.push(Track {
                rounds: start..self.times.len(),
                series: number,
                horizon: log.horizon,
                level: log.level,
            });
        }
    }

    /// Continues the learners of each series, and returns the evidence that is asked for.
    pub fn play(
        &self,
        (header, driver): (&Header, &Driver),
        learners: &mut [&mut Learners],
        (pools, purpose): (&mut Pools, Purpose),
        request: Request,
    ) -> Result<(Replay, Vec<Evidence>)> {
        let has_events =
            header.settings.classes || self.events.iter().any(|event| *event != Event::default());
        let is_on_time = header.settings.delay != Delay::Cutoff && self.due == self.times;
        let panel = Panel {
            experts: &header.experts,
            columns: &self.columns[..header.experts.len().min(self.columns.len())],
            values: &self.values,
            stride: header.experts.len(),
            rows: &[],
            outcomes: &self.outcomes,
            times: &self.times,
            cutoffs: &self.cutoffs,
            due: if is_on_time { &[] } else { &self.due },
            events: if has_events { &self.events } else { &[] },
            tracks: &self.tracks,
        };
        let (passes, remembers) = match purpose {
            Purpose::Evidence(pass) => (Some(pass..pass + 1), false),
            Purpose::Forecasts => (Some(0..0), false),
            Purpose::Learners => (Some(0..0), true),
            Purpose::Settling => (Some(0..2), true),
            Purpose::Step => (None, true),
        };
        let mut exchange = passes.map(|passes| Exchange { told: &[], passes, asked: Vec::new() });
        let mut run = |models: &mut [_], states: &mut [_]| {
            let others =
                Others { pools: &mut *pools, states: Some(states), remembers, exchange: exchange.as_mut() };
            driver.run(&panel, Some(models), others, request)
        };
        let replay = match learners {
            _ if self.times.is_empty() => Ok(Replay::default()),
            [Learners { models, shared }] => run(models, std::slice::from_mut(shared)),
            _ => {
                let mut models: Vec<_> =
                    learners.iter_mut().flat_map(|own| &mut own.models).map(std::mem::take).collect();
                let mut shared: Vec<_> =
                    learners.iter_mut().map(|own| std::mem::take(&mut own.shared)).collect();
                let replay = run(&mut models, &mut shared);
                learners
                    .iter_mut()
                    .flat_map(|own| &mut own.models)
                    .zip(models)
                    .for_each(|(own, new)| *own = new);
                learners.iter_mut().zip(shared).for_each(|(own, new)| own.shared = new);
                replay
            }
        };
        Ok((replay?, exchange.map(|exchange| exchange.asked).unwrap_or_default()))
    }
}

impl Issued {
    /// Takes its forecast and intervals from the round `at` of a replay.
    pub fn take(&mut self, replay: &Replay, at: usize, values: &mut Values) {
        let ends = replay.bounds.len() / replay.combined.len();
        (self.combined, self.bounds) =
            (replay.combined[at], values.push(replay.bounds[at * ends..][..ends].iter().copied()));
    }
}
