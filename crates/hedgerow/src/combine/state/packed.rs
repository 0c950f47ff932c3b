//! A series as bits, in format 2. The encoding is positional, so any change here is a new format.
//!
//! In a series of several tracks, whatever a waiting round shares with its log, or a case with its round, costs a bit.
//! One with a single track is small, and keeps its floats as they are, which is several times quicker.

use super::series::{Issued, Series, TrackLog, Values};
use crate::Result;
use crate::combine::shared::{Key, Kind, Pool, Pools, SeriesModel};
use crate::combine::timing::PendingRound;
use crate::store::{BitReader, BitWriter, Coder, Column, Steps, damaged};

impl Series {
    /// Replaces `bytes`. A series with no tracks has none.
    pub fn pack(&mut self, bytes: &mut Vec<u8>) {
        BitWriter::fill(bytes, |writer| {
            if !self.tracks.is_empty() {
                code_series(writer, self);
            }
        });
    }

    pub fn unpack(bytes: &[u8]) -> Result<Self> {
        let (mut series, mut reader) = (Self::default(), BitReader::new(bytes));
        if !bytes.is_empty() {
            code_series(&mut reader, &mut series);
        }
        reader.is_whole().then_some(series).ok_or_else(damaged)
    }

    /// The horizon of each track, which comes first.
    pub fn horizons_in(bytes: &[u8]) -> impl Iterator<Item = i32> + use<> {
        let mut logs = Vec::new();
        code_keys(&mut BitReader::new(bytes), &mut logs);
        logs.into_iter().map(|log| log.horizon)
    }
}

pub(super) fn pack_pools(pools: &Pools) -> Vec<u8> {
    let mut bytes = Vec::new();
    BitWriter::fill(&mut bytes, |writer| code_pools(writer, &mut pools.clone()));
    bytes
}

pub(super) fn unpack_pools(bytes: &[u8]) -> Result<Pools> {
    let (mut pools, mut reader) = (Pools::default(), BitReader::new(bytes));
    code_pools(&mut reader, &mut pools);
    reader.is_whole().then_some(pools).ok_or_else(damaged)
}

/// The columns of a series' tracks, and room for a row.
#[derive(Default)]
struct Columns {
    is_plain: bool,
    outcome: Column,
    combined: Column,
    /// The intervals' ends, and then the forecasts.
    issued: Vec<Column>,
    states: Vec<Column>,
    pending: Vec<Column>,
    /// The slots and the numbers of the latest pending round.
    sizes: [usize; 2],
    row: Vec<f64>,
}

fn code_series<C: Coder>(coder: &mut C, Series { tracks, values, learners }: &mut Series) {
    code_keys(coder, tracks);
    let mut columns =
        Columns { is_plain: tracks.len() == 1, row: Vec::with_capacity(128), ..Columns::default() };
    // With room for a run's changes.
    let count = coder.count(
        if C::WRITES {
            tracks
                .iter()
                .flat_map(|log| &log.rounds)
                .map(|round| (round.bounds.length + round.forecasts.length) as usize)
                .sum()
        } else {
            0
        },
        0,
    );
    values.reserve(if C::WRITES { 0 } else { count + count / 4 });
    for at in 0..tracks.len() {
        let (earlier, later) = tracks.split_at_mut(at);
        code_log(coder, &mut later[0], earlier.last().map_or(&[], |log| &log.rounds), values, &mut columns);
    }
    let has_learners = coder.flag(!learners.models.is_empty());
    learners.models.resize_with(if has_learners { tracks.len() } else { 0 }, Default::default);
    for (model, log) in learners.models.iter_mut().zip(&*tracks) {
        model.rounds = coder.near(model.rounds as i64, 0) as u64;
        model.slots = coder.near(model.slots.into(), 0) as u32;
        code_experts(coder, &mut model.experts);
        coder.list(&mut model.state, 0);
        match columns.is_plain {
            true => coder.floats(&mut model.state),
            false => Column::row_alone(coder, &mut columns.states, &mut model.state),
        }
        coder.list(&mut model.pending, 0);
        let (mut place, mut numbers) = (log.settled.saturating_sub(model.pending.len()), Steps::default());
        for pending in &mut model.pending {
            place = coder
                .near(place_of(coder, log, pending, place).unwrap_or(usize::MAX) as i64, place as i64)
                as usize;
            code_pending(coder, pending, (log.rounds.get(place), values, &[]), &mut numbers, &mut columns);
            place = place.wrapping_add(1);
        }
    }

    let (models, shared) = (&learners.models, &mut learners.shared);
    let count = coder.count(shared.models.len(), 0);
    shared.models.resize_with(count, || SeriesModel::new(Kind::Errors.into()));
    for SeriesModel { key, experts, state, history } in &mut shared.models {
        code_key(coder, key);
        code_experts(coder, experts);
        coder.list(state, 0);
        coder.floats(state);
        history.issued = coder.near(history.issued as i64, 0) as u64;
        code_times(coder, &mut history.cutoffs);
        coder.list(&mut history.pending, 0);
        let (mut track, mut place, mut numbers, mut known) = (0usize, 0, Steps::default(), Vec::new());
        columns.pending.clear();
        for case in &mut history.pending {
            // Cases go through the tracks in turn.
            let next = if track + 1 < tracks.len() { track + 1 } else { 0 };
            let mut others = (next..tracks.len()).chain(0..next);
            let found = others.find_map(|track| Some((track, place_of(coder, &tracks[track], case, place)?)));
            let (own_track, own_place) = found.unwrap_or((next, usize::MAX));
            track = coder.count(own_track, next).min(tracks.len().saturating_sub(1));
            place = coder.near(own_place as i64, place as i64) as usize;
            let round = tracks.get(track).and_then(|log| log.rounds.get(place));
            known.clear();
            if let Some(identity) = round.map(Issued::identity).filter(|_| !columns.is_plain) {
                if key.kind == Kind::Quantiles {
                    let levels = tracks.iter().filter(|log| log.horizon == tracks[track].horizon);
                    let rounds = levels.filter_map(|log| log.rounds.get(log.place(identity).ok()?));
                    rounds.for_each(|round| known.extend_from_slice(values.of(round.forecasts)));
                } else if let Some(pending) = models.get(track).map(|model| &model.pending)
                    && let Ok(at) = pending.binary_search_by_key(&identity, PendingRound::identity)
                {
                    known.extend_from_slice(&pending[at].round);
                }
            }
            code_pending(coder, case, (round, values, &known), &mut numbers, &mut columns);
        }
    }
    code_pools(coder, &mut shared.pools);
}

