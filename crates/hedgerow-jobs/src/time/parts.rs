//! A time that is spread over several columns.

use super::stamp::is_date;
use crate::Result;
use crate::error::refuse;
use crate::table::{Keys, Row, Table, Text, is_missing};
use crate::text::quoted;

/// The parts as one time in text. A year and a number become a whole number such as 2019004, which needs no guess at
/// what the number counts.
fn spelled(parts: &[&str]) -> Option<String> {
    let number = |part: &str| part.trim_end_matches(".0").parse::<u16>().ok();
    let year = |part: &str| number(part).filter(|year| (1000..10_000).contains(year));
    let hour = |part: &str| number(part).map_or_else(|| part.to_owned(), |hour| format!("{hour}:00"));
    let plain = |part: &str| part.trim_end_matches(".0").to_owned();
    let text = match *parts {
        [first, second] if year(second).is_some() && year(first).is_none() => {
            return spelled(&[second, first]);
        }
        [first, second] => match (year(first), number(second)) {
            (Some(year), Some(part @ ..1000)) => return Some(format!("{year}{part:03}")),
            (Some(year), None) => format!("{year} {second}"),
            _ => format!("{first} {}", hour(second)),
        },
        [first, month, day, ref rest @ ..] => {
            let date = format!("{}-{}-{}", year(first)?, plain(month), plain(day));
            match *rest {
                [] => date,
                [time] => format!("{date} {}", hour(time)),
                [hour, minute] => format!("{date} {}:{}", number(hour)?, number(minute)?),
                _ => return None,
            }
        }
        _ => return None,
    };
    is_date(&text).then_some(text)
}

/// Adds a column with the time that `columns` give together, and returns it.
pub(crate) fn join_parts(table: &mut Table, columns: &[usize]) -> Result<usize> {
    let groups = table.groups_by(columns.iter().copied());
    let mut text = Text::default();
    for &row in &groups.first_rows {
        let cells: Vec<_> = columns.iter().map(|&column| table.keys(column).get(row as usize)).collect();
        let parts: Vec<_> = cells.iter().map(|cell| &**cell).collect();
        match spelled(&parts) {
            Some(time) => text.add_entry(&time),
            None if parts.iter().any(|part| is_missing(part)) => text.add_entry(""),
            None => refuse!(
                "{}: {} is no time; name a year and a part of it, a date and its hour, or year, month and day in that order",
                table.place(Row(row as usize)),
                quoted(&parts.join(", "))
            ),
        };
    }
    text.codes = groups.of_row;
    let names: Vec<_> = columns.iter().map(|&column| &*table.columns[column].name).collect();
    Ok(table.add_derived(&names.join(","), Keys::Text(text)))
}
