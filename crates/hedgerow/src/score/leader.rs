//! The best model so far: in each series, the expert with the least loss over all horizons whose outcomes were known.
//!
//! An expert that sleeps is judged by its loss over the combination's on its own rounds. Ties keep the leader.

use super::job::Scoring;
use crate::panel::{ABSENT, Track};
use crate::simd::*;
use crate::{Delay, Loss};

/// A moment, a round and its track.
type Timed = (i64, u32, u32);

/// Works on whole rows of the panel, which saves gathering the experts.
#[derive(Default)]
pub(super) struct Leader {
    memory: Buffer,
    issued: Vec<Timed>,
    known: Vec<Timed>,
}

impl Leader {
    /// Writes the leader's forecasts for `tracks`, counting rounds from `first`. They are NaN until it has a record.
    pub fn follow(&mut self, scoring: &Scoring, tracks: &[&Track], first: usize, forecasts: &mut [f64]) {
        let (panel, Self { memory, issued, known }) = (&scoring.panel, self);
        let blocks = panel.stride.div_ceil(LANES);
        memory.reset(2 * blocks);
        // A loss of NaN keeps a column out for good.
        let own = memory[..blocks].as_flattened_mut();
        own.fill(f64::NAN);
        panel.columns.iter().filter(|&&column| column != ABSENT).for_each(|&column| own[column] = 0.0);
        for column in scoring.junk.of(tracks[0].series).map(|expert| panel.columns[expert]) {
            own.get_mut(column).into_iter().for_each(|own| *own = f64::NAN);
        }
        let moments = |track: &Track, round: usize| match scoring.delay {
            Delay::Horizon(horizon) => {
                let step = (round - track.rounds.start) as i64;
                (step, step + i64::from(horizon))
            }
            Delay::Cutoff => {
                (panel.cutoffs[round], panel.due[round].max(panel.cutoffs[round].saturating_add(1)))
            }
        };
        issued.clear();
        known.clear();
        // One track is in order as it is.
        for (track, number) in tracks.iter().zip(0..).filter(|_| tracks.len() > 1) {
            for round in track.rounds.clone() {
                let (cutoff, due) = moments(track, round);
                issued.push((cutoff, round as u32, number));
                known.push((due, round as u32, number));
            }
        }
        issued.sort_by_key(|own| own.0);
        known.sort_by_key(|own| own.0);
        let only = tracks[0];
        let count = if tracks.len() > 1 { issued.len() } else { only.rounds.len() };
        let alone = |at: usize| (moments(only, only.rounds.start + at), (only.rounds.start + at) as u32);

        with_lanes!(InstructionSet::default(), Packing::Experts, panel.stride, lanes => {
            let ([losses, beside], _) = fields_mut(memory, blocks);
            let (mut learned, mut leader, mut stale) = (0, None, false);
            for at in 0..count {
                let (cutoff, round, _) = issued.get(at).copied().unwrap_or_else(|| (alone(at).0.0, alone(at).1, 0));
                while learned < count {
                    let (due, round, track) =
                        known.get(learned).copied().unwrap_or_else(|| (alone(learned).0.1, alone(learned).1, 0));
                    if due > cutoff {
                        break;
                    }
                    let loss = tracks[track as usize].level.map_or(scoring.loss, Loss::Pinball);
                    learn(lanes, scoring, (round as usize, loss), losses, beside);
                    (learned, stale) = (learned + 1, true);
                }
                if std::mem::take(&mut stale) && leader.is_none_or(|leader| is_overtaken(lanes, leader, losses, beside)) {
                    leader = best(losses, beside, panel.columns, |_| true);
                }
                let row = panel.row(round as usize);
                let stand_in = || best(losses, beside, panel.columns, |column| !row[column].is_nan());
                let chosen = leader.and_then(|leader| if row[leader].is_nan() { stand_in() } else { Some(leader) });
                forecasts[round as usize - first] = chosen.map_or(f64::NAN, |column| row[column]);
            }
        });
    }
}

#[inline(always)]
fn learn<S: Simd>(
    lanes: Lanes<S>,
    scoring: &Scoring,
    (round, loss): (usize, Loss),
    losses: &mut [Block],
    beside: &mut [Block],
) {
    let (panel, outcome) = (&scoring.panel, scoring.panel.outcomes[round]);
    if (outcome + scoring.combined[round]).is_nan() {
        return;
    }
    // The least amount marks an expert as seen, even if the combination was exact.
    let combined = lanes.splat(loss.of(scoring.combined[round], outcome) + 1e-150);
    let row = lanes.row(&panel.values[panel.row_number(round) * panel.stride..], f64::NAN);
    for (k, (total, beside)) in losses.iter_mut().zip(beside).enumerate() {
        let (own, awake) =
            (loss.value(row(k), lanes.splat(outcome), lanes.splat(loss.level())), !row(k).is_nan());
        *total = (lanes.load(total) + lanes.keep(awake, own)).to_array();
        *beside = (lanes.load(beside) + lanes.keep(awake, combined)).to_array();
    }
}

#[inline(always)]
fn is_overtaken<S: Simd>(lanes: Lanes<S>, leader: usize, losses: &[Block], beside: &[Block]) -> bool {
    let (loss, its_beside, mut found) = (lanes.get(losses, leader), lanes.get(beside, leader), false);
    for (other, beside) in losses.iter().zip(beside) {
        found |= (lanes.load(other) * its_beside).simd_lt(loss * lanes.load(beside)).any_true();
    }
    found
}

fn best(
    losses: &[Block],
    beside: &[Block],
    columns: &[usize],
    is_awake: impl Fn(usize) -> bool,
) -> Option<usize> {
    let (losses, beside, mut best) = (losses.as_flattened(), beside.as_flattened(), (f64::INFINITY, None));
    for &column in columns.iter().filter(|&&column| column != ABSENT) {
        let score = losses[column] / beside[column];
        if score < best.0 && is_awake(column) {
            best = (score, Some(column));
        }
    }
    best.1
}
