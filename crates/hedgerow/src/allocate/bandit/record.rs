//! One arm's rewards, scaled from 0 to 1, in constant memory.

/// A record is split at so many distances, each twice the one before.
pub(super) const SPLITS: usize = 20;
/// The log-likelihood ratio of a split at which rewards have changed.
const CHANGE: f64 = 11.5;
/// The variance of this many rewards of 0 or 1 stands in for the rare rewards that have not been seen yet.
const UNSEEN: f64 = 1.0;

#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    pub count: u64,
    pub sum: f64,
    pub squares: f64,
    /// At place `j`, the sum as it was at the last two counts that are multiples of 2^(j + 1).
    pub sums: [[f64; 2]; SPLITS],
    /// The weight that a sign of a rise earns. The arm is then tried more, which soon settles the matter.
    pub promise: f64,
}

/// The Kullback–Leibler divergence of two coins. `to` must lie strictly between 0 and 1.
pub(super) fn divergence(from: f64, to: f64) -> f64 {
    let term = |own: f64, other: f64| if own > 0.0 { own * (own / other).ln() } else { 0.0 };
    term(from, to) + term(1.0 - from, 1.0 - to)
}

impl Record {
    pub fn add(&mut self, reward: f64) {
        self.count += 1;
        self.amend(reward);
        for sums in self.sums.iter_mut().take(self.count.trailing_zeros() as usize) {
            *sums = [sums[1], self.sum];
        }
    }

    /// Gives its value to a reward that was counted as 0.
    pub fn amend(&mut self, reward: f64) {
        self.sum += reward;
        self.squares += reward * reward;
    }

    /// The rewards' variance over the most that their mean allows. It is 1 for rewards of 0 and 1.
    pub fn dispersion(&self) -> f64 {
        let least = self.sum * self.sum / self.count.max(1) as f64;
        ((self.squares - least).max(0.0) + UNSEEN / 4.0) / ((self.sum - least).max(0.0) + UNSEEN / 4.0)
    }

    /// The mean, drawn a little towards one half.
    pub fn mean(&self, dispersion: f64) -> f64 {
        ((self.sum + dispersion / 2.0) / (self.count as f64 + dispersion)).clamp(1e-15, 1.0 - 1e-15)
    }

    /// Whether the latest rewards differ from those before them. It also sets [`Self::promise`].
    pub fn has_changed(&mut self) -> bool {
        let (count, dispersion) = (self.count as f64, self.dispersion());
        let (mean, mut ratios) = (self.sum / count, [0.0f64; 2]);
        let splits = (1..).map(|level| (self.count >> level << level).saturating_sub(1 << level));
        for (early, [sum, _]) in splits.zip(&self.sums).take_while(|(early, _)| *early > 0) {
            let (early, late) = (early as f64, count - early as f64);
            let means = [sum / early, ((self.sum - sum) / late).min(1.0)];
            // χ² is at least the ratio, and needs no logarithm.
            let square = early * (means[0] - mean).powi(2) + late * (means[1] - mean).powi(2);
            if 0.0 < mean && mean < 1.0 && square > CHANGE / 3.0 * dispersion * mean * (1.0 - mean) {
                let ratio = early * divergence(means[0], mean) + late * divergence(means[1], mean);
                // A small variance must not let a few outliers pass for a change.
                let greatest = &mut ratios[usize::from(means[1] > means[0])];
                *greatest = greatest.max(ratio).max((ratio / dispersion).min(early.min(late) / 2.0));
            }
        }
        self.promise = if ratios[1] > 0.0 { (ratios[1] - CHANGE).exp() } else { 0.0 };
        ratios[0].max(ratios[1]) > CHANGE
    }
}
