//! Cuts a run into its series, for the learners that serve a whole one.

use super::memory::{Key, Kind, SeriesModel, SharedState};
use super::others::{Others, Pooling};
use crate::combine::kernel::Gather;
use crate::combine::replay::{Replay, Request, threads_for};
use crate::combine::timing::{PendingRound, Timeline};
use crate::panel::{Panel, Track};
use crate::simd::*;
use crate::{Delay, Monitor, Result, Settings};
use rayon::prelude::*;
use std::ops::Range;

/// What holds for every series of a run.
#[derive(Clone, Copy)]
pub(crate) struct Common<'a> {
    pub settings: &'a Settings,
    /// Per expert, in any scale.
    pub prior: &'a [f64],
    /// Its times rise within each track.
    pub panel: &'a Panel<'a>,
    pub request: Request<'a>,
    /// Whether series learn from each other.
    pub pooled: bool,
    /// Whether a later run will continue this one.
    pub remembers: bool,
}

/// Whether the times say which rounds of different series came first.
pub(crate) fn lines_up(delay: Delay, panel: &Panel) -> bool {
    let rises = |track: &Track| panel.times[track.rounds.clone()].is_sorted_by(|a, b| a < b);
    delay == Delay::Cutoff || panel.times.len() == panel.outcomes.len() && panel.tracks.iter().all(rises)
}

impl<'a> Common<'a> {
    /// The tracks of each series. Under a horizon a series has one track for each level, so another begins a new one.
    pub fn series(self) -> impl Iterator<Item = &'a [Track]> {
        let by_cutoff = self.settings.delay == Delay::Cutoff;
        self.panel.tracks.chunk_by(move |a, b| a.series == b.series && (by_cutoff || a.level < b.level))
    }

    /// The experts in the order in which sums that are not exact take them.
    pub fn by_name(self) -> Vec<usize> {
        let mut experts: Vec<_> = (0..self.panel.experts.len()).collect();
        experts.sort_by_key(|&expert| &self.panel.experts[expert]);
        experts
    }

    /// Does `work` on each item, with threads if they pay.
    pub fn each<T: Send>(self, items: &mut [T], work: impl Fn(&mut T) + Sync) -> Result<()> {
        self.each_with(items, |item, ()| work(item))
    }

    /// As [`Self::each`], with memory that is reused from item to item.
    pub fn each_with<T: Send, M: Default>(
        self,
        items: &mut [T],
        work: impl Fn(&mut T, &mut M) + Sync,
    ) -> Result<()> {
        let checked = |items: &mut [T]| {
            let mut memory = M::default();
            self.request
                .monitor
                .map_or(Ok(()), Monitor::check)
                .map(|()| items.iter_mut().for_each(|item| work(item, &mut memory)))
        };
        match threads_for(self.panel) {
            threads if threads == 1 || items.len() == 1 => items.chunks_mut(256).try_for_each(checked),
            threads => {
                items.par_chunks_mut((items.len() / (8 * threads)).clamp(1, 256)).try_for_each(checked)
            }
        }
    }
}

/// The results for a stretch of rounds. They arrive as those of the tracks' own learners.
pub(crate) struct Results<'a> {
    pub first_round: usize,
    pub combined: &'a mut [f64],
    pub weights: &'a mut [f64],
    pub bounds: &'a mut [f64],
}

impl<'a> Results<'a> {
    pub fn of(replay: &'a mut Replay) -> Self {
        Self {
            first_round: 0,
            combined: &mut replay.combined,
            weights: &mut replay.weights,
            bounds: &mut replay.bounds,
        }
    }

