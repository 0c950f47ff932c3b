//! What combining remembers between runs, for many series at once. Begin at [`CombinerState`].
//!
//! A series' learners are kept as they were some rounds ago. The rounds since then are *open*: they are kept as they
//! came, and each run plays them again, so they can still be changed. The rounds before them are *settled*.

mod advance;
mod combiner_state;
mod commit;
mod compare;
mod delivery;
mod format_1;
mod header;
mod layout;
mod live;
mod merge;
mod outcome;
mod packed;
mod play;
mod pooling;
mod record;
mod saved;
mod score;
mod series;
mod settle;
mod summary;

pub use advance::Advance;
pub use combiner_state::CombinerState;
pub use compare::{Examples, Findings};
pub use delivery::Delivery;
pub use header::DEFAULT_WINDOW;
pub(super) use live::Live;
pub use outcome::Outcome;
pub use record::{Below, Tally};
pub use score::Score;
pub use settle::OPEN_ROUNDS;
pub use summary::{Memory, Overview, Remembered, TrackSummary};
