//! Reads delimited text.

mod decimal;
pub(super) mod dialect;
pub(super) mod parser;
pub(super) mod scanner;
