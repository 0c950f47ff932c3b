//! What combining remembers between runs.

mod advance;
mod combiner_state;
mod observe;
mod saved;
mod saved_models;
mod summary;
mod track;

pub use advance::Advance;
pub use combiner_state::{CombinerState, DEFAULT_WINDOW};
pub use observe::{Arrivals, Outcome};
pub use summary::{Remembered, TrackSummary};
