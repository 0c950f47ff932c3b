//! The best choices in hindsight. Each uses the combined forecast in a sleeping expert's place.

pub(crate) mod convex;
mod hindsight;
mod linear;
mod quadratic;
mod scored;
mod switching;

pub use hindsight::{Hindsight, Oracles};
pub(crate) use scored::Scored;
