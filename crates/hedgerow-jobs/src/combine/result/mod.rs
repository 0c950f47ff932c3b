//! What a run gives back: tables, scores, a summary and a report.

mod baselines;
pub(super) mod output;
mod render;
pub(super) mod report;
pub(super) mod scores;
pub(super) mod summary;
