//! The learners that take one round at a time. Python calls them directly, since a wrapper would double a step's cost.

mod bandit;
mod combiner;
mod common;
mod hedge;

pub use bandit::{Bandit, Decision};
pub use combiner::Combiner;
pub use hedge::Hedge;
