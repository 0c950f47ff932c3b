//! State files, as the command handles them. It may change in any version. `docs/state-format.md` describes the format.

mod bits;
mod columns;
mod envelope;
mod file;
pub(crate) mod migrate;
mod parts;
mod read;
pub(crate) mod v1;
pub(crate) mod v2;

pub(crate) use bits::{BitReader, BitWriter, Coder};
pub(crate) use columns::{Column, Steps};
pub use envelope::{Kind, Sections};
pub(crate) use envelope::{damaged, decode, encode, exactly, named, seal, write_sections};
pub(crate) use file::save;
pub use file::{Draft, Lock, is_state, load};
pub(crate) use parts::Conversion;
pub(crate) use read::{read_bandit, read_hedge};
