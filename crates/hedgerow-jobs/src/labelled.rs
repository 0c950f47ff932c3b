//! A table that is a matrix, with or without labels on its rows and columns.

use crate::Result;
use crate::error::refuse;
use crate::names::is_unnamed;
use crate::table::{Cell, Source, Table, Want, read_cell};
use crate::text::{folded, quoted};
use hedgerow::Monitor;

/// Which sides of a matrix have labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Labels {
    /// Every cell is a value
    None,
    /// The first column labels the rows
    Rows,
    /// The first row labels the columns
    Columns,
    /// Both
    Both,
}

pub(crate) struct Labelled {
    pub table: Table,
    /// The table's columns that hold values. They fill its matrix.
    pub columns: Vec<usize>,
    pub row_labels: Option<Vec<String>>,
    pub column_labels: Option<Vec<String>>,
}

fn number(cell: &str) -> Option<f64> {
    match read_cell(cell, None) {
        Cell::Number(value) => Some(value),
        Cell::Truth(truth) => Some(truth.into()),
        Cell::Ambiguous => Some(0.5),
        Cell::Missing | Cell::Text => None,
    }
}

fn mostly_text<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    let vote = |cell: &str| match read_cell(cell, None) {
        // A fraction is a value, though not one that can be read.
        Cell::Text
            if cell
                .split_once('/')
                .is_some_and(|(above, below)| number(above).and(number(below)).is_some()) =>
        {
            -1
        }
        Cell::Text => 1,
        Cell::Missing => 0,
        _ => -1,
    };
    cells.map(vote).sum::<i32>() > 0
}

/// Whether the cells are whole numbers that rise in equal steps, as numbered strategies do.
fn counts<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    let numbers: Option<Vec<i64>> = cells.map(|cell| cell.parse().ok()).collect();
    numbers.is_some_and(|numbers| {
        numbers.windows(2).all(|pair| {
            pair[0] < pair[1] && pair[1].checked_sub(pair[0]) == numbers[1].checked_sub(numbers[0])
        })
    })
}

/// Finds the labels from the first rows. `is_value` says which numbers the matrix may hold.
fn detect(source: &Source, first: usize, is_value: fn(f64) -> bool) -> Result<Labels> {
    let (top, rows) = (&source.heading.names[first..], &source.heading.sample);
    let corner = top.first().map_or("", String::as_str);
    let is_index = is_unnamed(corner)
        || ["index", "id", "name", "row", "player", "strategy", "agent", "hypothesis"]
            .contains(&&*folded(corner));
    if top.len() == 3 && ["payoff", "value"].contains(&&*folded(&top[2])) {
        refuse!(
            "{}: this looks like a list of cells; pivot it to a matrix, or set --labels if it is one",
            source.name
        );
    }
    if source.is_typed() {
        return Ok(if source.holds_text(first) || is_index { Labels::Both } else { Labels::Columns });
    }
    let across = || top.iter().skip(1).map(String::as_str);
    let down = || rows.iter().map(|row| row.get(first).map_or("", String::as_str));
    let foreign = |cell: &str| number(cell).is_some_and(|value| !is_value(value));
    let rows_named = mostly_text(down()) || down().filter(|cell| foreign(cell)).count() * 2 > rows.len();
    let ambiguous = |what: &str| {
        refuse!(
            "{}: {what}; say which sides have labels with --labels none, rows, columns or both",
            source.name
        )
    };

    if mostly_text(top.iter().map(String::as_str))
        && (top.len() == 1 || across().any(|cell| number(cell).is_none()))
    {
        return Ok(if top.len() > 1 && (rows_named || is_index) { Labels::Both } else { Labels::Columns });
    }
    let mirrored = top.len() > 2 && !rows.is_empty() && across().zip(down()).all(|(a, b)| a == b);
    let numbered = counts(across()) && top.len() > 2;
    if is_index && !corner.is_empty() || corner.is_empty() && rows_named {
        return Ok(Labels::Both);
    }
    if corner.is_empty() {
        let blank_diagonal = rows
            .first()
            .and_then(|row| row.get(first + 1))
            .is_some_and(|cell| read_cell(cell, None) == Cell::Missing);
        return match (counts(across()) && counts(down()), blank_diagonal) {
            (true, _) if !blank_diagonal || mirrored => Ok(Labels::Both),
            _ if mirrored && !blank_diagonal => Ok(Labels::Both),
            (_, true) => Ok(Labels::None),
            _ => ambiguous(
                "row 1, column 1 is empty, which could be the corner of the labels or a missing value",
            ),
        };
    }
    if read_cell(corner, None) == Cell::Text {
        return match (rows_named || rows.is_empty(), numbered) {
            (true, _) if across().any(foreign) => Ok(Labels::Both),
            (true, false) => Ok(Labels::Rows),
            (true, true) if !rows.is_empty() && starts_a_count(&top[1]) && top[2] != "1" => {
                ambiguous("the first row could be labels or values")
            }
            (true, true) => Ok(Labels::Rows),
            (false, _) if mirrored || numbered && counts(down()) => Ok(Labels::Both),
            (false, _) => ambiguous(&format!(
                "{} in row 1, column 1 is not a number, and the cells beside it could be labels or values",
                quoted(corner)
            )),
        };
    }
    // pandas numbers its columns from 0.
    if counts(top.iter().map(String::as_str)) && starts_a_count(corner) && !rows.is_empty() {
        let has_fractions = rows.iter().flatten().any(|cell| cell.contains(['.', ',']));
        if top.iter().any(|cell| foreign(cell))
            || has_fractions && corner == "0" && top.get(1).is_some_and(|next| next == "1")
        {
            return Ok(Labels::Columns);
        }
        let has_others = rows.iter().flatten().any(|cell| !starts_a_count(cell));
        if corner == "0"
            && top.get(1).is_some_and(|next| next == "1")
            && (top.len() > 2 || has_others && is_value(2.0))
            && rows.len() + 1 != top.len()
        {
            return ambiguous("the first row counts from 0, so it could be labels or values");
        }
    }
    Ok(Labels::None)
}

