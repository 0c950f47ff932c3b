//! Where a state stands now.

use super::combiner_state::{CombinerState, Stored, in_batches};
use super::header::Header;
use super::merge::merge;
use super::outcome::Outcome;
use super::play::{Purpose, Rounds};
use super::record::{Record, Tally};
use super::score::Score;
use super::series::{Issued, Learners, Series};
use crate::combine::driver::Driver;
use crate::combine::replay::{Replay, Request};
use crate::combine::shared::Pools;
use crate::debug::brief_debug;
use crate::panel::{Event, Track};
use crate::{Delay, Result};

/// One track of a [`CombinerState`].
#[derive(Clone, Debug)]
pub struct TrackSummary {
    /// The number of its series, among [`CombinerState::series`].
    pub series: usize,
    /// As in [`Track`].
    pub horizon: i32,
    /// As in [`Track`].
    pub level: Option<f64>,
    /// Rounds issued.
    pub rounds: u64,
    /// The time of the latest.
    pub last_time: Option<i64>,
    /// Its cutoff or, under a horizon, its time again.
    pub last_origin: Option<i64>,
    /// The middle one of the steps between its recent origins, or 0.
    pub step: i64,
    /// The latest time that has an outcome, within the window.
    pub last_outcome: Option<i64>,
    /// Of the rounds whose outcome has arrived.
    pub score: Score,
    /// The times of the rounds that wait for an outcome.
    pub waiting: Vec<i64>,
    /// For each of [`CombinerState::experts`], the weight that it would get if the latest forecasts were made again now.
    pub weights: Vec<f64>,
    /// The offset that would be added.
    pub offset: f64,
}

/// A whole state, or one series of it.
#[derive(Clone, Debug, Default)]
pub struct Overview {
    /// By series.
    pub tracks: Vec<TrackSummary>,
    /// The scores of the latest times, rising.
    pub by_time: Vec<(i64, Tally)>,
    /// Those of all times before.
    pub earlier: Tally,
    /// For each expert, the latest origin at which it forecast.
    pub heard: Vec<Option<i64>>,
    /// The latest origins of any series, rising.
    pub origins: Vec<i64>,
}

/// A forecast that a state remembers.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Remembered<'a> {
    pub cutoff: i64,
    pub time: i64,
    pub combined: f64,
    /// NaN until it arrives.
    pub outcome: f64,
    /// As in [`Replay::bounds`](crate::combine::Replay::bounds), or empty.
    pub bounds: &'a [f64],
}

/// What a state remembers of one series.
#[derive(Default)]
pub struct Memory(Series);

brief_debug!(Memory, |own| tracks: own.0.tracks.len());

impl Memory {
    /// The times that were forecast at a cutoff, rising, each with its horizon.
    pub fn window(&self, cutoff: i64) -> Vec<(i64, i32)> {
        let mut times = Vec::new();
        for log in &self.0.tracks {
            let rounds = &log.rounds[log.rounds.partition_point(|round| round.cutoff < cutoff)..];
            times.extend(
                rounds
                    .iter()
                    .take_while(|round| round.cutoff == cutoff)
                    .map(|round| (round.time, log.horizon)),
            );
        }
        times.sort_unstable();
        times.dedup();
        times
    }

    /// The outcome that a recent round of any track has for this time and event.
    pub fn outcome(&self, time: i64, event: Event) -> Option<Outcome> {
        let mut rounds =
            self.0.tracks.iter().flat_map(|log| log.rounds.iter().rev().take_while(|own| own.time >= time));
        let round = rounds.find(|own| (own.time, own.event) == (time, event) && !own.outcome.is_nan())?;
        Some(Outcome { time, event, value: round.outcome, due: round.due })
    }

    /// The recent forecasts of a track, oldest first.
    pub fn of(&self, track: &Track) -> impl Iterator<Item = Remembered<'_>> {
        let log = self.0.find(track.horizon, track.level).ok().map(|at| &self.0.tracks[at]);
        log.into_iter().flat_map(|log| &log.rounds).map(
            |&Issued { cutoff, time, combined, outcome, bounds, .. }| Remembered {
                cutoff,
                time,
                combined,
                outcome,
                bounds: self.0.values.of(bounds),
            },
        )
    }
}

impl CombinerState {
    /// What is remembered of a series; nothing if that is new.
    ///
    /// # Errors
    /// If the state is damaged.
    pub fn memory(&self, series: &str) -> Result<Memory> {
        let Some(stored) = self.numbers.get(series).map(|&number| &self.series[number]) else {
            return Ok(Memory::default());
        };
        let (mut series, header) = (Series::unpack(&stored.committed)?, &self.header);
        merge(&mut series, &Series::unpack(&stored.changes)?, (header, &header.driver()?))?;
        Ok(Memory(series))
    }

