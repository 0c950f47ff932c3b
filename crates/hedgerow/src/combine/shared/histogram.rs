//! The quantiles of ratios that say how much wider an interval had to be.

use super::others::Take;
use super::pool::{Statistic, Sums, sum_by_time};
use crate::simd::{portable_exp, portable_ln};

/// Four bins to a doubling, from 1/16 to 32. The first also holds all that is less, and the last all that is more.
const BINS: usize = 36;
pub(crate) const SIZE: usize = 1 + BINS;
const LOWEST: f64 = 1.0 / 16.0;
/// Not round, so that no common ratio falls on the edge of a bin.
const SKEW: f64 = 1.0371;
/// No quantile moves a factor further than this from where it starts.
const FARTHEST: f64 = 4.0;

pub(crate) struct Histogram {
    /// Each share of the ratios that a factor should cover, and the factor to start from.
    pub targets: Vec<(f64, f64)>,
    /// After so many times, the histogram has half the say: in narrowing, and in widening.
    pub patience: [f64; 2],
}

#[inline(always)]
pub(crate) fn bin(ratio: f64) -> u8 {
    ((((ratio * SKEW).max(LOWEST).to_bits() - LOWEST.to_bits()) >> 50) as usize).min(BINS - 1) as u8
}

fn edge(bin: usize) -> f64 {
    f64::from_bits(LOWEST.to_bits() + ((bin as u64) << 50)) / SKEW
}

#[inline(always)]
pub(crate) fn add(sums: &mut [f64], bin: u8, sign: f64) {
    sums[0] += sign;
    sums[1 + usize::from(bin)] += sign;
}

/// Sums the bins that are due by `until`.
pub(crate) fn sum(bins: impl Iterator<Item = (i64, u8)>, until: i64, take: Take) {
    let mut items = Vec::new();
    bins.filter(|item| item.0 <= until).for_each(|item| items.push(item));
    let add = |items: &[(i64, u8)], sums: &mut Sums| {
        items.iter().for_each(|&(due, bin)| add(sums.at(due), bin, 1.0))
    };
    sum_by_time(items, |item| item.0, SIZE, add, take);
}

impl Statistic for Histogram {
    fn size(&self) -> usize {
        SIZE
    }

    /// A factor for each target.
    fn digest(&self, totals: &[f64], times: u64) -> Vec<f64> {
        let factor = |&(share, start): &(f64, f64)| {
            let (mut left, mut at) = (share * totals[0], 0);
            while at < BINS - 1 && left > totals[1 + at] {
                (left, at) = (left - totals[1 + at], at + 1);
            }
            let quantile = edge(at) + (edge(at + 1) - edge(at)) * (left / totals[1 + at]).min(1.0);
            let change = (quantile / start).clamp(1.0 / FARTHEST, FARTHEST);
            // The outcomes of one time move together, and a far quantile needs several ratios beyond it.
            let doubt =
                self.patience[usize::from(change > 1.0)] / times as f64 + 2.0 / ((1.0 - share) * totals[0]);
            start * portable_exp(portable_ln(change) / (1.0 + doubt))
        };
        self.targets.iter().map(factor).collect()
    }
}
