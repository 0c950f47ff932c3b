//! The jobs on concept classes: `dimension`, `verify` and `learn`.

mod class;
pub mod dimension;
pub mod learn;
mod tree;
pub mod verify;

pub use class::{ClassOptions, NamedClass};
