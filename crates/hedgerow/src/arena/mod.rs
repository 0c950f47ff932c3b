//! Learners against adversaries: each theorem as an experiment. Any of the traits can be implemented outside.
//!
//! ```
//! use hedgerow::allocate::{Hedge, Tuning};
//! use hedgerow::arena::{Spiteful, play_actions};
//!
//! let mut hedge = Hedge::new(["a", "b", "c"], Tuning::Rounds(1000))?;
//! let score = play_actions(&mut hedge, &mut Spiteful, 1000, &Default::default())?.last();
//! assert!(Some(score.regret) <= score.bound);
//! # Ok::<(), hedgerow::Error>(())
//! ```

mod actions;
mod adversaries;
mod advice;
mod bisection;
mod labels;
mod result;

pub use actions::{Adversary, Player, play_actions, play_bits};
pub use adversaries::{Coins, Spiteful, Switching};
pub use advice::Advice;
pub use bisection::{Bisection, Dyadic, FiniteBisection, LowestThreshold};
pub use labels::{Labeller, Labels, Noisy, TreeWalk, play_labels};
pub use result::Match;
