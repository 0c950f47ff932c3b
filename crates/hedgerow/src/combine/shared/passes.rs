//! Sharing, as passes over the series: sum what each has shown, and then forecast each from the sums.

use super::covariance::{self, Covariance};
use super::gate;
use super::memory::{Pools, SeriesModel, SharedState};
use super::pool::{Statistic, Sums, sum_by_time};
use super::screened::{self, Sleepers};
use super::series_loop::{Common, Results, SeriesLoop, SeriesRun};
use crate::combine::kernel::{Gather, side_by_side};
use crate::combine::replay::{Replay, Request, threads_for};
use crate::combine::slots;
use crate::combine::timing::{History, Timeline, due};
use crate::panel::{Panel, Track};
use crate::simd::*;
use crate::{Delay, Monitor, Result, Settings};
use rayon::prelude::*;

const MOST_SERIES_IN_A_TASK: usize = 256;

/// The sums of one pool and time.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// The pool's quantile level.
    pub level: Option<f64>,
    /// When the outcomes were due.
    pub time: i64,
    /// Whole numbers. Zeros at the end may be left out.
    pub sums: Vec<f64>,
}

/// Whom the series of a run learn from, besides each other.
pub(crate) enum Others<'a> {
    Nobody,
    /// Earlier runs. There is a state for each of the panel's series, in order.
    Earlier(&'a mut Pools, &'a mut [SharedState]),
    /// The series in other parts of a table, which need this part's evidence. Nothing is forecast.
    Asking(&'a mut Vec<Evidence>),
    /// The evidence of all parts, this one included.
    Told(&'a [Evidence]),
}

/// The tracks of each series. Under a horizon a series has one track for each level, so another begins a new one.
fn by_series(delay: Delay, tracks: &[Track]) -> impl Iterator<Item = &[Track]> {
    tracks.chunk_by(move |a, b| a.series == b.series && (delay == Delay::Cutoff || a.level < b.level))
}

/// Whether the times say which rounds of different series came first.
pub(crate) fn lines_up(delay: Delay, panel: &Panel) -> bool {
    let rises = |track: &Track| panel.times[track.rounds.clone()].is_sorted_by(|a, b| a < b);
    delay == Delay::Cutoff || panel.times.len() == panel.outcomes.len() && panel.tracks.iter().all(rises)
}

/// Replaces the forecasts of the tracks' own learners in `replay`.
pub(crate) fn share(
    settings: &Settings,
    prior: &[f64],
    panel: &Panel,
    request: Request,
    others: Others,
    replay: &mut Replay,
) -> Result<()> {
    let lined_up = lines_up(settings.delay, panel);
    let panel = &Panel { times: if lined_up { panel.times } else { &[] }, ..*panel };
    let screened = screened::list(panel, &replay.notes);
    let common = Common {
        settings,
        prior,
        panel,
        sleepers: Sleepers(&screened),
        instruction_set: request.instruction_set,
        shapes: &[Shape::of(gate::State::extent()), Shape::of(gate::Case::extent())],
        remembers: matches!(others, Others::Earlier(..)),
    };
    let series: Vec<_> = by_series(settings.delay, panel.tracks).collect();
    let mut results =
        Results { first_round: 0, combined: &mut replay.combined, weights: &mut replay.weights };
    let (mut new_pools, pooled) = (Pools::default(), settings.pools() && lined_up);
    let (pools, mut states, told) = match others {
        Others::Earlier(pools, states) => (pools, states, None),
        Others::Asking(evidence) => {
            for level in levels(panel.tracks).into_iter().filter(|_| pooled) {
                sum(common, panel.tracks, level, i64::MAX, |time, sums| {
                    evidence.push(Evidence { level, time, sums: sums.into() })
                });
            }
            return Ok(());
        }
        Others::Told(evidence) => (&mut new_pools, &mut [][..], Some(evidence)),
        Others::Nobody => (&mut new_pools, &mut [][..], None),
    };
    if pooled {
        fill(common, (panel.tracks, &series, states), &results, told, pools);
    }

    // Each task is a stretch of whole series, with their results and states.
    let (threads, width) = (threads_for(panel), results.weights.len() / results.combined.len().max(1));
    let tasks = series
        .chunks(
            series
                .len()
                .div_ceil(if threads == 1 { 1 } else { 8 * threads })
                .next_multiple_of(LANES)
                .clamp(1, MOST_SERIES_IN_A_TASK),
        )
        .map(|series| {
            let end = series[series.len() - 1].last().map_or(0, |track| track.rounds.end);
            let (first_round, length) =
                (results.first_round, end - std::mem::replace(&mut results.first_round, end));
            let combined = results.combined.split_off_mut(..length).unwrap_or_default();
            let weights = results.weights.split_off_mut(..length * width).unwrap_or_default();
            (
                series,
                states.split_off_mut(..series.len()).unwrap_or_default(),
                Results { first_round, combined, weights },
            )
        });
    let pools = pooled.then_some(&*pools);
    let run = |(series, states, results)| {
        request
            .monitor
            .map_or(Ok(()), Monitor::check)
            .map(|()| forecast(common, series, states, pools, results))
    };
    if threads == 1 {
        tasks.into_iter().try_for_each(run)
    } else {
        tasks.collect::<Vec<_>>().into_par_iter().with_max_len(1).try_for_each(run)
    }
}

/// Runs the gates of some series. Without `pools`, each has its own.
fn forecast(
    common: Common,
    series: &[&[Track]],
    states: &mut [SharedState],
    pools: Option<&Pools>,
    mut results: Results,
) {
    let mut new = vec![SharedState::default(); series.len() - states.len()];
    let (states, mut series_loop) =
        (if states.is_empty() { &mut new } else { states }, SeriesLoop::default());
    let mut timelines: [Timeline; LANES] = Default::default();
    let mut order: Vec<_> = series.iter().copied().zip(states).collect();
    order.sort_by_key(|(tracks, _)| tracks.iter().map(|track| track.rounds.len()).sum::<usize>());
    for batch in order.chunks_mut(LANES) {
        for (tracks, state) in batch.iter_mut().filter(|_| pools.is_none()) {
            let mut own = std::mem::take(&mut state.pools);
            fill(common, (tracks, &[tracks], std::slice::from_ref(state)), &results, None, &mut own);
            state.pools = own;
        }
        for level in levels(batch.iter().flat_map(|(tracks, _)| *tracks)) {
            let mut runs = Vec::with_capacity(LANES);
            for ((tracks, state), timeline) in batch.iter_mut().zip(&mut timelines) {
                let own = tracks.iter().filter(|track| track.level == level);
                let Some(pool) =
                    pools.unwrap_or(&state.pools).get(level).filter(|_| own.clone().next().is_some())
                else {
                    continue;
                };
                let at = state.models.iter().position(|model| model.level == level).unwrap_or_else(|| {
                    state.models.push(SeriesModel { level, ..SeriesModel::default() });
                    state.models.len() - 1
                });
                let (model, panel) = (&mut state.models[at], common.panel);
                timeline.plan(
                    common.settings.delay,
                    panel,
                    own.flat_map(|track| results.issued(track)),
                    &mut model.history,
                );
                let known_slots = model.experts.len();
                slots::admit(panel, timeline.cases.iter().map(|case| case.round), &mut model.experts);
                let sleepers =
                    common.sleepers.within(tracks[0].rounds.start..tracks[tracks.len() - 1].rounds.end);
                runs.push(SeriesRun { timeline, model, known_slots, pool, sleepers });
            }
            let together =
                side_by_side(runs.iter().map(|run| (run.timeline.cases.len(), run.model.experts.len())));
            runs.chunks_mut(if together { LANES } else { 1 })
                .for_each(|runs| series_loop.run(common, runs, &mut results));
        }
        if !common.remembers {
            batch.iter_mut().for_each(|(_, state)| **state = SharedState::default());
        }
    }
}

fn levels<'a>(tracks: impl IntoIterator<Item = &'a Track>) -> Vec<Option<f64>> {
    let mut levels = Vec::new();
    for track in tracks {
        if !levels.contains(&track.level) {
            levels.push(track.level);
        }
    }
    levels
}

