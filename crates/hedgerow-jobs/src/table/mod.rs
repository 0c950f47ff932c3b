//! The one table reader and writer. It knows syntax, and leaves what a column means to the job.
//! `docs/tables.md` says what they take.

mod arrow;
mod csv;
mod distinct;
mod excel;
mod folder;
mod formula;
mod frame;
mod groups;
mod heading;
mod interner;
mod keys;
mod limits;
mod number;
mod output;
mod pandas;
mod parquet;
mod parse_errors;
mod source;
mod stack;
mod stream;
mod typed;
mod write;

pub(crate) use distinct::{Entry, stack_distinct};
pub(crate) use folder::files_in;
pub(crate) use frame::{Column, Row, Table, Want};
pub(crate) use groups::Groups;
pub(crate) use heading::{HeaderKind, Heading};
pub(crate) use keys::{Keys, Text, Whole, spell_instant, start_of_day};
pub(crate) use limits::may_unpack;
pub use number::Decimal;
pub(crate) use number::{Cell, is_missing, read as read_cell};
pub(crate) use output::{Output, check_outputs};
pub(crate) use source::Source;
pub use source::{Input, ReadOptions};
pub(crate) use stack::stack;
pub(crate) use stream::Stream;
pub(crate) use write::{Cells, Filled, Sheet, is_parquet};
