//! Ranking agents, from their battles or their scores on tasks. `docs/rank.md` describes the methods.
//!
//! ```
//! use hedgerow::rank::{Meeting, Resampling, by_battles};
//!
//! // Agent 0 mostly beats 1, which mostly beats 2. Agents 0 and 2 never met.
//! let meetings = [Meeting::new([0, 1], [30.0, 10.0], 5.0), Meeting::new([1, 2], [25.0, 15.0], 0.0)];
//! let ranking = by_battles(3, &meetings, Resampling { count: 200, seed: 0 }, &Default::default())?;
//! assert!(ranking.ratings.values[0] > ranking.ratings.values[1] && ranking.nash_weights[0] == 1.0);
//! # Ok::<(), hedgerow::Error>(())
//! ```

mod battles;
mod bradley_terry;
mod clones;
mod meeting;
mod nash;
mod ranking;
mod scores;

pub use battles::{by_battles, by_win_rates};
pub use meeting::Meeting;
pub use ranking::{Estimate, MOST_AGENTS, Ranking, Resampling};
pub use scores::{by_margins, by_scores};
