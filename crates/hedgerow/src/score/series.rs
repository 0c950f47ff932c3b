//! Scores one series at a time, and adds it to a card.

use super::blocks::Blocks;
use super::board::{Board, Forecaster, Scale, Sums, lead, ratio};
use super::card::Card;
use super::job::{Detail, Scoring};
use super::leader::Leader;
use super::tally::{Stretch, Tally, mirror};
use crate::oracle::Hindsight;
use crate::panel::Track;
use crate::simd::add_to;
use crate::{Delay, Monitor, Result};
use rayon::prelude::*;

/// Rounds that one thread tallies at a time. Fixed, so that sums do not depend on the number of threads.
pub(super) const ROUNDS_IN_A_PIECE: usize = 16_384;

/// Keeps its buffers from series to series.
#[derive(Default)]
pub(super) struct SeriesScorer {
    leader: Leader,
    led: Vec<f64>,
    tally: Tally,
    outcomes: Vec<(i64, f64)>,
    /// Each forecaster's sums over the series, and over a horizon.
    sums: [Vec<Sums>; 2],
    gram: Vec<f64>,
}

impl SeriesScorer {
    /// `tracks` are a series' point forecasts, or its quantiles.
    pub fn add(
        &mut self,
        card: &mut Card,
        (scoring, blocks): (&Scoring, &Blocks),
        tracks: &[&Track],
        monitor: &Monitor,
    ) -> Result<()> {
        let (first, series) = (tracks[0].rounds.start, tracks[0].series);
        let (experts, baselines) = (scoring.panel.experts.len(), scoring.baselines.len());
        self.led.resize(tracks[tracks.len() - 1].rounds.end - first, 0.0);
        let Self { leader, led, outcomes, .. } = self;
        let (mut follow, mut measure) =
            (|| leader.follow(scoring, tracks, first, led), || naive_errors(scoring, tracks, outcomes));
        let ((), scale) = match tracks[0].rounds.len() > ROUNDS_IN_A_PIECE {
            true => rayon::join(follow, measure),
            false => (follow(), measure()),
        };
        self.tally.blocks.clear();
        self.gram.clear();
        self.sums[0].clear();
        let board = |detail| (scoring.wanted.detail == detail).then(|| Board::new(experts, baselines));
        let mut whole = board(Detail::Series);
        for tracks in tracks.chunk_by(|a, b| a.horizon == b.horizon) {
            let (horizon, mut part) = (tracks[0].horizon, board(Detail::SeriesAndHorizon));
            let mut shared = (scoring.delay == Delay::Cutoff)
                .then(|| card.horizons.entry(horizon).or_insert_with(|| Board::new(experts, baselines)));
            self.sums[1].clear();
            for &track in tracks {
                let leader = &self.led[track.rounds.start - first..];
                tally_track(
                    &mut self.tally,
                    &Stretch { scoring, blocks, track, rounds: track.rounds.clone(), leader },
                    monitor,
                )?;
                let hindsight = self.add_track(scoring, track, monitor)?;
                let boards = [Some(&mut card.overall), shared.as_deref_mut(), whole.as_mut(), part.as_mut()];
                for board in boards.into_iter().flatten() {
                    board.hindsight += hindsight;
                    track.level.into_iter().for_each(|level| board.add_level(level, &self.tally.counts));
                }
            }
            [shared, part.as_mut()]
                .into_iter()
                .flatten()
                .for_each(|board| board.add_series(&self.sums[1], scale));
            card.details.extend(part.map(|board| (series, Some(horizon), board)));
        }
        [Some(&mut card.overall), whole.as_mut()]
            .into_iter()
            .flatten()
            .for_each(|board| board.add_series(&self.sums[0], scale));
        card.details.extend(whole.map(|board| (series, None, board)));
        self.compare(card, scoring, series, blocks.count());
        Ok(())
    }

