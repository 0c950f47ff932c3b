//! Which outcome belongs to which forecast, and when it was known.

pub(super) mod classes;
mod cutoffs;
mod levels;
pub(super) mod outcomes;
pub(super) mod rounds;
pub(super) mod vintages;
