//! Regret, beside its bound.

use serde::Serialize;

/// How a learner has done. A gain counts as a negative loss.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Record {
    /// Rounds played.
    pub rounds: u64,
    /// The total of its allocations' losses, which is also the expected loss of drawing from them.
    pub loss: f64,
    /// The best action's total.
    pub best_loss: f64,
    /// The difference.
    pub regret: f64,
    /// The most regret that theory allows; `None` where no theorem applies.
    pub bound: Option<f64>,
}

impl Record {
    /// The sum of two matches that were played apart.
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        Self {
            rounds: self.rounds + other.rounds,
            loss: self.loss + other.loss,
            best_loss: self.best_loss + other.best_loss,
            regret: self.regret + other.regret,
            bound: self.bound.zip(other.bound).map(|(own, other)| own + other),
        }
    }
}
