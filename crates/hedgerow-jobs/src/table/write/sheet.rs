//! A table to be written.

use crate::table::keys::Keys;
use crate::table::typed::Typed;
use std::borrow::Cow;
use std::sync::Arc;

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
    /// Whether CSV gets 31 for 31.0, since its reader may ask for integers.
    pub has_integers: bool,
    /// The columns that Parquet gets as they came, at the source rows.
    pub typed: Vec<(usize, &'a Typed)>,
}

impl<'a> Sheet<'a> {
    pub fn add_keys(&mut self, name: &str, keys: &'a Keys) {
        self.columns.push((name.into(), Cells::Keys(Cow::Borrowed(keys))));
    }

    pub fn add_numbers(&mut self, name: &str, number: impl Fn(usize) -> f64 + Sync + 'a) {
        self.columns.push((name.into(), Cells::Numbers(Box::new(number))));
    }

    /// The sheet with only these rows.
    pub fn only(self, rows: Vec<u32>) -> Self {
        let source_rows = rows.iter().map(|&row| self.source_row(row as usize) as u32).collect();
        let rows = Arc::new(rows);
        let picked = |(name, cells): (String, Cells<'a>)| match cells {
            Cells::Numbers(number) => {
                let rows = rows.clone();
                (name, Cells::Numbers(Box::new(move |row| number(rows[row] as usize))))
            }
            keys => (name, keys),
        };
        Self {
            rows: rows.len(),
            source_rows,
            columns: self.columns.into_iter().map(picked).collect(),
            ..self
        }
    }

    pub fn source_row(&self, row: usize) -> usize {
        self.source_rows.get(row).map_or(row, |&row| row as usize)
    }
}
