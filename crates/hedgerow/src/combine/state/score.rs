//! Summed losses.

/// Sums over the rounds whose outcomes have arrived.
#[derive(Clone, Copy, Debug, Default)]
pub struct Score {
    /// How many there are.
    pub rounds: f64,
    /// The combined forecast's loss.
    pub combined: f64,
    /// The plain mean's.
    pub mean: f64,
}

impl Score {
    pub(super) fn add(&mut self, other: Self) {
        self.rounds += other.rounds;
        self.combined += other.combined;
        self.mean += other.mean;
    }
}
