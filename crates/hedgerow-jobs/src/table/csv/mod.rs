//! Reads delimited text.

mod decimal;
pub(super) mod dialect;
mod key_column;
pub(super) mod parser;
pub(super) mod scanner;
