//! What sharing remembers between runs.

use super::pool::{Pool, Statistic};
use crate::combine::timing::{History, expire};

/// What a pool sums, or what a series' learner works on. State files hold the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The errors of forecasts of one level.
    Errors = 0,
    /// The losses of forecasts that have several levels.
    Quantiles = 1,
    /// How much wider their combined interval had to be.
    Widths = 2,
    /// The residuals of a combined point forecast.
    Residuals = 3,
    /// Probabilities of classes.
    Classes = 4,
}

impl Kind {
    /// Every kind, by its number.
    pub const ALL: [Self; 5] = [Self::Errors, Self::Quantiles, Self::Widths, Self::Residuals, Self::Classes];

    /// A pool of the second pass is made from forecasts that use those of the first.
    pub(super) fn pass(self) -> u8 {
        u8::from(matches!(self, Self::Widths | Self::Residuals))
    }
}

/// Names a pool, or a series' learner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Key {
    /// What it is for.
    pub kind: Kind,
    /// The quantile level, if there is one for each.
    pub level: Option<f64>,
}

impl From<Kind> for Key {
    fn from(kind: Kind) -> Self {
        Self { kind, level: None }
    }
}

/// An outcome that joins a pool or leaves it, between runs.
#[derive(Clone, Copy)]
pub(crate) struct Change {
    pub outcome: f64,
    pub due: i64,
    /// −1 if it leaves.
    pub sign: f64,
    /// When the case's earlier outcome was due, if it had one.
    pub replaces: Option<i64>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Pools(pub Vec<(Key, Pool)>);

impl Pools {
    pub fn get(&self, key: Key) -> Option<&Pool> {
        self.0.iter().find(|pool| pool.0 == key).map(|pool| &pool.1)
    }

    pub fn open(&mut self, key: Key, statistic: &dyn Statistic, experts: usize) -> &mut Pool {
        let at = self.0.iter().position(|pool| pool.0 == key).unwrap_or_else(|| {
            self.0.push((key, Pool::default()));
            self.0.len() - 1
        });
        self.0[at].1.make_room(statistic, experts);
        &mut self.0[at].1
    }

    /// The sums that a change goes into. There are none if the totals have the earlier outcome, which then stays.
    pub fn changed(
        &mut self,
        key: Key,
        statistic: &dyn Statistic,
        experts: usize,
        change: Change,
    ) -> Option<&mut [f64]> {
        let pool = self.open(key, statistic, experts);
        change.replaces.is_none_or(|due| due > pool.cutoff).then(|| pool.waiting_at(change.due))
    }

    /// Applies `change` to every time.
    pub fn map_times(&mut self, change: impl Fn(&mut i64)) {
        for (_, pool) in &mut self.0 {
            let mut waiting: Vec<_> = std::mem::take(&mut pool.waiting).into_iter().collect();
            let times = waiting.iter_mut().chain(&mut pool.digests).map(|own| &mut own.0);
            times.chain([&mut pool.cutoff]).for_each(&change);
            pool.waiting.extend(waiting);
        }
    }

    /// Drops the old digests that none of `cutoffs` will use.
    pub fn prune(&mut self, cutoffs: &[i64]) {
        self.0.iter_mut().for_each(|(_, pool)| pool.prune(cutoffs));
    }
}

/// A learner that a series' tracks share.
#[derive(Clone, Debug)]
pub(crate) struct SeriesModel {
    pub key: Key,
    /// The expert in each slot.
    pub experts: Vec<u32>,
    pub state: Vec<f64>,
    pub history: History,
}

impl SeriesModel {
    pub fn new(key: Key) -> Self {
        Self { key, experts: Vec::new(), state: Vec::new(), history: History::default() }
    }

    /// The one with this key, which is created if new.
    pub fn among(models: &mut Vec<Self>, key: Key) -> &mut Self {
        let at = models.iter().position(|model| model.key == key).unwrap_or_else(|| {
            models.reserve_exact(1);
            models.push(Self::new(key));
            models.len() - 1
        });
        &mut models[at]
    }
}

/// One series' part.
#[derive(Clone, Debug, Default)]
pub(crate) struct SharedState {
    pub models: Vec<SeriesModel>,
    /// Its own, if series are kept apart.
    pub pools: Pools,
}

impl SharedState {
    /// Drops the cases that have waited for more than `patience` others, and old digests.
    pub fn forget(&mut self, patience: impl Fn(Key) -> u64) {
        for SeriesModel { key, history, .. } in &mut self.models {
            expire(&mut history.pending, history.issued.saturating_sub(patience(*key))).for_each(drop);
        }
        if !self.pools.0.is_empty() {
            self.pools.prune(&self.cutoffs().collect::<Vec<_>>());
        }
    }

    /// The cutoffs whose digests its next cases may use.
    pub fn cutoffs(&self) -> impl Iterator<Item = i64> {
        self.models.iter().flat_map(|model| model.history.cutoffs.iter().copied())
    }
}
