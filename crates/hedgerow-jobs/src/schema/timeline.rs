//! Which rows of a table are rounds, and in what order. Totals and footnotes are not.

use crate::Result;
use crate::error::refuse;
use crate::schema::totals::{ends_in_sums, suggests_total};
use crate::schema::vocabulary::is_counter;
use crate::table::{Keys, Row, Table, is_missing};
use crate::text::{folded, listed, quoted};
use crate::time::{self, Dates};

/// Whether a column with no role holds dates, going by most of its first filled cells.
pub(crate) fn holds_dates(table: &Table, column: usize) -> bool {
    match &table.columns[column].keys {
        Some(Keys::Whole(whole)) => whole.microseconds().is_some(),
        Some(Keys::Text(text)) => {
            let vote = |cell: &str| if cell.parse::<f64>().is_err() && time::is_date(cell) { 1 } else { -1 };
            text.entries().filter(|cell| !is_missing(cell)).take(9).map(vote).sum::<i32>() > 0
        }
        None => false,
    }
}

/// The time of a table that names none: its column of dates, whatever that is called. Of several that go in step,
/// the latest is taken, and the others may turn out to be cutoffs.
pub(crate) fn find_time(table: &Table, is_free: impl Fn(usize) -> bool) -> Result<Option<usize>> {
    let mut dated: Vec<_> =
        (0..table.columns.len()).filter(|&column| is_free(column) && holds_dates(table, column)).collect();
    if dated.len() > 1 {
        let counts: Vec<_> = dated.iter().map(|&column| table.groups(column).first_rows.len()).collect();
        let in_step = table.groups_by(dated.iter().copied()).first_rows.len();
        if counts.iter().any(|&count| count > 1 && count != in_step) {
            refuse!(
                "{}: the columns {} all hold dates; set --time to the one that the forecasts are for, and --cutoff to the \
                 last time known, if one is that",
                table.name(),
                listed(dated.iter().map(|&column| &table.columns[column].name))
            );
        }
        let first = |column| time::read(table, &[column], Dates::default()).ok()?[0].values.first().copied();
        let mut ranked: Vec<_> =
            counts.into_iter().zip(&dated).map(|(count, &column)| (count, first(column), column)).collect();
        ranked.sort_unstable();
        dated = ranked.into_iter().map(|own| own.2).collect();
    }
    Ok(dated.pop())
}

/// Without a time column the file's order counts, which would leak if the dates in `column` run against it.
/// `series` has each row's series, if there are several.
pub(crate) fn check_file_order(table: &Table, column: usize, series: &[u32], dates: Dates) -> Result<()> {
    let times = if holds_dates(table, column) {
        // Where some cell is no date, the others still show the order.
        let each =
            || table.keys(column).map(|text| time::parse_date(text).map_or(time::MISSING, |own| own.0));
        time::read(table, &[column], dates).map_or_else(|_| each(), |mut times| times.remove(0).values)
    } else if !table.is_text(column) && is_counter(table, column) {
        table.values(column).map(|value| value as i64).collect()
    } else {
        return Ok(());
    };
    let (mut latest, mut first_fall, mut rises) =
        (vec![time::MISSING; series.iter().max().map_or(1, |&most| most as usize + 1)], None, false);
    for (row, &time) in times.iter().enumerate().filter(|(_, time)| **time != time::MISSING) {
        let before =
            std::mem::replace(&mut latest[series.get(row).map_or(0, |&series| series as usize)], time);
        (first_fall, rises) = (
            first_fall.or((time < before).then_some(row)),
            rises || before != time::MISSING && time > before,
        );
    }
    // Months and weeks start again each year, so they count only if they never rise.
    match first_fall
        .filter(|_| !rises || table.is_text(column) || folded(&table.columns[column].name) == "year")
    {
        Some(row) => {
            let name = quoted(&table.columns[column].name);
            refuse!(
                "{}: the rows are not in order of this column, and the table has no time; set --time {name} to order them by it",
                table.cell(Row(row), column)
            )
        }
        None => Ok(()),
    }
}

/// Drops totals and footnotes. A row with a key of its own is neither. `by` are the series columns.
pub(crate) fn drop_non_rounds(table: &mut Table, time: Option<usize>, by: &[usize]) {
    let last = table.rows.saturating_sub(1);
    let mut suspects: Vec<usize> = match time.map(|column| table.keys(column)) {
        None => (table.rows.saturating_sub(3)..table.rows).filter(|&row| row > 0).collect(),
        Some(Keys::Whole(whole)) => {
            (0..table.rows).filter(|&row| whole.values[row] == time::MISSING).collect()
        }
        Some(keys @ Keys::Text(text)) => {
            let numeric =
                |entry: &str| matches!(entry.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'9', .., b'0'..=b'9']);
            let odd = |entry: &str| !numeric(entry) && (is_missing(entry) || !time::is_time(entry));
            let odd = if text.entries().any(odd) { keys.map(odd) } else { Vec::new() };
            odd.into_iter().enumerate().filter_map(|(row, odd)| odd.then_some(row)).collect()
        }
    };
    // A spreadsheet sums a column of times as readily as any other.
    let is_summed = |column: usize| {
        let times = table.keys(column).map(|time| time.parse::<f64>().unwrap_or(f64::NAN));
        times[..last].iter().sum::<f64>() == times[last]
    };
    let sums = ends_in_sums(table)
        && by.iter().all(|&column| is_missing(&table.keys(column).get(last)))
        && match time {
            Some(column) => suspects.last() == Some(&last) || is_summed(column),
            None => table
                .words(last)
                .all(|text| is_missing(&text) || table.words(last - 1).all(|above| is_missing(&above))),
        };
    suspects.extend(Some(last).filter(|last| sums && suspects.last() != Some(last)));
    let mut dropped = Vec::new();
    for row in suspects {
        let is_total = |row| table.words(row).any(|text| suggests_total(&text));
        let labelled =
            is_total(row) && (time.is_some() || !(0..table.rows.saturating_sub(3).max(1)).any(is_total));
        let what = if labelled || row == last && sums {
            "a row of totals"
        } else if time.is_some()
            && table.parts.is_empty()
            && table.row(row).iter().all(|value| value.is_nan())
        {
            "a row with no time and no numbers"
        } else if !by.is_empty()
            && by.iter().chain(&time).all(|&column| is_missing(&table.keys(column).get(row)))
            && time.is_some()
        {
            "a row with no series and no time"
        } else {
            continue;
        };
        if dropped.len() < 10 {
            table.remark(row, what);
        }
        dropped.push(row);
    }
    if dropped.len() > 10 {
        table.remarks.push(format!("{}: so were {} more such rows", table.name(), dropped.len() - 10));
    }
    if !dropped.is_empty() {
        table.retain(|row| dropped.binary_search(&row).is_err());
    }
}

/// Refuses a row that has no time.
pub(crate) fn check_complete(table: &Table, column: usize, times: &[i64]) -> Result<()> {
    match times.iter().position(|&time| time == time::MISSING) {
        Some(row) => {
            refuse!("{}: the row has no time; fill it in, or delete the row", table.cell(Row(row), column))
        }
        None => Ok(()),
    }
}
