//! Sums over series, for each time, and what is worked out from them.
//!
//! Every term is a whole number, so a sum is exact. It has the same bits in any order, on any number of threads or
//! machines, and a term can be taken back.

use crate::simd::add_to;
use crate::simd::{Buffer, LANES};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// What is left of the totals at each time that brings outcomes.
const FADE: f64 = 0.98;
/// How many numbers are summed at once, for the sake of the cache. A longer run is taken some times at a time.
const MOST_SUMS: usize = 1 << 17;
/// Fewer terms than this are not worth a thread.
const FEWEST_FOR_A_THREAD: usize = 4096;
/// A digest is made after each of the first so many times, and then after one time in so many.
const EARLY_TIMES: u64 = 64;
const TIMES_PER_DIGEST: u64 = 16;
/// Digests that are kept for series that have yet to join.
const SPARE_DIGESTS: usize = 64;

/// Something that series add up. A round's terms depend on nothing but the round as it was issued, and its outcome.
pub(crate) trait Statistic: Sync {
    fn size(&self) -> usize;

    /// Brings sums that were made for fewer experts to [`Self::size`].
    fn grow(&self, sums: &mut Vec<f64>, _experts: usize) {
        sums.resize(self.size(), 0.0);
    }

    /// What forecasts need to know of the totals, after so many times.
    fn digest(&self, totals: &[f64], times: u64) -> Vec<f64>;
}

/// The sums for a stretch of times. The first of a time's sums counts its terms.
pub(crate) struct Sums<'a> {
    times: &'a [i64],
    size: usize,
    values: &'a mut [f64],
    latest: usize,
}

impl Sums<'_> {
    #[inline(always)]
    pub fn at(&mut self, time: i64) -> &mut [f64] {
        self.latest = match self.times.get(self.latest + 1) {
            Some(&next) if next == time => self.latest + 1,
            _ => self.times.partition_point(|&other| other < time),
        };
        &mut self.values[self.latest * self.size..][..self.size]
    }
}

/// Calls `take` with each time, in order, and what `add` summed for the `items` that are due then.
pub(crate) fn sum_by_time<T: Copy + Send + Sync>(
    mut items: Vec<T>,
    due: impl Fn(T) -> i64 + Sync,
    size: usize,
    add: impl Fn(&[T], &mut Sums) + Sync,
    mut take: impl FnMut(i64, &[f64]),
) {
    // Most series have the same times, so most of them repeat the ones before.
    let (mut times, mut next) = (Vec::new(), 0);
    for time in items.iter().map(|&item| due(item)) {
        if times.get(next) != Some(&time) {
            next = if times.first() == Some(&time) { 0 } else { times.len() };
            times.extend((next == times.len()).then_some(time));
        }
        next += 1;
    }
    times.sort_unstable();
    times.dedup();
    let stretch = (MOST_SUMS / size).max(1);
    if times.len() > stretch {
        items.par_sort_by_key(|&item| due(item));
    }
    let mut rest = &items[..];
    for times in times.chunks(stretch) {
        let items;
        (items, rest) = rest.split_at(rest.partition_point(|&item| due(item) <= times[times.len() - 1]));
        let sum = |items: &[T]| {
            let mut blocks = Buffer::new((times.len() * size).div_ceil(LANES));
            add(items, &mut Sums { times, size, values: blocks.as_flattened_mut(), latest: 0 });
            blocks
        };
        let values = match items.len() / FEWEST_FOR_A_THREAD {
            0 | 1 => sum(items),
            most => {
                let share = items.len().div_ceil(most.min(rayon::current_num_threads()));
                let both = |mut first: Buffer, second: Buffer| {
                    add_to(first.as_flattened_mut(), second.as_flattened());
                    first
                };
                items.par_chunks(share).map(sum).reduce_with(both).unwrap_or_default()
            }
        };
        times.iter().zip(values.as_flattened().chunks_exact(size)).for_each(|(&time, sums)| take(time, sums));
    }
}

