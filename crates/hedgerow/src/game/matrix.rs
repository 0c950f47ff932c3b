//! The payoff matrix.
//!
//! Inside this module the stored matrix's row player always maximises `sign · (entry − shift)`. That lets a
//! minimising player or a matrix stored by columns be solved without a copy.

use crate::simd::extremes;
use crate::{Error, LARGEST_VALUE, Result};
use std::borrow::Cow;

/// The most strategies that one player may have.
#[doc(hidden)]
pub const MOST_STRATEGIES: usize = 5_000_000;

/// A matrix of payoffs. The row player maximises, unless [`Game::minimizing`] says otherwise.
#[derive(Clone, Debug)]
pub struct Game<'a> {
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) entries: Entries<'a>,
    pub(super) sign: f64,
    /// The number between the least and greatest entry that is nearest to zero.
    pub(super) shift: f64,
    /// The greatest entry less the least.
    pub(super) range: f64,
    transposed: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Entries<'a> {
    Dense(Cow<'a, [f64]>),
    /// By rows and by columns.
    Sparse(Compressed, Compressed),
}

#[derive(Clone, Debug)]
pub(super) struct Compressed {
    starts: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f64>,
}

impl Compressed {
    /// Entries keep their order within a line.
    fn new(lines: usize, entries: impl Iterator<Item = (usize, usize, f64)> + Clone) -> Self {
        let mut starts = vec![0; lines + 2];
        entries.clone().for_each(|(line, ..)| starts[line + 2] += 1);
        (2..lines + 2).for_each(|line| starts[line] += starts[line - 1]);
        let (mut indices, mut values) = (vec![0; starts[lines + 1]], vec![0.0; starts[lines + 1]]);
        for (line, index, value) in entries {
            (indices[starts[line + 1]], values[starts[line + 1]]) = (index as u32, value);
            starts[line + 1] += 1;
        }
        starts.pop();
        Self { starts, indices, values }
    }

    #[inline(always)]
    pub fn line(&self, line: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let span = self.starts[line]..self.starts[line + 1];
        self.indices[span.clone()].iter().map(|&index| index as usize).zip(self.values[span].iter().copied())
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }
}

fn check_shape(rows: usize, columns: usize) -> Result<()> {
    if rows == 0 || columns == 0 || rows.max(columns) > MOST_STRATEGIES {
        return Err(Error::Input(format!(
            "a game of {rows} by {columns} cannot be solved; each player needs from 1 to 5,000,000 strategies"
        )));
    }
    Ok(())
}

fn unusable(row: usize, column: usize, value: f64) -> Error {
    Error::Input(format!(
        "the payoff at row {row}, column {column} (counted from 0) is {value:e}; give each cell a number within ±1e60"
    ))
}

impl<'a> Game<'a> {
    /// A matrix given row by row.
    ///
    /// # Errors
    /// If the shape is empty or does not match `payoffs`, or a payoff is NaN or beyond ±1e60.
    pub fn dense(rows: usize, columns: usize, payoffs: impl Into<Cow<'a, [f64]>>) -> Result<Self> {
        Self::stored(rows, columns, payoffs.into(), false)
    }

    /// A matrix given column by column.
    ///
    /// # Errors
    /// As [`Game::dense`].
    pub fn dense_by_columns(rows: usize, columns: usize, payoffs: impl Into<Cow<'a, [f64]>>) -> Result<Self> {
        Self::stored(rows, columns, payoffs.into(), true)
    }

    fn stored(rows: usize, columns: usize, payoffs: Cow<'a, [f64]>, transposed: bool) -> Result<Self> {
        check_shape(rows, columns)?;
        if payoffs.len() != rows * columns {
            return Err(Error::Input(format!(
                "a game of {rows} by {columns} needs {} payoffs, not {}",
                rows * columns,
                payoffs.len()
            )));
        }
        let Some(extremes) = extremes(&payoffs) else {
            let at =
                payoffs.iter().position(|value| value.is_nan() || value.abs() > LARGEST_VALUE).unwrap_or(0);
            let (row, column) =
                if transposed { (at % rows, at / rows) } else { (at / columns, at % columns) };
            return Err(unusable(row, column, payoffs[at]));
        };
        let (rows, columns) = if transposed { (columns, rows) } else { (rows, columns) };
        Ok(Self::new(rows, columns, Entries::Dense(payoffs), extremes, transposed))
    }

