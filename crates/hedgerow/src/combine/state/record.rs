//! How the issued forecasts did, over all series.

use super::score::Score;
use super::series::{Issued, Values};
use crate::clock::Clock;
use crate::{Loss, Settings};
use std::collections::BTreeMap;

/// How many of the latest times have a tally of their own, and how many origins are kept.
const RECENT_TIMES: usize = 64;
const DAY: i64 = 86_400_000_000;
/// No gap between dates that is shorter than this is taken for a slip. A mistyped year is longer.
const PLAUSIBLE_GAP: i64 = 300 * DAY;
/// What stands in for the step while only one date is known.
const FIRST_STEP: i64 = 200 * DAY;

/// How often outcomes lay below a quantile, or below an end of an interval. One on an end is inside.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Below {
    pub level: f64,
    pub forecasts: f64,
    pub outcomes: f64,
}

/// The scores of some rounds.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// Of point forecasts, and of quantiles.
    pub scores: [Score; 2],
    /// By level.
    pub below: Vec<Below>,
}

impl Score {
    /// That of one round, if it has its experts' forecasts and counts.
    pub(super) fn of(
        round: &Issued,
        values: &Values,
        (settings, level): (&Settings, Option<f64>),
    ) -> Option<Self> {
        // An event is scored once, by the probability of the class that came true.
        let counts =
            !(round.combined + round.outcome).is_nan() && (!settings.classes || round.outcome == 1.0);
        (counts && !round.forecasts.is_empty() && !round.is_scored).then(|| {
            let awake = values.of(round.forecasts).iter().filter(|forecast| !forecast.is_nan());
            let (total, count) =
                awake.fold((0.0, 0.0), |(total, count), forecast| (total + forecast, count + 1.0));
            let loss = |forecast| level.map_or(settings.loss, Loss::Pinball).of(forecast, round.outcome);
            Self { rounds: 1.0, combined: loss(round.combined), mean: loss(total / count) }
        })
    }
}

impl Tally {
    /// Adds a round, and returns its score.
    pub(super) fn count(
        &mut self,
        round: &Issued,
        values: &Values,
        (settings, level): (&Settings, Option<f64>),
    ) -> Score {
        let Some(score) = Score::of(round, values, (settings, level)) else { return Score::default() };
        self.scores[usize::from(level.is_some())].add(score);
        let lower = settings.levels.iter().rev().map(|coverage| 0.5 - coverage / 2.0);
        let ends = lower
            .chain(settings.levels.iter().map(|coverage| 0.5 + coverage / 2.0))
            .zip(values.of(round.bounds));
        for (level, &end) in
            ends.chain(level.map(|level| (level, &round.combined))).filter(|end| !end.1.is_nan())
        {
            let is_below = round.outcome < end || round.outcome == end && level >= 0.5;
            self.add_below(Below { level, forecasts: 1.0, outcomes: is_below.into() });
        }
        score
    }

    fn add_below(&mut self, new: Below) {
        match self.below.binary_search_by(|old| old.level.total_cmp(&new.level)) {
            Ok(at) => {
                self.below[at].forecasts += new.forecasts;
                self.below[at].outcomes += new.outcomes;
            }
            Err(at) => self.below.insert(at, new),
        }
    }

    /// Adds the rounds of another.
    pub fn add(&mut self, other: &Self) {
        self.scores.iter_mut().zip(other.scores).for_each(|(own, other)| own.add(other));
        other.below.iter().for_each(|&below| self.add_below(below));
    }
}

#[derive(Clone, Default)]
pub(super) struct Record {
    /// Of the rounds from before the times in `by_time`.
    pub earlier: Tally,
    pub by_time: BTreeMap<i64, Tally>,
    /// For each expert, the latest origin at which it forecast.
    pub heard: Vec<i64>,
    /// The latest origins of any series, rising.
    pub origins: Vec<i64>,
}

impl Record {
    /// As [`Tally::count`].
    pub fn count(&mut self, round: &Issued, values: &Values, of: (&Settings, Option<f64>)) -> Score {
        if round.outcome.is_nan() || round.forecasts.is_empty() {
            return Score::default();
        }
        let is_old = self.by_time.len() >= RECENT_TIMES && self.by_time.keys().next() > Some(&round.time);
        let tally = if is_old { &mut self.earlier } else { self.by_time.entry(round.time).or_default() };
        let score = tally.count(round, values, of);
        self.trim();
        score
    }

    pub fn hear(&mut self, origin: i64, forecasts: &[f64]) {
        self.heard.resize(self.heard.len().max(forecasts.len()), i64::MIN);
        for (heard, forecast) in self.heard.iter_mut().zip(forecasts) {
            *heard = if forecast.is_nan() { *heard } else { origin.max(*heard) };
        }
    }

    /// They must rise.
    pub fn add_origins(&mut self, origins: &[i64]) {
        if !self.origins.ends_with(origins) {
            let follows = self.origins.last() < origins.first();
            self.origins.extend_from_slice(&origins[origins.len().saturating_sub(RECENT_TIMES)..]);
            if !follows {
                self.origins.sort();
                self.origins.dedup();
            }
            self.origins.drain(..self.origins.len().saturating_sub(RECENT_TIMES));
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.earlier.add(&other.earlier);
        other.by_time.iter().for_each(|(&time, tally)| self.by_time.entry(time).or_default().add(tally));
        self.trim();
        self.heard.resize(self.heard.len().max(other.heard.len()), i64::MIN);
        self.heard.iter_mut().zip(&other.heard).for_each(|(own, &other)| *own = other.max(*own));
        self.add_origins(&other.origins);
    }

    fn trim(&mut self) {
        while self.by_time.len() > RECENT_TIMES {
            self.earlier.add(&self.by_time.pop_first().unwrap_or_default().1);
        }
    }

    /// The first of some new, rising origins that lies implausibly far beyond the one before it, and that one.
    pub fn jump(&self, origins: &[i64], clock: Option<Clock>) -> Option<(i64, i64)> {
        let mut latest = *self.origins.last()?;
        for (at, &origin) in origins.iter().enumerate() {
            let gap = origin.saturating_sub(latest);
            let step = || {
                let known = self.origins.iter().chain(&origins[at.saturating_sub(RECENT_TIMES)..at]);
                known.clone().zip(known.skip(1)).map(|(before, after)| after.saturating_sub(*before)).max()
            };
            let is_jump = match clock {
                Some(Clock::Calendar { .. }) => {
                    gap > PLAUSIBLE_GAP && gap / 10 > step().unwrap_or(FIRST_STEP)
                }
                // Numbers may be dates such as 20241231, whose gaps vary, so only a digit too many stands out.
                _ => gap > latest.saturating_abs() && gap / 1000 > step().unwrap_or(Clock::unit(clock)),
            };
            if is_jump {
                return Some((origin, latest));
            }
            latest = origin;
        }
        None
    }
}
