//! Reads one cell as a moment, under a given order of day, month and year.

use crate::table::{Cell, read_cell, start_of_day};

/// The order of a date's numbers, where the date does not show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[allow(clippy::enum_variant_names, reason = "they are the words of --dates")]
pub enum DateOrder {
    /// 31/12/2024
    #[value(alias = "dmy")]
    DayFirst,
    /// 12/31/2024
    #[value(alias = "mdy")]
    MonthFirst,
    /// 24/12/31
    #[value(alias = "ymd")]
    YearFirst,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    /// Since 1970; in UTC if zoned.
    pub microseconds: i64,
    pub zoned: bool,
    /// Whether another order might read the cell differently.
    pub by_order: bool,
    /// Whether the year has only two digits.
    pub short_year: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Token {
    /// A value and its count of digits.
    Number(i32, usize),
    Month(i32),
    Quarter,
    Week,
    /// The M of 2024M01.
    MonthMark,
}

/// English names first; then the abbreviations that differ in German, French, Spanish, Italian, Dutch and Portuguese.
const MONTHS: [&str; 12] = [
    "january januar janvier enero gennaio januari janeiro",
    "february februar février febrero febbraio februari fevereiro",
    "march märz mrz mars marzo maart mrt março",
    "april avril abril aprile",
    "may mai mayo maggio mei maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
];
const IGNORED_WORDS: &str = "monday tuesday wednesday thursday friday saturday sunday";

fn word(text: &str) -> Option<Option<Token>> {
    let lower = text.to_lowercase();
    let abbreviates =
        |names: &str| lower.chars().count() >= 3 && names.split(' ').any(|name| name.starts_with(&lower));
    Some(Some(match &*lower {
        "q" | "qtr" | "quarter" => Token::Quarter,
        "w" | "wk" | "week" | "kw" => Token::Week,
        "m" => Token::MonthMark,
        "st" | "nd" | "rd" | "th" | "of" | "de" => return Some(None),
        _ if abbreviates(IGNORED_WORDS) => return Some(None),
        _ => Token::Month(MONTHS.iter().position(|names| abbreviates(names))? as i32 + 1),
    }))
}

fn tokens(mut text: &str) -> Option<([Token; 4], usize)> {
    let (mut tokens, mut count) = ([Token::Week; 4], 0);
    loop {
        text = text.trim_start_matches([' ', '-', '/', '.', ',', '\'', '_', '\u{a0}']);
        let Some(first) = text.chars().next() else { return Some((tokens, count)) };
        let alike = |letter: char| {
            if first.is_ascii_digit() { letter.is_ascii_digit() } else { letter.is_alphabetic() }
        };
        let run;
        (run, text) = text.split_at(text.find(|letter| !alike(letter)).unwrap_or(text.len()));
        let token = if first.is_ascii_digit() {
            Some(Token::Number(run.parse().ok()?, run.len()))
        } else {
            word(run)?
        };
        if let Some(token) = token {
            *tokens.get_mut(count)? = token;
            count += 1;
        }
    }
}

/// The start of a day.
fn date(text: &str, order: DateOrder) -> Option<Stamp> {
    use {DateOrder::*, Token::*};
    let (tokens, count) = tokens(text)?;
    // Two-digit years turn at 69, as in POSIX.
    let century = |year: i32| year + if year < 69 { 2000 } else { 1900 };
    let week = |year: i32, week: i32, day: i32| {
        let weekday = jiff::civil::Weekday::from_monday_one_offset(day as i8).ok()?;
        let date = jiff::civil::ISOWeekDate::new(year as i16, week as i8, weekday).ok()?.date();
        Some((date.year().into(), date.month().into(), date.day().into(), false))
    };
    let (year, month, day, by_order) = match (&tokens[..count], order) {
        (&[Number(year, 4), Number(month, ..=2) | Month(month), Number(day, ..=2)], _)
        | (&[Number(day, ..=2), Month(month), Number(year, 4)], _)
        | (&[Month(month), Number(day, ..=2), Number(year, 4)], _) => (year, month, day, false),
        (&[Number(digits, 8)], _) => (digits / 10_000, digits / 100 % 100, digits % 100, false),
        (&[Number(day, ..=2), Number(month, ..=2), Number(year, 4)], DayFirst)
        | (&[Number(month, ..=2), Number(day, ..=2), Number(year, 4)], MonthFirst) => {
            (year, month, day, true)
        }
        (&[Number(day, ..=2), Number(month, ..=2), Number(year, 2)], DayFirst)
        | (&[Number(month, ..=2), Number(day, ..=2), Number(year, 2)], MonthFirst)
        | (&[Number(year, 2), Number(month, ..=2) | Month(month), Number(day, ..=2)], YearFirst)
        | (&[Number(day, ..=2), Month(month), Number(year, 2)], DayFirst | MonthFirst) => {
            (century(year), month, day, true)
        }
        (&[Month(month), Number(day, ..=2), Number(year, 2)], _) => (century(year), month, day, false),
        // A season, such as 2019/20. One that could be a month is in its place as that too.
        (&[Number(year, 4), Number(next, 4)], _) if next == year + 1 && !text.contains(['.', ',']) => {
            (year, 1, 1, false)
        }
        (&[Number(year, 4), Number(next @ (0 | 13..), 2)], _)
            if next == (year + 1) % 100 && !text.contains(['.', ',']) =>
        {
            (year, 1, 1, false)
        }
        (&[Number(year, 4), Number(month, ..=2) | Month(month)], _)
        | (&[Number(year, 4), MonthMark, Number(month, ..=2)], _)
        | (&[Number(month, ..=2) | Month(month), Number(year, 4)], _) => (year, month, 1, false),
        // Excel writes months as Jan-24. With a space, the number is more likely a day.
        (&[Month(month), Number(year, 2)], _) if text.contains(['-', '\'', '/']) => {
            (century(year), month, 1, false)
        }
        (&[Number(year, 4), Quarter, Number(quarter, 1)], _)
        | (&[Quarter, Number(quarter, 1), Number(year, 4)], _)
        | (&[Number(quarter, 1), Quarter, Number(year, 4)], _) => (year, quarter * 3 - 2, 1, false),
        (&[Quarter, Number(quarter, 1), Number(year, 2)], _)
        | (&[Number(quarter, 1), Quarter, Number(year, 2)], _) => (century(year), quarter * 3 - 2, 1, false),
        (&[Number(year, 4), Week, Number(number, ..=2)], _)
        | (&[Week, Number(number, ..=2), Number(year, 4)], _) => week(year, number, 1)?,
        (&[Number(year, 4), Week, Number(number, 2), Number(day, 1)], _) => week(year, number, day)?,
        _ => return None,
    };
    let short_year = !tokens[..count].iter().any(|token| matches!(token, Number(_, 4..)));
    Some(Stamp { by_order, short_year, ..midnight(year, month, day)? })
}

fn midnight(year: i32, month: i32, day: i32) -> Option<Stamp> {
    let microseconds = start_of_day(year as i16, month as i8, day as i8)?;
    Some(Stamp { microseconds, zoned: false, by_order: false, short_year: false })
}

fn digits(text: &str) -> Option<i64> {
    let fits = (1..=9).contains(&text.len());
    text.bytes()
        .try_fold(0, |value, byte| {
            (fits && byte.is_ascii_digit()).then(|| value * 10 + i64::from(byte - b'0'))
        })
        .filter(|_| fits)
}

/// Microseconds after midnight UTC, and whether there was a zone.
fn time_of_day(text: &str) -> Option<(i64, bool)> {
    let (clock, rest) = text.split_at(
        text.bytes().position(|byte| !matches!(byte, b'0'..=b':' | b'.' | b',')).unwrap_or(text.len()),
    );
    let (whole, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, "0"));
    let mut parts = whole.split(':').map(digits);
    let (mut hour, minute, second) = (parts.next()??, parts.next()??, parts.next().unwrap_or(Some(0))?);
    let fraction = fraction.get(..6).unwrap_or(fraction);
    let micro = digits(fraction)? * 10i64.pow(6 - fraction.len() as u32);
    let mut rest = rest.trim_start();
    if let Some(half) = ["am", "pm"]
        .iter()
        .position(|half| rest.get(..2).is_some_and(|start| start.eq_ignore_ascii_case(half)))
    {
        hour = Some(hour).filter(|hour| (1..=12).contains(hour))? % 12 + 12 * half as i64;
        rest = rest[2..].trim_start();
    }
    let offset = rest
        .split('[')
        .next()?
        .trim_start_matches(['Z', 'z'])
        .trim_start_matches("UTC")
        .trim_start_matches("GMT");
    let offset = match offset.split_at_checked(1) {
        None if offset.is_empty() => 0,
        Some((sign @ ("+" | "-"), amount)) => {
            let (hours, minutes) =
                amount.split_once(':').or_else(|| amount.split_at_checked(2)).unwrap_or((amount, ""));
            let minutes = digits(hours).filter(|&hours| hours < 24)? * 60
                + if minutes.is_empty() { 0 } else { digits(minutes)? };
            if sign == "-" { -minutes } else { minutes }
        }
        _ => return None,
    };
    let valid = hour <= 24 && minute < 60 && second <= 60 && parts.next().is_none();
    valid.then_some((((hour * 60 + minute - offset) * 60 + second) * 1_000_000 + micro, !rest.is_empty()))
}

