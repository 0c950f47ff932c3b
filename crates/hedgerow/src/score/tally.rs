//! One pass over a stretch of a track, eight rounds at a time, for everything that is a plain sum.

use super::blocks::{BlockSums, Blocks, moment};
use super::board::{Forecaster, Sums};
use super::job::Scoring;
use crate::loss::losses;
use crate::panel::Track;
use crate::simd::*;
use std::ops::Range;

/// Vectors of rounds that are gathered before they are summed.
const TILE: usize = 8;
const AWAKE_RIVALS: usize = Forecaster::Baseline(0).rival();

/// Rounds of one track.
pub(super) struct Stretch<'a> {
    pub scoring: &'a Scoring<'a>,
    pub blocks: &'a Blocks,
    pub track: &'a Track,
    pub rounds: Range<usize>,
    /// The leader's forecast for each of them.
    pub leader: &'a [f64],
}

#[derive(Default)]
pub(super) struct Tally {
    /// For each forecaster.
    pub sums: Vec<Sums>,
    /// For each forecaster of a quantile: the rounds, and the outcomes below it, and at or below it.
    pub counts: Vec<[f64; 3]>,
    /// The lower triangle of a square: sums of products of the experts' errors and then the outcome. Or empty.
    pub gram: Vec<f64>,
    /// For each rival, and in it for each block. These run on from track to track.
    pub blocks: Vec<BlockSums>,
    memory: Buffer,
}

impl Tally {
    /// Gets ready for a track.
    pub fn clear(&mut self, Stretch { scoring, blocks, track, .. }: &Stretch) {
        fn zeros<T: Clone + Default>(values: &mut Vec<T>, count: usize) {
            values.clear();
            values.resize(count, T::default());
        }
        let (experts, end) = (scoring.panel.experts.len(), Forecaster::Baseline(scoring.baselines.len()));
        let size = if scoring.needs_gram(scoring.scored(track).loss) { experts + 1 } else { 0 };
        zeros(&mut self.sums, end.place(experts));
        zeros(&mut self.counts, if track.level.is_some() { end.place(experts) } else { 0 });
        zeros(&mut self.gram, size * size);
        self.blocks.resize(end.rival() * blocks.count(), [0.0; 3]);
    }

    pub fn merge(&mut self, other: &Self) {
        self.sums.iter_mut().zip(&other.sums).for_each(|(own, &other)| *own += other);
        add_to(self.counts.as_flattened_mut(), other.counts.as_flattened());
        add_to(&mut self.gram, &other.gram);
        add_to(self.blocks.as_flattened_mut(), other.blocks.as_flattened());
    }

    pub fn add(&mut self, stretch: &Stretch) {
        let (experts, width) = (stretch.scoring.panel.experts.len(), self.sums.len());
        let length = stretch.rounds.len().div_ceil(LANES).min(if experts > 256 { 2 } else { TILE });
        let mut memory = std::mem::take(&mut self.memory);
        if memory.len() < 2 * length * width {
            memory.reset(2 * length * width);
        }
        let ([forecasts, losses], _) = fields_mut(&mut memory, length * width);
        with_lanes!(InstructionSet::default(), Packing::Series, experts, lanes => {
            let mut block = 0;
            for start in stretch.rounds.clone().step_by(length * LANES) {
                let rounds = start..stretch.rounds.end.min(start + length * LANES);
                let (mut outcomes, vectors) = ([[0.0; LANES]; TILE], rounds.len().div_ceil(LANES));
                let (forecasts, losses) = (&mut forecasts[..vectors * width], &mut losses[..vectors * width]);
                let own = forecasts.chunks_exact_mut(width).zip(losses.chunks_exact_mut(width));
                for ((first, outcome), (forecasts, losses)) in rounds.clone().step_by(LANES).zip(&mut outcomes).zip(own) {
                    *outcome = gather(lanes, stretch, first..rounds.end.min(first + LANES), forecasts, losses);
                }
                self.add_sums(lanes, stretch.track, (forecasts, losses), &outcomes[..vectors]);
                self.add_blocks(stretch, rounds, (forecasts, losses), &mut block);
                if !self.gram.is_empty() {
                    self.add_products(lanes, forecasts, &outcomes[..vectors]);
                }
            }
        });
        self.memory = memory;
    }

