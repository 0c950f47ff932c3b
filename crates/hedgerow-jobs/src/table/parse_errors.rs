//! The cells of a column that could not be read as numbers. The matrix has NaN for them.

use super::number::{self, Cell};
use hedgerow::LARGEST_VALUE;

#[derive(Clone, Debug, Default)]
pub(super) struct ParseErrors {
    pub rows: Vec<u32>,
    /// The text of the first few, with their rows.
    pub cells: Vec<(usize, String)>,
    /// The rows of those that are infinite.
    infinite: Vec<u32>,
}

impl ParseErrors {
    const KEPT: usize = 8;

    pub fn append(&mut self, other: Self, first_row: usize) {
        self.rows.extend(other.rows.iter().map(|row| row + first_row as u32));
        self.infinite.extend(other.infinite.iter().map(|row| row + first_row as u32));
        let room = Self::KEPT - self.cells.len();
        self.cells.extend(other.cells.into_iter().take(room).map(|(row, text)| (first_row + row, text)));
    }

    /// The number in a cell; NaN if it has none. With `truths`, TRUE and FALSE count as 1 and 0.
    pub fn judge(&mut self, row: usize, text: &str, cell: Cell, truths: bool) -> f64 {
        match cell {
            Cell::Number(value) if value.abs() <= LARGEST_VALUE => return value,
            Cell::Truth(truth) if truths => return f64::from(truth),
            Cell::Missing => return f64::NAN,
            Cell::Number(value) if value.is_infinite() => self.infinite.push(row as u32),
            _ => {}
        }
        self.rows.push(row as u32);
        if self.cells.len() < Self::KEPT {
            self.cells.push((row, text.trim().to_owned()));
        }
        f64::NAN
    }

    /// Forgets the infinite cells, and says how many there were.
    pub fn forgive_infinities(&mut self) -> usize {
        let infinite = std::mem::take(&mut self.infinite);
        self.rows.retain(|row| infinite.binary_search(row).is_err());
        self.cells.retain(
            |cell| !matches!(number::read(&cell.1, None), Cell::Number(value) if value.is_infinite()),
        );
        infinite.len()
    }

    /// Follows the table in keeping only these rows.
    pub fn retain(&mut self, kept: &[u32]) {
        let moved = |row: u32| kept.binary_search(&row).ok();
        for rows in [&mut self.rows, &mut self.infinite] {
            rows.retain_mut(|row| moved(*row).map(|to| *row = to as u32).is_some());
        }
        self.cells.retain_mut(|(row, _)| moved(*row as u32).map(|to| *row = to).is_some());
    }
}
