//! Several wide tables.

use super::merge::{merge, repeated};
use super::records::{Records, agree};
use crate::Result;
use crate::combine::schema::roles::Roles;
use crate::error::refuse;
use crate::table::{Row, Table};
use crate::text::quoted;

/// Files may bring other rows, other experts, or both. `forecasts` are the columns of the records' experts.
pub(crate) fn join(records: Records, table: &Table, roles: &Roles, forecasts: &[usize]) -> Result<Records> {
    let stride = forecasts.len();
    let (records, mut values) = merge(records, table, roles, stride)?;
    let mut latest = vec![u32::MAX; records.count];
    for (row, &record) in records.of_row.iter().enumerate() {
        let other = std::mem::replace(&mut latest[record as usize], row as u32) as usize;
        if other < row && table.file_of(other) == table.file_of(row) {
            return Err(repeated(table, roles, Row(other), Row(row)));
        }
    }
    for (expert, &column) in forecasts.iter().enumerate() {
        for (row, slot) in table.spans(column).flat_map(|(rows, slot)| rows.map(move |row| (row, slot))) {
            let record = records.of_row[row];
            if !agree(&mut values[record as usize * stride + expert], table.row(row)[slot]) {
                let other = (0..row)
                    .find(|&other| records.of_row[other] == record && !table.number(other, column).is_nan());
                let name = quoted(&table.columns[column].name);
                refuse!(
                    "{}: {name} has two forecasts for the same series and time; rename one column or, if each \
                     file is a model, set --value {name}",
                    table.places(Row(other.unwrap_or(row)), Row(row))
                );
            }
        }
    }
    Ok(Records { columns: (0..stride).collect(), own_values: Some((values, stride)), ..records })
}
