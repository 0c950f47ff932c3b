//! Leaves out the files that a hub would have rejected, so that one team cannot stop the others.

use super::config::Config;
use crate::combine::layout::files::MODEL_FROM_PATH;
use crate::combine::schema::vocabulary::{HUB, HUB_TIMES, MODELS, ORIGINS};
use crate::table::{Groups, Row, Table, is_missing};
use crate::text::{counted, folded, quoted};
use crate::time::parse_date;
use crate::{Error, Result};
use foldhash::HashMap;
use rayon::prelude::*;

/// The columns that identify a file's rows.
fn keys(table: &Table) -> Vec<usize> {
    let is_key =
        |&column: &usize| table.columns[column].keys.is_some() && table.columns[column].slot.is_none();
    (0..table.columns.len()).filter(is_key).collect()
}

/// Facts about a file's columns, each with what is wrong with a file of which it is not true.
fn traits(table: &Table) -> Vec<String> {
    let mut traits = Vec::new();
    for column in keys(table) {
        let (name, text) = (folded(&table.columns[column].name), table.keys(column).as_text());
        let filled = || text.entries().filter(|cell| !is_missing(cell));
        if name != "round_id" && !MODELS.contains(&&*name) {
            traits.push(format!("it lacks column {}", quoted(&name)));
        }
        if name != HUB[1] && filled().all(|cell| cell.parse::<f64>().is_err() && parse_date(cell).is_ok()) {
            traits.push(format!("column {} holds what is no date such as 2024-12-31", quoted(&name)));
        }
        if ORIGINS.contains(&&*name) && filled().count() == text.entries().len() {
            traits.push(format!("column {} has an empty cell", quoted(&name)));
        }
    }
    traits
}

fn check_values(table: &mut Table) -> Result<()> {
    let [kind, id, value] = HUB.map(|name| table.find(name).ok().flatten());
    let Some(((kind, id), value)) = kind.zip(id).zip(value) else {
        return Err(Error::Input(format!(
            "{}: it lacks one of the columns {}",
            table.name(),
            HUB.join(", ")
        )));
    };
    table.forgive_infinities(value);
    table.check_numbers(value, "")?;
    let is_quantile = table.keys(kind).map(|kind| kind.eq_ignore_ascii_case("quantile"));
    let is_level = table.keys(id).map(|id| matches!(id.parse(), Ok(0.0..=1.0)));
    match (0..table.rows).find(|&row| is_quantile[row] && !is_level[row]) {
        Some(row) => Err(Error::Input(format!("{}: this is no quantile level", table.cell(Row(row), id)))),
        None => Ok(()),
    }
}

/// A file's rows grouped by target, origin, time and horizon; and for each group, the first three and the horizon.
fn horizons(table: &Table) -> Option<(Groups, Vec<(String, String)>)> {
    let [origin, time, horizon] =
        [&ORIGINS[..], &HUB_TIMES, &["horizon"]].map(|names| table.find_any(names).ok().flatten());
    let (keys, horizon): (Vec<_>, _) =
        ([origin?, time?].into_iter().chain(table.find("target").ok()?).collect(), horizon?);
    let groups = table.groups_by(keys.iter().copied().chain([horizon]));
    let cell = |column: usize, row: u32| {
        table.columns[column]
            .keys
            .as_ref()
            .map(|keys| keys.get(row as usize).into_owned())
            .unwrap_or_default()
    };
    let pair = |&row: &u32| {
        (
            keys.iter().map(|&column| cell(column, row)).collect(),
            cell(horizon, row).trim_end_matches(".0").to_owned(),
        )
    };
    let pairs = groups.first_rows.iter().map(pair).collect();
    Some((groups, pairs))
}

