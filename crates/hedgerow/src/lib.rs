#![doc = include_str!("../README.md")]
#![warn(missing_debug_implementations)]

pub mod allocate;
pub mod arena;
mod clock;
pub mod combine;
pub mod concept;
mod custom;
mod debug;
mod error;
pub mod game;
mod loss;
mod monitor;
mod oracle;
mod panel;
pub mod rank;
mod rest;
mod rule;
pub mod score;
mod settings;
mod simd;
#[doc(hidden)]
pub mod store;

pub use clock::Clock;
pub use combine::Combiner;
pub use custom::{CustomLoss, CustomRule};
pub use error::{Error, LARGEST_VALUE, Result};
pub use loss::Loss;
pub use monitor::Monitor;
pub use settings::{Delay, Rule, Settings};
pub use simd::InstructionSet;
