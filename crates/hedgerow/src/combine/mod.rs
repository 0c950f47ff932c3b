//! Combining forecasts.
//!
//! [`Combiner`] works one round at a time, and [`replay()`] works through a whole [`Panel`] at once.
//! [`state::CombinerState`] takes a panel a day, and remembers. All go through one driver, so they give the same
//! forecasts, bit for bit.

mod combiner;
mod driver;
mod kernel;
mod method;
mod replay;
mod shared;
mod slots;
mod stage;
pub mod state;
mod timing;

pub use crate::panel::{ABSENT, Event, Layout, Panel, Track};
pub use combiner::{Combiner, Receipt};
pub use driver::replay;
pub use replay::{Note, Replay, Request, Screened};

/// Replays for a table that is split among machines. It may change in any version.
#[doc(hidden)]
pub mod part {
    pub use super::driver::replay_part;
    pub use super::shared::{Evidence, Key, Kind as PoolKind};
}
