//! Brings each layout of the input to one form, [`Records`]. A plain wide table needs no file of its own.

pub(super) mod events;
pub(super) mod files;
pub(super) mod hub;
mod interval_columns;
mod long;
pub(super) mod merge;
pub(super) mod records;
mod several_files;

use super::options::ColumnOptions;
use super::schema::roles::Roles;
use super::schema::vocabulary::interval_end;
use crate::Result;
use crate::error::refuse;
use crate::table::Table;
use crate::text::quoted;
use crate::time::Dates;
use records::Records;

pub(super) fn records(
    table: &Table,
    roles: &Roles,
    options: &ColumnOptions,
    dates: Dates,
    continued: bool,
) -> Result<Records> {
    let mut records = Records::keyed(table, roles, dates)?;
    if roles.class.is_some() || options.class.is_some() || !roles.event.is_empty() {
        events::read(&mut records, table, roles, options)?;
    }
    if let Some((model, value)) = roles.long {
        return long::pivot(
            records,
            table,
            roles,
            &long::Models::of(table, model, options, continued)?,
            value,
        );
    }
    let mut forecasts = roles.forecasts.clone();
    let name = |column: usize| &table.columns[column].name;
    forecasts.sort_by_key(|&column| name(column));
    if let Some(pair) = forecasts.windows(2).find(|pair| name(pair[0]) == name(pair[1])) {
        table.find(name(pair[0]))?;
    }
    records.experts = forecasts.iter().map(|&column| name(column).clone()).collect();
    records.columns = forecasts.iter().filter_map(|&column| table.columns[column].slot).collect();
    if table.files.len() > 1 {
        records = several_files::join(records, table, roles)?;
    }
    if records.experts.iter().any(|name| interval_end(name).is_some()) {
        if let Some(level) = roles.level {
            refuse!(
                "{}: the table has both interval columns and the level column {}; keep one kind",
                table.name(),
                quoted(name(level))
            );
        }
        records = interval_columns::split(records, table)?;
    }
    Ok(records)
}