    #[inline(always)]
    fn add_sums<S: Simd>(
        &mut self,
        lanes: Lanes<S>,
        track: &Track,
        (forecasts, losses): (&[Block], &[Block]),
        outcomes: &[Block],
    ) {
        let (width, zero, one) = (self.sums.len(), lanes.splat(0.0), lanes.splat(1.0));
        let (combined, is_point) =
            (Forecaster::Combined.place(lanes.experts), track.level.is_none_or(|level| level == 0.5));
        // These are the same for all who never sleep.
        let mut common = None;
        for (at, sums) in self.sums.iter_mut().enumerate() {
            let ([mut loss, mut absolute, mut square, mut error], mut sleeps) = ([zero; 4], false);
            for (vector, outcome) in outcomes.iter().enumerate() {
                let own = lanes.load(&forecasts[vector * width + at]) - lanes.load(outcome);
                let (awake, counted) = (!own.is_nan(), !lanes.load(outcome).is_nan());
                let own = lanes.keep(awake, own);
                loss += lanes.keep(awake, lanes.load(&losses[vector * width + at]));
                (absolute, square, error) = (absolute + own.abs(), square + own * own, error + own);
                sleeps |= (counted & !awake).any_true();
            }
            let [rounds, beside, size] = match common.filter(|_| !sleeps) {
                Some(common) => common,
                None => {
                    let [mut rounds, mut beside, mut size] = [zero; 3];
                    for (vector, outcome) in outcomes.iter().enumerate() {
                        let awake =
                            !(lanes.load(&forecasts[vector * width + at]) - lanes.load(outcome)).is_nan();
                        rounds += lanes.keep(awake, one);
                        beside += lanes.keep(awake, lanes.load(&losses[vector * width + combined]));
                        size += lanes.keep(awake, lanes.load(outcome).abs());
                    }
                    [rounds.reduce_sum(), beside.reduce_sum(), size.reduce_sum()]
                }
            };
            if !sleeps {
                common = Some([rounds, beside, size]);
            }
            let mut own = Sums { rounds, loss: loss.reduce_sum(), combined: beside, ..Sums::default() };
            if is_point {
                let (absolute, square, error) =
                    (absolute.reduce_sum(), square.reduce_sum(), error.reduce_sum());
                own = Sums { points: rounds, absolute, square, error, size, ..own };
            }
            *sums += own;
            if let Some(counts) = self.counts.get_mut(at) {
                let (mut below, mut at_or_below) = (0, 0);
                for (vector, outcome) in outcomes.iter().enumerate() {
                    let (outcome, forecast) =
                        (lanes.load(outcome), lanes.load(&forecasts[vector * width + at]));
                    below += outcome.simd_lt(forecast).to_bitmask().count_ones();
                    at_or_below += outcome.simd_le(forecast).to_bitmask().count_ones();
                }
                add_to(counts, &[rounds, f64::from(below), f64::from(at_or_below)]);
            }
        }
    }

    /// `block` is that of the latest round.
    #[inline(always)]
    fn add_blocks(
        &mut self,
        stretch: &Stretch,
        rounds: Range<usize>,
        (forecasts, losses): (&[Block], &[Block]),
        block: &mut usize,
    ) {
        let (Stretch { scoring, blocks, track, .. }, width) = (stretch, self.sums.len());
        let [combined, rivals] =
            [Forecaster::Combined, Forecaster::PlainMean].map(|own| own.place(scoring.panel.experts.len()));
        let (count, mut at) = (blocks.count(), 0);
        while at < rounds.len() && count > 0 {
            let now = |at: usize| moment(&scoring.panel, track, rounds.start + at);
            *block += blocks.starts[*block..].iter().take_while(|&&start| start <= now(at)).count();
            let end = blocks.starts.get(*block).copied();
            // The rivals that never sleep are summed in registers.
            let (mut scored, mut ours, mut theirs) = (0.0, 0.0, [0.0; AWAKE_RIVALS]);
            while at < rounds.len() && end.is_none_or(|end| now(at) < end) {
                let (first, lane) = (at / LANES * width, at % LANES);
                at += 1;
                if forecasts[first + combined][lane].is_nan() {
                    continue;
                }
                let (own, loss) = (&losses[first + rivals..first + width], losses[first + combined][lane]);
                (scored, ours) = (scored + 1.0, ours + loss);
                theirs.iter_mut().zip(&own[..AWAKE_RIVALS]).for_each(|(total, loss)| *total += loss[lane]);
                for rival in (AWAKE_RIVALS..own.len())
                    .filter(|rival| !forecasts[first + rivals + rival][lane].is_nan())
                {
                    add_to(&mut self.blocks[rival * count + *block], &[1.0, loss, own[rival][lane]]);
                }
            }
            for (rival, loss) in theirs.into_iter().enumerate() {
                add_to(&mut self.blocks[rival * count + *block], &[scored, ours, loss]);
            }
        }
    }