/// Brings the pools of some series up to the latest of their cutoffs. Series that remember nothing have no states.
fn fill(
    common: Common,
    (tracks, series, states): (&[Track], &[&[Track]], &[SharedState]),
    results: &Results,
    told: Option<&[Evidence]>,
    pools: &mut Pools,
) {
    let (panel, new) = (common.panel, History::default());
    let statistic = Covariance { experts: panel.experts };
    for level in levels(tracks) {
        let last_cutoffs = series.iter().enumerate().flat_map(|(at, tracks)| {
            let model =
                states.get(at).and_then(|state| state.models.iter().find(|model| model.level == level));
            let history = model.map_or(&new, |model| &model.history);
            let own = tracks.iter().filter(move |track| track.level == level);
            own.filter_map(move |track| {
                history.last_cutoff(common.settings.delay, panel, results.issued(track))
            })
        });
        let (cutoff, pool) = (last_cutoffs.max().unwrap_or(i64::MIN), pools.open(level, panel.experts));
        let mut take = |time, sums: &[f64]| pool.take(&statistic, time, sums, cutoff);
        match told {
            Some(told) => {
                for evidence in told.iter().filter(|evidence| evidence.level == level) {
                    let mut sums = evidence.sums.clone();
                    sums.resize(statistic.size(), 0.0);
                    take(evidence.time, &sums);
                }
            }
            None => sum(common, tracks, level, if common.remembers { i64::MAX } else { cutoff }, take),
        }
        pool.reach(&statistic, cutoff);
    }
}