    /// Cuts off the results up to the end of `tracks`.
    pub fn cut(&mut self, tracks: &[Track]) -> Self {
        let (first_round, rounds) = (self.first_round, self.combined.len().max(1));
        self.first_round = tracks.last().map_or(first_round, |track| track.rounds.end);
        let cut = |values: &mut &'a mut [f64]| {
            values
                .split_off_mut(..values.len() / rounds * (self.first_round - first_round))
                .unwrap_or_default()
        };
        Self {
            first_round,
            combined: cut(&mut self.combined),
            weights: cut(&mut self.weights),
            bounds: cut(&mut self.bounds),
        }
    }

    /// The rounds of a track that have a forecast.
    pub fn issued(&self, track: &Track) -> impl DoubleEndedIterator<Item = usize> + Clone {
        track.rounds.clone().filter(move |round| !self.combined[round - self.first_round].is_nan())
    }

    /// Sets a forecast. If weights are wanted, the awake experts get theirs in proportion, and the offset is the rest.
    pub fn set(
        &mut self,
        panel: &Panel,
        round: usize,
        forecast: f64,
        by_name: &[usize],
        weight: impl Fn(usize) -> f64,
    ) {
        let (at, width) = (round - self.first_round, panel.experts.len() + 1);
        self.combined[at] = forecast + 0.0;
        let Some([weights @ .., offset]) = self.weights.get_mut(at * width..(at + 1) * width) else { return };
        let forecasts: Vec<_> = panel.forecasts(round).collect();
        let awake = || by_name.iter().copied().filter(|&expert| !forecasts[expert].is_nan());
        // With no weight on any of them, they keep the prior's.
        let total: f64 = awake().map(&weight).sum();
        awake().filter(|_| total > 0.0).for_each(|expert| weights[expert] = weight(expert) / total);
        *offset = forecast - awake().map(|expert| weights[expert] * forecasts[expert]).sum::<f64>() + 0.0;
    }
}

/// One series on its way through a learner.
pub(crate) struct Series<'a, T> {
    pub tracks: &'a [Track],
    pub model: &'a mut SeriesModel,
    pub results: Results<'a>,
    pub timeline: Timeline,
    /// How many point forecasts a state has issued for it, with those of this run.
    pub points_issued: u64,
    /// What the learner keeps from pass to pass.
    pub work: T,
}

/// The latest cutoff of any series.
pub(crate) fn last_cutoff<T>(series: &[Series<T>]) -> i64 {
    series.iter().filter_map(|own| Some(own.timeline.cases.last()?.cutoff)).max().unwrap_or(i64::MIN)
}

/// Calls `passes` with the series that learn together: all of those that are `wanted`, or each alone.
pub(crate) fn run_series<T: Default + Send>(
    common: Common,
    (others, replay): (&mut Others, &mut Replay),
    (key, wanted): (Key, impl Fn(&[Track]) -> bool),
    passes: impl Fn(&mut [Series<T>], &mut Pooling) -> Result<()> + Sync,
) -> Result<()> {
    let mut new =
        vec![SharedState::default(); if others.states.is_none() { common.series().count() } else { 0 }];
    let (mut results, mut series, mut own_pools) = (Results::of(replay), Vec::new(), Vec::new());
    series.reserve_exact(common.series().filter(|tracks| wanted(tracks)).count());
    for (tracks, state) in common.series().zip(others.states.as_deref_mut().unwrap_or(&mut new)) {
        let results = results.cut(tracks);
        if wanted(tracks) {
            let gate = state.models.iter().find(|model| model.key == Kind::Errors.into());
            let points_issued = gate.map_or(0, |gate| gate.history.issued);
            let model = SeriesModel::among(&mut state.models, key);
            series.push(Series {
                tracks,
                model,
                results,
                timeline: Timeline::default(),
                points_issued,
                work: T::default(),
            });
            own_pools.push(&mut state.pools);
        }
    }
    let (remembers, experts) = (common.remembers, common.panel.experts.len());
    if common.pooled {
        return passes(
            &mut series,
            &mut Pooling {
                pools: others.pools,
                exchange: others.exchange.as_deref_mut(),
                remembers,
                experts,
            },
        );
    }
    let mut alone: Vec<_> =
        series.chunks_mut(1).zip(own_pools).map(|(series, pools)| (series, pools, Ok(()))).collect();
    common.each(&mut alone, |(series, pools, result)| {
        *result = passes(series, &mut Pooling { pools, exchange: None, remembers, experts });
        series[0].work = T::default();
    })?;
    alone.into_iter().try_for_each(|(.., result)| result)
}

