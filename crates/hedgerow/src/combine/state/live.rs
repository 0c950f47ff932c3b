//! A state that takes one round at a time. Its series stay open, with their learners brought up to the latest round.

use super::combiner_state::{CombinerState, Stored};
use super::compare::{Findings, Given, compare};
use super::header::Header;
use super::merge::{deliver, merge};
use super::outcome::Outcome;
use super::play::{Purpose, Rounds};
use super::series::{Learners, Series};
use super::settle::{OPEN_ROUNDS, Settled};
use super::summary::{latest_learners, next_weights};
use crate::clock::Clock;
use crate::combine::driver::Driver;
use crate::combine::replay::Request;
use crate::combine::shared::Pools;
use crate::panel::{Panel, Track};
use crate::{Delay, Error, Result, Settings};
use foldhash::HashMap;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The series are settled after this many rounds for each, on average. Few series wait longer, since settling has a fixed cost.
const ROUNDS_BETWEEN_SETTLING: usize = 128;
const FEWEST_SERIES_COUNTED: usize = 4;

#[derive(Clone)]
struct LiveSeries {
    name: String,
    series: Series,
    /// After the open rounds, unless those have changed.
    learners: Option<Learners>,
    /// Whether it has changed since the series were last settled.
    is_active: bool,
}

#[derive(Clone)]
pub(in crate::combine) struct Live {
    header: Header,
    driver: Arc<Driver>,
    columns: Vec<usize>,
    series: Vec<LiveSeries>,
    numbers: HashMap<String, usize>,
    /// With the evidence of the open rounds too.
    pools: Pools,
    /// Whether those lack a revision, or have an outcome at a later time than its own.
    is_stale: bool,
    /// Rounds issued since the series were last settled.
    steps: usize,
    rounds: Rounds,
}

impl Live {
    pub fn new(mut state: CombinerState) -> Result<Self> {
        if state.settings().delay == Delay::Cutoff || state.header.has_quantiles {
            return Err(Error::Setting(
                "state with cutoffs or quantiles cannot be continued a round at a time; pass it to combine as `state`".into(),
            ));
        }
        state.close_run()?;
        let open = |Stored { name, committed, .. }| {
            Series::unpack(&committed).map(|series| LiveSeries {
                name,
                series,
                learners: None,
                is_active: false,
            })
        };
        let series = state.series.into_iter().map(open).collect::<Result<_>>()?;
        let (header, numbers, (pools, is_stale, steps, rounds)) =
            (state.header, state.numbers, Default::default());
        let (driver, columns) = (header.driver()?.into(), (0..header.experts.len()).collect());
        let mut live = Self { header, driver, columns, series, numbers, pools, is_stale, steps, rounds };
        live.pools = live.pooled()?;
        Ok(live)
    }

    pub fn to_state(&self) -> CombinerState {
        let mut live = self.clone();
        live.settle().expect("the rounds were played before");
        let pack = |mut own: LiveSeries| {
            let mut committed = Vec::new();
            own.series.pack(&mut committed);
            Stored { name: own.name, committed, ..Stored::default() }
        };
        CombinerState::of(live.header, live.series.into_iter().map(pack).collect(), None)
    }

    pub fn settings(&self) -> &Settings {
        &self.header.settings
    }

    pub fn experts(&self) -> &[String] {
        &self.header.experts
    }

    pub fn clock(&self) -> Option<Clock> {
        self.header.clock
    }

    pub fn labels_mut(&mut self) -> &mut BTreeMap<String, String> {
        &mut self.header.labels
    }

    pub fn series(&self) -> impl ExactSizeIterator<Item = &str> {
        self.series.iter().map(|own| &*own.name)
    }

    pub fn set_clock(&mut self, clock: Clock) -> Result<()> {
        if self.header.clock == Some(Clock::Integer) && clock == Clock::Decimal {
            let mut state = self.to_state();
            state.set_clock(clock)?;
            *self = Self::new(state)?;
        }
        self.header.clock = Some(clock);
        Ok(())
    }

