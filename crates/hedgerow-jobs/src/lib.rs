//! The jobs behind hedgerow's commands: their options, tables, state files, summaries and reports.
//!
//! The command line and the Python package are thin faces on this crate. It is not a stable interface.

pub mod amend;
pub mod combine;
pub mod concept;
mod error;
pub mod hedge;
pub mod inspect;
mod job;
mod measure;
mod names;
pub mod rank;
mod report;
mod schema;
pub mod simulate;
pub mod solve;
pub mod spelling;
mod table;
pub mod text;
mod time;

pub use error::{Error, Result};
pub use job::{Common, Summary};
pub use report::Report;
pub use table::{Input, ReadOptions};
pub use time::parse_date;
