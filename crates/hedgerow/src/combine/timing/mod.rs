//! What may be known when.

mod cases;
mod pending;
mod schedule;

pub(super) use cases::{History, Timeline, Turn, after, due, next_turn};
pub(super) use pending::{PendingRound, expire};
pub(super) use schedule::{DueRound, Schedule, ScheduleCursor};
