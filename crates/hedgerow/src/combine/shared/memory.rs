//! What sharing remembers between runs.

use super::covariance::{self, Covariance};
use super::pool::Pool;
use crate::combine::timing::{History, expire};
use crate::simd::*;
use crate::{Delay, Settings};

/// A pool for each quantile level, and one for point forecasts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pools(pub Vec<(Option<f64>, Pool)>);

impl Pools {
    pub fn get(&self, level: Option<f64>) -> Option<&Pool> {
        self.0.iter().find(|pool| pool.0 == level).map(|pool| &pool.1)
    }

    pub fn open(&mut self, level: Option<f64>, experts: &[String]) -> &mut Pool {
        let at = self.0.iter().position(|pool| pool.0 == level).unwrap_or_else(|| {
            self.0.push((level, Pool::default()));
            self.0.len() - 1
        });
        self.0[at].1.make_room(&Covariance { experts }, experts.len());
        &mut self.0[at].1
    }

    /// Drops what none of the series that use these pools will need.
    pub fn prune<'a>(
        &mut self,
        delay: Delay,
        series: impl ExactSizeIterator<Item = &'a [SeriesModel]> + Clone,
    ) {
        let count = series.len().saturating_mul(delay.horizon().unwrap_or(1) as usize);
        for (level, pool) in &mut self.0 {
            let models = series.clone().flatten().filter(|model| model.level == *level);
            pool.prune(count, models.flat_map(|model| model.history.cutoffs.iter().copied()));
        }
    }
}

/// The learner that a series' tracks of one level share.
#[derive(Clone, Debug, Default)]
pub(crate) struct SeriesModel {
    pub level: Option<f64>,
    /// The expert in each slot.
    pub experts: Vec<u32>,
    pub state: Vec<f64>,
    pub history: History,
}

/// One series' part.
#[derive(Clone, Debug, Default)]
pub(crate) struct SharedState {
    pub models: Vec<SeriesModel>,
    /// Its own, if series are kept apart.
    pub pools: Pools,
}

impl SharedState {
    /// Drops the cases that have waited for more than `patience` others of their level, and old digests.
    pub fn forget(&mut self, delay: Delay, patience: impl Fn(Option<f64>) -> u64) {
        for SeriesModel { level, history, .. } in &mut self.models {
            expire(&mut history.pending, history.issued.saturating_sub(patience(*level))).for_each(drop);
        }
        self.pools.prune(delay, [&self.models[..]].into_iter());
    }

    /// Gives pending cases their outcomes and the times that those are due, as `find` has them for a case's time.
    /// The pool has them at once, since other series may be forecast before this one is.
    pub fn observe(
        &mut self,
        settings: &Settings,
        experts: &[String],
        common: &mut Pools,
        find: impl Fn(i64) -> Option<(f64, i64)>,
    ) {
        let pools = if settings.pools() { common } else { &mut self.pools };
        let mut round = Vec::new();
        for SeriesModel { level, experts: slots, history, .. } in &mut self.models {
            for case in &mut history.pending {
                let Some((outcome, due)) = find(case.time).filter(|&found| found != (case.outcome, case.due))
                else {
                    continue;
                };
                let (pool, old) =
                    (pools.open(*level, experts), (case.outcome, case.usable_from(settings.delay), -1.0));
                (case.outcome, case.due) = (outcome, due);
                // What the totals have taken in stays there.
                if !old.0.is_nan() && old.1 <= pool.cutoff {
                    continue;
                }
                let changes = [old, (outcome, case.usable_from(settings.delay), 1.0)];
                for (outcome, due, sign) in changes.into_iter().filter(|change| !change.0.is_nan()) {
                    round.resize(experts.len().div_ceil(LANES), [0.0; LANES]);
                    case.lay_out(slots, round.as_flattened_mut());
                    with_lanes!(InstructionSet::default(), Packing::Experts, experts.len(), lanes => {
                        let [[mean, ..], [variance, ..]] = covariance::scale(lanes, &mut round, &[outcome; LANES], level.unwrap_or(settings.loss.level()));
                        if !mean.is_nan() {
                            covariance::add_round(lanes, &mut round, (mean, variance), sign, pool.waiting_at(due));
                        }
                    });
                }
            }
        }
    }
}