    /// Adds the experts that are new. After an error nothing has changed.
    pub fn admit<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let mut header = self.header.clone();
        header.admit(names);
        let driver = header.driver()?.into();
        self.settle()?;
        (self.header.experts, self.driver) = (header.experts, driver);
        self.columns = (0..self.header.experts.len()).collect();
        self.pools = self.pooled()?;
        Ok(())
    }

    /// The number of a series, unless that is new.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    /// Adds a series that is new, and returns its number.
    pub fn add(&mut self, name: &str) -> usize {
        self.numbers.insert(name.into(), self.series.len());
        self.series.push(LiveSeries {
            name: name.into(),
            series: Series::default(),
            learners: None,
            is_active: true,
        });
        self.series.len() - 1
    }

    /// The time of a series' latest round, even if no expert forecast it.
    pub fn last_time(&self, number: usize) -> Option<i64> {
        let log = self.series[number].series.tracks.first()?;
        log.blanks.last().copied().or(log.rounds.last().map(|round| round.time))
    }

    /// The outcome of a round, which is NaN until it arrives, if the round is remembered.
    pub fn outcome(&self, number: usize, time: i64) -> Option<f64> {
        let log = self.series[number].series.tracks.first()?;
        let blank = || log.blanks.contains(&time).then_some(f64::NAN);
        log.place((0, time, [0; 2])).ok().map(|place| log.rounds[place].outcome).or_else(blank)
    }

    /// The origin that `time` lies implausibly far beyond, if any.
    pub fn jump(&self, time: i64) -> Option<i64> {
        self.header.record.jump(&[time], self.header.clock).map(|(_, latest)| latest)
    }

    /// The header's pools, with the evidence of all open rounds.
    fn pooled(&self) -> Result<Pools> {
        let (header, mut pools) = (&self.header, self.header.pools.clone());
        for pass in 0..header.passes() {
            let mut digests = header.digests(&header.look_ahead(pools.clone()));
            let series =
                || self.series.iter().map(|own| &own.series).filter(|series| series.has_open_rounds());
            let mut learners: Vec<_> = series().map(|series| series.learners.clone()).collect();
            let mut learners: Vec<_> = learners.iter_mut().collect();
            let played = Rounds::open(header, series()).play(
                (header, &self.driver),
                &mut learners,
                (&mut digests, Purpose::Evidence(pass)),
                Request::default(),
            )?;
            header.add_evidence(&mut pools, &played.1);
        }
        Ok(pools)
    }

    /// Whether the pools are worth working out again. That takes all series, so most of them must have moved on.
    fn wants_pooling(&self) -> bool {
        self.is_stale && 2 * self.steps + 2 >= self.series.len()
    }

    /// Settles all series, as a run would.
    fn settle(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_stale) {
            self.pools = self.pooled()?;
        }
        self.header.ahead = self.header.look_ahead(std::mem::take(&mut self.pools));
        let (header, mut settled) = (&self.header, Settled::default());
        let mut series = Vec::new();
        for own in self.series.iter_mut().filter(|own| own.is_active || own.series.has_open_rounds()) {
            let is_quiet = !own.is_active && own.series.latest(header.settings.delay) < header.quiet_before;
            (own.learners, own.is_active) = (None, false);
            series.push((&mut own.series, if is_quiet { 0 } else { OPEN_ROUNDS }));
        }
        let evidence =
            settled.settle(&mut series, (header, &self.driver), &mut header.digests(&header.ahead))?;
        series.into_iter().for_each(|(series, _)| series.compact());
        self.series.iter().for_each(|own| settled.keep_for(&own.series, header));
        self.header.keep_evidence(&evidence);
        settled.finish(&mut self.header);
        (self.pools, self.steps) = (self.pooled()?, 0);
        Ok(())
    }

    /// Leaves one series no more open rounds than a run would, so that what can be changed does not depend on when the
    /// state was last saved.
    fn settle_one(&mut self, number: usize) -> Result<()> {
        let (header, own) = (&self.header, &mut self.series[number]);
        if own.series.tracks.iter().any(|log| log.rounds.len() > log.settled + OPEN_ROUNDS) {
            let mut settled = Settled::default();
            let mut digests = header.digests(&header.look_ahead(self.pools.clone()));
            let evidence = settled.settle(
                &mut [(&mut own.series, OPEN_ROUNDS)],
                (header, &self.driver),
                &mut digests,
            )?;
            self.header.keep_evidence(&evidence);
            settled.finish(&mut self.header);
        }
        Ok(())
    }

    /// Compares what is given with a series, and takes in what changes. Rounds that are new are not played yet.
    fn take(&mut self, number: usize, panel: &Panel, outcomes: &[Outcome]) -> Result<Findings> {
        let (origins, tracks) = ((i64::MIN, i64::MAX), panel.tracks);
        let given = Given {
            name: "",
            panel,
            tracks,
            origins,
            outcomes,
            revises: true,
            notes_blanks: true,
            reissued: &[],
        };
        let mut found = Findings::default();
        let (mut changes, _) = compare(&mut self.series[number].series, &self.header, given, &mut found);
        if found.revised.count + found.corrected > 0 {
            self.settle_one(number)?;
            found = Findings::default();
            (changes, _) = compare(&mut self.series[number].series, &self.header, given, &mut found);
        }
        if changes.tracks.is_empty() {
            return Ok(found);
        }
        let own = &mut self.series[number];
        let learners = match &mut own.learners {
            Some(learners) => learners,
            none => {
                none.insert(latest_learners(&own.series, (&self.header, &self.driver), &mut self.pools)?.0)
            }
        };
        if !outcomes.is_empty() {
            let is_passed = |due| self.pools.0.iter().any(|(_, pool)| due <= pool.cutoff);
            self.is_stale |= changes.tracks[0].rounds.iter().any(|round| is_passed(round.due));
            deliver(learners, &own.series.tracks, &changes, &self.header, &mut self.pools);
        }
        let evidence = merge(&mut own.series, &changes, (&self.header, &self.driver))?;
        self.header.keep_evidence(&evidence);
        own.is_active = true;
        if found.revised.count + found.corrected > 0 {
            own.learners = None;
            self.is_stale |= self.header.passes() > 0;
        }
        Ok(found)
    }

    /// Gives a round its outcome.
    pub fn observe(&mut self, number: usize, time: i64, value: f64) -> Result<Findings> {
        self.take(number, &Panel::default(), &[Outcome::new(time, value)])
    }

    /// Issues a round, corrects it or looks it up, and returns its forecast and the ends of its intervals. Nothing is
    /// returned, and nothing changes, if it lies before the latest and is not remembered.
    pub fn predict(&mut self, number: usize, time: i64, forecasts: &[f64]) -> Result<Option<(f64, &[f64])>> {
        let is_new_time = self.header.record.origins.last() < Some(&time);
        let is_time_to_pool = self.wants_pooling() && (is_new_time || self.series.len() <= 2);
        if is_time_to_pool
            || is_new_time
                && self.steps >= ROUNDS_BETWEEN_SETTLING * self.series.len().max(FEWEST_SERIES_COUNTED)
        {
            self.settle()?;
        }
        let columns = std::mem::take(&mut self.columns);
        let tracks = &[Track { rounds: 0..1, ..Track::default() }];
        let (outcomes, times) = (&[f64::NAN], &[time]);
        let panel = Panel {
            columns: &columns,
            values: forecasts,
            stride: forecasts.len(),
            outcomes,
            times,
            tracks,
            ..Panel::default()
        };
        let count = self.series[number].series.tracks.first().map_or(0, |log| log.rounds.len());
        let found = self.take(number, &panel, &[]);
        self.columns = columns;
        let (found, own, context) = (found?, &mut self.series[number], (&self.header, &*self.driver));
        let log = &own.series.tracks[0];
        let Ok(place) = log.place((0, time, [0; 2])) else {
            return Ok((found.too_old == 0).then_some((f64::NAN, &[][..])));
        };
        let played = match &mut own.learners {
            Some(learners) if found.issued > 0 => {
                self.rounds.clear();
                self.rounds.add(context.0, &own.series, |_, log| log.rounds[count..].iter().copied());
                Some((
                    self.rounds
                        .play(context, &mut [learners], (&mut self.pools, Purpose::Step), Request::default())?
                        .0,
                    count,
                ))
            }
            learners if found.corrected > 0 && place >= log.settled => {
                let (new, replay) = latest_learners(&own.series, context, &mut self.pools)?;
                *learners = Some(new);
                Some((replay, log.settled))
            }
            _ => None,
        };
        let Series { tracks, values, .. } = &mut own.series;
        let round = &mut tracks[0].rounds[place];
        if let Some((replay, first)) = played {
            round.take(&replay, place - first, values);
            self.steps += 1;
            if is_new_time {
                self.header.record.add_origins(&[time]);
            }
        }
        Ok(Some((round.combined, values.of(round.bounds))))
    }

    /// The weight that each expert would get if the latest forecasts were made again now.
    pub fn weights(&self, number: usize) -> Result<Vec<f64>> {
        let mut pools = if self.wants_pooling() { self.pooled()? } else { self.pools.clone() };
        let own = &self.series[number];
        let latest = own.learners.as_ref().filter(|_| !self.is_stale);
        next_weights((&own.series, latest), (&self.header, &self.driver), &mut pools)
    }
}
