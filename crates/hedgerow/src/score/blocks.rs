//! How sure a comparison is. Series share shocks, so the only evidence is time: it is cut into blocks across all series,
//! and a jackknife leaves out one block at a time.

use super::board::{lead, ratio};
use super::job::Scoring;
use super::junk::spread;
use crate::Delay;
use crate::panel::{Panel, Track};
use crate::simd::add_to;

/// With fewer windows that do not overlap there is no interval. With 10, simulated coverage under shocks that last fell
/// below 90%.
pub const FEWEST_WINDOWS: usize = 12;
pub(super) const MOST_BLOCKS: usize = 32;
/// The rounds that decide where to cut.
const SAMPLE: usize = 1024;
/// Beyond this many, windows need not be counted.
const MANY_WINDOWS: usize = 1000;

/// When a round was forecast. It never falls within a track.
#[inline(always)]
pub(super) fn moment(panel: &Panel, track: &Track, round: usize) -> i64 {
    let step = (round - track.rounds.start) as i64;
    panel.cutoffs.get(round).or(panel.times.get(round)).copied().unwrap_or(step)
}

/// Blocks of time with about equally many rounds.
#[derive(Clone, Debug, Default)]
pub(super) struct Blocks {
    /// The first moment of each block but the first; empty if there are too few windows.
    pub starts: Vec<i64>,
    /// How many windows that do not overlap a series has. Three quarters of the rounds have at least as many.
    pub windows: usize,
}

impl Blocks {
    pub fn new(scoring: &Scoring, quantiles: bool) -> Self {
        let tracks = scoring.panel.tracks;
        let (first, end) =
            tracks.first().zip(tracks.last()).map_or((0, 0), |(a, b)| (a.rounds.start, b.rounds.end));
        let sample: Vec<_> = spread(end - first, SAMPLE)
            .map(|at| (first + at, tracks.partition_point(|track| track.rounds.end <= first + at)))
            .filter(|&(round, at)| {
                let track = &tracks[at];
                track.level.is_some() == quantiles
                    && track.rounds.contains(&round)
                    && scoring.scored(track).is_scored(round)
            })
            .collect();
        let mut windows = Vec::new();
        for own in sample.chunk_by(|a, b| a.1 == b.1) {
            windows.extend(std::iter::repeat_n(count_windows(scoring, &tracks[own[0].1]), own.len()));
        }
        windows.sort_unstable();
        let windows = windows.get(windows.len() / 4).copied().unwrap_or(0);
        let mut moments: Vec<_> =
            sample.iter().map(|&(round, at)| moment(&scoring.panel, &tracks[at], round)).collect();
        moments.sort_unstable();
        // The middle of each stretch of the sample stands for it, so that chance merges no two windows.
        let count = windows.min(MOST_BLOCKS).min(moments.len());
        let mut starts: Vec<_> =
            (0..count).map(|block| moments[(2 * block + 1) * moments.len() / (2 * count)]).collect();
        starts.dedup();
        match starts.len() {
            0..FEWEST_WINDOWS => Self { windows: windows.min(starts.len()), starts: Vec::new() },
            _ => Self { windows, starts: starts.split_off(1) },
        }
    }

    pub fn count(&self) -> usize {
        if self.starts.is_empty() { 0 } else { self.starts.len() + 1 }
    }
}

fn count_windows(scoring: &Scoring, track: &Track) -> usize {
    let (panel, scored) = (&scoring.panel, scoring.scored(track));
    let mut free_from = i64::MIN;
    let is_apart = |&round: &usize| {
        let (start, end) = match scoring.delay {
            Delay::Horizon(horizon) => (round as i64, round as i64 + i64::from(horizon)),
            Delay::Cutoff => panel.key(round),
        };
        let is_apart = start >= free_from && scored.is_scored(round);
        if is_apart {
            free_from = end.max(start.saturating_add(1));
        }
        is_apart
    };
    track.rounds.clone().filter(is_apart).take(MANY_WINDOWS).count()
}

/// The rounds in a block, the combination's loss and a rival's.
pub(super) type BlockSums = [f64; 3];

/// For each block, the rounds and the leads that remain without it.
#[derive(Clone, Debug, Default)]
pub(super) struct Jackknife {
    without: Vec<[f64; 2]>,
    /// Whether a block holds a round.
    used: u64,
}

impl Jackknife {
    pub fn add_series(&mut self, blocks: &[BlockSums]) {
        self.without.resize(blocks.len(), [0.0; 2]);
        // Subtracting a block from the total would lose all digits beside one wild round.
        let plus = |a: BlockSums, b: BlockSums| [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
        let (mut before, mut after) = ([[0.0; 3]; MOST_BLOCKS + 1], [0.0; 3]);
        for (at, &block) in blocks.iter().enumerate() {
            before[at + 1] = plus(before[at], block);
            self.used |= u64::from(block[0] > 0.0) << at;
        }
        for ((without, &block), &before) in self.without.iter_mut().zip(blocks).zip(&before).rev() {
            let [rounds, combined, rival] = plus(before, after);
            *without = [without[0] + rounds, without[1] + rounds * lead(combined, rival)];
            after = plus(after, block);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.without.resize(self.without.len().max(other.without.len()), [0.0; 2]);
        add_to(self.without.as_flattened_mut(), other.without.as_flattened());
        self.used |= other.used;
    }

    /// A 95% interval around `estimate`, the ratio of the combination's loss to the rival's.
    pub fn interval(&self, estimate: f64, windows: usize) -> Option<[f64; 2]> {
        let used = self.without.iter().enumerate().filter(|(at, _)| self.used >> at & 1 == 1);
        let mut logs: Vec<_> =
            used.map(|(_, [rounds, leads])| ratio(leads / rounds).max(f64::EPSILON).ln()).collect();
        if logs.len() < FEWEST_WINDOWS {
            return None;
        }
        let (count, total) = (logs.len() as f64, logs.iter().sum::<f64>());
        logs.iter_mut().for_each(|log| *log -= total / count);
        let scatter: f64 = logs.iter().map(|log| log * log).sum();
        // Shocks outlast a block. Neighbours' correlation, which few windows understate, widens the interval as for
        // an autoregression.
        let seen =
            logs.windows(2).map(|pair| pair[0] * pair[1]).sum::<f64>() / scatter.max(f64::MIN_POSITIVE);
        let correlation = (seen + 3.0 * (1.0 + seen) / windows as f64).clamp(0.0, 0.75);
        let inflation = (1.0 + correlation) / (1.0 - correlation);
        let freedom = (count / inflation.sqrt() - 1.0).max(3.0);
        // Student's 97.5% point, by its expansion in 1/freedom.
        let student = 1.96 + (2.372 + (2.823 + 2.556 / freedom) / freedom) / freedom;
        let reach = (student * (scatter * (count - 1.0) / count * inflation).sqrt()).exp();
        Some([estimate / reach, estimate * reach])
    }
}
