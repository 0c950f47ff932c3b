//! Which outcomes are learned before which forecast. This decides what a track may know.

use super::pending::PendingRound;
use crate::Delay;
use crate::panel::{Panel, Track};
use std::ops::Range;

/// Tracks with equal schedules can share a vector. A *step* is a round's place in this run of its track.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Schedule {
    /// The step before which each round carried over from an earlier run is learned.
    carried: Vec<u32>,
    fresh: Fresh,
    horizon: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fresh {
    /// Each round is learned this many steps after it was issued.
    After(u32),
    /// Sorted pairs of a step and a round that is learned before it.
    Listed(Vec<(u32, u32)>),
}

/// A round to learn from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum DueRound {
    /// Its place among those carried over from an earlier run.
    Carried(usize),
    /// Its step in this run.
    Fresh(usize),
}

/// How far a schedule has been followed.
#[derive(Clone, Copy, Default)]
pub(crate) struct ScheduleCursor {
    carried: usize,
    fresh: usize,
}

impl Schedule {
    pub fn new(delay: Delay, panel: &Panel, track: &Track) -> Self {
        let horizon = delay.horizon();
        let fresh = match horizon.filter(|_| panel.due.is_empty()) {
            Some(horizon) => Fresh::After(horizon),
            None => {
                let steps = 0..track.rounds.len();
                Fresh::of(
                    steps.map(|step| learned_before(horizon, panel, track.rounds.clone(), step)).collect(),
                )
            }
        };
        Self { carried: Vec::new(), fresh, horizon }
    }

    /// For a track that has `issued` rounds behind it. Those that fall due in this run are taken out of `pending`, and
    /// returned in the order in which they are learned.
    pub fn resume(
        delay: Delay,
        panel: &Panel,
        track: &Track,
        issued: u64,
        pending: &mut Vec<PendingRound>,
    ) -> (Self, Vec<PendingRound>) {
        let step_of = |round: &PendingRound| {
            let least =
                delay.horizon().map_or(0, |steps| (round.number + u64::from(steps)).saturating_sub(issued));
            first_knowing(delay.horizon(), panel, track.rounds.clone(), round.due).max(least as usize)
        };
        let is_due =
            |round: &mut PendingRound| !round.outcome.is_nan() && step_of(round) < track.rounds.len();
        let mut rounds: Vec<_> = pending.extract_if(.., is_due).collect();
        rounds.sort_by_key(step_of);
        let carried = rounds.iter().map(|round| step_of(round) as u32).collect();
        (Self { carried, ..Self::new(delay, panel, track) }, rounds)
    }

    /// The next round to learn before `step`. Steps must be visited in order.
    #[inline(always)]
    pub fn next(&self, cursor: &mut ScheduleCursor, step: usize) -> Option<DueRound> {
        if self.carried.get(cursor.carried) == Some(&(step as u32)) {
            cursor.carried += 1;
            return Some(DueRound::Carried(cursor.carried - 1));
        }
        let round = match &self.fresh {
            Fresh::After(delay) => (cursor.fresh + *delay as usize == step).then_some(cursor.fresh)?,
            Fresh::Listed(pairs) => {
                pairs.get(cursor.fresh).filter(|pair| pair.0 as usize == step)?.1 as usize
            }
        };
        cursor.fresh += 1;
        Some(DueRound::Fresh(round))
    }

    /// The most steps for which a round must be kept.
    pub fn longest_wait(&self, steps: usize) -> usize {
        match &self.fresh {
            Fresh::After(delay) if (*delay as usize) < steps => *delay as usize,
            Fresh::After(_) => 0,
            Fresh::Listed(pairs) => {
                pairs.iter().map(|(step, round)| (step - round) as usize).max().unwrap_or(0)
            }
        }
    }

    /// Whether the round at `step` of a track's `rounds` is learned in this run.
    pub fn falls_due(&self, panel: &Panel, rounds: Range<usize>, step: usize) -> bool {
        match &self.fresh {
            Fresh::After(delay) => step + (*delay as usize) < rounds.len(),
            Fresh::Listed(_) => learned_before(self.horizon, panel, rounds.clone(), step) < rounds.len(),
        }
    }
}

/// The step before which the round at `step` is learned; the number of rounds stands for never.
fn learned_before(horizon: Option<u32>, panel: &Panel, rounds: Range<usize>, step: usize) -> usize {
    let (due, count) = (panel.due[rounds.start + step], rounds.len());
    first_knowing(horizon, panel, rounds, due).max(step + horizon.unwrap_or(1) as usize).min(count)
}

/// The first step that knows of an outcome.
fn first_knowing(horizon: Option<u32>, panel: &Panel, rounds: Range<usize>, due: i64) -> usize {
    match horizon {
        Some(_) => panel.times[rounds].partition_point(|&time| time <= due),
        None => panel.cutoffs[rounds].partition_point(|&cutoff| cutoff < due),
    }
}

impl Fresh {
    /// From what [`learned_before`] gives for each round.
    fn of(learned_before: Vec<usize>) -> Self {
        let steps = learned_before.len();
        let delay = learned_before.first().copied().unwrap_or(1);
        if learned_before.iter().enumerate().all(|(round, &step)| step == (round + delay).min(steps)) {
            return Self::After(delay as u32);
        }
        let pairs = learned_before.iter().enumerate().filter(|&(_, &step)| step < steps);
        let mut pairs: Vec<_> = pairs.map(|(round, &step)| (step as u32, round as u32)).collect();
        pairs.sort_unstable();
        Self::Listed(pairs)
    }
}
