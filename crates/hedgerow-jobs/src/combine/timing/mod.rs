//! Which outcome belongs to which forecast, and when it was known.

mod cutoffs;
pub(super) mod outcomes;
pub(super) mod rounds;
pub(super) mod vintages;
