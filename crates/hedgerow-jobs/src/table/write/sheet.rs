//! A table to be written.

use crate::table::keys::Keys;
use std::borrow::Cow;

/// The contents of an output column.
pub(crate) enum Cells<'a> {
    /// Keys, at the sheet's source rows.
    Keys(Cow<'a, Keys>),
    /// A number for each row of the sheet; NaN is written as missing.
    Numbers(Box<dyn Fn(usize) -> f64 + Sync + 'a>),
}

#[derive(Default)]
pub(crate) struct Sheet<'a> {
    pub rows: usize,
    /// The row of the keys for each row; empty if they are the same.
    pub source_rows: Cow<'a, [u32]>,
    pub columns: Vec<(String, Cells<'a>)>,
}

impl<'a> Sheet<'a> {
    pub fn add_keys(&mut self, name: &str, keys: &'a Keys) {
        self.columns.push((name.into(), Cells::Keys(Cow::Borrowed(keys))));
    }

    pub fn add_numbers(&mut self, name: &str, number: impl Fn(usize) -> f64 + Sync + 'a) {
        self.columns.push((name.into(), Cells::Numbers(Box::new(number))));
    }

    pub fn source_row(&self, row: usize) -> usize {
        self.source_rows.get(row).map_or(row, |&row| row as usize)
    }
}
