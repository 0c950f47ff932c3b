//! Sums of errors, and the measures that follow from them.

use crate::oracle::Hindsight;
use crate::simd::add_to;
use std::collections::BTreeMap;

/// Whatever is scored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Forecaster {
    /// The combination.
    Combined,
    /// The median of all awake experts.
    PlainMedian,
    /// Their mean.
    PlainMean,
    /// The mean of those that are no [`Junk`](super::Junk).
    Mean,
    /// Their median.
    Median,
    /// The one of them that has done best so far in the series.
    Leader,
    /// By its place in [`Scoring::baselines`](super::Scoring::baselines).
    Baseline(usize),
    /// By its place in the panel's experts.
    Expert(usize),
}

impl Forecaster {
    /// The simple alternatives to combining.
    pub const SIMPLE: [Self; 3] = [Self::Mean, Self::Median, Self::Leader];

    pub(super) const fn place(self, experts: usize) -> usize {
        match self {
            Self::Expert(expert) => expert,
            Self::Combined => experts,
            Self::PlainMedian => experts + 1,
            Self::PlainMean => experts + 2,
            Self::Mean => experts + 3,
            Self::Median => experts + 4,
            Self::Leader => experts + 5,
            Self::Baseline(baseline) => experts + 6 + baseline,
        }
    }

    /// Its place among the rivals: the forecasters from [`Self::PlainMean`] on, for which there are intervals.
    pub(super) const fn rival(self) -> usize {
        self.place(0) - Self::PlainMean.place(0)
    }
}

/// How far the combination leads another forecaster in one series, from −1 to 1. Dividing by both losses puts each
/// series on its own scale, favours neither, and bounds what one series can do.
#[inline]
pub(super) fn lead(combined: f64, other: f64) -> f64 {
    if combined + other > 0.0 { (other - combined) / (other + combined) } else { 0.0 }
}

/// The combination's loss over the other's, for a lead.
pub(super) fn ratio(lead: f64) -> f64 {
    (1.0 - lead).max(0.0) / (1.0 + lead).max(f64::EPSILON)
}

/// One forecaster's sums over the rounds that it forecast.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sums {
    pub rounds: f64,
    pub loss: f64,
    /// The combination's loss.
    pub combined: f64,
    /// The rounds that are point forecasts or medians. The rest is summed over these.
    pub points: f64,
    pub absolute: f64,
    pub square: f64,
    pub error: f64,
    /// Of the outcomes' magnitudes.
    pub size: f64,
}

impl Sums {
    /// Its loss with the combination standing in while it sleeps, given the combination's loss over all rounds.
    pub fn filled_loss(&self, combined: f64) -> f64 {
        self.loss + (combined - self.combined).max(0.0)
    }
}

impl std::ops::AddAssign for Sums {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.rounds += other.rounds;
        self.loss += other.loss;
        self.combined += other.combined;
        self.points += other.points;
        self.absolute += other.absolute;
        self.square += other.square;
        self.error += other.error;
        self.size += other.size;
    }
}

/// The naive forecast's mean absolute and mean square error in a series.
pub(super) type Scale = Option<[f64; 2]>;

/// One forecaster's measures. Each is NaN where it has nothing to go by. For quantiles, those of point forecasts are
/// the median's.
#[derive(Clone, Copy, Debug, Default)]
pub struct Measures {
    sums: Sums,
    /// The combination's and its own shares of their joint loss in each series, times the rounds.
    shares: [f64; 2],
    /// The number of series that have a scale, and the sums of their MASE and RMSSE.
    scaled: [f64; 3],
}

impl Measures {
    #[inline]
    fn add_series(&mut self, sums: Sums, scale: Scale) {
        let scaled = scale.filter(|_| sums.points > 0.0).map_or([0.0; 3], |[absolute, square]| {
            [1.0, sums.absolute / (sums.points * absolute), (sums.square / (sums.points * square)).sqrt()]
        });
        let joint = sums.combined + sums.loss;
        let shares = if joint > 0.0 {
            [sums.combined, sums.loss].map(|own| own * (sums.rounds / joint))
        } else {
            [0.5 * sums.rounds; 2]
        };
        self.merge(&Self { sums, shares, scaled });
    }

