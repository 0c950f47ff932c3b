//! Which column of a table of forecasts is which.

pub(super) mod copies;
pub(super) mod delay_clues;
mod experts;
mod index_levels;
pub(super) mod key_hint;
pub(super) mod quantile_names;
pub(super) mod read_plan;
pub(super) mod roles;
pub(super) mod vocabulary;
