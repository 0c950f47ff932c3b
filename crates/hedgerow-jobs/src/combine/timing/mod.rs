//! Which outcome belongs to which forecast, and when it was known.

pub(super) mod classes;
mod cutoffs;
pub(super) mod outcomes;
mod partial;
pub(super) mod rounds;
pub(super) mod vintages;
