//! Series are played a few at a time, so their pools are filled in passes. Each series then reads only the digests.

use super::header::Header;
use crate::combine::shared::covariance::Covariance;
use crate::combine::shared::{Evidence, Key, Kind, Pool, Pools, Statistic, quantiles};
use crate::combine::stage::intervals;
use crate::simd::add_to;

impl Header {
    /// How many passes it takes to fill the pools.
    pub fn passes(&self) -> u8 {
        let has_widths = self.has_quantiles && self.settings.rule == crate::Rule::Auto;
        match self.settings.pools() && !self.settings.classes {
            true => 1 + u8::from(has_widths || !self.settings.levels.is_empty()),
            false => 0,
        }
    }

    pub fn statistic(&self, key: Key) -> Box<dyn Statistic + '_> {
        match key.kind {
            Kind::Errors => Box::new(Covariance { experts: &self.experts }),
            Kind::Quantiles => Box::new(quantiles::Losses { experts: self.experts.len() }),
            Kind::Widths => Box::new(quantiles::width_histogram(key.level.unwrap_or(0.0))),
            Kind::Residuals | Kind::Classes => Box::new(intervals::residual_histogram(&self.settings.levels)),
        }
    }

    /// Adds evidence to the sums that wait. They are exact, so the order does not matter.
    pub fn add_evidence(&self, pools: &mut Pools, evidence: &[Evidence]) {
        for own in evidence.chunk_by(|a, b| a.key == b.key) {
            let pool = pools.open(own[0].key, &*self.statistic(own[0].key), self.experts.len());
            own.iter().for_each(|own| add_to(pool.waiting_at(own.time), &own.sums));
        }
        pools.0.sort_by_key(|(key, _)| (key.kind as u8, key.level.map(f64::to_bits)));
    }

    /// Adds the evidence of settled rounds to its own pools.
    pub fn keep_evidence(&mut self, evidence: &[Evidence]) {
        let mut pools = std::mem::take(&mut self.pools);
        self.add_evidence(&mut pools, evidence);
        self.pools = pools;
    }

    /// Takes the sums up to `cutoff` into the totals.
    pub fn reach(&self, pools: &mut Pools, cutoff: i64) {
        for (key, pool) in &mut pools.0 {
            let statistic = self.statistic(*key);
            pool.make_room(&*statistic, self.experts.len());
            pool.reach(&*statistic, cutoff);
        }
    }

    /// What [`Self::ahead`] should be, given pools that have the open rounds too.
    pub fn look_ahead(&self, mut pools: Pools) -> Pools {
        self.reach(&mut pools, i64::MAX);
        for (key, pool) in &mut pools.0 {
            let known = self.pools.get(*key).map_or(0, |own| pool.known_at(own.cutoff));
            *pool = Pool { digests: pool.digests.split_off(known), ..Pool::default() };
        }
        pools
    }

    /// Pools that have nothing but their digests: the settled ones, and those of `ahead`.
    pub fn digests(&self, ahead: &Pools) -> Pools {
        let only_digests =
            |(key, pool): &(Key, Pool)| (*key, Pool { digests: pool.digests.clone(), ..Pool::default() });
        let mut pools = Pools(self.pools.0.iter().map(only_digests).collect());
        for (key, later) in &ahead.0 {
            let settled = self.pools.get(*key).map_or(0, |own| later.known_at(own.cutoff));
            let pool = pools.open(*key, &*self.statistic(*key), self.experts.len());
            pool.digests.extend_from_slice(&later.digests[settled..]);
        }
        pools
    }

    /// Pools with no sums, to collect the outcomes of settled rounds in.
    pub fn empty_pools(&self) -> Pools {
        let empty = |(key, pool): &(Key, Pool)| (*key, Pool { cutoff: pool.cutoff, ..Pool::default() });
        Pools(self.pools.0.iter().map(empty).collect())
    }
}

/// The sums that wait.
pub(super) fn evidence_in(pools: Pools) -> Vec<Evidence> {
    let own = |(key, pool): (Key, Pool)| {
        pool.waiting.into_iter().map(move |(time, sums)| Evidence { key, time, sums })
    };
    pools.0.into_iter().flat_map(own).collect()
}