/// A span, such as `2024-01-01/2024-01-07`, is read as its start.
pub(super) fn parse(text: &str, order: DateOrder) -> Option<Stamp> {
    let span = |mark: &&str| {
        // A date may hold the mark too, and then both ends hold as many.
        let marks: Vec<_> = text.match_indices(*mark).map(|(at, _)| at).take(8).collect();
        let at = *marks.get(marks.len() / 2)?;
        let start = moment(text[..at].trim_end(), order)?;
        moment(text[at + mark.len()..].trim_start(), order)
            .filter(|end| end.microseconds >= start.microseconds)
            .and(Some(start))
    };
    moment(text, order).or_else(|| ["/", " - ", "–", " to ", "--", "_", "-"].iter().find_map(span))
}

fn moment(text: &str, order: DateOrder) -> Option<Stamp> {
    let iso = matches!(
        text.as_bytes(),
        [_, _, _, _, b'-', _, _, b'-', _, _] | [_, _, _, _, b'-', _, _, b'-', _, _, b'T' | b' ', ..]
    );
    let part = |range| Some(digits(text.get(range)?)? as i32);
    let plain = if iso { (|| midnight(part(0..4)?, part(5..7)?, part(8..10)?))() } else { None };
    let (day, time) = match (plain, text.find(':')) {
        (Some(day), _) => (day, text[10..].trim_start_matches(['T', ' '])),
        // 1999:04 is a quarter or a month. Either way, it has its place in the year.
        (None, Some(4)) if text.len() <= 7 => (date(&text.replace(':', "-"), order)?, ""),
        (None, Some(colon)) => {
            let day = text[..colon].trim_end_matches(|letter: char| letter.is_ascii_digit());
            (date(day.strip_suffix('T').unwrap_or(day), order)?, &text[day.len()..])
        }
        (None, None) => (date(text, order)?, ""),
    };
    let (time, zoned) = if time.is_empty() { (0, false) } else { time_of_day(time)? };
    Some(Stamp { microseconds: day.microseconds + time, zoned, ..day })
}

/// Whether a cell could be a time of any kind.
pub(crate) fn is_time(text: &str) -> bool {
    is_date(text) || matches!(read_cell(text, None), Cell::Number(_) | Cell::Ambiguous)
}

pub(crate) fn is_date(text: &str) -> bool {
    ORDERS.iter().any(|&order| parse(text, order).is_some())
}

pub(super) const ORDERS: [DateOrder; 3] = [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst];