    /// Adds the tally of a track to the series' sums, and runs its oracles.
    fn add_track(&mut self, scoring: &Scoring, track: &Track, monitor: &Monitor) -> Result<Hindsight> {
        let (Tally { sums, gram, .. }, experts) = (&mut self.tally, scoring.panel.experts.len());
        for own in &mut self.sums {
            own.resize(sums.len(), Sums::default());
            own.iter_mut().zip(&*sums).for_each(|(own, &sums)| *own += sums);
        }
        let combined = sums[Forecaster::Combined.place(experts)];
        if combined.rounds == 0.0 {
            return Ok(Hindsight::default());
        }
        let (size, oracles) = (experts + 1, scoring.wanted.oracles);
        if scoring.wanted.mix {
            self.gram.resize(gram.len(), 0.0);
            add_to(&mut self.gram, gram);
        }
        if oracles.convex || oracles.linear {
            mirror(gram, size);
        }
        let filled = sums[..experts].iter().map(|own| own.filled_loss(combined.loss));
        let best = filled.enumerate().reduce(|best, own| if own.1 < best.1 { own } else { best });
        Hindsight::of(scoring.scored(track), oracles, best.unwrap_or_default(), gram, monitor)
    }

    /// Adds what the intervals and the best fixed mix need to know of the series.
    fn compare(&self, card: &mut Card, scoring: &Scoring, series: u32, blocks: usize) {
        let (sums, experts) = (&self.sums[0], scoring.panel.experts.len());
        let mean = sums[Forecaster::Mean.place(experts)];
        if mean.rounds == 0.0 {
            return;
        }
        let scale = (mean.loss + mean.combined) / (2.0 * mean.rounds);
        let (scale, rivals) =
            (if scale > 0.0 { scale } else { 1.0 }, &sums[Forecaster::PlainMean.place(experts)..]);
        card.series.push((series, scale));
        card.ratios.extend(
            rivals
                .iter()
                .map(|own| if own.rounds > 0.0 { ratio(lead(own.combined, own.loss)) } else { f64::NAN }),
        );
        for (jackknife, blocks) in card.jackknives.iter_mut().zip(self.tally.blocks.chunks(blocks.max(1))) {
            jackknife.add_series(blocks);
        }
        add_to(card.raw_blocks.as_flattened_mut(), self.tally.blocks.as_flattened());
        for (gram, factor) in card.grams.iter_mut().zip([1.0, 1.0 / scale]) {
            gram.resize(self.gram.len(), 0.0);
            gram.iter_mut().zip(&self.gram).for_each(|(total, product)| *total += factor * product);
        }
        card.scaled_loss += mean.combined / scale;
    }
}

fn tally_track(tally: &mut Tally, track: &Stretch, monitor: &Monitor) -> Result<()> {
    tally.clear(track);
    if track.rounds.len() <= ROUNDS_IN_A_PIECE {
        tally.add(track);
        return Ok(());
    }
    let piece = |start: usize| {
        monitor.check()?;
        let rounds = start..track.rounds.end.min(start + ROUNDS_IN_A_PIECE);
        let (mut own, leader) = (Tally::default(), &track.leader[start - track.rounds.start..]);
        own.clear(track);
        own.add(&Stretch { rounds, leader, ..*track });
        Ok(own)
    };
    let pieces: Result<Vec<_>> =
        track.rounds.clone().into_par_iter().step_by(ROUNDS_IN_A_PIECE).map(piece).collect();
    pieces?.iter().for_each(|piece| tally.merge(piece));
    Ok(())
}

/// The errors of repeating the outcome from a season before, over the series' times in the panel.
fn naive_errors(scoring: &Scoring, tracks: &[&Track], buffer: &mut Vec<(i64, f64)>) -> Scale {
    let panel = &scoring.panel;
    let central = || {
        tracks.iter().filter(|track| panel.events.is_empty() && track.level.is_none_or(|level| level == 0.5))
    };
    let (mut count, mut absolute, mut square) = (0.0, 0.0, 0.0);
    let mut note = |error: f64| {
        if !error.is_nan() {
            (count, absolute, square) = (count + 1.0, absolute + error.abs(), square + error * error);
        }
    };
    if scoring.delay != Delay::Cutoff {
        let outcomes = &panel.outcomes[central().next()?.rounds.clone()];
        outcomes.iter().zip(outcomes.iter().skip(scoring.season)).for_each(|(old, new)| note(new - old));
    } else {
        buffer.clear();
        buffer.extend(
            central()
                .flat_map(|track| track.rounds.clone())
                .map(|round| (panel.key(round).1, panel.outcomes[round])),
        );
        buffer.sort_by_key(|own| own.0);
        buffer.dedup_by_key(|own| own.0);
        buffer.iter().zip(buffer.iter().skip(scoring.season)).for_each(|(old, new)| note(new.1 - old.1));
    }
    (square > 0.0).then(|| [absolute / count, square / count])
}
