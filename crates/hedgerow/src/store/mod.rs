//! State files. `docs/state.md` describes the format.

mod envelope;
mod file;
mod floats;
mod migrate;
mod parts;
mod read;
mod v1;
pub(crate) mod v2;

pub use envelope::Kind;
pub(crate) use envelope::{damaged, decode, encode, named, seal};
pub(crate) use file::save;
pub use file::{Draft, Lock, load};
pub(crate) use parts::Conversion;
pub(crate) use read::{read_bandit, read_combiner, read_hedge};
