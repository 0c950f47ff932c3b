//! Finds the header among titles, and the names of the columns.

use super::csv::dialect::RawRow;
use super::number::{self, Cell};

/// What to expect at the top of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HeaderKind {
    /// The first full record names the columns.
    Named,
    /// It may be data; the job decides, with [`Source::first_row_is_data`](super::Source::first_row_is_data).
    Matrix,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Heading {
    pub names: Vec<String>,
    /// The upper level of a two-level header; else empty.
    pub groups: Vec<String>,
    /// The columns that the format marks as the row index.
    pub indexes: Vec<usize>,
    /// The first rows under the header.
    pub sample: Vec<Vec<String>>,
    /// Where the header and the data begin, in bytes and lines from 0.
    pub(super) start: (usize, usize),
    pub(super) data: (usize, usize),
}

fn is_number(cell: &str) -> bool {
    matches!(number::read(cell, None), Cell::Number(_) | Cell::Ambiguous)
}

/// Cells up to the last one that is filled.
fn extent(record: &RawRow) -> usize {
    record.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

/// How many records are a small table of their own, which an empty line parts from the real one.
fn preamble(records: &[RawRow]) -> usize {
    let starts_table = |&at: &usize| {
        let ([.., above], [header, first, ..]) = records.split_at(at) else { return false };
        header.start.1 > above.start.1 + 1
            && !header.cells.iter().any(|cell| is_number(cell))
            && first.cells.iter().any(|cell| is_number(cell))
            && header.filled() > 1
            && extent(header) >= extent(first)
            && records[..at]
                .iter()
                .all(|record| record.cells.len() != header.cells.len() || !is_number_row(record, first))
            && (records.len() >= 2 * at || at <= 3)
    };
    // Rows with numbers in the same places belong to one table.
    fn is_number_row(record: &RawRow, first: &RawRow) -> bool {
        record.cells.iter().zip(&first.cells).all(|(own, other)| is_number(own) == is_number(other))
    }
    (2..records.len().min(20)).find(starts_table).unwrap_or(0)
}

impl Heading {
    pub(super) fn find(records: &[RawRow], kind: HeaderKind) -> Option<Self> {
        let records = &records[if kind == HeaderKind::Named { preamble(records) } else { 0 }..];
        if let Some(heading) = Self::numbered_levels(records).filter(|_| kind == HeaderKind::Named) {
            return Some(heading);
        }
        let mut counts: Vec<_> = records.iter().map(RawRow::filled).collect();
        counts.sort_unstable();
        // One overfull row must not make the header look like a title.
        let usual =
            *counts.get(counts.len().saturating_sub(2)).filter(|_| counts.len() > 3).or(counts.last())?;
        let wordy = |record: &RawRow| !record.cells.iter().any(|cell| is_number(cell));
        let full = |record: &RawRow| {
            let unnamed_index = record.cells.len() == 2 && record.cells[0].is_empty();
            let bare_numbers = kind == HeaderKind::Matrix
                && record.cells.iter().all(|cell| cell.is_empty() || is_number(cell));
            record.filled() * 2 > usual || unnamed_index || bare_numbers
        };
        let mut at = records.iter().position(full)?;
        // With its cells merged, an upper level is too sparse to be the first full record.
        if let Some(heading) =
            (at.saturating_sub(1)..=at).find_map(|at| Self::two_levels(&records[at..], wordy))
        {
            return Some(heading);
        }
        while records.get(at + 1).is_some_and(|next| wordy(next) && next.filled() > records[at].filled())
            && at + 2 < records.len()
        {
            at += 1;
        }
        let (header, rows) = (&records[at], &records[at + 1..]);
        let mut names = header.cells.clone();
        let named_rows = |(index, row): (usize, &RawRow)| {
            row.cells.len() == names.len() + 1
                && (row.first_is_quoted
                    || !is_number(&row.cells[0])
                    || row.cells[0] == (index + 1).to_string())
        };
        let short = rows.iter().any(|row| extent(row) > names.len())
            && rows.iter().enumerate().all(named_rows)
            && wordy(header);
        if short {
            names.insert(0, String::new());
        }
        // A separator at the end of each line adds no column.
        let used = rows.iter().map(extent).max().unwrap_or(0).max(extent(header) + usize::from(short));
        names.truncate(used);
        Some(Self { names, ..Self::after(header, header, rows) })
    }

    fn after(first: &RawRow, last: &RawRow, rows: &[RawRow]) -> Self {
        let sample = rows.iter().map(|row| row.cells.clone()).collect();
        Self { sample, start: first.start, data: (last.end, last.start.1 + 1), ..Self::default() }
    }

    /// pandas writes a line for each level of the columns. Where one holds fractions, as for quantiles, the names
    /// become tuples, as they do in Parquet.
    fn numbered_levels(records: &[RawRow]) -> Option<Self> {
        let (first, width) = (records.first()?, records.first()?.cells.len());
        let keys = first.cells.iter().position(|cell| !cell.is_empty()).filter(|&keys| keys > 0)?;
        let is_level = |record: &&RawRow| {
            record.cells.len() == width && record.filled() == width - keys && record.cells[0].is_empty()
        };
        let (levels, rest) = records.split_at(records.iter().take(4).take_while(is_level).count());
        let is_fraction = |cell: &String| cell.parse::<f64>().is_ok_and(|level| level > 0.0 && level < 1.0);
        let index = rest.first().filter(|record| extent(record) <= keys);
        let name = |column: usize| match column < keys {
            true => index.and_then(|record| record.cells.get(column).cloned()).unwrap_or_default(),
            false => format!(
                "({})",
                levels.iter().map(|level| &*level.cells[column]).collect::<Vec<_>>().join(", ")
            ),
        };
        let fits = !rest.is_empty()
            && levels.iter().skip(1).any(|level| level.cells[keys..].iter().all(is_fraction));
        let (last, rows) = index.map_or((levels.last()?, rest), |index| (index, &rest[1..]));
        fits.then(|| Self { names: (0..width).map(name).collect(), ..Self::after(first, last, rows) })
    }

    /// pandas writes a pivot with two levels of column names, and the index's names on a third line.
    fn two_levels(records: &[RawRow], wordy: impl Fn(&RawRow) -> bool) -> Option<Self> {
        let [upper, lower, index, rows @ ..] = records else { return None };
        let (keys, width) = (extent(index), upper.cells.len());
        let fits = wordy(upper)
            && wordy(index)
            && !index.cells.iter().any(|cell| cell.starts_with(|first: char| first.is_ascii_digit()))
            && [lower, index].iter().all(|record| record.cells.len() == width)
            && upper.cells.iter().position(|cell| !cell.is_empty()) == Some(keys)
            && lower.cells[..keys].iter().filter(|cell| !cell.is_empty()).count() <= 1;
        let names = || index.cells[..keys].iter().chain(&lower.cells[keys..]).cloned().collect();
        let mut groups = upper.cells.clone();
        for column in keys + 1..width {
            if groups[column].is_empty() {
                groups[column] = groups[column - 1].clone();
            }
        }
        fits.then(|| Self { names: names(), groups, ..Self::after(upper, index, rows) })
    }

    /// Whether most of a column's first cells are text.
    pub fn looks_like_text(&self, column: usize) -> bool {
        let cells = self
            .sample
            .iter()
            .filter_map(|row| row.get(column))
            .filter(|cell| !number::is_missing(cell))
            .take(9);
        cells
            .map(|cell| if fast_float2::parse::<f64, _>(cell).is_ok() || is_number(cell) { -1 } else { 1 })
            .sum::<i32>()
            > 0
    }
}
