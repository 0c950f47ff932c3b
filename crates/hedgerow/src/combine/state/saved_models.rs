//! Between what the learners hold in memory and the state file.

use crate::combine::kernel::ModelState;
use crate::combine::shared::{
    Key, Kind, Pool, Pools, SeriesModel, Statistic, classes, covariance, gate, histogram, quantiles,
};
use crate::combine::stage::intervals;
use crate::combine::timing::{History, PendingRound};
use crate::simd::Extent;
use crate::store::{Conversion, damaged, v2};
use crate::{Error, Result, Settings};

/// The parts of a series' learner of this kind, and of its cases.
pub(super) fn series_parts(kind: Kind, settings: &Settings) -> Option<[v2::Parts; 2]> {
    fn pair(version: u32, state: impl Extent, case: impl Extent) -> Option<[v2::Parts; 2]> {
        Some([v2::Parts::of(version, state), v2::Parts::of(version, case)])
    }
    let levels = settings.levels.len();
    match kind {
        Kind::Errors => pair(gate::VERSION, gate::State::extent(), gate::Case::extent()),
        Kind::Quantiles => pair(quantiles::VERSION, quantiles::State::extent(), quantiles::case_extent()),
        Kind::Residuals => {
            pair(intervals::VERSION, intervals::state_extent(levels), intervals::case_extent(levels))
        }
        Kind::Classes => pair(classes::VERSION, classes::State::extent(), classes::case_extent()),
        Kind::Widths => None,
    }
}

pub(super) fn kind_of(number: u8) -> Result<Kind> {
    let unknown =
        || Error::State("the state has a learner that is newer than this hedgerow; upgrade hedgerow".into());
    Kind::ALL.get(usize::from(number)).copied().ok_or_else(unknown)
}

fn saved_pending(pending: &[PendingRound]) -> Vec<v2::PendingRound<'_>> {
    let saved = pending.iter().map(
        |&PendingRound { number, cutoff, time, event, due, outcome, reported, slots, ref round }| {
            v2::PendingRound {
                number,
                cutoff,
                time,
                event,
                due,
                outcome,
                reported,
                slots,
                round: round.into(),
            }
        },
    );
    saved.collect()
}

pub(super) fn saved_model(model: &ModelState) -> v2::Model<'_> {
    let &ModelState { rounds, slots, ref experts, ref state, ref pending } = model;
    v2::Model { rounds, slots, experts: experts.into(), state: state.into(), pending: saved_pending(pending) }
}

pub(super) fn saved_series_model(model: &SeriesModel) -> v2::SeriesModel<'_> {
    let SeriesModel { key, experts, state, history: History { issued, cutoffs, pending } } = model;
    let (slots, pending) = (experts.len() as u32, saved_pending(pending));
    let model = v2::Model { rounds: *issued, slots, experts: experts.into(), state: state.into(), pending };
    v2::SeriesModel { kind: key.kind as u8, level: key.level, model, cutoffs: cutoffs.clone() }
}

pub(super) fn saved_pools(pools: &Pools) -> Vec<v2::Pool<'_>> {
    let saved = pools.0.iter().map(|(key, pool)| v2::Pool {
        kind: key.kind as u8,
        level: key.level,
        experts: pool.experts as u32,
        cutoff: pool.cutoff,
        times: pool.times,
        totals: (&pool.totals).into(),
        waiting: pool.waiting.iter().map(|(time, sums)| (*time, sums.into())).collect(),
        digests: pool.digests.iter().map(|(time, digest)| (*time, digest.into())).collect(),
    });
    saved.collect()
}

pub(super) fn read_pools(pools: Vec<v2::Pool>, most_experts: usize) -> Result<Pools> {
    let read = |v2::Pool { kind, level, experts, cutoff, times, totals, waiting, digests }| {
        let floats = |(time, values): (i64, v2::Floats)| (time, values.into());
        let (waiting, digests) =
            (waiting.into_iter().map(floats).collect(), digests.into_iter().map(floats).collect());
        let pool = Pool { experts: experts as usize, cutoff, times, totals: totals.into(), waiting, digests };
        let key = Key { kind: kind_of(kind)?, level };
        let size = match key.kind {
            Kind::Errors => covariance::size(pool.experts),
            Kind::Quantiles => quantiles::Losses { experts: pool.experts }.size(),
            Kind::Widths | Kind::Residuals | Kind::Classes => histogram::SIZE,
        };
        (pool.experts <= most_experts && pool.is_whole(size)).then_some((key, pool)).ok_or_else(damaged)
    };
    pools.into_iter().map(read).collect::<Result<_>>().map(Pools)
}

/// Reads the saved models of one method.
pub(super) struct ModelReader {
    state: Conversion,
    round: Conversion,
    experts: usize,
    own_slots: bool,
}

impl ModelReader {
    pub fn new(
        saved: [v2::Parts; 2],
        current: [v2::Parts; 2],
        experts: usize,
        own_slots: bool,
    ) -> Result<Self> {
        let ([state, round], [current_state, current_round]) = (saved, current);
        let (state, round) = (Conversion::new(state, current_state)?, Conversion::new(round, current_round)?);
        Ok(Self { state, round, experts, own_slots })
    }

    pub fn read(&self, model: v2::Model) -> Result<ModelState> {
        let v2::Model { rounds, slots, experts, state, pending } = model;
        let whole = slots as usize <= self.experts
            && experts.len() == if self.own_slots { slots as usize } else { 0 }
            && experts.iter().all(|&expert| (expert as usize) < self.experts)
            && pending.iter().all(|pending| pending.slots <= slots);
        if !whole {
            return Err(damaged());
        }
        let pending = pending.into_iter().map(|pending| {
            let v2::PendingRound { number, cutoff, time, event, due, outcome, reported, slots, round } =
                pending;
            let round = self.round.apply_to_each(round.into(), slots as usize)?;
            Ok(PendingRound { number, cutoff, time, event, due, outcome, reported, slots, round })
        });
        let (experts, state) = (experts.into_owned(), self.state.apply(state.into(), slots as usize)?);
        Ok(ModelState { rounds, slots, experts, state, pending: pending.collect::<Result<_>>()? })
    }

    pub fn read_series(&self, saved: v2::SeriesModel) -> Result<SeriesModel> {
        let ModelState { rounds, experts, state, pending, .. } = self.read(saved.model)?;
        let history = History { issued: rounds, cutoffs: saved.cutoffs, pending };
        Ok(SeriesModel {
            key: Key { kind: kind_of(saved.kind)?, level: saved.level },
            experts,
            state,
            history,
        })
    }
}
