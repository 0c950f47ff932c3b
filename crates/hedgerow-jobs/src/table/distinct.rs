//! Files that repeat each other's keys, as one table that holds each combination of keys once.
//! A hub has a file for each of dozens of models, so this saves most of the time and memory that follow.

use super::frame::{Column, DROPPED, Part, Row, Table};
use super::groups::Numbering;
use super::stack::stack;
use crate::Result;
use rayon::prelude::*;

/// A row as a file has it.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    /// The table that has its numbers and its place.
    pub source: &'a Table,
    pub row: Row,
    /// The row that has its keys.
    pub keyed: Row,
    /// The number of its part or, in a table that has none, of its row.
    pub unit: usize,
}

impl Entry<'_> {
    pub fn number(self, column: usize) -> f64 {
        self.source.number(self.row.0, column)
    }

    pub fn places(self, other: Self) -> String {
        match std::ptr::eq(self.source, other.source) {
            true => self.source.places(self.row, other.row),
            false => format!("{} and {}", self.source.place(self.row), other.source.place(other.row)),
        }
    }
}

impl Table {
    /// One of the table's own rows.
    pub fn entry(&self, row: Row) -> Entry<'_> {
        Entry { source: self, row, keyed: row, unit: row.0 }
    }

    /// Every row of the files: those of the parts if there are any, and else the table's own.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> + Clone {
        let own = (0..if self.parts.is_empty() { self.rows } else { 0 }).map(|row| self.entry(Row(row)));
        own.chain(self.parts.iter().enumerate().flat_map(|(unit, part)| {
            let kept = part.keyed.iter().enumerate().filter(|own| *own.1 != DROPPED);
            kept.map(move |(row, &keyed)| Entry {
                source: &part.numbers,
                row: Row(row),
                keyed: Row(keyed as usize),
                unit,
            })
        }))
    }

    /// The number of [`Self::entries`].
    pub fn entry_count(&self) -> usize {
        if self.parts.is_empty() { self.rows } else { self.entries().count() }
    }

    /// The column `label` and its text, if all rows have the same and the file has one column of numbers, all of them sound.
    fn label(&self, label: &str) -> Option<(usize, String)> {
        let is_sound = self.stride == 1 && self.columns.iter().all(|own| own.parse_errors.rows.is_empty());
        let column = self.find(label).ok()?.filter(|_| is_sound)?;
        let text = self.columns[column].keys.as_ref()?.as_text();
        let first = text.entry(0);
        (!first.is_empty() && text.entries().all(|entry| entry == first)).then(|| (column, first.into()))
    }
}

/// As [`stack`]. But if each file has one `label` and only the numbers of `value`, these go into parts, and the table
/// keeps only the first row of each file and of each combination of the other keys.
pub(crate) fn stack_distinct(mut tables: Vec<Table>, label: &str, value: &str) -> Result<Table> {
    let has_value =
        |table: &Table| matches!(table.find(value), Ok(Some(column)) if table.columns[column].slot.is_some());
    let labels: Option<Vec<_>> = tables
        .iter()
        .filter(|table| table.rows > 0)
        .map(|table| table.label(label).filter(|_| has_value(table)))
        .collect();
    let Some(labels) = labels.filter(|labels| labels.len() > 1) else { return stack(tables) };
    tables.retain(|table| table.rows > 0);
    let hashes = |(table, label): (&Table, &(usize, String))| {
        let is_key = |&column: &usize| column != label.0 && table.columns[column].keys.is_some();
        table.row_hashes(&(0..table.columns.len()).filter(is_key).collect::<Vec<_>>())
    };
    // A few files at a time, so that their hashes stay in cache.
    let batches = tables.chunks(16).zip(labels.chunks(16));
    let batches =
        batches.flat_map(|(tables, labels)| tables.par_iter().zip(labels).map(hashes).collect::<Vec<_>>());
    let (mut numbering, mut places, mut count) = (Numbering::default(), Vec::new(), 0);
    let mut found = Vec::new();
    for hashes in batches {
        let (mut keyed, mut kept) = (Vec::with_capacity(hashes.len()), Vec::new());
        for (row, hash) in hashes.into_iter().enumerate() {
            let number = numbering.number(hash) as usize;
            if number == places.len() || row == 0 {
                places.extend((number == places.len()).then_some(count));
                kept.push(row as u32);
                count += 1;
            }
            keyed.push(places[number]);
        }
        found.push((keyed, kept));
    }
    let part = |(table, (_, label), (keyed, kept)): (&mut Table, _, _)| {
        let numbers = Table {
            files: table.files.clone(),
            rows: table.rows,
            numbers: table.numbers.clone(),
            stride: 1,
            original: table.original.clone(),
            origins: table.origins.clone(),
            ..Table::default()
        };
        table.keep_rows(kept);
        table.numbers.shrink_to_fit();
        Part { label, numbers, keyed }
    };
    let mut parts: Vec<_> = (&mut tables, labels, found).into_par_iter().map(part).collect();
    let whole = stack(tables)?;
    let bare = |column: &Column| Column { name: column.name.clone(), slot: column.slot, ..Column::default() };
    parts.iter_mut().for_each(|part| part.numbers.columns = whole.columns.iter().map(bare).collect());
    Ok(Table { parts, ..whole })
}
