//! A forecast hub in the hubverse layout.

mod config;
pub(super) mod submissions;
mod target_data;

pub(crate) use config::Config;
pub(crate) use target_data::{name_targets, target_data};

use super::files;
use crate::Result;
use crate::combine::options::ColumnOptions;
use crate::combine::schema::vocabulary::{HORIZONS, HUB, HUB_TIMES, MODELS, ORIGINS};
use crate::error::refuse;
use crate::names::candidates;
use crate::schema::timeline::holds_dates;
use crate::schema::vocabulary::is_unnamed;
use crate::table::{Input, Keys, ReadOptions, Table, Text, Want, spell_instant};
use crate::text::folded;
use crate::time::calendar::shifted;
use crate::time::parse_date;
use hedgerow::Monitor;

const UNITS: [&str; 3] = ["day", "week", "month"];

impl Config {
    pub fn outcomes(&self, classes: bool) -> Vec<Input> {
        self.root.as_ref().map(|root| target_data(&root.join("target-data"), classes)).unwrap_or_default()
    }
}

/// Fills in the options that the user left open, from the hub's configuration and else from its columns.
pub(super) fn name_columns(
    table: &mut Table,
    config: &Config,
    columns: &mut ColumnOptions,
    outcomes: &[Input],
) -> Result<()> {
    let names: Vec<_> = table.columns.iter().map(|column| column.name.clone()).collect();
    let is_task = |&column: &usize| {
        let name = folded(&names[column]);
        let is_added =
            name == "round_id" || is_unnamed(&name) || MODELS.contains(&&*name) || HUB.contains(&&*name);
        config.is_task_id(&names[column]).unwrap_or(!is_added)
            && table.columns[column].keys.is_some()
            && table.columns[column].slot.is_none()
    };
    let named = [
        &columns.ignore[..],
        &columns.event,
        columns.model.as_slice(),
        columns.class.as_slice(),
        columns.quantile.as_slice(),
    ];
    let named = candidates(&named.concat());
    let mut tasks: Vec<_> =
        (0..names.len()).filter(is_task).filter(|&column| !named.contains(&folded(&names[column]))).collect();
    let mut dated: Vec<_> = tasks.iter().copied().filter(|&column| holds_dates(table, column)).collect();
    // Of two dates, the one that is forecast reaches further.
    dated.sort_by_cached_key(|&column| {
        table.keys(column).as_text().entries().filter_map(|cell| Some(parse_date(cell).ok()?.0)).max()
    });
    let origins: Vec<_> =
        columns.cutoff.as_deref().into_iter().chain(config.origin()).chain(ORIGINS).collect();
    let times: Vec<_> = columns.time.iter().map(String::as_str).chain(HUB_TIMES).collect();
    let (time, horizon) = (table.find_any(&times)?, table.find_any(&HORIZONS)?);
    let origin = table.find_any(&origins)?.or(dated.iter().copied().find(|&column| Some(column) != time));
    let mut time = time.or(dated.last().copied().filter(|&column| Some(column) != origin));
    tasks.retain(|column| ![time, origin, horizon].contains(&Some(*column)) && !dated.contains(column));
    if let (None, Some(origin), Some(horizon)) = (time, origin, horizon) {
        time = Some(add_times(table, (origin, horizon), config, outcomes)?);
    }
    let name = |column: usize| table.columns[column].name.clone();
    columns.cutoff = columns.cutoff.take().or(origin.map(name));
    if columns.time.is_empty() {
        columns.time.extend(time.map(name));
    }
    if columns.by.is_empty() {
        columns.by.extend(tasks.into_iter().map(name));
    }
    if let Some(column) = table.find_any(&MODELS)?.filter(|&column| table.columns[column].keys.is_some()) {
        let models = table
            .keys(column)
            .groups()
            .first_rows
            .into_iter()
            .map(|row| table.keys(column).get(row as usize).into_owned());
        columns.given.baselines = models.filter(|model| config.is_ensemble(model)).collect();
    }
    columns.given.layout = Some("hubverse");
    Ok(())
}

/// Adds the time that each row is for: its origin, and as many units as its horizon.
fn add_times(
    table: &mut Table,
    (origin, horizon): (usize, usize),
    config: &Config,
    outcomes: &[Input],
) -> Result<usize> {
    let target = table.find("target")?;
    let groups = table.groups_by([origin, horizon].into_iter().chain(target));
    let cell = |column: usize, row: u32| table.keys(column).get(row as usize);
    let time = |row: u32, unit: &str| {
        let steps = cell(horizon, row).trim_end_matches(".0").parse::<i64>().ok()?;
        let span = format!("1 {unit}").parse::<jiff::Span>().ok()?.checked_mul(steps).ok()?;
        shifted(parse_date(&cell(origin, row)).ok()?.0, span)
    };
    let declared = |row: u32| config.time_unit(&target.map(|column| cell(column, row)).unwrap_or_default());
    let mut fallback = None;
    if groups.first_rows.iter().all(|&row| declared(row).is_none()) {
        // With no word from the hub, the unit is the one that lands on the most outcomes.
        let dates = dates_in(outcomes);
        let hits = |unit: &str| {
            groups
                .first_rows
                .iter()
                .filter(|&&row| time(row, unit).is_some_and(|time| dates.contains(&time)))
                .count()
        };
        fallback = UNITS.into_iter().rev().filter(|unit| hits(unit) > 0).max_by_key(|unit| hits(unit));
        if fallback.is_none() {
            refuse!(
                "{}: the forecasts have an origin and a horizon, and nothing says what a horizon counts; give the hub's \
                 hub-config/tasks.json a time_unit, or add the column target_end_date",
                table.name()
            );
        }
    }
    let spelled = |&row: &u32| {
        declared(row)
            .or(fallback)
            .and_then(|unit| time(row, unit))
            .map(|time| spell_instant(time, false))
            .unwrap_or_default()
    };
    let mut text = Text::from_cells(groups.first_rows.iter().map(spelled));
    text.codes = groups.of_row;
    Ok(table.add_derived(HUB_TIMES[0], Keys::Text(text)))
}

/// Every date in some tables.
fn dates_in(inputs: &[Input]) -> foldhash::HashSet<i64> {
    let read = files::read(inputs, &ReadOptions::default(), &Monitor::default(), |source| {
        (vec![Want::Guess; source.heading.names.len()], ())
    });
    let mut dates = foldhash::HashSet::default();
    for (table, ()) in read.into_iter().flat_map(|own| own.0).flat_map(|file| file.read) {
        for column in (0..table.columns.len())
            .filter(|&column| holds_dates(&table, column) && table.columns[column].name != "as_of")
        {
            dates.extend(
                table.keys(column).as_text().entries().filter_map(|cell| Some(parse_date(cell).ok()?.0)),
            );
        }
    }
    dates
}