/// Checks one model's files in order: no row may have the keys of an earlier one.
fn check_repeats(files: Vec<&mut Result<Table>>) {
    let rows = files.iter().flat_map(|file| &**file).map(|table| table.rows).sum();
    let mut seen = foldhash::HashSet::with_capacity_and_hasher(rows, Default::default());
    for file in files {
        let Ok(table) = file else { continue };
        // Where a date says what a row is for, its horizon only repeats that.
        let horizon = table
            .find("horizon")
            .ok()
            .flatten()
            .filter(|_| matches!(table.find_any(&HUB_TIMES), Ok(Some(_))));
        let keys: Vec<_> = keys(table).into_iter().filter(|&column| Some(column) != horizon).collect();
        let own = table.row_hashes(&keys);
        if let Some(row) = own.iter().position(|&key| !seen.insert(key)) {
            own[..row].iter().for_each(|key| _ = seen.remove(key));
            *file =
                Err(Error::Input(format!("{}: the model has forecast this before", table.place(Row(row)))));
        }
    }
}

/// Turns each bad file into the reason. Where the hub has no rule, what most files do is the rule.
pub(crate) fn check(files: &mut [Result<Table>], config: &Config) {
    let read = |file: &mut Result<Table>| {
        if let Some(error) = file.as_mut().ok().and_then(|table| check_values(table).err()) {
            *file = Err(error);
        }
        file.as_ref().map(|table| (traits(table), horizons(table).unwrap_or_default())).unwrap_or_default()
    };
    let facts: Vec<_> = files.par_iter_mut().map(read).collect();
    let (mut held, mut votes) =
        (std::collections::BTreeMap::<&String, usize>::new(), HashMap::<_, HashMap<_, usize>>::default());
    facts.iter().flat_map(|own| &own.0).for_each(|own| *held.entry(own).or_default() += 1);
    facts
        .iter()
        .flat_map(|own| &own.1.1)
        .for_each(|(date, horizon)| *votes.entry(date).or_default().entry(horizon).or_default() += 1);
    let sound = files.iter().flatten().count();
    held.retain(|_, count| 2 * *count > sound);
    for (file, (traits, (groups, horizons))) in files.iter_mut().zip(&facts) {
        let Ok(table) = file else { continue };
        if let Some(fault) = held.keys().find(|own| !traits.contains(own)) {
            *file = Err(Error::Input(format!("{}: {fault}", table.name())));
            continue;
        }
        let is_outvoted = |(date, horizon): &(String, String)| {
            votes[date].values().any(|&count| count > 2 * votes[date][horizon])
        };
        let outvoted: Vec<_> = horizons.iter().map(is_outvoted).collect();
        let is_odd = |row: usize| outvoted[groups.of_row[row] as usize];
        if let Some(first) = (0..groups.of_row.len()).find(|&row| is_odd(row)) {
            let fault =
                format!("{}: most other files give this date another horizon", table.place(Row(first)));
            let odd = (0..table.rows).filter(|&row| is_odd(row)).count();
            if 4 * odd > table.rows {
                *file = Err(Error::Input(fault));
                continue;
            }
            table.remarks.push(format!("{fault}; left out {}", counted(odd, "such row")));
            table.retain(|row| !is_odd(row));
        }
        // A column that only this file has would make its rows series of their own.
        let is_shared = |name: &str| held.contains_key(&format!("it lacks column {}", quoted(&folded(name))));
        table.columns.retain(|own| {
            own.slot.is_some()
                || own.name == MODEL_FROM_PATH
                || is_shared(&own.name)
                || config.is_task_id(&own.name) == Some(true)
                || sound < 3
        });
    }
    let mut models = HashMap::<_, Vec<_>>::default();
    for file in files {
        let model = |table: &Table| {
            Some(table.keys(table.find_any(&MODELS).ok()?.filter(|_| table.rows > 0)?).get(0).into_owned())
        };
        models.entry(file.as_ref().ok().and_then(model)).or_default().push(file);
    }
    models.into_values().collect::<Vec<_>>().into_par_iter().for_each(check_repeats);
}
