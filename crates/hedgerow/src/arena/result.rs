//! The result of playing a learner against an adversary.

use crate::allocate::Record;

/// How a match went.
#[derive(Clone, Debug, Default)]
pub struct Match {
    /// The record after each of up to 500 evenly spaced rounds, the last among them.
    pub trace: Vec<Record>,
    /// The regret that the adversary is proven to force on this learner; for a random adversary, in expectation.
    pub lower_bound: Option<f64>,
}

impl Match {
    /// The record at the end.
    pub fn last(&self) -> Record {
        self.trace.last().copied().unwrap_or_default()
    }

    /// Whether the trace has an entry after this round, counted from 1.
    pub(super) fn samples(round: u64, rounds: u64) -> bool {
        round == rounds || round.is_multiple_of(rounds.div_ceil(500))
    }
}
