//! Learning from expert advice, with proven guarantees.

pub mod allocate;
pub mod arena;
pub mod combine;
pub mod concept;
mod error;
pub mod game;
mod loss;
mod monitor;
pub mod oracle;
mod rule;
mod settings;
mod simd;
pub mod store;

pub use combine::Combiner;
pub use error::{Error, LARGEST_VALUE, Result};
pub use loss::Loss;
pub use monitor::Monitor;
pub use settings::{Delay, Rule, Settings};
pub use simd::InstructionSet;
