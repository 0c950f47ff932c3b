//! A long table: a row for each model.

use super::merge::{UNFILLED, key_hint, merge};
use super::records::Records;
use crate::Result;
use crate::combine::options::ColumnOptions;
use crate::combine::schema::roles::Roles;
use crate::error::refuse;
use crate::names::{Lookup, split_list};
use crate::table::{Groups, Row, Table};
use crate::text::{listed, quoted};

pub(super) fn pivot(
    records: Records,
    table: &Table,
    roles: &Roles,
    models: &Models,
    value: usize,
) -> Result<Records> {
    let stride = models.names.len();
    let (records, of_row, mut values) = merge(records, table, roles, stride)?;
    for (row, ((&record, &model), value)) in
        of_row.iter().zip(&models.of_row).zip(table.values(value)).enumerate()
    {
        let Some(expert) = models.experts[model as usize] else { continue };
        let cell = &mut values[record as usize * stride + expert];
        if cell.to_bits() != UNFILLED.to_bits() {
            let other = (0..row)
                .find(|&other| (of_row[other], models.of_row[other]) == (record, model))
                .unwrap_or(row);
            let name = quoted(&models.names[expert]);
            refuse!(
                "{}: {name} forecasts the same series and time twice; delete one row{}",
                table.places(Row(other), Row(row)),
                key_hint(table, roles)
            );
        }
        *cell = if value.is_nan() { f64::NAN } else { value };
    }
    Ok(Records {
        experts: models.names.clone(),
        columns: (0..stride).collect(),
        own_values: Some((values, stride)),
        ..records
    })
}

/// The models of a long table.
pub(super) struct Models {
    of_row: Vec<u32>,
    /// For each model, its expert, unless it is left out.
    experts: Vec<Option<usize>>,
    names: Vec<String>,
}

impl Models {
    pub fn of(table: &Table, column: usize, options: &ColumnOptions, continued: bool) -> Result<Self> {
        let Groups { of_row, first_rows } = table.keys(column).groups();
        let all: Vec<_> =
            first_rows.iter().map(|&row| table.keys(column).get(row as usize).into_owned()).collect();
        if let Some(unnamed) = all.iter().position(String::is_empty) {
            refuse!(
                "{}: the row names no model; fill it in",
                table.cell(Row(first_rows[unnamed] as usize), column)
            );
        }
        let lookup = Lookup::new(&all);
        let mut used: Vec<_> =
            all.iter().map(|name| options.experts.is_empty() && name != "combined").collect();
        for (option, list, wanted) in
            [("--experts", &options.experts, true), ("--ignore", &options.ignore, false)]
        {
            for name in split_list(list, &lookup) {
                match lookup.find(&name) {
                    Some(model) => used[model] = wanted,
                    None if continued || !wanted && table.find(&name)?.is_some() => {}
                    None => refuse!(
                        "{}: there is no model {}; set {option} to some of {}",
                        table.name(),
                        quoted(&name),
                        listed(&all)
                    ),
                }
            }
        }
        let mut names: Vec<_> =
            all.iter().zip(&used).filter(|(_, used)| **used).map(|(name, _)| name.clone()).collect();
        names.sort_unstable();
        Ok(Self { of_row, experts: all.iter().map(|name| names.binary_search(name).ok()).collect(), names })
    }
}
