//! Learning from expert advice, with proven guarantees.

pub mod allocate;
pub mod arena;
mod clock;
pub mod combine;
pub mod concept;
mod error;
pub mod game;
mod loss;
mod monitor;
mod oracle;
mod panel;
mod rule;
pub mod score;
mod settings;
mod simd;
mod store;

pub use combine::Combiner;
pub use error::{Error, LARGEST_VALUE, Result};
pub use loss::Loss;
pub use monitor::Monitor;
pub use settings::{Delay, Rule, Settings};
pub use simd::InstructionSet;

/// What hedgerow's own command and Python package are built on. It may change in any version.
#[doc(hidden)]
pub mod internal {
    pub use crate::allocate::Progress;
    pub use crate::clock::Clock;
    pub use crate::combine::driver::replay_part;
    pub use crate::combine::shared::{Evidence, Key, Kind as PoolKind};
    pub use crate::combine::state::{
        Advance, Below, CombinerState, DEFAULT_WINDOW, Delivery, Examples, Findings, Memory, OPEN_ROUNDS,
        Outcome, Overview, Remembered, Score, Tally, TrackSummary,
    };
    pub use crate::loss::{check_forecast, check_outcome};
    pub use crate::store::{Draft, Kind, Lock, Sections, is_state, load};
}
