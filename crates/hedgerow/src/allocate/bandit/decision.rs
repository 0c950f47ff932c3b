//! A draw, and what is kept of it until its reward comes.

use serde::{Deserialize, Serialize};

/// One draw of an arm.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// What to give [`Bandit::reward`](super::Bandit::reward).
    pub id: u64,
    /// The arm to play.
    pub arm: usize,
    /// The chance that it had.
    pub probability: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Pending {
    pub decision: Decision,
    /// In EXP4, the chance that every expert gave its arm.
    pub advice: Vec<f64>,
}
