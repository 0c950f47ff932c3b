//! Choosing among arms, when only the one chosen shows its reward.

mod chooser;
mod decision;
mod exp3;
mod maillard;
mod record;
mod saved;

pub use chooser::Bandit;
pub use decision::Decision;