    #[inline]
    fn merge(&mut self, other: &Self) {
        self.sums += other.sums;
        add_to(&mut self.shares, &other.shares);
        add_to(&mut self.scaled, &other.scaled);
    }

    /// How many rounds it was scored on.
    pub fn rounds(&self) -> usize {
        self.sums.rounds as usize
    }

    /// Its summed loss.
    pub fn loss(&self) -> f64 {
        self.sums.loss
    }

    /// The combination's summed loss over the same rounds.
    pub fn combined_loss(&self) -> f64 {
        self.sums.combined
    }

    /// The combination's loss over its own, with each series on its own scale.
    pub fn ratio(&self) -> f64 {
        self.shares[0] / self.shares[1].max(self.shares[0] * 1e-100)
    }

    /// The mean absolute error.
    pub fn mae(&self) -> f64 {
        self.sums.absolute / self.sums.points
    }

    /// The root mean square error.
    pub fn rmse(&self) -> f64 {
        (self.sums.square / self.sums.points).sqrt()
    }

    /// The mean of the forecast less the outcome.
    pub fn bias(&self) -> f64 {
        self.sums.error / self.sums.points
    }

    /// The summed absolute error over the summed magnitude of the outcomes.
    pub fn wape(&self) -> f64 {
        if self.sums.size > 0.0 { self.sums.absolute / self.sums.size } else { f64::NAN }
    }

    /// Each series' MAE over its naive forecast's, averaged.
    pub fn mase(&self) -> f64 {
        self.scaled[1] / self.scaled[0]
    }

    /// Each series' RMSE over its naive forecast's, averaged.
    pub fn rmsse(&self) -> f64 {
        self.scaled[2] / self.scaled[0]
    }
}

/// Levels are told apart to this many parts of one.
const LEVEL_PARTS: f64 = 1e10;

/// Every forecaster's measures, over some part of a panel.
#[derive(Clone, Debug, Default)]
pub struct Board {
    experts: usize,
    forecasters: Vec<Measures>,
    /// For each level and forecaster: the rounds, and how many outcomes fell below the forecast, and at or below it.
    levels: BTreeMap<u64, Vec<[f64; 3]>>,
    /// The choices that were made in hindsight for each track.
    pub hindsight: Hindsight,
}

impl Board {
    pub(super) fn new(experts: usize, baselines: usize) -> Self {
        let forecasters = vec![Measures::default(); Forecaster::Baseline(baselines).place(experts)];
        Self { experts, forecasters, ..Self::default() }
    }

    /// A forecaster's measures.
    pub fn of(&self, forecaster: Forecaster) -> &Measures {
        &self.forecasters[forecaster.place(self.experts)]
    }

    /// A forecaster's summed loss, with the combined forecast standing in while it sleeps.
    pub fn filled_loss(&self, forecaster: Forecaster) -> f64 {
        self.of(forecaster).sums.filled_loss(self.of(Forecaster::Combined).loss())
    }

    /// Each level that a forecaster gave, with the shares of outcomes below that quantile, and at or below it.
    pub fn levels(&self, forecaster: Forecaster) -> impl Iterator<Item = (f64, [f64; 2])> {
        self.levels.iter().filter_map(move |(&level, counts)| {
            let [rounds, below, at_or_below] = counts[forecaster.place(self.experts)];
            (rounds > 0.0).then(|| (level as f64 / LEVEL_PARTS, [below / rounds, at_or_below / rounds]))
        })
    }

    pub(super) fn add_series(&mut self, sums: &[Sums], scale: Scale) {
        self.forecasters.iter_mut().zip(sums).for_each(|(own, &sums)| own.add_series(sums, scale));
    }

    pub(super) fn add_level(&mut self, level: f64, counts: &[[f64; 3]]) {
        let own = self.levels.entry((level * LEVEL_PARTS).round() as u64);
        add_to(own.or_insert_with(|| vec![[0.0; 3]; counts.len()]).as_flattened_mut(), counts.as_flattened());
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.forecasters.iter_mut().zip(&other.forecasters).for_each(|(own, other)| own.merge(other));
        other.levels.iter().for_each(|(&level, counts)| self.add_level(level as f64 / LEVEL_PARTS, counts));
        self.hindsight += other.hindsight;
    }
}
