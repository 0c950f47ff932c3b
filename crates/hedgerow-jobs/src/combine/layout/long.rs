//! A long table: a row for each model.

use super::baselines::baselines_among;
use super::merge::{UNFILLED, merge};
use super::records::{Record, Records};
use super::submissions::join_cutoffs;
use crate::Result;
use crate::combine::options::ColumnOptions;
use crate::combine::schema::key_hint::key_hint;
use crate::combine::schema::roles::Roles;
use crate::combine::schema::vocabulary::{MODELS, VALUES};
use crate::error::refuse;
use crate::names::{Lookup, split_list};
use crate::table::{Entry, Groups, Keys, Row, Table, Text};
use crate::text::{folded, listed, quoted};

/// Gives the records a column for each model and column of forecasts.
pub(super) fn pivot(
    mut records: Records,
    table: &Table,
    roles: &Roles,
    models: &Models,
    continued: bool,
) -> Result<Records> {
    let (each, experts) = (roles.forecasts.len(), models.names.len() - models.baselines);
    let stride = models.names.len() * each;
    let superseded =
        if roles.output_type.is_none() { join_cutoffs(&mut records, &models.of_unit) } else { Vec::new() };
    let place = |unit: usize| {
        models.places[models.of_unit[unit] as usize].filter(|_| superseded.get(unit) != Some(&true))
    };
    let (mut records, mut values) = merge(records, table, roles, stride)?;
    let (of_row, mut is_forecast) = (&records.of_row, vec![false; records.count]);
    let cell_of = |entry: Entry| place(entry.unit).map(|model| (of_row[entry.keyed.0] as usize, model));
    for (offset, &column) in roles.forecasts.iter().enumerate() {
        table.check_numbers_where(column, ", or leave the cell empty", |row| place(row).is_some())?;
        let filled = table.entries().try_for_each(|entry| {
            let Some((record, model)) = cell_of(entry) else { return Ok(()) };
            let (cell, value) = (&mut values[record * stride + model * each + offset], entry.number(column));
            if cell.to_bits() != UNFILLED.to_bits() {
                return Err((entry, model));
            }
            *cell = if value.is_nan() { f64::NAN } else { value };
            is_forecast[record] |= model < experts;
            Ok(())
        });
        if let Err((entry, model)) = filled {
            let other = table.entries().find(|&other| cell_of(other) == cell_of(entry)).unwrap_or(entry);
            refuse!(
                "{}: {} forecasts the same series and time twice; {}",
                other.places(entry),
                quoted(&models.names[model]),
                key_hint(table, roles, (other.keyed, entry.keyed), "delete one row")
            );
        }
    }
    // A round that only other models forecast is no round, though it may bring a state its outcome.
    let kept = records
        .all()
        .filter(|own| is_forecast[own.index()] || continued && !records.outcomes[own.index()].is_nan());
    let kept: Vec<Record> = kept.collect();
    if kept.len() < records.count {
        let mut places = vec![u32::MAX; records.count];
        for (to, from) in kept.iter().enumerate() {
            values.copy_within(from.index() * stride..(from.index() + 1) * stride, to * stride);
            places[from.index()] = to as u32;
        }
        values.truncate(kept.len() * stride);
        records.of_row.iter_mut().for_each(|record| *record = places[*record as usize]);
        records = records.select(kept.into_iter());
        records.renumber_series();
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
    /// The model of each [`Entry::unit`].
    of_unit: Vec<u32>,
    /// For each model, its place among the names, unless it is left out.
    places: Vec<Option<usize>>,
    /// The experts, and then so many baselines.
    names: Vec<String>,
    baselines: usize,
}

impl Models {
    pub fn of(table: &Table, column: usize, options: &ColumnOptions, continued: bool) -> Result<Self> {
        let labels = Text::from_cells(table.parts.iter().map(|part| &part.label));
        let keys = if table.parts.is_empty() { table.keys(column) } else { &Keys::Text(labels) };
        let Groups { of_row: of_unit, first_rows } = keys.groups();
        let mut all: Vec<_> = first_rows.iter().map(|&row| keys.get(row as usize).into_owned()).collect();
        if let Some(unnamed) = all.iter().position(String::is_empty) {
            refuse!(
                "{}: the row names no model; fill it in",
                table.cell(Row(first_rows[unnamed] as usize), column)
            );
        }
        let mut known: foldhash::HashSet<_> =
            all.iter().chain(&options.target).map(|name| folded(name)).collect();
        all.extend(options.given.models.iter().filter(|name| known.insert(folded(name))).cloned());
        let lookup = Lookup::new(&all);
        let mut used: Vec<_> =
            all.iter().map(|name| options.experts.is_empty() && name != "combined").collect();
        for (option, list, wanted) in [
            ("--experts", &options.experts, true),
            ("--ignore", &options.ignore, false),
            ("--baseline", &options.baseline, true),
        ] {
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
        let baselines: Vec<_> =
            baselines_among(&names, options).into_iter().map(|at| names[at].clone()).collect();
        names.sort_by_cached_key(|name| (baselines.contains(name), name.clone()));
        let baselines = baselines.len();
        let places: foldhash::HashMap<_, _> = names.iter().zip(0..).collect();
        Ok(Self {
            of_unit,
            places: all.iter().map(|name| places.get(name).copied()).collect(),
            names,
            baselines,
        })
    }
}

/// Where `--target` names a model of a long table, takes that model's rows out as the table of outcomes.
pub(crate) fn outcome_rows(table: &mut Table, columns: &ColumnOptions) -> Result<Option<Table>> {
    let Some(target) = columns.target.as_deref().filter(|name| matches!(table.find(name), Ok(None))) else {
        return Ok(None);
    };
    let model = table.find_any(&columns.model.as_deref().map_or(MODELS.to_vec(), |name| vec![name]))?;
    let value = table.find_any(&columns.value.as_deref().map_or(VALUES.to_vec(), |name| vec![name]))?;
    let Some((model, value)) = model.zip(value).filter(|own| table.columns[own.0].keys.is_some()) else {
        return Ok(None);
    };
    let is_outcome = table.keys(model).map(|name| folded(name) == folded(target));
    if !is_outcome.contains(&true) {
        return Ok(None);
    }
    let mut outcomes = table.clone();
    outcomes.retain(|row| is_outcome[row]);
    outcomes.columns[value].name = target.into();
    outcomes.remarks.clear();
    table.retain(|row| !is_outcome[row]);
    Ok(Some(outcomes))
}