fn starts_a_count(cell: &str) -> bool {
    cell == "0" || cell == "1"
}

impl Labelled {
    pub fn read(
        mut source: Source,
        labels: Option<Labels>,
        is_value: fn(f64) -> bool,
        monitor: &Monitor,
    ) -> Result<Self> {
        let heading = &source.heading;
        let is_blank = |column: usize| {
            !source.is_typed()
                && heading.names[column].is_empty()
                && heading.sample.iter().all(|row| row.get(column).is_none_or(String::is_empty))
        };
        let blank: Vec<_> = (0..heading.names.len()).map(is_blank).collect();
        // pandas stores its index last.
        let index = heading.names.iter().position(|name| name.starts_with("__index_level_"));
        let Some(first) = index.or(blank.iter().position(|blank| !blank)) else {
            refuse!("{}: the table has no columns", source.name)
        };
        let labels = labels.map_or_else(|| detect(&source, first, is_value), Ok)?;
        let (rows_named, columns_named) =
            (matches!(labels, Labels::Rows | Labels::Both), matches!(labels, Labels::Columns | Labels::Both));
        if !columns_named && !source.is_typed() {
            source.first_row_is_data();
        }
        let mut values = source
            .heading
            .sample
            .iter()
            .flat_map(|row| row.iter().skip(first + usize::from(rows_named)))
            .filter(|cell| !cell.is_empty())
            .peekable();
        if source.commas_are_in_doubt()
            && values.peek().is_some()
            && values.all(|cell| {
                cell.rsplit_once(',')
                    .is_some_and(|(_, second)| second.trim_start_matches([' ', '-']).len() == 1)
            })
        {
            refuse!(
                "{}: cells such as \"3,1\" could be two players' payoffs; keep only the row player's, or set --decimal comma",
                source.name
            );
        }
        let is_total = |name: &str| ["total", "sum", "average"].contains(&&*folded(name));
        let names = &source.heading.names;
        let want = |column: usize| match () {
            () if column == first && rows_named => Want::Key,
            () if blank.get(column) == Some(&true)
                || column + 1 == names.len() && is_total(&names[column]) =>
            {
                Want::Skip
            }
            () => Want::Number,
        };
        let wants: Vec<_> = (0..names.len()).map(want).collect();
        let columns: Vec<_> = (0..wants.len()).filter(|&column| wants[column] == Want::Number).collect();
        let mut table = source.read(wants, monitor)?;
        if let Some(last) = table.columns.last().filter(|last| last.slot.is_none() && is_total(&last.name)) {
            table.remarks.push(format!("column {} holds totals, and was left out", quoted(&last.name)));
        }
        if let Some(last) =
            table.rows.checked_sub(1).filter(|&last| rows_named && is_total(&table.keys(first).get(last)))
        {
            table.remark(last, "a row of totals");
            table.retain(|row| row < last);
        }
        columns
            .iter()
            .try_for_each(|&column| table.check_numbers(column, ", or set --labels if it is a label"))?;
        Ok(Self {
            row_labels: rows_named
                .then(|| (0..table.rows).map(|row| table.keys(first).get(row).into_owned()).collect()),
            column_labels: columns_named
                .then(|| columns.iter().map(|&column| table.columns[column].name.clone()).collect()),
            columns,
            table,
        })
    }

    /// The place of an entry of the matrix.
    pub fn cell(&self, at: usize) -> String {
        self.table.cell(at / self.columns.len(), self.columns[at % self.columns.len()])
    }
}
