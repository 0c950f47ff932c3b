//! Numbers for events and classes. They come from the keys' text alone, so every table and run gives the same.

use super::records::{Record, Records};
use crate::Result;
use crate::combine::options::ColumnOptions;
use crate::combine::schema::roles::Roles;
use crate::error::refuse;
use crate::names::Lookup;
use crate::table::{Groups, Row, Table, is_missing};
use crate::text::{listed, quoted};
use hedgerow::combine::Event;
use twox_hash::XxHash3_64;

/// A column with gaps turns the class 1 into 1.0.
fn plain(class: &str) -> &str {
    class.strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok()).unwrap_or(class)
}

fn class_number(class: &str) -> u64 {
    (XxHash3_64::oneshot(plain(class).as_bytes()) >> 12) + 1
}

/// The classes that the forecasts name, or that earlier runs did.
#[derive(Default)]
pub(crate) struct Classes(pub Vec<String>);

impl Classes {
    pub fn of(table: &Table, roles: &Roles, options: &ColumnOptions) -> Self {
        let keys = roles.class.map(|column| table.keys(column));
        let name = |row: u32| keys.map(|keys| plain(&keys.get(row as usize)).to_owned());
        let names = keys.iter().flat_map(|keys| keys.groups().first_rows).filter_map(name);
        let mut seen = foldhash::HashSet::default();
        Self(
            options
                .given
                .classes
                .iter()
                .cloned()
                .chain(names)
                .filter(|name| seen.insert(name.clone()))
                .collect(),
        )
    }

    /// The class that each cell of a column names; `None` where it is empty.
    pub fn named_in(&self, table: &Table, column: usize) -> Result<Vec<Option<u64>>> {
        let lookup = Lookup::new(&self.0);
        let read = |text: &str| match lookup.find(plain(text)) {
            Some(at) => Some(Some(class_number(&self.0[at]))),
            None if is_missing(text) => Some(None),
            None => self.0.is_empty().then(|| Some(class_number(text))),
        };
        let classes = table.keys(column).map(read);
        if let Some(row) = classes.iter().position(Option::is_none) {
            refuse!(
                "{}: {} is none of the classes {}; write the class that came true, or 1 for it and 0 for the others",
                table.cell(Row(row), column),
                quoted(&table.keys(column).get(row)),
                listed(&self.0)
            );
        }
        Ok(classes.into_iter().flatten().collect())
    }
}

/// Each cell as 1, 0 or NaN; `None` if some cell is something else.
pub(crate) fn indicators(table: &Table, column: usize) -> Option<Vec<f64>> {
    let read = |text: &str| match plain(text) {
        _ if is_missing(text) => Some(f64::NAN),
        text if text == "1" || text.eq_ignore_ascii_case("true") => Some(1.0),
        text if text == "0" || text.eq_ignore_ascii_case("false") => Some(0.0),
        _ => None,
    };
    table.keys(column).map(read).into_iter().collect()
}

/// Gives each row its event and class. With classes, its outcome becomes 1 or 0.
pub(super) fn read(
    records: &mut Records,
    table: &Table,
    roles: &Roles,
    options: &ColumnOptions,
) -> Result<()> {
    records.events = table.row_hashes(&roles.event_columns()).into_iter().map(|event| [event, 0]).collect();
    if roles.time.is_none() {
        let keys = records.events.iter().map(|event| event[0]);
        records.times.values = Groups::of(keys).of_row.into_iter().map(i64::from).collect();
    }
    if let Some(column) = roles.class {
        let numbers = table.keys(column).map(|class| (!class.is_empty()).then(|| class_number(class)));
        for (row, (event, class)) in records.events.iter_mut().zip(numbers).enumerate() {
            let Some(class) = class else {
                refuse!("{}: the row names no class; fill it in", table.cell(Row(row), column));
            };
            event[1] = class;
        }
    }
    let classes = roles.class.is_some() || options.class.is_some();
    let Some(&target) = roles.targets.first().filter(|_| classes) else { return Ok(()) };
    let names = Classes::of(table, roles, options).named_in(table, target);
    let could_be_names =
        |values: &[f64]| names.is_ok() && (roles.class.is_none() || repeats(records, values));
    if let Some(values) = indicators(table, target).filter(|values| !could_be_names(values)) {
        records.outcomes = values;
        return Ok(());
    }
    records.outcomes_are_names = true;
    // One row of an event may name the class for all.
    let (names, groups) = (names?, Groups::of(records.all().map(|record| event_of(records, record))));
    let mut named = vec![None; groups.first_rows.len()];
    groups
        .of_row
        .iter()
        .zip(&names)
        .for_each(|(&group, &name)| named[group as usize] = named[group as usize].or(name));
    let names = names.into_iter().zip(groups.of_row).map(|(name, group)| name.or(named[group as usize]));
    for ((outcome, event), name) in records.outcomes.iter_mut().zip(&mut records.events).zip(names) {
        event[1] = if roles.class.is_some() { event[1] } else { name.unwrap_or(1) };
        *outcome = name.map_or(f64::NAN, |name| f64::from(name == event[1]));
    }
    Ok(())
}

fn event_of(records: &Records, record: Record) -> (Option<u32>, Option<i64>, i64, u64) {
    let (cutoff, time, [event, _]) = records.identity(record);
    (records.series.get(record.index()).copied(), cutoff, time, event)
}

/// Where the classes are called 0 and 1, the outcome is a name if an event's classes repeat it, and never differ.
fn repeats(records: &Records, values: &[f64]) -> bool {
    let (mut first, mut repeated) = (foldhash::HashMap::<_, (Event, f64)>::default(), false);
    for (row, (&event, &value)) in
        records.events.iter().zip(values).enumerate().filter(|(_, own)| !own.1.is_nan())
    {
        let other = first.entry(event_of(records, Record::at(row))).or_insert((event, value));
        if other.1 != value {
            return false;
        }
        repeated |= other.0 != event;
    }
    repeated
}