/// Only a writer needs to look.
fn place_of<C: Coder>(_: &C, log: &TrackLog, pending: &PendingRound, guess: usize) -> Option<usize> {
    let is_there = || log.rounds.get(guess).is_some_and(|round| round.identity() == pending.identity());
    if !C::WRITES || is_there() { Some(guess) } else { log.place(pending.identity()).ok() }
}

fn code_keys(coder: &mut impl Coder, logs: &mut Vec<TrackLog>) {
    let mut horizons = Steps::default();
    coder.list(logs, 0);
    for log in logs {
        log.horizon = horizons.code(coder, log.horizon.into()) as i32;
        log.level = code_level(coder, log.level);
    }
}

/// `neighbours` are the rounds of the track before, which mostly have the same outcomes.
fn code_log<C: Coder>(
    coder: &mut C,
    log: &mut TrackLog,
    mut neighbours: &[Issued],
    values: &mut Values,
    columns: &mut Columns,
) {
    let count = coder.count(log.rounds.len(), neighbours.len());
    if !C::WRITES {
        log.rounds.reserve_exact(count + 1);
        log.rounds.resize(count, Issued::default());
    }
    log.settled = coder.count(log.settled, 0).min(log.rounds.len());
    code_times(coder, &mut log.blanks);
    let (first, last) = log.expired.unwrap_or_default();
    log.expired = coder.flag(log.expired.is_some()).then(|| (coder.near(first, 0), coder.near(last, 0)));
    if coder.flag(log.score.rounds > 0.0) {
        for sum in [&mut log.score.rounds, &mut log.score.combined, &mut log.score.mean] {
            *sum = coder.float(*sum);
        }
    }
    let (mut cutoffs, mut leads, mut lengths) = (Steps::default(), Steps::default(), [0; 2]);
    for round in &mut log.rounds {
        let own_lengths = [round.bounds.length as usize, round.forecasts.length as usize];
        let lead = round.time.wrapping_sub(round.cutoff);
        let is_usual = !round.is_scored
            && (round.cutoff, lead) == (cutoffs.guess(), leads.guess())
            && (round.event, round.due, own_lengths) == ([0; 2], round.time, lengths);
        if coder.flag(is_usual) {
            round.cutoff = cutoffs.pass(cutoffs.guess());
            round.time = round.cutoff.wrapping_add(leads.pass(leads.guess()));
            round.due = round.time;
        } else {
            round.cutoff = cutoffs.code(coder, round.cutoff);
            round.time = round.cutoff.wrapping_add(leads.code(coder, lead));
            round.due = coder.near(round.due, round.time);
            round.event = round.event.map(|part| coder.near(part as i64, 0) as u64);
            round.is_scored = coder.flag(round.is_scored);
            lengths = [0, 1].map(|at| coder.count(own_lengths[at], lengths[at]));
        }
        if columns.is_plain {
            let mut pair = [round.outcome, round.combined];
            coder.floats(&mut pair);
            [round.outcome, round.combined] = pair;
            for (span, length) in
                [&mut round.bounds, &mut round.forecasts].into_iter().zip(lengths).filter(|own| own.1 > 0)
            {
                if !C::WRITES {
                    *span = values.push(std::iter::repeat_n(0.0, length));
                }
                coder.floats(values.of_mut(*span));
            }
            continue;
        }
        while neighbours.first().is_some_and(|other| other.time < round.time) {
            neighbours = &neighbours[1..];
        }
        let known = neighbours.first().map(|other| other.outcome);
        round.outcome = columns.outcome.code(coder, round.outcome, known.as_slice());
        round.combined = columns.combined.code(coder, round.combined, &[round.outcome]);
        if lengths != [0; 2] {
            let row = &mut columns.row;
            row.clear();
            row.push(round.combined);
            row.extend_from_slice(values.of(round.bounds));
            row.extend_from_slice(values.of(round.forecasts));
            row.resize(1 + lengths[0] + lengths[1], 0.0);
            Column::row(coder, &mut columns.issued, row, 1);
            if !C::WRITES {
                let (bounds, forecasts) = row[1..].split_at(lengths[0]);
                [round.bounds, round.forecasts] =
                    [bounds, forecasts].map(|own| values.push(own.iter().copied()));
            }
        }
    }
}

