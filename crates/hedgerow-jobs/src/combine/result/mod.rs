//! What a run gives back: tables, scores, a summary and a report.

mod card_text;
mod measures;
pub(super) mod output;
mod render;
pub(super) mod report;
pub(super) mod score_table;
pub(super) mod scorecard;
pub(super) mod scorer;
mod set_aside;
pub(super) mod summary;
mod verdict;
pub(super) mod warnings;
