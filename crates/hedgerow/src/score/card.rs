//! The comparison for point forecasts, or for quantiles.

use super::blocks::{BlockSums, Jackknife};
use super::board::{Board, Forecaster};
use super::job::Scoring;
use crate::simd::add_to;
use std::collections::BTreeMap;

/// Weights that are non-negative and sum to one. The combined forecast stands in for an expert that sleeps.
#[derive(Clone, Debug)]
pub struct Mix {
    /// For each expert.
    pub weights: Vec<f64>,
    /// Its summed loss.
    pub loss: f64,
    /// The combination's loss over its own, with each series on its own scale.
    pub ratio: f64,
}

/// The comparison for point forecasts, or for quantiles.
#[derive(Clone, Debug, Default)]
pub struct Card {
    /// Over everything.
    pub overall: Board,
    /// For each horizon, where rounds have cutoffs.
    pub horizons: BTreeMap<i32, Board>,
    /// If wanted: for each series, or each series and horizon.
    pub details: Vec<(u32, Option<i32>, Board)>,
    /// How many windows that do not overlap a typical series has, counted up to a thousand.
    pub windows: usize,
    /// The best fixed mix, if wanted.
    pub mix: Option<Mix>,
    /// Each series that was scored, with its typical loss in a round.
    pub(super) series: Vec<(u32, f64)>,
    /// For each of those, the ratio of the combination's loss to each rival's; NaN if they share no round.
    pub(super) ratios: Vec<f64>,
    pub(super) jackknives: Vec<Jackknife>,
    /// For the plain mean, in the data's own units.
    pub(super) raw_blocks: Vec<BlockSums>,
    /// The products of the experts' errors: as they are, and with each series on its own scale.
    pub(super) grams: [Vec<f64>; 2],
    /// The combination's loss with each series on its own scale.
    pub(super) scaled_loss: f64,
}

impl Card {
    pub(super) fn new(scoring: &Scoring, blocks: usize) -> Self {
        Self {
            overall: Board::new(scoring.panel.experts.len(), scoring.baselines.len()),
            jackknives: vec![Jackknife::default(); Forecaster::Baseline(scoring.baselines.len()).rival()],
            raw_blocks: vec![[0.0; 3]; blocks],
            ..Self::default()
        }
    }

    pub(super) fn merge(mut self, other: Self) -> Self {
        self.overall.merge(&other.overall);
        for (horizon, board) in other.horizons {
            self.horizons.entry(horizon).and_modify(|own| own.merge(&board)).or_insert(board);
        }
        self.details.extend(other.details);
        self.series.extend(other.series);
        self.ratios.extend(other.ratios);
        self.jackknives.iter_mut().zip(&other.jackknives).for_each(|(own, other)| own.merge(other));
        add_to(self.raw_blocks.as_flattened_mut(), other.raw_blocks.as_flattened());
        for (own, other) in self.grams.iter_mut().zip(&other.grams) {
            own.resize(own.len().max(other.len()), 0.0);
            add_to(own, other);
        }
        self.scaled_loss += other.scaled_loss;
        self
    }

    /// A 95% interval for [`Measures::ratio`](super::Measures::ratio), unless there is too little time. `rival` is a
    /// simple alternative or a baseline.
    pub fn interval(&self, rival: Forecaster) -> Option<[f64; 2]> {
        self.jackknives[rival.rival()].interval(self.overall.of(rival).ratio(), self.windows)
    }

    /// The same for the combination's summed loss over the plain mean's, in which large series count for more.
    pub fn raw_interval(&self) -> Option<[f64; 2]> {
        let (mut jackknife, mean) = (Jackknife::default(), self.overall.of(Forecaster::PlainMean));
        jackknife.add_series(&self.raw_blocks);
        jackknife.interval(mean.combined_loss() / mean.loss(), self.windows)
    }

    /// Each series in which `rival` was scored, with the combination's loss over the rival's. That is the plain mean, a
    /// simple alternative or a baseline.
    pub fn by_series(&self, rival: Forecaster) -> impl Iterator<Item = (u32, f64)> + Clone {
        let ratios = self.ratios.iter().skip(rival.rival()).step_by(self.jackknives.len());
        self.series.iter().zip(ratios).filter(|own| !own.1.is_nan()).map(|(own, &ratio)| (own.0, ratio))
    }
}
