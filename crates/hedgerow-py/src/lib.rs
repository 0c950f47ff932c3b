//! The compiled part of the Python package. It converts arguments and results, and holds no logic of its own.

mod arrays;
mod bridge;
mod combine;
mod custom;
mod entrant;
mod frames;
mod games;
mod jobs;
mod keywords;
mod learners;
mod parts;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        arrays::{replay, score},
        combine::{Combined, combine, learned, predict},
        custom::{Loss, Rule},
        frames::runs,
        games::{Solved, solve, solve_batch, solve_small},
        jobs::{
            Answer, dimension, hedge, inspect, learn, main, page, rank, retire, reworded, simulate, undo,
            verify,
        },
        keywords::keywords,
        learners::{Bandit, Combiner, Decision, Hedge},
        parts::combine_part,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