    /// A matrix given as rows, columns and payoffs, counted from 0. Other cells are 0, and repeats are summed.
    ///
    /// # Errors
    /// As [`Game::dense`], or if an entry lies outside the matrix.
    pub fn sparse(
        rows: usize,
        columns: usize,
        entries: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self> {
        check_shape(rows, columns)?;
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_by_key(|&(row, column, _)| (row, column));
        entries.dedup_by(|repeat, kept| {
            let same = (repeat.0, repeat.1) == (kept.0, kept.1);
            kept.2 += if same { repeat.2 } else { 0.0 };
            same
        });
        let (mut low, mut high) =
            if entries.len() < rows * columns { (0.0, 0.0) } else { (f64::MAX, f64::MIN) };
        for &(row, column, value) in &entries {
            if row >= rows || column >= columns {
                return Err(Error::Input(format!(
                    "row {row}, column {column} (counted from 0) lies outside a game of {rows} by {columns}"
                )));
            }
            if value.is_nan() || value.abs() > LARGEST_VALUE {
                return Err(unusable(row, column, value));
            }
            (low, high) = (value.min(low), value.max(high));
        }
        if entries.len() == rows * columns {
            return Self::dense(rows, columns, entries.iter().map(|entry| entry.2).collect::<Vec<_>>());
        }
        let by_rows = Compressed::new(rows, entries.iter().copied());
        let by_columns =
            Compressed::new(columns, entries.iter().map(|&(row, column, value)| (column, row, value)));
        Ok(Self::new(rows, columns, Entries::Sparse(by_rows, by_columns), (low, high), false))
    }

    fn new(
        rows: usize,
        columns: usize,
        entries: Entries<'a>,
        (low, high): (f64, f64),
        transposed: bool,
    ) -> Self {
        Self {
            rows,
            columns,
            entries,
            sign: if transposed { -1.0 } else { 1.0 },
            shift: 0f64.clamp(low, high),
            range: high - low,
            transposed,
        }
    }

    /// The same matrix, read as the row player's losses.
    #[must_use]
    pub fn minimizing(self) -> Self {
        Self { sign: if self.transposed { 1.0 } else { -1.0 }, ..self }
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        if self.transposed { (self.columns, self.rows) } else { (self.rows, self.columns) }
    }

    pub(super) fn is_transposed(&self) -> bool {
        self.transposed
    }

    /// Whether it is pivoted on whole.
    pub(super) fn is_small(&self) -> bool {
        self.rows * self.columns <= 128 * 128
    }

    pub(super) fn is_sparse(&self) -> bool {
        matches!(self.entries, Entries::Sparse(..))
    }

    /// An inner payoff as the user's matrix would have it.
    pub(super) fn in_units(&self, payoff: f64) -> f64 {
        self.sign * payoff + self.shift + 0.0
    }

    /// Rounding can put two bounds that meet in the wrong order, by an ulp or so.
    pub(super) fn bounds_in_units(&self, lower: f64, upper: f64) -> [f64; 2] {
        let (first, second) = (self.in_units(lower), self.in_units(upper));
        [first.min(second), first.max(second)]
    }

    /// Visits the row, column and inner payoff of each stored entry.
    #[inline(always)]
    pub(super) fn for_each(&self, mut visit: impl FnMut(usize, usize, f64)) {
        for row in 0..self.rows {
            let visit = |(column, entry): (usize, f64)| visit(row, column, self.sign * (entry - self.shift));
            match &self.entries {
                Entries::Dense(values) => {
                    values[row * self.columns..][..self.columns].iter().copied().enumerate().for_each(visit)
                }
                Entries::Sparse(by_rows, _) => by_rows.line(row).for_each(visit),
            }
        }
    }

    /// The inner payoffs of some rows against some columns, row by row.
    pub(super) fn block(&self, rows: &[usize], columns: &[usize]) -> Vec<f64> {
        let mut block = vec![0.0; rows.len() * columns.len()];
        match &self.entries {
            Entries::Dense(values) => {
                for (to, &row) in block.chunks_exact_mut(columns.len()).zip(rows) {
                    let from = &values[row * self.columns..][..self.columns];
                    to.iter_mut()
                        .zip(columns)
                        .for_each(|(to, &column)| *to = self.sign * (from[column] - self.shift));
                }
            }
            Entries::Sparse(by_rows, _) => {
                let places: foldhash::HashMap<_, _> = columns.iter().copied().zip(0usize..).collect();
                for (to, &row) in block.chunks_exact_mut(columns.len()).zip(rows) {
                    let wanted =
                        by_rows.line(row).filter_map(|(column, value)| Some((*places.get(&column)?, value)));
                    wanted.for_each(|(place, value)| to[place] = self.sign * value);
                }
            }
        }
        block
    }
}
