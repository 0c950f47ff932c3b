//! How a combination compares with its experts and with simple alternatives, and how sure that is.
//!
//! A round is scored if it has both an outcome and a combined forecast. Each forecaster is scored on those of the rounds
//! that it forecast, and is compared with the combination on just those.

mod blocks;
mod board;
mod card;
mod compare;
mod job;
mod junk;
mod leader;
mod mix;
mod regret;
mod series;
mod tally;

pub use crate::oracle::{Hindsight, Oracles};
pub use blocks::FEWEST_WINDOWS;
pub use board::{Board, Forecaster, Measures};
pub use card::{Card, Mix};
pub use compare::compare;
pub use job::{Detail, Scoring, Wanted};
pub use junk::Junk;
pub use mix::convex_cost;
pub use regret::regret;
