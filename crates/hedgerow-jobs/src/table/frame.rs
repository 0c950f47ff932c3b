//! A table in memory: one matrix for the numbers, keys beside it, and where each row came from.

use super::groups::Groups;
use super::keys::{Keys, Text};
use super::number::{self, Cell};
use super::parse_errors::ParseErrors;
use super::typed::Typed;
use crate::Result;
use crate::error::refuse;
use crate::text::{folded, inert, listed, quoted};
use hedgerow::LARGEST_VALUE;
use rayon::prelude::*;
use std::ops::Range;
use twox_hash::XxHash3_64;

/// How a job wants a column read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Want {
    Skip,
    /// As text.
    Key,
    /// As text that a typed output may turn back into numbers.
    Time,
    /// As numbers; TRUE and FALSE count as 1 and 0.
    Number,
    /// As numbers, and also as text if it looks like text.
    Guess,
    /// As numbers and as text.
    Both,
}

impl Want {
    pub(super) fn keys(self) -> bool {
        matches!(self, Self::Key | Self::Time | Self::Both)
    }

    pub(super) fn numbers(self) -> bool {
        matches!(self, Self::Number | Self::Guess | Self::Both)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Column {
    pub name: String,
    /// The upper header of a two-level table.
    pub group: String,
    pub keys: Option<Keys>,
    /// Its place in a row of the matrix.
    pub slot: Option<usize>,
    /// The model that it belongs to, where only its file says so.
    pub model: String,
    /// Whether it is a level of a frame's index.
    pub is_index: bool,
    /// Whether it was worked out from other columns, and so is not the user's.
    pub is_derived: bool,
    /// The arrays that it came in, if they are to be written back.
    pub typed: Option<Typed>,
    /// For a column that few of several files have: its rows, each with their slot. Other rows use the slot for others.
    pub(super) spans: Vec<(Range<usize>, usize)>,
    pub(super) parse_errors: ParseErrors,
}

/// From `row` on, rows are consecutive lines of one file.
#[derive(Clone, Copy, Debug)]
pub(super) struct Origin {
    pub row: usize,
    pub file: usize,
    pub line: usize,
}

/// In place of a row that has been dropped.
pub(super) const DROPPED: u32 = u32::MAX;

/// A file's numbers, whose keys the whole table holds.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    /// The one key that all of its rows have, and other files need not.
    pub label: String,
    pub(super) numbers: Table,
    /// For each of its rows, the row of the whole that has the other keys.
    pub(super) keyed: Vec<u32>,
}

/// A row of a [`Table`], counted from 0, where a message names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Row(pub usize);

#[derive(Clone, Debug, Default)]
pub(crate) struct Table {
    pub files: Vec<String>,
    pub columns: Vec<Column>,
    pub rows: usize,
    /// Row by row; NaN where a cell is missing.
    pub numbers: Vec<f64>,
    pub stride: usize,
    /// What was passed over, for the summary.
    pub remarks: Vec<String>,
    /// If rows were dropped: how many there were, and the place that each remaining row had.
    pub original: Option<(usize, Vec<u32>)>,
    pub(super) origins: Vec<Origin>,
    /// Where files repeat each other's keys, their numbers. [`Self::entries`] then has more rows than the table.
    pub parts: Vec<Part>,
}

impl Table {
    pub(super) fn new(file: &str, names: &[String], groups: &[String], wants: &[Want]) -> Self {
        let mut stride = 0;
        let column = |(index, (name, want)): (usize, (&String, &Want))| {
            let slot = want.numbers().then_some(stride);
            stride += usize::from(slot.is_some());
            Column {
                name: name.clone(),
                group: groups.get(index).cloned().unwrap_or_default(),
                keys: want.keys().then(|| Keys::Text(Text::default())),
                slot,
                ..Column::default()
            }
        };
        let columns = names.iter().zip(wants).enumerate().map(column).collect();
        Self { files: vec![file.into()], columns, stride, ..Self::default() }
    }

    pub fn name(&self) -> String {
        match &self.files[..] {
            [first, _, ..] => format!("{first} and the other files"),
            files => files.concat(),
        }
    }

    pub(super) fn origin(&self, row: usize) -> Origin {
        let row = self.original_row(row);
        let origin = self.origins[self.origins.partition_point(|origin| origin.row <= row) - 1];
        Origin { row, line: origin.line + row - origin.row, ..origin }
    }

