//! What a track's method has learned, and the rounds that it has yet to learn from.

use crate::combine::timing::PendingRound;

#[derive(Clone, Debug, Default)]
pub(crate) struct ModelState {
    /// Rounds issued.
    pub rounds: u64,
    /// How many slots `state` has.
    pub slots: u32,
    /// The expert in each slot; empty where slot and expert are the same.
    pub experts: Vec<u32>,
    /// Empty until the first run.
    pub state: Vec<f64>,
    pub pending: Vec<PendingRound>,
}