/// Cases that span several rounds, as the levels or classes of one forecast do.
#[derive(Default)]
pub(crate) struct Stacks {
    /// The rounds of all cases, and where each case's are.
    pub rounds: Vec<usize>,
    pub spans: Vec<Range<usize>>,
}

impl Stacks {
    /// Plans the cases, each of which `stand_in` names by one of its rounds.
    pub fn plan(
        &mut self,
        common: Common,
        timeline: &mut Timeline,
        model: &mut SeriesModel,
        stand_in: impl Fn(&[usize]) -> usize + Copy,
    ) {
        let (rounds, panel) = (&self.rounds, common.panel);
        self.spans.sort_by_key(|span| panel.identity(rounds[span.start]));
        let cases = self.spans.iter().map(|span| stand_in(&rounds[span.clone()]));
        timeline.plan(common.settings.delay, panel, cases, &mut model.history);
        self.spans.drain(..self.spans.len() - timeline.cases.len());
    }
}

/// The experts' values for each of a case's rounds, each followed by what `more` gives, as a pending round keeps them.
pub(crate) fn saved_rounds<const N: usize>(
    forecasts: &[Block],
    experts: usize,
    rounds: usize,
    more: impl Fn(usize) -> [f64; N],
) -> (u32, Vec<f64>) {
    let round = |at: usize| {
        forecasts[at / LANES * experts..][..experts]
            .iter()
            .map(move |block| block[at % LANES])
            .chain(more(at))
    };
    (experts as u32, (0..rounds).flat_map(round).collect())
}

/// The blocks of what [`saved_rounds`] gave, for as many experts as there are now, and the other values, list by list.
pub(crate) fn restored_rounds(
    pending: &PendingRound,
    experts: usize,
    lists: usize,
) -> (Vec<f64>, Vec<Block>) {
    let (slots, rows) = (pending.slots as usize, pending.round.chunks_exact(pending.slots as usize + lists));
    let mut forecasts = vec![[f64::NAN; LANES]; rows.len().div_ceil(LANES) * experts];
    for (at, row) in rows.clone().enumerate() {
        forecasts[at / LANES * experts..]
            .iter_mut()
            .zip(&row[..slots])
            .for_each(|(block, &value)| block[at % LANES] = value);
    }
    ((slots..slots + lists).flat_map(|list| rows.clone().map(move |row| row[list])).collect(), forecasts)
}

/// Gathers every expert's forecasts for any number of rounds: for each eight of them, a block for each expert.
#[inline(always)]
pub(crate) fn gather_case<'a, S: Simd>(
    lanes: Lanes<S>,
    gather: &Gather,
    rounds: &[usize],
    buffer: &'a mut Buffer,
) -> &'a mut [Block] {
    let size = rounds.len().div_ceil(LANES) * lanes.experts;
    if buffer.len() < size {
        buffer.reset(size);
    }
    for (blocks, rounds) in buffer.chunks_exact_mut(lanes.experts).zip(rounds.chunks(LANES)) {
        gather_rounds(lanes, gather, rounds, blocks);
    }
    &mut buffer[..size]
}

/// Gathers every expert's forecasts for up to eight rounds.
#[inline(always)]
pub(crate) fn gather_rounds<S: Simd>(
    lanes: Lanes<S>,
    gather: &Gather,
    rounds: &[usize],
    forecasts: &mut [Block],
) {
    // Spare lanes repeat the last round, which is quicker than leaving them out.
    let round_in = std::convert::identity(
        #[inline(always)]
        |lane: usize| rounds[lane.min(rounds.len() - 1)],
    );
    gather.read(lanes, (round_in, true), forecasts);
    let used = lanes.load(&LANE_NUMBERS).simd_lt(rounds.len() as f64);
    for block in &mut forecasts[..lanes.blocks] {
        *block = lanes.or(used, lanes.load(block), f64::NAN).to_array();
    }
}
