//! Which column of a table of forecasts is which.

pub(super) mod read_plan;
pub(super) mod roles;
pub(super) mod vocabulary;
