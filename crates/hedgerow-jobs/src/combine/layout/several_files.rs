//! Several wide tables.

use super::merge::{merge, repeated};
use super::records::{Records, agree};
use crate::Result;
use crate::combine::schema::roles::Roles;
use crate::error::refuse;
use crate::table::{Row, Table};
use crate::text::quoted;

/// Files may bring other rows, other experts, or both.
pub(crate) fn join(records: Records, table: &Table, roles: &Roles) -> Result<Records> {
    let stride = records.experts.len();
    let (records, of_row, mut values) = merge(records, table, roles, stride)?;
    let mut latest = vec![u32::MAX; records.count];
    for (row, &record) in of_row.iter().enumerate() {
        let other = std::mem::replace(&mut latest[record as usize], row as u32) as usize;
        if other < row && table.file_of(other) == table.file_of(row) {
            return Err(repeated(table, roles, Row(other), Row(row)));
        }
        for (expert, (cell, &slot)) in
            values[record as usize * stride..].iter_mut().zip(&records.columns).enumerate()
        {
            if !agree(cell, table.row(row)[slot]) {
                let name = quoted(&records.experts[expert]);
                refuse!(
                    "{}: {name} has two forecasts for the same series and time; rename one column or, if each \
                         file is a model, set --value {name}",
                    table.places(Row(other), Row(row))
                );
            }
        }
    }
    Ok(Records { columns: (0..stride).collect(), own_values: Some((values, stride)), ..records })
}
