//! Scores a whole panel, in threads.

use super::blocks::Blocks;
use super::card::{Card, Mix};
use super::job::Scoring;
use super::series::{ROUNDS_IN_A_PIECE, SeriesScorer};
use crate::panel::Track;
use crate::{Error, Loss, Monitor, Result};
use rayon::prelude::*;

/// Scores the quantiles of a replay, or else its point forecasts. `None` if it has none of that kind.
///
/// # Errors
/// If a convex mix is wanted under a custom loss, or the monitor asks to stop.
pub fn compare(scoring: &Scoring, quantiles: bool, monitor: &Monitor) -> Result<Option<Card>> {
    let is_wanted = |track: &&Track| track.level.is_some() == quantiles && !track.rounds.is_empty();
    if !scoring.panel.tracks.iter().any(|track| is_wanted(&track)) {
        return Ok(None);
    }
    if matches!(scoring.loss, Loss::Custom(_)) && (scoring.wanted.mix || scoring.wanted.oracles.convex) {
        return Err(Error::Setting("the best convex mix needs a built-in loss; leave out `oracle`".into()));
    }
    let blocks = Blocks::new(scoring, quantiles);
    // Short series are grouped and long ones cut, so that threads get similar shares.
    let (mut groups, mut rest) = (Vec::new(), scoring.panel.tracks);
    while let [first, ..] = rest {
        let last =
            rest.partition_point(|track| track.rounds.start < first.rounds.start + ROUNDS_IN_A_PIECE) - 1;
        let count = last + rest[last..].iter().take_while(|track| track.series == rest[last].series).count();
        groups.extend(rest.split_off(..count));
    }
    let score_group = |group: &&[Track]| {
        let (mut card, mut scorer, mut own) =
            (Card::new(scoring, blocks.count()), SeriesScorer::default(), Vec::new());
        for tracks in group.chunk_by(|a, b| a.series == b.series) {
            own.clear();
            own.extend(tracks.iter().filter(is_wanted));
            if !own.is_empty() {
                scorer.add(&mut card, (scoring, &blocks), &own, monitor)?;
            }
        }
        monitor.advance(group.iter().filter(is_wanted).map(|track| track.rounds.len() as u64).sum());
        monitor.check().map(|()| card)
    };
    let cards: Result<Vec<_>> = match groups.len() {
        1 => groups.iter().map(score_group).collect(),
        _ => groups.par_iter().map(score_group).collect(),
    };
    let mut card =
        Card { windows: blocks.windows, ..cards?.into_iter().reduce(Card::merge).unwrap_or_default() };
    if scoring.wanted.mix && !card.series.is_empty() {
        card.mix = Some(Mix::of(scoring, &mut card, quantiles, monitor)?);
    }
    Ok(Some(card))
}
