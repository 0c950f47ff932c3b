//! The jobs on concept classes: `dimension`, `verify` and `learn`.

mod advice;
mod class;
pub mod dimension;
mod graph;
pub mod learn;
pub(crate) mod trace;
mod tree;
pub mod verify;

pub use class::{ClassOptions, NAMED_CLASSES, NamedClass};