/// One statistic of the series that learn together.
#[derive(Clone, Debug)]
pub(crate) struct Pool {
    /// How many experts the sums were made for.
    pub experts: usize,
    /// The latest cutoff so far. Whatever was due by then is in the totals.
    pub cutoff: i64,
    /// How many times are in the totals.
    pub times: u64,
    pub totals: Vec<f64>,
    /// The sums that no cutoff has reached yet.
    pub waiting: BTreeMap<i64, Vec<f64>>,
    /// Each with the latest time that went into it.
    pub digests: Vec<(i64, Vec<f64>)>,
}

impl Default for Pool {
    fn default() -> Self {
        Self {
            experts: 0,
            cutoff: i64::MIN,
            times: 0,
            totals: Vec::new(),
            waiting: BTreeMap::new(),
            digests: Vec::new(),
        }
    }
}

impl Pool {
    pub fn make_room(&mut self, statistic: &dyn Statistic, experts: usize) {
        if self.experts != experts || self.totals.is_empty() {
            self.waiting
                .values_mut()
                .chain([&mut self.totals])
                .for_each(|sums| statistic.grow(sums, self.experts));
            self.experts = experts;
        }
    }

    /// The sums for outcomes that are due at `time`. One that comes too late for that counts from the next cutoff.
    pub fn waiting_at(&mut self, time: i64) -> &mut [f64] {
        let size = self.totals.len();
        self.waiting.entry(time.max(self.cutoff.saturating_add(1))).or_insert_with(|| vec![0.0; size])
    }

    /// Takes the sums of one time, on the way to `cutoff`. Times must rise from call to call.
    pub fn take(&mut self, statistic: &dyn Statistic, time: i64, sums: &[f64], cutoff: i64) {
        if time > cutoff || time <= self.cutoff.saturating_add(1) || !self.waiting.is_empty() {
            add_to(self.waiting_at(time), sums);
            // Late sums all wait at one time, which more may join.
            return self.fold_waiting(statistic, time.saturating_sub(1).min(cutoff));
        }
        self.fold(statistic, time, sums);
    }

    /// Ends a run whose latest cutoff is `cutoff`.
    pub fn reach(&mut self, statistic: &dyn Statistic, cutoff: i64) {
        self.fold_waiting(statistic, cutoff);
        self.cutoff = self.cutoff.max(cutoff);
    }

    fn fold_waiting(&mut self, statistic: &dyn Statistic, until: i64) {
        while let Some(entry) = self.waiting.first_entry().filter(|entry| *entry.key() <= until) {
            let (time, sums) = entry.remove_entry();
            self.fold(statistic, time, &sums);
        }
    }

    fn fold(&mut self, statistic: &dyn Statistic, time: i64, sums: &[f64]) {
        if sums[0] == 0.0 {
            return;
        }
        self.totals.iter_mut().zip(sums).for_each(|(total, sum)| *total = *total * FADE + sum);
        self.times += 1;
        if self.times <= EARLY_TIMES || self.times.is_multiple_of(TIMES_PER_DIGEST) {
            self.digests.push((time, statistic.digest(&self.totals, self.times)));
        }
    }

    /// How many digests were made by `cutoff`.
    pub fn known_at(&self, cutoff: i64) -> usize {
        self.digests.partition_point(|digest| digest.0 <= cutoff)
    }

    /// The digest that `cutoff` may use; empty if there is none yet.
    pub fn digest_at(&self, cutoff: i64) -> &[f64] {
        self.digests[..self.known_at(cutoff)].last().map_or(&[], |digest| &digest.1)
    }

    /// Drops old digests that none of `cutoffs` will use, once there are many.
    pub fn prune(&mut self, cutoffs: &[i64]) {
        if self.digests.len() > SPARE_DIGESTS + 2 * cutoffs.len() {
            let mut used = vec![false; self.digests.len() + 1];
            cutoffs.iter().for_each(|&cutoff| used[self.known_at(cutoff)] = true);
            used[self.digests.len() + 1 - SPARE_DIGESTS..].fill(true);
            let mut used = used.into_iter().skip(1);
            self.digests.retain(|_| used.next() == Some(true));
        }
    }
}
