//! A table that is a matrix, with or without labels on its rows and columns.

mod detect;

pub use detect::Labels;

use crate::Result;
use crate::error::refuse;
use crate::schema::totals::{ROUNDING, end_in_totals, says_total, suggests_total};
use crate::table::{Row, Source, Table, Want};
use crate::text::quoted;
use detect::detect;
use hedgerow::Monitor;

pub(crate) struct Labelled {
    pub table: Table,
    /// The table's columns that hold values. They fill its matrix.
    pub columns: Vec<usize>,
    pub row_labels: Option<Vec<String>>,
    pub column_labels: Option<Vec<String>>,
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
        let index = heading
            .indexes
            .first()
            .copied()
            .or_else(|| heading.names.iter().position(|name| name.starts_with("__index_level_")));
        let Some(first) = index.or(blank.iter().position(|blank| !blank)) else {
            refuse!("{}: the table has no columns", source.name)
        };
        let (is_given, labels) =
            (labels.is_some(), labels.map_or_else(|| detect(&source, first, is_value), Ok)?);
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
        let names = &source.heading.names;
        let want = |column: usize| match () {
            () if column == first && rows_named => Want::Key,
            () if blank.get(column) == Some(&true) => Want::Skip,
            () => Want::Number,
        };
        let wants: Vec<_> = (0..names.len()).map(want).collect();
        let mut columns: Vec<_> = (0..wants.len()).filter(|&column| wants[column] == Want::Number).collect();
        let guessed_header =
            !is_given && !source.is_typed() && labels == Labels::Columns && names[first] == "0";
        let mut table = source.read(wants, monitor)?;
        if guessed_header && is_value(2.0) {
            table.remarks.push(
                "the first row counts from 0, and was taken as labels; if it holds values, set --labels none"
                    .into(),
            );
        }
        let judge = Totals { is_value, is_given };
        if let Some(last) = table.rows.checked_sub(1).filter(|&last| rows_named && last > 0) {
            let lines =
                || (0..table.stride).map(|slot| table.numbers[slot..].iter().step_by(table.stride).copied());
            if judge.is_total(&table.keys(first).get(last), lines, || table.place(Row(last)))? {
                table.remark(last, "a row of totals");
                table.retain(|row| row < last);
            }
        }
        if let [_, .., last] = columns[..] {
            let (name, lines) =
                (&table.columns[last].name, || (0..table.rows).map(|row| table.row(row).iter().copied()));
            if judge.is_total(name, lines, || format!("{}, column {}", table.name(), last + 1))? {
                table.remarks.push(format!("column {} holds totals, and was left out", quoted(name)));
                table.drop_last_numbers(last);
                columns.pop();
            }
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
        self.table.cell(Row(at / self.columns.len()), self.columns[at % self.columns.len()])
    }
}

/// Tells whether a matrix's last row or column holds totals.
struct Totals {
    is_value: fn(f64) -> bool,
    /// Whether the user said which sides have labels.
    is_given: bool,
}

impl Totals {
    /// Each of `lines` ends in one of the values in question.
    fn is_total<Lines: Iterator<Item = Line>, Line: DoubleEndedIterator<Item = f64>>(
        &self,
        label: &str,
        lines: impl Fn() -> Lines,
        place: impl Fn() -> String,
    ) -> Result<bool> {
        if !suggests_total(label) {
            return Ok(false);
        }
        // Where values are labels, a line of them is a hypothesis or a point, whatever it adds up to.
        if !(self.is_value)(0.5) {
            let foreign = |value: f64| !value.is_nan() && !(self.is_value)(value);
            return Ok(lines().filter_map(|mut line| line.next_back()).any(foreign));
        }
        let adds_up = end_in_totals(lines(), ROUNDING);
        if !adds_up && says_total(label) && !self.is_given {
            refuse!(
                "{}: {} is not the sum or the mean of the others; delete it or, if it is a strategy, set --labels",
                place(),
                quoted(label)
            );
        }
        Ok(adds_up)
    }
}
