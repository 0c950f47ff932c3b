//! What a run's series learn from besides each other: earlier runs, or the other parts of a table.

use super::memory::{Key, Pools, SharedState};
use super::pool::Statistic;
use std::ops::Range;

/// The sums of one pool and time.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// The pool.
    pub key: Key,
    /// When the outcomes were due.
    pub time: i64,
    /// Whole numbers. Zeros at the end may be left out.
    pub sums: Vec<f64>,
}

/// For one part of a table. Some pools are made from forecasts that use others, so the parts go through passes.
pub(crate) struct Exchange<'a> {
    /// The whole table's evidence, in order of time, for the passes before this one.
    pub told: &'a [Evidence],
    /// The passes whose evidence is wanted of this part.
    pub passes: Range<u8>,
    pub asked: Vec<Evidence>,
}

impl Exchange<'_> {
    /// The first pass needs nothing that the series learn from each other, so that work can be left out.
    pub fn is_first_pass(&self) -> bool {
        self.passes == (0..1)
    }
}

pub(crate) struct Others<'a, 'b> {
    pub pools: &'a mut Pools,
    /// One for each of the panel's series, in order, if this run continues an earlier one.
    pub states: Option<&'a mut [SharedState]>,
    /// Whether a later run will continue this one. If not, the learners that it is given are spoiled.
    pub remembers: bool,
    pub exchange: Option<&'a mut Exchange<'b>>,
}

/// The pools of the series that learn together.
pub(crate) struct Pooling<'a, 'b> {
    pub pools: &'a mut Pools,
    pub exchange: Option<&'a mut Exchange<'b>>,
    /// Whether outcomes after the latest cutoff will be needed.
    pub remembers: bool,
    pub experts: usize,
}

/// Takes the sums of one time.
pub(crate) type Take<'a> = &'a mut dyn FnMut(i64, &[f64]);

impl Pooling<'_, '_> {
    /// Brings a pool up to the series' latest cutoff. `sum` gives their sums, time by time, as far as it is asked to.
    pub fn fill(&mut self, key: Key, statistic: &dyn Statistic, cutoff: i64, sum: impl FnOnce(i64, Take)) {
        let pool = self.pools.open(key, statistic, self.experts);
        let mut take = |time, sums: &[f64]| pool.take(statistic, time, sums, cutoff);
        match &mut self.exchange {
            None => sum(if self.remembers { i64::MAX } else { cutoff }, &mut take),
            Some(Exchange { passes, asked, .. }) if passes.contains(&key.kind.pass()) => {
                sum(i64::MAX, &mut |time, sums| asked.push(Evidence { key, time, sums: sums.into() }));
            }
            Some(exchange) => {
                for evidence in exchange.told.iter().filter(|evidence| evidence.key == key) {
                    let mut sums = evidence.sums.clone();
                    sums.resize(statistic.size(), 0.0);
                    take(evidence.time, &sums);
                }
            }
        }
        pool.reach(statistic, cutoff);
    }
}
