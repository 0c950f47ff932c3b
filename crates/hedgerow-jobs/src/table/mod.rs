//! The one table reader and writer. `docs/tables.md` says what they take.

mod arrow;
mod decimal;
mod delimited;
mod dialect;
mod excel;
mod formula;
mod frame;
mod heading;
mod keys;
mod limits;
mod number;
mod parquet;
mod records;
mod source;
mod stack;
mod write;

pub(crate) use frame::{Column, Table, Want};
pub(crate) use heading::{Heading, Layout};
pub(crate) use keys::{Groups, Keys, Text, Whole, spell_instant};
pub(crate) use limits::may_unpack;
pub use number::Decimal;
pub(crate) use number::{Cell, is_missing, read as read_cell};
pub use source::{Input, ReadOptions};
pub(crate) use source::{Source, Stream};
pub(crate) use stack::{files_in, stack};
pub(crate) use write::{Cells, Output, Sheet, check_outputs};
