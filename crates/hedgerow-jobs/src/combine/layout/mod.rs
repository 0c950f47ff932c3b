//! Brings each layout of the input to one form, [`Records`]. A plain wide table needs no file of its own.

mod baselines;
pub(super) mod events;
pub(super) mod files;
pub(super) mod hub;
pub(super) mod leads;
pub(super) mod library;
pub(super) mod long;
pub(super) mod merge;
mod quantile_columns;
pub(super) mod read;
pub(super) mod records;
mod several_files;
mod submissions;

use super::options::ColumnOptions;
use super::schema::quantile_names::Part;
use super::schema::roles::Roles;
use crate::Result;
use crate::error::refuse;
use crate::table::Table;
use crate::text::quoted;
use records::Records;

/// Gives keyed records their experts and values.
pub(super) fn records(
    mut records: Records,
    table: &Table,
    roles: &Roles,
    options: &ColumnOptions,
    continued: bool,
) -> Result<Records> {
    if roles.class.is_some() || options.class.is_some() || !roles.event.is_empty() {
        events::read(&mut records, table, roles, options)?;
    }
    let parts: Vec<Part> = if let Some((model, _)) = roles.long {
        records = long::pivot(
            records,
            table,
            roles,
            &long::Models::of(table, model, options, continued)?,
            continued,
        )?;
        let of_model = |model: &String| {
            roles.parts.iter().map(|part| Part { model: model.clone(), ..part.clone() }).collect::<Vec<_>>()
        };
        records.experts.iter().flat_map(of_model).collect()
    } else {
        let mut sorted: Vec<_> = roles.parts.iter().zip(roles.forecasts.iter().copied()).collect();
        sorted.sort_by_key(|(part, _)| (&part.model, part.level.to_bits()));
        if let Some(pair) =
            sorted.windows(2).find(|pair| pair[0].0.model == pair[1].0.model && pair[1].0.level == 0.0)
        {
            refuse!(
                "{}: columns {} and {} are both named {}; rename one, or leave it out with --ignore",
                table.name(),
                pair[0].1 + 1,
                pair[1].1 + 1,
                quoted(&pair[0].0.model)
            );
        }
        let (parts, forecasts): (Vec<_>, Vec<_>) =
            sorted.into_iter().map(|(part, column)| (part.clone(), column)).unzip();
        records.experts = parts.iter().map(|part| part.model.clone()).collect();
        records.columns = forecasts.iter().filter_map(|&column| table.columns[column].slot).collect();
        if table.files.len() > 1 {
            records = several_files::join(records, table, roles, &forecasts)?;
        }
        parts
    };
    if parts.iter().any(|part| part.level != 0.0) {
        if let Some(level) = roles.level {
            refuse!(
                "{}: the table has both interval columns and the level column {}; keep one kind",
                table.name(),
                quoted(&table.columns[level].name)
            );
        }
        records = quantile_columns::split(records, table, &parts)?;
    }
    baselines::set_apart(&mut records, table, options, continued)?;
    Ok(records)
}
