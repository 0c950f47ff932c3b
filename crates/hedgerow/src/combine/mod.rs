//! Combining forecasts.
//!
//! [`Combiner`] works one round at a time, and [`replay()`] works through a whole [`Panel`] at once.
//! Both go through one driver, so they give the same forecasts, bit for bit.

mod combiner;
pub(crate) mod driver;
mod kernel;
mod method;
mod replay;
pub(crate) mod shared;
mod slots;
mod stage;
pub(crate) mod state;
mod timing;

pub use crate::panel::{ABSENT, Event, Panel, Track};
pub use combiner::{Combiner, Receipt};
pub use driver::replay;
pub use replay::{Note, Replay, Request, Screened};