    /// Looks at all series, or at the tracks of one. The latest run can then not be undone.
    ///
    /// # Errors
    /// If the state is damaged.
    pub fn overview(&mut self, only: Option<&str>) -> Result<Overview> {
        self.close_run()?;
        let (header, driver) = (&self.header, &self.header.driver()?);
        let (digests, delay) = (header.digests(&header.ahead), header.settings.delay);
        let look = |first: usize, batch: &mut [Stored]| {
            let (mut record, mut tracks) = (Record::default(), Vec::new());
            for (number, stored) in (first..).zip(batch) {
                let series = Series::unpack(&stored.committed)?;
                let is_wanted = only.is_none_or(|name| name == stored.name);
                let weights = is_wanted
                    .then(|| next_weights((&series, None), (header, driver), &mut digests.clone()))
                    .transpose()?;
                let mut weights = weights.iter().flat_map(|weights| weights.chunks(header.experts.len() + 1));
                for (log, model) in series.tracks.iter().zip(&series.learners.models) {
                    let mut score = log.score;
                    log.rounds.iter().for_each(|round| {
                        score.add(record.count(round, &series.values, (&header.settings, log.level)))
                    });
                    let Some([weights @ .., offset]) = weights.next() else { continue };
                    let waiting = log
                        .rounds
                        .iter()
                        .filter(|round| round.outcome.is_nan() && !round.forecasts.is_empty());
                    let waiting: std::collections::BTreeSet<_> = waiting.map(|round| round.time).collect();
                    let steps = log
                        .rounds
                        .windows(2)
                        .map(|pair| pair[1].origin(delay).saturating_sub(pair[0].origin(delay)));
                    let mut steps: Vec<_> = steps.filter(|&step| step > 0).collect();
                    steps.sort_unstable();
                    tracks.push(TrackSummary {
                        step: steps.get(steps.len() / 2).copied().unwrap_or(0),
                        series: number,
                        horizon: log.horizon,
                        level: log.level,
                        rounds: model.rounds + (log.rounds.len() - log.settled) as u64,
                        last_time: log.rounds.last().map(|round| round.time),
                        last_origin: log.rounds.last().map(|round| round.origin(delay)),
                        last_outcome: log
                            .rounds
                            .iter()
                            .filter(|round| !round.outcome.is_nan())
                            .map(|round| round.time)
                            .max(),
                        score,
                        waiting: waiting.into_iter().collect(),
                        weights: weights.to_vec(),
                        offset: if header.settings.classes { 0.0 } else { *offset },
                    });
                }
            }
            Ok((record, tracks))
        };
        let (mut record, mut tracks) = (header.record.clone(), Vec::new());
        for (own, more) in in_batches(&mut self.series, |_| 0, look)? {
            record.add(&own);
            tracks.extend(more);
        }
        let heard = (0..header.experts.len())
            .map(|expert| record.heard.get(expert).copied().filter(|&origin| origin > i64::MIN));
        let (heard, by_time) = (heard.collect(), record.by_time.into_iter().collect());
        Ok(Overview { tracks, by_time, earlier: record.earlier, heard, origins: record.origins })
    }
}

/// A series' learners after its open rounds, which `pools` must have.
pub(super) fn latest_learners(
    series: &Series,
    context: (&Header, &Driver),
    pools: &mut Pools,
) -> Result<(Learners, Replay)> {
    let mut learners = series.learners.clone();
    let rounds = Rounds::open(context.0, [series]);
    let (replay, _) =
        rounds.play(context, &mut [&mut learners], (pools, Purpose::Learners), Request::default())?;
    Ok((learners, replay))
}

/// Each track's weights and offset in one more round with its latest forecasts, after every outcome that has arrived.
/// `latest` are the learners after the open rounds, if those are at hand.
pub(super) fn next_weights(
    (series, latest): (&Series, Option<&Learners>),
    (header, driver): (&Header, &Driver),
    pools: &mut Pools,
) -> Result<Vec<f64>> {
    let mut learners = match latest {
        Some(learners) => learners.clone(),
        None => latest_learners(series, (header, driver), pools)?.0,
    };
    let mut rounds = Rounds::default();
    rounds.add(header, series, |track, log| {
        let forecasts = log.rounds.iter().rev().map(|round| round.forecasts).find(|own| !own.is_empty());
        // Each track has an event of its own, with one class.
        let event = [if header.settings.classes { track as u64 } else { 0 }, 0];
        let cutoff = if header.settings.delay == Delay::Cutoff { i64::MAX - 1 } else { 0 };
        let (time, due, outcome) = (i64::MAX, i64::MAX, f64::NAN);
        [Issued {
            cutoff,
            time,
            event,
            due,
            outcome,
            forecasts: forecasts.unwrap_or_default(),
            ..Issued::default()
        }]
    });
    let request = Request { weights: true, ..Request::default() };
    Ok(rounds.play((header, driver), &mut [&mut learners], (pools, Purpose::Forecasts), request)?.0.weights)
}
