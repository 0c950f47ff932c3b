//! Splitting a stake among actions: with all their losses seen, or only that of the action taken.

mod bandit;
mod draw;
mod hedge;
mod names;

pub use crate::rule::{Record, Tuning};
pub use bandit::{Bandit, Decision};
pub use draw::draw;
pub use hedge::{Hedge, HedgeSettings, Progress};