/// Sums the errors of the rounds that are due by `until`, time by time.
fn sum(common: Common, tracks: &[Track], level: Option<f64>, until: i64, take: impl FnMut(i64, &[f64])) {
    let (Common { sleepers, settings, .. }, panel) = (common, common.panel);
    let due = |round: u32| due(settings.delay, panel, round as usize);
    let mut rounds = Vec::new();
    for track in tracks.iter().filter(|track| track.level == level) {
        let own = track.rounds.start as u32..track.rounds.end as u32;
        rounds.extend(own.filter(|&round| !panel.outcomes[round as usize].is_nan() && due(round) <= until));
    }
    if rounds.is_empty() || panel.experts.is_empty() {
        return;
    }
    let (mut columns, place) = (Vec::new(), Place::alone(panel.experts.len()));
    let gather = Gather::new(panel, [(&[][..], place.experts)].into_iter(), place, &mut columns);
    let level = level.unwrap_or(settings.loss.level());
    let add = |rounds: &[u32], sums: &mut Sums| {
        let mut buffer = Buffer::new(LANES * place.experts.div_ceil(LANES));
        let buffer = &mut *buffer;
        with_lanes!(common.instruction_set, Packing::Experts, place.experts, lanes => {
            // With a constant number of blocks the loops over them unroll, which matters most where they are short.
            match lanes.blocks {
                1 => add_rounds(Lanes { blocks: 1, ..lanes }, (gather, sleepers, level), rounds, due, buffer, sums),
                2 => add_rounds(Lanes { blocks: 2, ..lanes }, (gather, sleepers, level), rounds, due, buffer, sums),
                _ => add_rounds(lanes, (gather, sleepers, level), rounds, due, buffer, sums),
            }
        });
    };
    sum_by_time(rounds, due, covariance::size(panel.experts.len()), add, take);
}

#[inline(always)]
fn add_rounds<S: Simd>(
    lanes: Lanes<S>,
    (gather, sleepers, level): (Gather, Sleepers, f64),
    rounds: &[u32],
    due: impl Fn(u32) -> i64,
    buffer: &mut [Block],
    sums: &mut Sums,
) {
    for rounds in rounds.chunks(LANES) {
        let (buffer, mut outcomes) = (&mut buffer[..rounds.len() * lanes.blocks], [0.0; LANES]);
        for ((&round, blocks), outcome) in
            rounds.iter().zip(buffer.chunks_exact_mut(lanes.blocks)).zip(&mut outcomes)
        {
            *outcome = gather.read(lanes, (|_| round as usize, true), blocks).0[0];
            sleepers.apply(&gather, Place::alone(lanes.experts), round as usize, blocks);
        }
        let [means, variances] = covariance::scale(lanes, buffer, &outcomes, level);
        for (at, (&round, blocks)) in rounds.iter().zip(buffer.chunks_exact_mut(lanes.blocks)).enumerate() {
            if !means[at].is_nan() {
                covariance::add_round(lanes, blocks, (means[at], variances[at]), 1.0, sums.at(due(round)));
            }
        }
    }
}
