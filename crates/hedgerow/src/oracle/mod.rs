//! What a combination is compared with: the mean, the median, and the best choices in hindsight.
//!
//! Everything is summed over the same rounds: those with both an outcome and a combined forecast. Oracles choose
//! per track, and use the combined forecast in a sleeping expert's place.

mod convex;
mod linear;
mod quadratic;
mod scored;
mod switching;
mod tally;
mod totals;

pub use totals::Totals;

use crate::panel::{Panel, Track};
use crate::{Loss, Monitor, Result};
use rayon::prelude::*;
use scored::Scored;
use tally::Tally;
use totals::add;

/// Rounds that one thread tallies at a time. Fixed, so that sums do not depend on the number of threads.
const ROUNDS_IN_A_PIECE: usize = 16_384;

/// The oracles that cost more than a pass over the forecasts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted {
    /// The best fixed weights that are non-negative and sum to one.
    pub convex: bool,
    /// The best fixed weights of any sign. Square loss only.
    pub linear: bool,
    /// The best sequence of experts with at most this many switches.
    pub switches: Option<usize>,
}

/// How a replay compares.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// Per track.
    pub tracks: Vec<Totals>,
    /// Each expert's summed loss over the tracks with no level, and over those with one.
    pub experts: [Vec<f64>; 2],
    /// Each round's mean of the awake experts; NaN where the round is not scored.
    pub means: Vec<f64>,
}

/// A rough count of the multiplications that the best convex mix needs, per forecast in the panel.
#[doc(hidden)]
pub fn convex_cost(loss: Loss, panel: &Panel) -> f64 {
    let (experts, rounds) = (panel.experts.len() as f64, panel.outcomes.len().max(1) as f64);
    let passes = if loss == Loss::Square { 1.0 } else { convex::TYPICAL_PASSES };
    passes * experts * (1.0 + experts * panel.tracks.len() as f64 / rounds)
}

/// Scores `combined`, a replay of `panel`, and what it is compared with. A track with a level has pinball loss.
///
/// # Errors
/// If the monitor asks to stop.
pub fn compare(
    loss: Loss,
    panel: &Panel,
    combined: &[f64],
    wanted: Wanted,
    monitor: &Monitor,
) -> Result<Comparison> {
    let experts = panel.experts.len();
    let mut means = vec![0.0; combined.len()];
    let (mut rest, mut groups) = (&mut means[..], Vec::new());
    // Short tracks are grouped and long ones cut, so that threads get similar shares.
    for tracks in
        panel.tracks.chunk_by(|a, b| a.rounds.start / ROUNDS_IN_A_PIECE == b.rounds.start / ROUNDS_IN_A_PIECE)
    {
        let length = tracks.iter().map(|track| track.rounds.len()).sum();
        groups.push((tracks, rest.split_off_mut(..length).unwrap_or_default()));
    }
    let compare_group = |(tracks, mut means): (&[Track], &mut [f64])| {
        let (mut totals, mut expert_losses) =
            (Vec::with_capacity(tracks.len()), [vec![0.0; experts], vec![0.0; experts]]);
        for track in tracks {
            let scored = Scored { panel, combined, track, loss: track.level.map_or(loss, Loss::Pinball) };
            let means = means.split_off_mut(..track.rounds.len()).unwrap_or_default();
            let tally = tally_track(scored, wanted, means, monitor)?;
            add(&mut expert_losses[usize::from(track.level.is_some())], &tally.experts);
            totals.push(hindsight(scored, wanted, &tally, monitor)?);
        }
        Ok((totals, expert_losses))
    };
    let groups: Result<Vec<_>> = match groups.len() {
        1 => groups.into_iter().map(compare_group).collect(),
        _ => groups.into_par_iter().map(compare_group).collect(),
    };
    let mut comparison = Comparison {
        tracks: Vec::new(),
        experts: [vec![0.0; experts], vec![0.0; experts]],
        means: Vec::new(),
    };
    for (totals, expert_losses) in groups? {
        comparison.tracks.extend(totals);
        comparison.experts.iter_mut().zip(expert_losses).for_each(|(totals, losses)| add(totals, &losses));
    }
    Ok(Comparison { means, ..comparison })
}

fn tally_track(scored: Scored, wanted: Wanted, means: &mut [f64], monitor: &Monitor) -> Result<Tally> {
    let with_gram = scored.loss == Loss::Square && (wanted.convex || wanted.linear);
    let piece = |(index, means): (usize, &mut [f64])| {
        monitor.advance(means.len() as u64);
        Tally::of(scored, scored.track.rounds.start + index * ROUNDS_IN_A_PIECE, means, with_gram)
    };
    if means.len() <= ROUNDS_IN_A_PIECE {
        return Ok(piece((0, means)));
    }
    let pieces =
        means.par_chunks_mut(ROUNDS_IN_A_PIECE).enumerate().map(|part| monitor.check().map(|()| piece(part)));
    Ok(pieces.collect::<Result<Vec<_>>>()?.into_iter().reduce(Tally::merge).unwrap_or_default())
}

fn hindsight(scored: Scored, wanted: Wanted, tally: &Tally, monitor: &Monitor) -> Result<Totals> {
    let mut totals = tally.totals;
    if totals.rounds == 0 {
        return Ok(totals);
    }
    let best =
        (0..tally.experts.len()).min_by(|&a, &b| tally.experts[a].total_cmp(&tally.experts[b])).unwrap_or(0);
    totals.best_expert = tally.experts[best];
    if wanted.convex {
        let loss = match scored.loss {
            Loss::Square => convex::square(&tally.gram, tally.experts.len(), best),
            _ => convex::by_newton(scored, best, monitor)?,
        };
        totals.best_convex = loss.min(totals.best_expert);
    }
    if wanted.linear && scored.loss == Loss::Square {
        totals.best_linear = linear::least_squares(&tally.gram, tally.experts.len(), best);
    }
    if let Some(switches) = wanted.switches {
        totals.best_switching = switching::best_sequence(scored, switches.min(totals.rounds), monitor)?;
    }
    Ok(totals)
}
