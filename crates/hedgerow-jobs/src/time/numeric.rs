//! Times that are typed, or are numbers, and so need no choice among orders of day and month.

use super::stamp::is_date;
use super::times::{MISSING, Times, by_row, each};
use crate::table::{Cell, Keys, Text, is_missing, read_cell};
use hedgerow::Clock;

/// `None` if the column must be read as dates.
pub(super) fn plain(keys: &Keys) -> Option<Times> {
    let text = match keys {
        Keys::Text(text) => text,
        Keys::Whole(whole) => {
            let mut values = whole.values.clone();
            let unit = whole.microseconds();
            let present = values.iter_mut().filter(|time| **time != MISSING);
            match unit {
                None | Some((1, 1)) => {}
                Some((times, 1)) => present.for_each(|time| *time = time.saturating_mul(times)),
                Some(_) => present.for_each(|time| *time = time.div_euclid(1000)),
            }
            let clock = if unit.is_some() {
                Clock::Calendar { zoned: Some(whole.is_zoned()) }
            } else {
                Clock::Integer
            };
            return Some(Times { values, clock: Some(clock).filter(|_| !keys.is_blank()), order: None });
        }
    };
    let integer = |entry: &str| {
        entry.parse().ok().or_else(|| {
            if is_missing(entry) { Some(MISSING) } else { entry.strip_suffix(".0")?.parse().ok() }
        })
    };
    if let Some(entries) = each(text, integer) {
        return Some(by_row(text, &entries, Clock::Integer));
    }
    // 01.2024 is a month.
    let month = |entry: &str| {
        entry.split_once('.').is_some_and(|(_, year)| {
            year.len() == 4 && ["19", "20"].iter().any(|start| year.starts_with(start))
        })
    };
    if text.entries().all(|entry| is_missing(entry) || month(entry) && is_date(entry))
        || are_unpadded_months(text)
    {
        return None;
    }
    // Beside 999, the marks in 1,000 and 1.000 are thousands marks.
    let grouped = |entry: &str| {
        integer(entry).or_else(|| integer(&entry.replace([',', '.', ' ', '\u{a0}', '\u{202f}', '\''], "")))
    };
    let has_thousands = |entry: &str| {
        entry.len() <= 3 && integer(entry).is_some()
            || entry
                .rsplit(|letter: char| !letter.is_ascii_digit())
                .next()
                .is_some_and(|last| last.len() == 3 && last.len() < entry.len())
    };
    if text.entries().any(|entry| entry.len() == 3 && integer(entry).is_some())
        && text.entries().all(has_thousands)
        && !are_fine_steps(text)
    {
        return each(text, grouped).map(|entries| by_row(text, &entries, Clock::Integer));
    }
    let decimal = |entry: &str| match read_cell(&entry.replace(',', "."), Some(crate::table::Decimal::Point))
    {
        Cell::Missing => Some(MISSING),
        Cell::Number(value) if value.abs() < 9e12 => Some((value * 1e6).round() as i64),
        _ => None,
    };
    let entries = each(text, decimal)?;
    Some(match entries.iter().all(|&time| time == MISSING || time % 1_000_000 == 0) {
        true => by_row(
            text,
            &entries
                .iter()
                .map(|&time| if time == MISSING { time } else { time / 1_000_000 })
                .collect::<Vec<_>>(),
            Clock::Integer,
        ),
        false => by_row(text, &entries, Clock::Decimal),
    })
}

/// Whether whole numbers are dates such as 31012024, and may be in another order as numbers.
pub(super) fn end_in_years(times: &Times) -> bool {
    let present = || times.values.iter().copied().filter(|&time| time != MISSING);
    let parts = |time: i64| (time / 1_000_000, time / 10_000 % 100, time % 10_000);
    let fits = |longest: (i64, i64)| {
        present().map(parts).all(|(first, second, year)| {
            (1..=longest.0).contains(&first)
                && (1..=longest.1).contains(&second)
                && (1900..2100).contains(&year)
        })
    };
    let varies =
        |within: i64| present().zip(present().skip(1)).any(|(time, next)| time % within != next % within);
    times.clock == Some(Clock::Integer)
        && (fits((31, 12)) && varies(1_000_000) || fits((12, 31)) && varies(10_000))
        && present().zip(present().skip(1)).any(|(time, next)| time / 10_000 != next / 10_000)
}

/// Whether the times go 2024.9, 2024.10, which as decimals would put October first.
fn are_unpadded_months(text: &Text) -> bool {
    let month = |entry: &str| {
        let (year, month) = entry.split_once('.')?;
        let fits = year.len() == 4 && year.starts_with(['1', '2']) && !month.starts_with('0');
        month.parse::<u8>().ok().filter(|month| fits && (1..=12).contains(month))
    };
    let months = || text.entries().filter(|entry| !is_missing(entry)).map(month);
    months().all(|month| month.is_some()) && months().any(|month| month >= Some(10))
}

/// Whether the times go 99.875, 100, 100.125: read as decimals, the whole ones lie among the others.
/// With thousands marks, 999 lies far above 1.000.
fn are_fine_steps(text: &Text) -> bool {
    let (mut marked, mut whole) = ((f64::MAX, f64::MIN), (f64::MAX, f64::MIN));
    for entry in text.entries() {
        let Ok(value) = entry.replace(',', ".").parse::<f64>() else { return false };
        let (low, high) = if entry.contains(['.', ',']) { &mut marked } else { &mut whole };
        (*low, *high) = (low.min(value), high.max(value));
    }
    whole.1 <= marked.1 + 1.0
}
