//! Concept classes: their Littlestone and VC dimensions, proofs of them, and the learners that they bound.
//!
//! ```
//! use hedgerow::concept::{Class, Wanted, dimensions};
//!
//! let found = dimensions(&Class::intervals(12)?, Wanted::Both, &Default::default());
//! assert_eq!((found.littlestone.lower, found.vc.lower), (5, 2));
//! # Ok::<(), hedgerow::Error>(())
//! ```

mod cells;
mod certificate;
mod class;
mod dimension;
mod family;
mod learners;
mod limit;
mod littlestone;
mod matrix;
mod named;
mod pack;
mod space;
mod vc;
mod verify;

pub use cells::{Agnostic, Erm, WeightedMajority};
pub use certificate::{Move, Position, ShatteredSet, ShatteredTree, Strategy};
pub use class::Class;
pub use dimension::{Bounds, Dimensions, Wanted, dimensions};
pub use learners::{Halving, Learner, Soa, VersionSpace};
pub use space::{best_hypothesis, best_mistakes};