/// `round` is its round in the log, if that is there, and `known` has other numbers that it may repeat.
fn code_pending<C: Coder>(
    coder: &mut C,
    pending: &mut PendingRound,
    (round, values, known): (Option<&Issued>, &Values, &[f64]),
    numbers: &mut Steps,
    Columns { pending: columns, sizes, row, is_plain, .. }: &mut Columns,
) {
    let round = round.copied().unwrap_or_default();
    pending.number = numbers.code(coder, pending.number as i64) as u64;
    let own_sizes = [pending.slots as usize, pending.round.len()];
    let has_outcome = pending.outcome.to_bits() == round.outcome.to_bits()
        || pending.outcome.is_nan() && round.outcome.is_nan();
    if coder.flag(
        has_outcome && (pending.identity(), pending.due, own_sizes) == (round.identity(), round.due, *sizes),
    ) {
        (pending.cutoff, pending.time, pending.event) = round.identity();
        (pending.due, pending.outcome) = (round.due, round.outcome);
    } else {
        (pending.cutoff, pending.time) =
            (coder.near(pending.cutoff, round.cutoff), coder.near(pending.time, round.time));
        pending.event = [0, 1].map(|at| coder.near(pending.event[at] as i64, round.event[at] as i64) as u64);
        pending.due = coder.near(pending.due, round.due);
        pending.outcome = if coder.flag(has_outcome) { round.outcome } else { coder.float(pending.outcome) };
        *sizes = [0, 1].map(|at| coder.count(own_sizes[at], sizes[at]));
    }
    pending.slots = sizes[0] as u32;
    if *is_plain {
        pending.round.resize(sizes[1], 0.0);
        return coder.floats(&mut pending.round);
    }
    row.clear();
    row.push(round.combined);
    row.extend_from_slice(if known.is_empty() { values.of(round.forecasts) } else { known });
    let start = row.len();
    row.extend_from_slice(&pending.round);
    row.resize(start + sizes[1], 0.0);
    Column::row(coder, columns, row, start);
    if !C::WRITES {
        pending.round = row[start..].to_vec();
    }
}

fn code_pools(coder: &mut impl Coder, Pools(pools): &mut Pools) {
    let count = coder.count(pools.len(), 0);
    pools.resize_with(count, || (Kind::Errors.into(), Pool::default()));
    for (key, Pool { experts, cutoff, times, totals, waiting, digests }) in pools {
        code_key(coder, key);
        *experts = coder.near(*experts as i64, 0) as usize;
        (*cutoff, *times) = (coder.near(*cutoff, i64::MIN), coder.near(*times as i64, 0) as u64);
        coder.list(totals, 0);
        coder.floats(totals);
        let mut sums: Vec<_> = std::mem::take(waiting).into_iter().collect();
        for lists in [&mut sums, digests] {
            let (mut times, mut length) = (Steps::default(), 0);
            coder.list(lists, 0);
            for (time, list) in lists {
                *time = times.code(coder, *time);
                coder.list(list, length);
                length = list.len();
                coder.floats(list);
            }
        }
        waiting.extend(sums);
    }
}

fn code_key(coder: &mut impl Coder, key: &mut Key) {
    key.kind = Kind::ALL[coder.bits(key.kind as u64, 8) as usize % Kind::ALL.len()];
    key.level = code_level(coder, key.level);
}

fn code_level(coder: &mut impl Coder, level: Option<f64>) -> Option<f64> {
    coder.flag(level.is_some()).then(|| coder.float(level.unwrap_or(0.0)))
}

fn code_experts(coder: &mut impl Coder, experts: &mut Vec<u32>) {
    let mut next = 0;
    coder.list(experts, 0);
    for expert in experts {
        *expert = coder.near((*expert).into(), next) as u32;
        next = i64::from(*expert) + 1;
    }
}

fn code_times(coder: &mut impl Coder, times: &mut Vec<i64>) {
    let mut steps = Steps::default();
    coder.list(times, 0);
    times.iter_mut().for_each(|time| *time = steps.code(coder, *time));
}
