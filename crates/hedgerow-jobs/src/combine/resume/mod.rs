//! Continues from a state file.

mod advance;
mod change;
pub(super) mod future;
mod newcomers;
mod saved_options;

pub(super) use advance::advance;
pub use change::StateChange;
pub(crate) use saved_options::note_retired;
pub(super) use saved_options::recall;
