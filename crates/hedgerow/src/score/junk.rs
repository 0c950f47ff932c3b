//! Finds the experts that would make the simple alternatives easy to beat.
//!
//! It looks at a sample of each series, so that a warning costs next to nothing.

use super::board::{lead, ratio};
use crate::Loss;
use crate::panel::{Panel, Track};
use crate::simd::{LANES, add_to, prefetch};
use rayon::prelude::*;

const SAMPLE_IN_ALL: usize = 4096;
const SAMPLE_OF_A_SERIES: usize = 16;
const FEWEST_ROUNDS: f64 = 8.0;
/// Errors, as multiples of a good expert's. Beside three independent experts, a fourth begins to spoil their mean at
/// about `WORSE`.
const WORSE: f64 = 1.5;
const FAR_WORSE: f64 = 3.0;
const WILD: f64 = 10.0;

/// At most `most` places below `count`, evenly spread but in step with no period.
pub(super) fn spread(count: usize, most: usize) -> impl Iterator<Item = usize> {
    let taken = count.min(most);
    (0..taken).map(move |at| {
        let (start, end) = (at * count / taken, (at + 1) * count / taken);
        let golden = (at as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        start + ((golden * (end - start) as u64) >> 32) as usize
    })
}

/// The experts that the simple alternatives leave out.
#[derive(Clone, Debug, Default)]
pub struct Junk {
    /// Those left out everywhere, in order.
    pub everywhere: Vec<usize>,
    /// Those of them that seem to be no forecasts at all.
    pub suspects: Vec<usize>,
    /// Pairs of a series and another expert that is wild in it, as with wrong units, in order.
    pub in_series: Vec<(u32, usize)>,
    /// The error of the best expert, or of the mean if that is less, over the combination's.
    pub least_error: f64,
}

/// An expert's sampled rounds, its error and the combination's, and the same two in its worst round.
type Sampled = [f64; 5];

impl Junk {
    /// Judges the experts of a replay by their absolute errors, or their pinball losses.
    pub fn find(panel: &Panel, combined: &[f64], loss: Loss) -> Self {
        let experts = panel.experts.len();
        let series: Vec<_> = panel.tracks.chunk_by(|a, b| a.series == b.series).collect();
        let each = SAMPLE_OF_A_SERIES.max(SAMPLE_IN_ALL / series.len().max(1));
        let loss = if let Loss::Pinball(_) = loss { loss } else { Loss::Absolute };
        let part = |series: &[&[Track]]| {
            // The last two stand for the best constant and the mean.
            let (mut leads, mut wild) = (vec![[0.0; 2]; experts + 2], Vec::new());
            let (mut sampled, mut rounds) = (vec![[0.0; 5]; experts + 2], Vec::new());
            for tracks in series {
                let size = sample(panel, combined, (tracks, loss, each), &mut rounds, &mut sampled);
                for (own, &[rounds, error, combined, ..]) in leads.iter_mut().zip(&sampled) {
                    add_to(own, &[rounds, rounds * lead(combined, error)]);
                }
                wild.extend(
                    wild_in_series(&sampled[..experts], size).map(|expert| (tracks[0].series, expert)),
                );
            }
            (leads, wild)
        };
        let parts: Vec<_> = match series.len() {
            0..=256 => vec![part(&series)],
            _ => series.par_chunks(256).map(part).collect(),
        };
        let (mut leads, mut junk) = (vec![[0.0; 2]; experts + 2], Self::default());
        for (own, wild) in parts {
            add_to(leads.as_flattened_mut(), own.as_flattened());
            junk.in_series.extend(wild);
        }
        let error = |[rounds, leads]: [f64; 2]| (rounds >= FEWEST_ROUNDS).then(|| ratio(-leads / rounds));
        let mut ranked: Vec<_> = leads[..experts].iter().filter_map(|&own| error(own)).collect();
        ranked.sort_unstable_by(f64::total_cmp);
        let Some(last) = ranked.len().checked_sub(1) else { return junk };
        // Half the columns may be junk, and the very best may be exact.
        let (good, constant) = (ranked[last.div_ceil(4).min(last / 2)], error(leads[experts]).unwrap_or(0.0));
        for (expert, own) in leads[..experts].iter().enumerate() {
            let Some(own) = error(*own).filter(|_| good > 0.0) else { continue };
            let is_blind = own >= 0.9 * constant;
            if own > FAR_WORSE * good || is_blind && own.min(1.2 * constant) > WORSE * good {
                junk.everywhere.push(expert);
            }
            if own > WILD * good || is_blind && constant > 0.0 && own > FAR_WORSE * good {
                junk.suspects.push(expert);
            }
        }
        junk.in_series.retain(|own| junk.everywhere.binary_search(&own.1).is_err());
        junk.in_series.sort_unstable();
        Self { least_error: ranked[0].min(error(leads[experts + 1]).unwrap_or(0.0)), ..junk }
    }

    /// The experts that are left out in a series.
    pub(super) fn of(&self, series: u32) -> impl Iterator<Item = usize> {
        let own = self.in_series[self.in_series.partition_point(|own| own.0 < series)..].iter();
        self.everywhere.iter().copied().chain(own.take_while(move |own| own.0 == series).map(|own| own.1))
    }
}

/// Fills `sampled` for one series, and returns the mean magnitude of its outcomes.
fn sample(
    panel: &Panel,
    combined: &[f64],
    (tracks, loss, most): (&[Track], Loss, usize),
    rounds: &mut Vec<(usize, Option<f64>)>,
    sampled: &mut [Sampled],
) -> f64 {
    let (first, mut at) = (tracks[0].rounds.start, 0);
    rounds.clear();
    for round in spread(tracks[tracks.len() - 1].rounds.end - first, most).map(|at| first + at) {
        at += tracks[at..].iter().take_while(|track| track.rounds.end <= round).count();
        rounds.push((round, tracks[at].level));
        let row = panel.row_number(round) * panel.stride;
        for (values, at) in [
            (combined, round),
            (panel.outcomes, round),
            (panel.values, row),
            (panel.values, row + panel.stride.min(LANES)),
        ] {
            prefetch(values, at);
        }
    }
    rounds.retain(|own| !(combined[own.0] + panel.outcomes[own.0]).is_nan());
    let mean = |of: fn(f64) -> f64| {
        rounds.iter().map(|own| of(panel.outcomes[own.0])).sum::<f64>() / rounds.len() as f64
    };
    let constant = mean(|outcome| outcome);
    sampled.fill([0.0; 5]);
    for &(round, level) in &*rounds {
        let (own, outcome) = (level.map_or(loss, Loss::Pinball), panel.outcomes[round]);
        let ours = own.of(combined[round], outcome);
        let constant = if own == Loss::Absolute { constant } else { f64::NAN };
        let mut note = |at: usize, forecast: f64| {
            let (error, [count, total, beside, worst, beside_worst]) =
                (own.of(forecast, outcome), &mut sampled[at]);
            if !error.is_nan() {
                (*count, *total, *beside) = (*count + 1.0, *total + error, *beside + ours);
                (*worst, *beside_worst) =
                    if error > *worst { (error, ours) } else { (*worst, *beside_worst) };
            }
        };
        let (mut total, mut awake) = (0.0, 0.0);
        for (expert, forecast) in panel.forecasts(round).enumerate().filter(|own| !own.1.is_nan()) {
            note(expert, forecast);
            (total, awake) = (total + forecast, awake + 1.0);
        }
        note(panel.experts.len() + 1, total / awake);
        note(panel.experts.len(), constant);
    }
    // One slip makes no expert junk.
    for [_, total, beside, worst, beside_worst] in sampled.iter_mut().filter(|own| own[0] >= FEWEST_ROUNDS) {
        (*total, *beside) = ((*total - *worst).max(0.0), (*beside - *beside_worst).max(0.0));
    }
    mean(f64::abs)
}

/// The experts whose error in one series is wild beside the median expert's and the combination's, and large beside
/// the outcomes. A milder test would hand the alternatives a choice in hindsight.
fn wild_in_series(sampled: &[Sampled], size: f64) -> impl Iterator<Item = usize> {
    let is_wild = move |&[rounds, error, combined, ..]: &Sampled| {
        rounds >= FEWEST_ROUNDS && size > 0.0 && error > 0.5 * size * rounds && error > FAR_WORSE * combined
    };
    let mut usual = f64::INFINITY;
    if sampled.iter().any(is_wild) {
        let mut errors: Vec<_> =
            sampled.iter().filter(|own| own[0] > 0.0).map(|own| own[1] / own[0]).collect();
        let middle = (errors.len() - 1) / 2;
        usual = *errors.select_nth_unstable_by(middle, f64::total_cmp).1;
    }
    let wild = sampled
        .iter()
        .enumerate()
        .filter(move |(_, own)| usual > 0.0 && own[1] > WILD * usual * own[0] && is_wild(own));
    wild.map(|(expert, _)| expert)
}
