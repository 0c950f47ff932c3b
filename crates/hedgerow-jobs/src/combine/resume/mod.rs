//! Continues from a state file.

mod advance;
mod saved_options;

pub use advance::StateChange;
pub(super) use advance::advance;
pub(super) use saved_options::recall;
