//! Continues from a state file.

mod advance;
mod change;
mod saved_options;

pub(super) use advance::advance;
pub use change::StateChange;
pub(super) use saved_options::recall;