    pub fn original_row(&self, row: usize) -> usize {
        self.original.as_ref().map_or(row, |(_, rows)| rows[row] as usize)
    }

    pub fn file_of(&self, row: usize) -> usize {
        self.origin(row).file
    }

    /// The row's number as a spreadsheet would show it.
    pub fn line(&self, Row(row): Row) -> usize {
        self.origin(row).line
    }

    pub fn place(&self, Row(row): Row) -> String {
        format!("{}, row {}", self.files[self.file_of(row)], self.line(Row(row)))
    }

    pub fn places(&self, Row(first): Row, Row(second): Row) -> String {
        let (first, second) = (first.min(second), first.max(second));
        match self.file_of(first) {
            file if file == self.file_of(second) => {
                format!(
                    "{}, row {} and row {}",
                    self.files[file],
                    self.line(Row(first)),
                    self.line(Row(second))
                )
            }
            _ => format!("{} and {}", self.place(Row(first)), self.place(Row(second))),
        }
    }

    pub fn cell(&self, Row(row): Row, column: usize) -> String {
        match &*self.columns[column].name {
            "" => format!("{}, column {}", self.place(Row(row)), column + 1),
            name => format!("{}, column {}", self.place(Row(row)), quoted(name)),
        }
    }

    pub fn row(&self, row: usize) -> &[f64] {
        &self.numbers[row * self.stride..][..self.stride]
    }

    /// A column's numbers; nothing if it was not read as numbers.
    pub fn values(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        let is_whole = self.is_whole(column);
        let numbers =
            self.columns[column].slot.filter(|_| is_whole).and_then(|slot| self.numbers.get(slot..));
        let scattered = (0..if is_whole { 0 } else { self.rows }).map(move |row| self.number(row, column));
        numbers.unwrap_or_default().iter().step_by(self.stride.max(1)).copied().chain(scattered)
    }

    /// A cell's number; NaN if it has none.
    pub fn number(&self, row: usize, column: usize) -> f64 {
        let Column { slot, spans, .. } = &self.columns[column];
        let span =
            spans.get(spans.partition_point(|span| span.0.end <= row)).filter(|span| span.0.contains(&row));
        span.map(|span| span.1)
            .or(slot.filter(|_| spans.is_empty()))
            .map_or(f64::NAN, |slot| self.row(row)[slot])
    }

    /// The rows that may hold a column's numbers, each with their slot.
    pub fn spans(&self, column: usize) -> impl Iterator<Item = (Range<usize>, usize)> + Clone {
        let Column { slot, spans, .. } = &self.columns[column];
        slot.filter(|_| spans.is_empty())
            .map(|slot| (0..self.rows, slot))
            .into_iter()
            .chain(spans.iter().cloned())
    }

    /// A column's numbers, without its gaps.
    pub fn present(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        let values =
            self.spans(column).flat_map(move |(rows, slot)| rows.map(move |row| self.row(row)[slot]));
        values.filter(|value| !value.is_nan())
    }

    /// Rows grouped by a column's keys, or else by its numbers.
    pub fn groups(&self, column: usize) -> Groups {
        let by_number = || Groups::of(self.values(column).map(f64::to_bits));
        self.columns[column].keys.as_ref().map_or_else(by_number, Keys::groups)
    }

    /// Rows grouped by several columns. With none, all rows are one group.
    pub fn groups_by(&self, columns: impl IntoIterator<Item = usize>) -> Groups {
        let all = || Groups { of_row: vec![0; self.rows], first_rows: vec![0; self.rows.min(1)] };
        columns.into_iter().map(|column| self.groups(column)).reduce(Groups::and).unwrap_or_else(all)
    }

    /// For each row, a number that depends only on the text of some keys. It is a sum, so their order does not matter.
    pub fn row_hashes(&self, columns: &[usize]) -> Vec<u64> {
        let mut sums = vec![0u64; self.rows];
        for &column in columns {
            let (seed, text) = (
                XxHash3_64::oneshot(folded(&self.columns[column].name).as_bytes()),
                self.keys(column).as_text(),
            );
            let terms: Vec<_> =
                text.entries().map(|key| XxHash3_64::oneshot_with_seed(seed, key.as_bytes())).collect();
            sums.iter_mut()
                .zip(&text.codes)
                .for_each(|(sum, &code)| *sum = sum.wrapping_add(terms[code as usize]));
        }
        sums
    }

