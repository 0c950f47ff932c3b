//! Plain experts: a table with a row for each round, its label, and each expert's 0 or 1.

use super::class::{NamedClass, label_of};
use crate::error::refuse;
use crate::schema::vocabulary::{TIMES, is_counter, is_unnamed};
use crate::table::{HeaderKind, Row, Source, Want};
use crate::text::{folded, listed};
use crate::{Input, ReadOptions, Result};
use hedgerow::Monitor;
use hedgerow::concept::Class;

/// The experts as a class whose points are the rounds, and each round's label.
pub(super) fn read(
    input: &Input,
    options: &ReadOptions,
    monitor: &Monitor,
) -> Result<(NamedClass, Vec<bool>)> {
    let source = Source::open(input, options, HeaderKind::Named)?;
    let is_key = |name: &String| is_unnamed(name) || TIMES.contains(&&*folded(name));
    let wants =
        source.heading.names.iter().map(|name| if is_key(name) { Want::Key } else { Want::Guess }).collect();
    let table = source.read(wants, monitor)?;
    let is_binary = |column: usize| table.present(column).all(|value| label_of(value).is_some());
    let is_used = |&column: &usize| {
        !is_key(&table.columns[column].name)
            && !table.is_text(column)
            && (is_binary(column) || !is_counter(&table, column))
    };
    let label = table.find_any(&["label", "y"])?;
    let experts =
        Vec::from_iter((0..table.columns.len()).filter(is_used).filter(|&column| Some(column) != label));
    let Some(label) = label.filter(|_| !experts.is_empty()) else {
        refuse!(
            "{}: with no stream, the table needs a column named label and one for each expert, and it has {}",
            table.name(),
            listed(table.columns.iter().map(|column| &column.name))
        );
    };
    for column in experts.iter().copied().chain([label]) {
        table.check_numbers(column, "")?;
        if let Some(row) = table.values(column).position(|value| label_of(value).is_none()) {
            refuse!("{}: this is not a label; use 0 and 1, or -1 and 1", table.cell(Row(row), column));
        }
    }
    let class = Class::from_fn(experts.len(), table.rows, |expert, round| {
        table.number(round, experts[expert]) == 1.0
    })?;
    let labels = table.values(label).map(|value| value == 1.0).collect();
    let mut named = NamedClass::from(class);
    named.hypotheses = experts.iter().map(|&column| table.columns[column].name.clone()).collect();
    named.warnings = table.remarks;
    Ok((named, labels))
}
