//! The losses that a comparison adds up.

/// Summed losses. An oracle that was not wanted has 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    /// How many rounds were scored.
    pub rounds: usize,
    /// Of the combined forecast.
    pub combined: f64,
    /// Of the mean of the awake experts.
    pub mean: f64,
    /// Of their median.
    pub median: f64,
    /// Of the best expert.
    pub best_expert: f64,
    /// Of the best convex mix.
    pub best_convex: f64,
    /// Of the best linear mix.
    pub best_linear: f64,
    /// Of the best sequence of experts.
    pub best_switching: f64,
}

impl std::ops::AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.rounds += other.rounds;
        self.combined += other.combined;
        self.mean += other.mean;
        self.median += other.median;
        self.best_expert += other.best_expert;
        self.best_convex += other.best_convex;
        self.best_linear += other.best_linear;
        self.best_switching += other.best_switching;
    }
}

pub(super) fn add(totals: &mut [f64], amounts: &[f64]) {
    totals.iter_mut().zip(amounts).for_each(|(total, amount)| *total += amount);
}
