//! Sharing among forecasts of one level, in two passes: sum the errors of all series, and then run each one's gate.

use super::by_series::{Common, Results};
use super::covariance::{self, Covariance};
use super::memory::{Change, Key, Kind, Pools, SeriesModel, SharedState};
use super::others::{Others, Pooling, Take};
use super::pool::{Sums, sum_by_time};
use super::screened::{self, Sleepers};
use super::series_loop::{SeriesLoop, SeriesRun};
use crate::combine::kernel::{Gather, side_by_side};
use crate::combine::replay::{Replay, threads_for};
use crate::combine::slots;
use crate::combine::timing::{History, PendingRound, Timeline, due};
use crate::panel::Track;
use crate::simd::*;
use crate::{Result, Rule};

const MOST_SERIES_IN_A_TASK: usize = 256;

/// Replaces the forecasts of the tracks' own learners in `replay`.
pub(crate) fn share(common: Common, others: &mut Others, replay: &mut Replay) -> Result<()> {
    let screened = screened::list(common.panel, &replay.notes);
    let (series, sleepers): (Vec<_>, _) = (common.series().collect(), Sleepers(&screened));
    let (mut results, mut states) = (Results::of(replay), others.states.as_deref_mut().unwrap_or_default());
    if common.pooled {
        let (remembers, experts) = (common.remembers, common.panel.experts.len());
        let mut pooling =
            Pooling { pools: others.pools, exchange: others.exchange.as_deref_mut(), remembers, experts };
        fill((common, sleepers), (common.panel.tracks, &series, states), &results, &mut pooling);
    }
    if others.exchange.as_ref().is_some_and(|exchange| exchange.is_first_pass()) {
        return Ok(());
    }
    let share = series.len().div_ceil(8 * threads_for(common.panel)).next_multiple_of(LANES);
    let tasks = series.chunks(share.clamp(1, MOST_SERIES_IN_A_TASK)).map(|series| {
        (
            series,
            states.split_off_mut(..series.len()).unwrap_or_default(),
            results.cut(series[series.len() - 1]),
        )
    });
    let pools = common.pooled.then_some(&*others.pools);
    common.each(&mut tasks.collect::<Vec<_>>(), |(series, states, results)| {
        forecast((common, sleepers), series, states, pools, results)
    })
}

/// Runs the gates of some series. Without `pools`, each has its own.
fn forecast(
    (common, sleepers): (Common, Sleepers),
    series: &[&[Track]],
    states: &mut [SharedState],
    pools: Option<&Pools>,
    results: &mut Results,
) {
    let (mut new, has_no_states) =
        (vec![SharedState::default(); series.len() - states.len()], states.is_empty());
    let (states, mut series_loop) = (if has_no_states { &mut new } else { states }, SeriesLoop::default());
    let mut timelines: [Timeline; LANES] = Default::default();
    let mut order: Vec<_> = series.iter().copied().zip(states).collect();
    order.sort_by_key(|(tracks, _)| tracks.iter().map(|track| track.rounds.len()).sum::<usize>());
    for batch in order.chunks_mut(LANES) {
        for (tracks, state) in batch.iter_mut().filter(|_| pools.is_none()) {
            let mut own = std::mem::take(&mut state.pools);
            let (remembers, experts) = (common.remembers, common.panel.experts.len());
            let mut pooling = Pooling { pools: &mut own, exchange: None, remembers, experts };
            fill((common, sleepers), (tracks, &[tracks], std::slice::from_ref(state)), results, &mut pooling);
            state.pools = own;
        }
        for key in keys(common, batch.iter().flat_map(|(tracks, _)| *tracks)) {
            let mut runs = Vec::with_capacity(LANES);
            for ((tracks, state), timeline) in batch.iter_mut().zip(&mut timelines) {
                let own = tracks.iter().filter(|track| track.level == key.level);
                let Some(pool) =
                    pools.unwrap_or(&state.pools).get(key).filter(|_| own.clone().next().is_some())
                else {
                    continue;
                };
                let (model, panel) = (SeriesModel::among(&mut state.models, key), common.panel);
                timeline.plan(
                    common.settings.delay,
                    panel,
                    own.flat_map(|track| results.issued(track)),
                    &mut model.history,
                );
                let known_slots = model.experts.len();
                slots::admit(panel, timeline.cases.iter().map(|case| case.round), &mut model.experts);
                let sleepers = sleepers.within(tracks[0].rounds.start..tracks[tracks.len() - 1].rounds.end);
                runs.push(SeriesRun { timeline, model, known_slots, pool, sleepers });
            }
            let together =
                side_by_side(runs.iter().map(|run| (run.timeline.cases.len(), run.model.experts.len())));
            runs.chunks_mut(if together { LANES } else { 1 })
                .for_each(|runs| series_loop.run(common, runs, results));
        }
        if has_no_states {
            batch.iter_mut().for_each(|(_, state)| **state = SharedState::default());
        }
    }
}

