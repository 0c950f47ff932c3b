//! What tracks learn from each other: across a series' horizons and levels, and across series.

pub(super) mod by_series;
pub(super) mod classes;
pub(super) mod covariance;
pub(super) mod gate;
pub(super) mod histogram;
mod memory;
mod others;
pub(super) mod points;
mod pool;
pub(super) mod quantiles;
mod screened;
mod series_loop;

pub(super) use memory::{Change, Pools, SeriesModel, SharedState};
pub use memory::{Key, Kind};
pub use others::Evidence;
pub(super) use others::{Exchange, Others, Pooling};
pub(super) use pool::{Pool, Statistic};