    /// Adds a key that the job has worked out, and returns its column.
    pub fn add_derived(&mut self, name: &str, keys: Keys) -> usize {
        self.columns.push(Column {
            name: name.into(),
            keys: Some(keys),
            is_derived: true,
            ..Column::default()
        });
        self.columns.len() - 1
    }

    /// A copy of [`Self::values`]. It touches every row, so threads share a long one.
    pub fn column(&self, column: usize) -> Vec<f64> {
        match self.columns[column].slot {
            Some(slot) if self.rows > 50_000 && self.is_whole(column) => {
                self.numbers.par_chunks_exact(self.stride).map(|row| row[slot]).collect()
            }
            _ => self.values(column).collect(),
        }
    }

    /// # Panics
    /// If the column was not read as a key.
    pub fn keys(&self, column: usize) -> &Keys {
        self.columns[column].keys.as_ref().expect("a key's role is only given to a column read as one")
    }

    /// The column with this name, in any letter case.
    pub fn find(&self, name: &str) -> Result<Option<usize>> {
        let named = |same: &dyn Fn(&str) -> bool| -> Vec<_> {
            (0..self.columns.len()).filter(|&column| same(&self.columns[column].name)).take(2).collect()
        };
        let (mut found, wanted) = (named(&|other| other == name), folded(name));
        if found.is_empty() {
            // The first test is there for tables with very many columns.
            let initial = wanted.chars().next().filter(char::is_ascii_alphabetic);
            let differs = |other: &str| {
                let own = other.chars().next().filter(char::is_ascii_alphanumeric);
                initial.zip(own).is_some_and(|(wanted, own)| wanted != own.to_ascii_lowercase())
            };
            found = named(&|other| !differs(other) && folded(other) == wanted);
        }
        if let [first, second] = found[..] {
            refuse!(
                "{}: columns {} and {} are both named {}; rename one",
                self.name(),
                first + 1,
                second + 1,
                quoted(name)
            );
        }
        Ok(found.pop())
    }

    /// The first of `names` that a column has.
    pub fn find_any(&self, names: &[&str]) -> Result<Option<usize>> {
        names.iter().find_map(|name| self.find(name).transpose()).transpose()
    }

    /// As [`Self::find`], for a column that `option` asks for.
    pub fn require(&self, name: &str, option: &str) -> Result<usize> {
        let Some(column) = self.find(name)? else {
            let names =
                listed(self.columns.iter().map(|column| &column.name).filter(|name| !name.is_empty()));
            refuse!("{}: there is no column {}; set {option} to one of {names}", self.name(), quoted(name));
        };
        Ok(column)
    }

    /// Whether a column holds text, with at most a few numbers among it.
    pub fn is_text(&self, column: usize) -> bool {
        let Column { slot, parse_errors, .. } = &self.columns[column];
        let spoilt_number = |(_, text): &(usize, String)| {
            matches!(number::read(text, None), Cell::Number(_) | Cell::Ambiguous)
        };
        let count = parse_errors.rows.len();
        let numbers = || self.present(column).take(count).count();
        slot.is_none() || count > 0 && !parse_errors.cells.iter().all(spoilt_number) && numbers() * 5 < count
    }

    /// Lets a column's infinite cells count as missing, and says how many there were.
    pub fn forgive_infinities(&mut self, column: usize) -> usize {
        self.columns[column].parse_errors.forgive_infinities()
    }

    /// Whether a column's slot holds its numbers in every row.
    pub fn is_whole(&self, column: usize) -> bool {
        self.columns[column].spans.is_empty()
    }

    /// Refuses a column with a cell that is not a usable number. `remedy` ends the message.
    pub fn check_numbers(&self, column: usize, remedy: &str) -> Result<()> {
        self.check_numbers_where(column, remedy, |_| true)
    }

