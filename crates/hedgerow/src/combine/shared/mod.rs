//! What tracks learn from each other: across a series' horizons, and across series.

pub(super) mod covariance;
pub(super) mod gate;
mod memory;
mod passes;
mod pool;
mod screened;
mod series_loop;

pub(super) use memory::{Pools, SeriesModel, SharedState};
pub use passes::Evidence;
pub(super) use passes::{Others, lines_up, share};
pub(super) use pool::Pool;
