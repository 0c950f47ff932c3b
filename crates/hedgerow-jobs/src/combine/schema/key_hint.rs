//! What to do about two rows with the same keys: the data shows which column tells them apart, and what it is.

use super::delay_clues::{Sample, WITH_UNIT};
use super::roles::Roles;
use super::vocabulary::says_horizon;
use crate::schema::timeline::holds_dates;
use crate::table::{Groups, Row, Table};
use crate::text::{folded, quoted};
use crate::time::{self, Dates};

/// The fewest columns with no role that give each row keys of its own, trying those with few values first.
fn missing_keys(table: &Table, roles: &Roles) -> Option<Vec<usize>> {
    // Where files share their keys, the table has each combination about once, whatever the model.
    let model = roles.long.map(|long| long.0).filter(|_| table.parts.is_empty());
    let keys = roles.key_columns().into_iter().chain(model);
    let files =
        Groups::of((0..table.rows).map(|row| if roles.long.is_some() { 0 } else { table.file_of(row) }));
    let mut groups = files.and(table.groups_by(keys));
    let could_be_key = |&column: &usize| {
        let own = &table.columns[column];
        own.keys.is_some() || own.slot.is_some() && table.present(column).all(|value| value.fract() == 0.0)
    };
    let mut free: Vec<_> =
        roles.free().filter(could_be_key).take(50).map(|column| (column, table.groups(column))).collect();
    let is_text = |column: usize| table.is_text(column) && !table.columns[column].name.is_empty();
    free.retain(|(column, own)| is_text(*column) || 2 * own.first_rows.len() <= table.rows);
    free.sort_by_key(|(column, own)| (!holds_dates(table, *column), !is_text(*column), own.first_rows.len()));
    let mut chosen = Vec::new();
    for (column, own) in free {
        let count = groups.first_rows.len();
        groups = groups.and(own);
        chosen.extend((groups.first_rows.len() > count).then_some(column));
    }
    ((groups.first_rows.len() == table.rows || !table.parts.is_empty()) && !chosen.is_empty())
        .then_some(chosen)
}

/// The remedy, as the end of a message. `otherwise` is for rows that nothing tells apart.
pub(crate) fn key_hint(table: &Table, roles: &Roles, (first, second): (Row, Row), otherwise: &str) -> String {
    let name = |column: usize| quoted(&table.columns[column].name);
    let Some(keys) = missing_keys(table, roles) else {
        let change = roles.time.and_then(|column| time::clock_change_hint(&table.keys(column).get(first.0)));
        let general = || {
            format!(
                "{otherwise}, or name the column that tells them apart with --by, --event, --cutoff or --model"
            )
        };
        return change.map_or_else(general, str::to_owned);
    };
    let outcome = |row: Row| roles.targets.first().map(|&column| table.number(row.0, column));
    let is_shared = outcome(first).is_some() && outcome(first) == outcome(second);
    let (mut by, mut advice) = (Vec::new(), Vec::new());
    for column in keys {
        let own = &table.columns[column];
        let is_later = |time| {
            time::read(table, &[time, column], Dates::default())
                .is_ok_and(|both| both[1].values[second.0] > both[0].values[second.0])
        };
        let differs = table.groups(column).of_row[first.0] != table.groups(column).of_row[second.0];
        let is_number = own.keys.as_ref().is_none_or(|keys| keys.get(first.0).parse::<f64>().is_ok());
        match roles.time.filter(|_| roles.cutoff.is_none()) {
            Some(time) if holds_dates(table, column) && is_later(time) => {
                advice.push(format!("--time {} --cutoff {}", name(column), name(time)))
            }
            Some(_) if holds_dates(table, column) => advice.push(format!("--cutoff {}", name(column))),
            Some(_) if says_horizon(&folded(&own.name)) || is_number && is_shared && differs => {
                let series = table.groups_by(roles.series_columns()).of_row;
                let times = time::read(table, roles.time.as_slice(), Dates::default()).unwrap_or_default();
                if times
                    .first()
                    .is_some_and(|times| Sample::new(table, &series, times, &[]).may_count_days(column))
                {
                    return format!("column {} tells them apart; {WITH_UNIT}", name(column));
                }
                advice.push(format!("--horizon {}", name(column)))
            }
            _ if is_shared && differs && roles.forecasts.len() == 1 && roles.long.is_none() => {
                advice.push(format!("--model {}", name(column)))
            }
            _ => by.push(column),
        }
    }
    if by.is_empty() {
        return format!("set {}, which tells them apart", advice.join(" "));
    }
    let names: Vec<_> = roles.series_columns().chain(by).map(|column| &*table.columns[column].name).collect();
    let names = names.join(",");
    let is_plain = names.chars().all(|letter| letter.is_alphanumeric() || "_,.".contains(letter));
    advice.insert(0, format!("--by {}", if is_plain { names } else { quoted(&names) }));
    format!(
        "set {}, which tells them apart, or name it with --event if the rows share a learner",
        advice.join(" ")
    )
}