    /// As [`Self::check_numbers`], for the rows that pass.
    pub fn check_numbers_where(
        &self,
        column: usize,
        remedy: &str,
        used: impl Fn(usize) -> bool,
    ) -> Result<()> {
        let ParseErrors { rows, cells, .. } = &self.columns[column].parse_errors;
        let Some(&row) = rows.iter().find(|&&row| used(row as usize)) else { return Ok(()) };
        let text = cells.iter().find(|cell| cell.0 == row as usize).map_or("", |cell| &cell.1);
        let (place, shown) = (
            self.cell(Row(row as usize), column),
            if text.is_empty() { "the cell".into() } else { quoted(text) },
        );
        match number::read(text, None) {
            Cell::Number(value) if value.is_infinite() => {
                refuse!("{place}: {shown} is infinite; correct it{remedy}")
            }
            Cell::Number(value) if value.abs() > LARGEST_VALUE => {
                refuse!("{place}: {shown} is beyond ±1e60; correct it{remedy}")
            }
            Cell::Number(_) => refuse!(
                "{place}: {shown} does not have the file's decimal mark; correct it, or set --decimal point or --decimal comma"
            ),
            Cell::Ambiguous => refuse!(
                "{place}: the mark in {shown} could be a decimal or a thousands mark; set --decimal point or --decimal comma"
            ),
            _ => refuse!("{place}: {shown} is not a number; correct it{remedy}"),
        }
    }

    /// The text in a row's cells, whether or not it was wanted as text.
    pub fn words(&self, row: usize) -> impl Iterator<Item = String> {
        self.columns.iter().filter_map(move |column| match &column.keys {
            Some(keys) => Some(keys.get(row).into_owned()),
            None => column.parse_errors.cells.iter().find(|cell| cell.0 == row).map(|cell| cell.1.clone()),
        })
    }

    /// Leaves out a row, and says why.
    pub fn remark(&mut self, row: usize, what: &str) {
        let remark = format!("{} is {what}, and was left out", inert(&self.place(Row(row))));
        self.remarks.push(remark);
    }

    /// Keeps the rows that pass.
    pub fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        self.keep_rows((0..self.rows as u32).filter(|&row| keep(row as usize)).collect());
    }

    /// `kept` is in order.
    pub(super) fn keep_rows(&mut self, kept: Vec<u32>) {
        if kept.len() == self.rows {
            return;
        }
        self.retain_in_parts(&kept);
        for (to, &from) in kept.iter().enumerate().filter(|(to, from)| *to != **from as usize) {
            self.numbers.copy_within(
                from as usize * self.stride..(from as usize + 1) * self.stride,
                to * self.stride,
            );
        }
        self.numbers.truncate(kept.len() * self.stride);
        let place = |row: usize| kept.partition_point(|&kept| (kept as usize) < row);
        for Column { keys, parse_errors, typed, spans, .. } in &mut self.columns {
            keys.iter_mut().for_each(|keys| keys.retain(&kept));
            parse_errors.retain(&kept);
            *typed = typed.take().and_then(|typed| typed.retained(&kept));
            spans.iter_mut().for_each(|(rows, _)| *rows = place(rows.start)..place(rows.end));
        }
        let rows = self.original.as_ref().map_or(self.rows, |original| original.0);
        self.rows = kept.len();
        self.original =
            Some((rows, kept.into_iter().map(|row| self.original_row(row as usize) as u32).collect()));
    }

    /// Lets the parts follow a table that is about to keep only some rows.
    fn retain_in_parts(&mut self, kept: &[u32]) {
        if self.parts.is_empty() {
            return;
        }
        let mut places = vec![DROPPED; self.rows];
        kept.iter().zip(0..).for_each(|(&from, to)| places[from as usize] = to);
        self.parts.par_iter_mut().for_each(|part| {
            part.keyed
                .iter_mut()
                .for_each(|row| *row = places.get(*row as usize).copied().unwrap_or(DROPPED));
        });
        self.parts.retain(|part| part.keyed.iter().any(|&row| row != DROPPED));
    }

    /// Drops the numbers of the column that has the last slot.
    pub fn drop_last_numbers(&mut self, column: usize) {
        let (stride, mut at) = (self.stride, 0);
        self.numbers.retain(|_| {
            at += 1;
            at % stride != 0
        });
        (self.columns[column].slot, self.stride) = (None, stride - 1);
    }

    pub(super) fn append_keys(&mut self, column: usize, more: Keys) -> Result<()> {
        if !self.columns[column].keys.get_or_insert_with(|| Keys::Text(Text::default())).append(more) {
            refuse!(
                "{}: column {} holds over 4 GB of text, which is the limit",
                self.name(),
                quoted(&self.columns[column].name)
            );
        }
        Ok(())
    }
}
