//! Begins a run, and takes one back. A run's changes are kept apart until the next one begins.

use super::combiner_state::{CombinerState, Run, Stored, in_batches};
use super::merge::merge;
use super::series::Series;
use super::settle::{OPEN_ROUNDS, Settled};
use crate::Result;
use crate::clock::Clock;
use crate::monitor::lock;
use std::sync::{Mutex, PoisonError};

impl CombinerState {
    /// Starts a run whose input has this fingerprint. If the latest run had the same one, it is undone, so that
    /// repeating it gives the same forecasts and the same state however long its input. Returns whether it was.
    ///
    /// # Errors
    /// If the state is damaged. It must then be dropped.
    pub fn begin_run(&mut self, fingerprint: u64) -> Result<bool> {
        let is_repeat =
            self.run.as_ref().is_some_and(|run| run.fingerprint == Some(fingerprint)) && self.undo();
        if !is_repeat {
            self.close_run()?;
        }
        self.run =
            Some(Run { fingerprint: Some(fingerprint), before: self.header.clone(), committed: false });
        Ok(is_repeat)
    }

    /// Takes back the latest run, if there is one that can be.
    pub fn undo(&mut self) -> bool {
        let Some(run) = self.run.take() else { return false };
        self.header = run.before;
        for Stored { committed, changes, before, .. } in &mut self.series {
            changes.clear();
            if run.committed {
                *committed = std::mem::take(before);
            }
        }
        self.renumber();
        true
    }

    /// Copies the series, before the run that has begun changes them in place.
    pub(super) fn keep_for_undo(&mut self) {
        if let Some(run) = self.run.as_mut().filter(|run| !run.committed) {
            run.committed = true;
            self.series.iter_mut().for_each(|own| own.before.clone_from(&own.committed));
        }
    }

    /// Whether the run that has begun changed any series.
    pub(super) fn has_changes(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.committed)
            || self.series.iter().any(|own| !own.changes.is_empty())
    }

    /// Takes in the latest run for good.
    pub(super) fn close_run(&mut self) -> Result<()> {
        self.run = None;
        self.series.iter_mut().for_each(|own| own.before = Vec::new());
        if self.has_changes() { self.commit(|_| false) } else { Ok(()) }
    }

    /// Forgets some series, but not what the others have learned from them. The latest run can then not be undone.
    ///
    /// # Errors
    /// If the state is damaged. It must then be dropped.
    pub fn retire(&mut self, is_chosen: impl Fn(&str) -> bool + Sync) -> Result<()> {
        self.close_run()?;
        self.commit(&is_chosen)?;
        self.series.retain(|own| !is_chosen(&own.name));
        self.renumber();
        Ok(())
    }

    /// Takes the changes into their series, and settles those. Series that are quiet, or `ending`, are settled whole.
    pub(super) fn commit(&mut self, ending: impl Fn(&str) -> bool + Sync) -> Result<()> {
        let (header, driver) = (&self.header, &self.header.driver()?);
        let (digests, pools) = (header.digests(&header.ahead), Mutex::new(header.pools.clone()));
        let commit = |_, batch: &mut [Stored]| {
            let (mut settled, mut evidence, mut opened) = (Settled::default(), Vec::new(), Vec::new());
            for stored in batch {
                let mut series = Series::unpack(&stored.committed)?;
                let is_quiet =
                    stored.changes.is_empty() && series.latest(header.settings.delay) < header.quiet_before;
                let ends = is_quiet || ending(&stored.name);
                if stored.changes.is_empty() && !(ends && series.has_open_rounds()) {
                    settled.keep_for(&series, header);
                    continue;
                }
                evidence.extend(merge(&mut series, &Series::unpack(&stored.changes)?, (header, driver))?);
                if header.settings.pools() {
                    series.learners.shared.pools.0.clear();
                }
                opened.push((stored, series, if ends { 0 } else { OPEN_ROUNDS }));
            }
            let mut series: Vec<_> = opened.iter_mut().map(|(_, series, open)| (series, *open)).collect();
            evidence.extend(settled.settle(&mut series, (header, driver), &mut digests.clone())?);
            for (stored, mut series, _) in opened {
                settled.keep_for(&series, header);
                series.pack(&mut stored.committed);
                stored.committed.shrink_to(stored.committed.len() + stored.committed.len() / 8);
                stored.changes.clear();
            }
            header.add_evidence(&mut lock(&pools), &evidence);
            Ok(settled)
        };
        let mut settled = Settled::default();
        in_batches(&mut self.series, |_| 0, commit)?.into_iter().for_each(|batch| settled.add(batch));
        self.expired += settled.expired;
        self.header.pools = pools.into_inner().unwrap_or_else(PoisonError::into_inner);
        settled.finish(&mut self.header);
        Ok(())
    }

    /// Records what times mean. Whole numbers become decimals if that is asked for, which must be before a run changes
    /// any series.
    ///
    /// # Errors
    /// If the state is damaged. It must then be dropped.
    pub fn set_clock(&mut self, clock: Clock) -> Result<()> {
        if (self.header.clock, clock) == (Some(Clock::Integer), Clock::Decimal) {
            let scale = |time: &mut i64| *time = time.saturating_mul(Clock::unit(Some(clock)));
            self.keep_for_undo();
            self.header.map_times(scale);
            for stored in &mut self.series {
                let mut series = Series::unpack(&stored.committed)?;
                series.map_times(scale);
                series.pack(&mut stored.committed);
            }
        }
        self.header.clock = Some(clock);
        Ok(())
    }
}
