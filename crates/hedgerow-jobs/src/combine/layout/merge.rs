//! Makes one record of the rows that have the same keys.

use super::records::{Record, Records, agree};
use crate::Result;
use crate::combine::schema::key_hint::key_hint;
use crate::combine::schema::roles::Roles;
use crate::error::refuse;
use crate::table::{Groups, Row, Table, may_unpack};
use crate::text::{grouped, listed, quoted};

/// Merges the rows that have the same keys. Also returns an empty matrix for `experts`.
pub(super) fn merge(
    records: Records,
    table: &Table,
    roles: &Roles,
    experts: usize,
) -> Result<(Records, Vec<f64>)> {
    if records.times.values.len() < records.count {
        refuse!(
            "{}: rows are matched by their time, and there is no time column; name it with --time",
            table.name()
        );
    }
    let (series, times) = (|row| records.series.get(row).copied().unwrap_or(0), &records.times.values);
    let Groups { of_row, first_rows } = if !records.events.is_empty() {
        let key =
            |record: Record| (series(record.index()), records.identity(record), records.level_key(record));
        Groups::of(records.all().map(key))
    } else if records.cutoffs.is_empty() && records.levels.is_empty() {
        Groups::of((0..records.count).map(|row| (series(row), times[row])))
    } else {
        let more = |row| {
            (records.cutoffs.get(row).copied(), records.levels.get(row).map(|level: &f64| level.to_bits()))
        };
        Groups::of((0..records.count).map(|row| (series(row), times[row], more(row))))
    };
    let mut outcomes = vec![f64::NAN; first_rows.len()];
    for (row, (&record, &outcome)) in of_row.iter().zip(&records.outcomes).enumerate() {
        if !agree(&mut outcomes[record as usize], outcome) {
            let other = (0..row)
                .find(|&other| of_row[other] == record && !records.outcomes[other].is_nan())
                .unwrap_or(row);
            refuse!(
                "{}: the outcomes {} and {outcome} disagree; {}",
                table.places(Row(other), Row(row)),
                records.outcomes[other],
                key_hint(table, roles, (Row(other), Row(row)), "make them the same")
            );
        }
    }
    let values = matrix(table, first_rows.len(), experts)?;
    Ok((Records { outcomes, of_row, ..records.select(first_rows.iter().copied().map(Record)) }, values))
}

/// A NaN that no parser makes, for cells that no row has filled.
pub(super) const UNFILLED: f64 = f64::from_bits(f64::NAN.to_bits() + 1);

pub(super) fn matrix(table: &Table, rows: usize, width: usize) -> Result<Vec<f64>> {
    if !may_unpack((table.entry_count() * table.stride) as u64, (rows * width) as u64) {
        refuse!(
            "{}: {} rounds by {} experts would be almost all gaps, which is past the limit; check which column names the model",
            table.name(),
            grouped(rows),
            grouped(width)
        );
    }
    Ok(vec![UNFILLED; rows * width])
}

/// The error for two rows with the same keys.
pub(crate) fn repeated(table: &Table, roles: &Roles, first: Row, second: Row) -> crate::Error {
    let time = roles.time.map(|column| quoted(&table.keys(column).get(first.0))).unwrap_or_default();
    let same = match () {
        () if roles.class.is_some() => "the same class and ",
        () if !roles.event.is_empty() => "the same event and ",
        () if !roles.by.is_empty() => "the same series and ",
        () => "",
    };
    let same = if roles.time.is_some() { format!("{same}the time {time}") } else { "the same keys".into() };
    crate::Error::Input(format!(
        "{}: both have {same}; {}",
        table.places(first, second),
        key_hint(table, roles, (first, second), "delete one")
    ))
}

/// Where rows were merged, `--keep` keeps the columns on which a round's rows agree, and names the others.
pub(crate) fn choose_kept(table: &mut Table, roles: &mut Roles, records: &Records) {
    let each = records.endings.len().max(1);
    let varies = |column: usize| {
        let groups = table.groups(column).of_row;
        let first = |record: u32| records.rows.get(record as usize * each).map(|&row| groups[row as usize]);
        groups.is_empty()
            || records
                .of_row
                .iter()
                .zip(&groups)
                .any(|(&record, &own)| first(record).is_some_and(|first| first != own))
    };
    let (lost, kept): (Vec<_>, Vec<_>) = roles
        .unused
        .iter()
        .map(|own| own.0)
        .partition(|&column| !table.columns[column].model.is_empty() || varies(column));
    let names = listed(lost.into_iter().map(|column| &table.columns[column].name));
    table.remarks.extend(
        (!names.is_empty())
            .then(|| format!("--keep leaves out {names}, which differs among the rows of one round")),
    );
    roles.kept = kept;
}
