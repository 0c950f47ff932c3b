//! The compiled part of the Python package. It converts arguments and results, and holds no logic of its own.

mod arrays;
mod bridge;
mod combine;
mod frames;
mod jobs;
mod learners;
mod parts;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        arrays::{Replayed, replay},
        combine::{Combined, combine},
        jobs::{
            Answer, Page, Solved, dimension, hedge, inspect, learn, main, retire, simulate, solve, undo,
            verify,
        },
        learners::{Bandit, Combiner, Decision, Hedge},
        parts::combine_part,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