/// The levels that have a gate. The default rule has a learner of its own for quantiles.
fn keys<'a>(common: Common, tracks: impl IntoIterator<Item = &'a Track>) -> Vec<Key> {
    let mut keys = Vec::new();
    for Track { level, .. } in tracks {
        let key = Key { kind: Kind::Errors, level: *level };
        if !keys.contains(&key) && (level.is_none() || common.settings.rule != Rule::Auto) {
            keys.push(key);
        }
    }
    keys
}

/// Brings the pools of some series up to the latest of their cutoffs. Series that remember nothing have no states.
fn fill(
    (common, sleepers): (Common, Sleepers),
    (tracks, series, states): (&[Track], &[&[Track]], &[SharedState]),
    results: &Results,
    pooling: &mut Pooling,
) {
    let (panel, new) = (common.panel, History::default());
    for key in keys(common, tracks) {
        let last_cutoffs = series.iter().enumerate().flat_map(|(at, tracks)| {
            let model = states.get(at).and_then(|state| state.models.iter().find(|model| model.key == key));
            let history = model.map_or(&new, |model| &model.history);
            let own = tracks.iter().filter(move |track| track.level == key.level);
            own.filter_map(move |track| {
                history.last_cutoff(common.settings.delay, panel, results.issued(track))
            })
        });
        let (statistic, cutoff) =
            (Covariance { experts: panel.experts }, last_cutoffs.max().unwrap_or(i64::MIN));
        pooling.fill(key, &statistic, cutoff, |until, take| {
            sum((common, sleepers), tracks, key.level, until, take)
        });
    }
}

/// Sums the errors of the rounds that are due by `until`, time by time.
fn sum((common, sleepers): (Common, Sleepers), tracks: &[Track], level: Option<f64>, until: i64, take: Take) {
    let Common { settings, panel, .. } = common;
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
    let gather = Gather::of_all(panel, place.packing, &mut columns);
    let level = level.unwrap_or(settings.loss.level());
    let add = |rounds: &[u32], sums: &mut Sums| {
        let mut buffer = Buffer::new(LANES * place.experts.div_ceil(LANES));
        let buffer = &mut *buffer;
        with_lanes!(common.request.instruction_set, Packing::Experts, place.experts, lanes => {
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

/// Takes the outcome of a pending case into the pool, or out of it. `level` is that of the loss.
pub(crate) fn change(
    pools: &mut Pools,
    (key, level): (Key, f64),
    (experts, slots): (&[String], &[u32]),
    pending: &PendingRound,
    change: Change,
) {
    let Some(sums) = pools.changed(key, &Covariance { experts }, experts.len(), change) else { return };
    let mut round = vec![[0.0; LANES]; experts.len().div_ceil(LANES)];
    pending.lay_out(slots, round.as_flattened_mut());
    with_lanes!(InstructionSet::default(), Packing::Experts, experts.len(), lanes => {
        let [[mean, ..], [variance, ..]] = covariance::scale(lanes, &mut round, &[change.outcome; LANES], level);
        if !mean.is_nan() {
            covariance::add_round(lanes, &mut round, (mean, variance), change.sign, sums);
        }
    });
}
