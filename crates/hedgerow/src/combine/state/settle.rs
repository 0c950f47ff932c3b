//! Moves series' learners on past their oldest open rounds, and forgets what is no longer needed.

use super::header::Header;
use super::play::{Purpose, Rounds};
use super::record::Record;
use super::series::{Series, Span, TrackLog};
use crate::Result;
use crate::combine::driver::Driver;
use crate::combine::kernel::ModelState;
use crate::combine::replay::Request;
use crate::combine::shared::{Evidence, Pools};
use crate::combine::timing::{PendingRound, expire};

/// So many of a series' latest origins stay open.
pub const OPEN_ROUNDS: usize = 8;
/// A round waits at least this many further rounds for its outcome, beyond its delay.
const LEAST_PATIENCE: u32 = 500;

/// What the header must learn of some series that were settled.
pub(super) struct Settled {
    record: Record,
    pub expired: usize,
    quiet_before: i64,
    /// The earliest time whose evidence may still change.
    open_from: i64,
    /// Those whose digests are still needed.
    cutoffs: Vec<i64>,
}

impl Default for Settled {
    fn default() -> Self {
        Self {
            record: Record::default(),
            expired: 0,
            quiet_before: i64::MIN,
            open_from: i64::MAX,
            cutoffs: Vec::new(),
        }
    }
}

impl Settled {
    /// Leaves each series so many origins open, and returns the evidence of the rest. `digests` must have that.
    pub fn settle(
        &mut self,
        series: &mut [(&mut Series, usize)],
        (header, driver): (&Header, &Driver),
        digests: &mut Pools,
    ) -> Result<Vec<Evidence>> {
        let (delay, mut rounds, mut origins) = (header.settings.delay, Rounds::default(), Vec::new());
        for (series, open) in &*series {
            origins.clear();
            for log in &series.tracks {
                for round in log.rounds[log.settled..].iter().filter(|round| !round.forecasts.is_empty()) {
                    self.record.hear(round.origin(delay), series.values.of(round.forecasts));
                    origins.extend(Some(round.origin(delay)).filter(|origin| origins.last() != Some(origin)));
                }
            }
            origins.sort_unstable();
            origins.dedup();
            self.record.add_origins(&origins);
            let last = origins.iter().rev().nth(*open).copied();
            rounds.add(header, series, |_, log| {
                log.rounds[log.settled..]
                    .iter()
                    .copied()
                    .take_while(move |round| Some(round.origin(delay)) <= last)
            });
        }
        let mut learners: Vec<_> = series.iter_mut().map(|(series, _)| &mut series.learners).collect();
        let (_, evidence) =
            rounds.play((header, driver), &mut learners, (digests, Purpose::Settling), Request::default())?;

        let mut tracks = rounds.tracks.iter();
        for (series, _) in series {
            let Series { tracks: logs, values, learners } = series;
            for ((log, model), track) in logs.iter_mut().zip(&mut learners.models).zip(&mut tracks) {
                log.settled += track.rounds.len();
                self.expired += log.expire(model, header);
                let (mut pending, mut place) =
                    (model.pending.iter().map(PendingRound::identity).peekable(), 0);
                // A delay is counted in the log, which must therefore reach as far back.
                let length = header.window.max(delay.horizon().unwrap_or(0)) as usize;
                let (count, settled) = (log.rounds.len(), log.settled);
                let oldest =
                    count.checked_sub(length.max(OPEN_ROUNDS)).map(|at| log.rounds[at].origin(delay));
                self.quiet_before = self.quiet_before.max(oldest.unwrap_or(i64::MIN));
                log.rounds.retain_mut(|round| {
                    place += 1;
                    if place > settled || pending.next_if_eq(&round.identity()).is_some() {
                        return true;
                    }
                    log.score.add(self.record.count(round, values, (&header.settings, log.level)));
                    (round.forecasts, round.is_scored) = (Span::default(), false);
                    place + length > count
                });
                log.settled -= count - log.rounds.len();
            }
            learners.shared.forget(|key| {
                let own = logs.iter().filter(|log| key.level.is_none() || log.level == key.level);
                own.map(|log| log.patience(header)).sum()
            });
        }
        Ok(evidence)
    }

    /// Notes what a series needs of the pools, whether or not it was settled now.
    pub fn keep_for(&mut self, series: &Series, header: &Header) {
        let delay = header.settings.delay;
        let first_open =
            series.tracks.iter().filter_map(|log| Some(log.rounds.get(log.settled)?.origin(delay))).min();
        // One that lags a whole window behind would make the others' sums wait without end.
        let first_open = first_open.filter(|_| series.latest(delay) >= header.quiet_before);
        for cutoff in series.learners.shared.cutoffs() {
            self.open_from = self.open_from.min(first_open.map_or(i64::MAX, |_| cutoff));
            self.cutoffs.extend(Some(cutoff).filter(|cutoff| self.cutoffs.last() != Some(cutoff)));
        }
        self.open_from = self.open_from.min(first_open.unwrap_or(i64::MAX));
    }

    pub fn add(&mut self, other: Self) {
        self.record.add(&other.record);
        self.expired += other.expired;
        self.quiet_before = self.quiet_before.max(other.quiet_before);
        self.open_from = self.open_from.min(other.open_from);
        self.cutoffs.extend(other.cutoffs);
    }

    /// The header's pools must have the evidence by now. They move on only if [`Self::keep_for`] saw every series.
    pub fn finish(mut self, header: &mut Header) {
        if self.open_from < i64::MAX {
            let mut pools = std::mem::take(&mut header.pools);
            header.reach(&mut pools, self.open_from.saturating_sub(1));
            self.cutoffs.sort_unstable();
            self.cutoffs.dedup();
            pools.prune(&self.cutoffs);
            header.pools = pools;
        }
        header.record.add(&self.record);
        header.quiet_before = header.quiet_before.max(self.quiet_before);
    }
}

impl TrackLog {
    /// How many further rounds one waits for its outcome.
    fn patience(&self, header: &Header) -> u64 {
        let delay = header.settings.delay.horizon().unwrap_or(self.horizon.max(0) as u32);
        u64::from(header.window.max(LEAST_PATIENCE)) + u64::from(delay)
    }

    /// Drops the rounds that have waited too long for an outcome, and counts them.
    fn expire(&mut self, model: &mut ModelState, header: &Header) -> usize {
        let issued = model.rounds + (self.rounds.len() - self.settled) as u64;
        let oldest = issued.saturating_sub(self.patience(header));
        let widen = |PendingRound { time, .. }| {
            self.expired =
                Some(self.expired.map_or((time, time), |(first, last)| (first.min(time), last.max(time))));
        };
        expire(&mut model.pending, oldest).map(widen).count()
    }
}