    /// Overwrites the forecasts. The combined forecast stands in for those who sleep.
    #[inline(always)]
    fn add_products<S: Simd>(&mut self, lanes: Lanes<S>, tile: &mut [Block], outcomes: &[Block]) {
        let (width, experts) = (self.sums.len(), lanes.experts);
        for (blocks, outcome) in tile.chunks_exact_mut(width).zip(outcomes) {
            let (outcome, combined) =
                (lanes.load(outcome), lanes.load(&blocks[Forecaster::Combined.place(experts)]));
            for block in &mut blocks[..experts] {
                let forecast = lanes.load(block).is_nan().select(combined, lanes.load(block));
                *block = lanes.keep(!outcome.is_nan(), forecast - outcome).to_array();
            }
            blocks[experts] = lanes.keep(!outcome.is_nan(), outcome).to_array();
        }
        for (row, totals) in self.gram.chunks_exact_mut(experts + 1).enumerate() {
            if outcomes.len() < TILE {
                for (column, total) in totals[..=row].iter_mut().enumerate() {
                    let mut products = lanes.splat(0.0);
                    for blocks in tile.chunks_exact(width) {
                        products += lanes.load(&blocks[row]) * lanes.load(&blocks[column]);
                    }
                    *total += products.reduce_sum();
                }
                continue;
            }
            let (mut own, mut others) = ([lanes.splat(0.0); TILE], [&tile[..0]; TILE]);
            for vector in 0..TILE {
                (own[vector], others[vector]) =
                    (lanes.load(&tile[vector * width + row]), &tile[vector * width..][..=row]);
            }
            for (column, total) in totals[..=row].iter_mut().enumerate() {
                let mut products = [lanes.splat(0.0); 2];
                for vector in 0..TILE {
                    products[vector % 2] += own[vector] * lanes.load(&others[vector][column]);
                }
                *total += (products[0] + products[1]).reduce_sum();
            }
        }
    }
}

/// Fills in every forecaster's forecasts and losses for up to eight rounds, and returns their outcomes. The outcome and
/// the combined forecast are NaN unless the round is scored.
#[inline(always)]
fn gather<S: Simd>(
    lanes: Lanes<S>,
    stretch: &Stretch,
    rounds: Range<usize>,
    forecasts: &mut [Block],
    own_losses: &mut [Block],
) -> Block {
    let (Stretch { scoring, track, .. }, experts) = (stretch, lanes.experts);
    let (panel, place) = (&scoring.panel, |forecaster: Forecaster| forecaster.place(experts));
    let [outcome, combined, leader] = [
        &panel.outcomes[rounds.start..],
        &scoring.combined[rounds.start..],
        &stretch.leader[rounds.start - stretch.rounds.start..],
    ]
    .map(
        #[inline(always)]
        |values| match values.first_chunk().filter(|_| rounds.len() == LANES) {
            Some(block) => *block,
            None => std::array::from_fn(|lane| if lane < rounds.len() { values[lane] } else { f64::NAN }),
        },
    );
    let (outcome, combined, leader) = (lanes.load(&outcome), lanes.load(&combined), lanes.load(&leader));
    let counted = !(outcome + combined).is_nan();
    // Spare lanes repeat the last round.
    let mut rows = [&[][..]; LANES];
    for (lane, row) in rows.iter_mut().enumerate() {
        *row = panel.row(rounds.start + lane.min(rounds.len() - 1));
    }
    for (columns, first) in [(panel.columns, 0), (scoring.baselines, place(Forecaster::Baseline(0)))] {
        for (block, &column) in forecasts[first..].iter_mut().zip(columns) {
            *block = match column < panel.stride {
                true => lanes
                    .gather(
                        #[inline(always)]
                        |lane| rows[lane][column],
                    )
                    .to_array(),
                false => [f64::NAN; LANES],
            };
        }
    }
    forecasts[place(Forecaster::Combined)] = lanes.or(counted, combined, f64::NAN).to_array();

    let has_junk = scoring.junk.of(track.series).next().is_some();
    let [mut mean, mut median] = [lanes.splat(f64::NAN); 2];
    for pass in 0..=usize::from(has_junk) {
        if pass == 1 {
            own_losses[..experts].copy_from_slice(&forecasts[..experts]);
            scoring.junk.of(track.series).for_each(|expert| own_losses[expert] = [f64::NAN; LANES]);
        }
        let values = if pass == 0 { &forecasts[..experts] } else { &own_losses[..experts] };
        let centre = middle(lanes, values).median();
        // Summed as distances from the median, the mean of experts that agree is exact.
        let [mut total, mut awake] = [lanes.splat(0.0); 2];
        for block in values {
            let (forecast, asleep) = (lanes.load(block), lanes.load(block).is_nan());
            total += lanes.keep(!asleep, forecast - centre);
            awake += lanes.keep(!asleep, lanes.splat(1.0));
        }
        // Junk serves where nothing else is awake.
        (mean, median) =
            (centre.is_nan().select(mean, centre + total / awake), centre.is_nan().select(median, centre));
        if pass == 0 {
            forecasts[place(Forecaster::PlainMean)] = mean.to_array();
            forecasts[place(Forecaster::PlainMedian)] = median.to_array();
        }
    }
    forecasts[place(Forecaster::Mean)] = mean.to_array();
    forecasts[place(Forecaster::Median)] = median.to_array();
    forecasts[place(Forecaster::Leader)] = leader.is_nan().select(mean, leader).to_array();
    let loss = scoring.scored(track).loss;
    losses(lanes, loss, forecasts, outcome, lanes.splat(loss.level()), own_losses);
    lanes.or(counted, outcome, f64::NAN).to_array()
}

/// Fills in a square from its lower triangle.
pub(super) fn mirror(gram: &mut [f64], size: usize) {
    for row in 0..gram.len() / size {
        for column in 0..row {
            gram[column * size + row] = gram[row * size + column];
        }
    }
}
