//! What may be known when.

mod pending;
mod schedule;

pub(super) use pending::PendingRound;
pub(super) use schedule::{DueRound, Schedule, ScheduleCursor};
