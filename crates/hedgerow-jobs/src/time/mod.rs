//! Turns a column of times into numbers that order its rows, with one reading for the whole column.

mod stamp;

pub use stamp::DateOrder;

use crate::Result;
use crate::error::refuse;
use crate::table::{Cell, Keys, Table, Text, Whole, is_missing, read_cell, spell_instant};
use crate::text::quoted;
use hedgerow::combine::Clock;
use rayon::prelude::*;

pub(crate) const MISSING: i64 = Whole::MISSING;

/// A column of times.
#[derive(Clone, Debug, Default)]
pub(crate) struct Times {
    pub values: Vec<i64>,
    /// `None` if every cell is empty.
    pub clock: Option<Clock>,
}

/// A time as people read it.
pub(crate) fn spell(time: i64, clock: Option<Clock>) -> String {
    match clock {
        Some(Clock::Calendar) => spell_instant(time, false),
        Some(Clock::Decimal) => (time as f64 / 1e6).to_string(),
        _ => time.to_string(),
    }
}

pub(crate) fn describe(clock: Clock) -> &'static str {
    match clock {
        Clock::Integer => "whole numbers",
        Clock::Decimal => "decimal numbers",
        Clock::Calendar => "dates",
    }
}

/// One time on its own, which must not be ambiguous.
pub fn parse_time(text: &str) -> Result<(i64, Clock)> {
    let read = |order| stamp::parse(text.trim(), order).filter(|stamp| !stamp.by_order);
    match read(DateOrder::DayFirst) {
        Some(stamp) => Ok((stamp.microseconds, Clock::Calendar)),
        None => {
            refuse!("{} is not a time that can be read in one way only; write it as 2024-12-31", quoted(text))
        }
    }
}

/// Whether a cell could be a time of any kind.
pub(crate) fn is_time(text: &str) -> bool {
    is_date(text) || matches!(read_cell(text, None), Cell::Number(_) | Cell::Ambiguous)
}

pub(crate) fn is_date(text: &str) -> bool {
    ORDERS.iter().any(|&order| stamp::parse(text, order).is_some())
}

const ORDERS: [DateOrder; 3] = [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst];

impl Times {
    /// Makes these times comparable with those of `clock`, if they can be.
    pub fn conform(&mut self, clock: Option<Clock>) -> bool {
        if (self.clock, clock) == (Some(Clock::Integer), Some(Clock::Decimal)) {
            self.values
                .iter_mut()
                .filter(|time| **time != MISSING)
                .for_each(|time| *time = time.saturating_mul(1_000_000));
            self.clock = clock;
        }
        self.clock.zip(clock).is_none_or(|(own, other)| own == other)
    }
}

/// How to settle dates such as 01/02/2024.
#[derive(Clone, Copy, Default)]
pub(crate) struct Dates {
    pub order: Option<DateOrder>,
    /// Whether the dates must match those of another file or run, and not merely order the rows.
    pub lined_up: bool,
}

/// Reads columns of one table that are to be compared with each other.
pub(crate) fn read(table: &Table, columns: &[usize], dates: Dates) -> Result<Vec<Times>> {
    let mut times: Vec<_> = columns.iter().map(|&column| plain(table.keys(column))).collect();
    let spelled: Vec<_> =
        columns.iter().zip(&times).filter(|(_, times)| times.is_none()).map(|(&column, _)| column).collect();
    if !spelled.is_empty() {
        let lined_up = dates.lined_up || spelled.len() < columns.len();
        let mut read = Spelled::new(table, &spelled).read(Dates { lined_up, ..dates })?.into_iter();
        times.iter_mut().filter(|times| times.is_none()).for_each(|times| *times = read.next());
    }
    let mut times: Vec<_> = times.into_iter().flatten().collect();
    let clock = times.iter().filter_map(|times| times.clock).max_by_key(|&clock| clock != Clock::Integer);
    for (times, &column) in times.iter_mut().zip(columns) {
        if !times.conform(clock) {
            let names: Vec<_> = columns.iter().map(|&column| quoted(&table.columns[column].name)).collect();
            refuse!(
                "{}: {} hold different kinds of time, and {} holds {}; write them all in one way",
                table.name(),
                names.join(" and "),
                quoted(&table.columns[column].name),
                times.clock.map_or("", describe),
            );
        }
    }
    Ok(times)
}

/// Applies `read` to each entry, and stops at one that it cannot read.
fn each<T: Send>(text: &Text, read: impl Fn(&str) -> Option<T> + Sync) -> Option<Vec<T>> {
    let count = text.entries().len();
    if count < 20_000 {
        return text.entries().map(read).collect();
    }
    let chunks = (0..count.div_ceil(8192)).into_par_iter();
    let chunks = chunks.map(|chunk| {
        (chunk * 8192..count.min((chunk + 1) * 8192)).map(|code| read(text.entry(code))).collect()
    });
    Some(chunks.collect::<Option<Vec<Vec<T>>>>()?.into_iter().flatten().collect())
}

fn by_row(text: &Text, entries: &[i64], clock: Clock) -> Times {
    let clock = Some(clock).filter(|_| entries.iter().any(|&time| time != MISSING));
    Times { values: text.codes.iter().map(|&code| entries[code as usize]).collect(), clock }
}

/// Typed times and numbers, which need no choice of reading.
fn plain(keys: &Keys) -> Option<Times> {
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
            let clock = if unit.is_some() { Clock::Calendar } else { Clock::Integer };
            return Some(Times { values, clock: Some(clock).filter(|_| !keys.is_blank()) });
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
    if text.entries().all(|entry| is_missing(entry) || month(entry) && is_date(entry)) {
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

/// Columns of dates in text.
struct Spelled<'a> {
    table: &'a Table,
    columns: Vec<(usize, std::borrow::Cow<'a, Text>)>,
}

/// Every entry of every column, under one order.
struct Reading {
    order: DateOrder,
    entries: Vec<Vec<i64>>,
}

impl Reading {
    fn present(&self) -> impl Iterator<Item = i64> {
        self.entries.iter().flatten().copied().filter(|&time| time != MISSING)
    }

    fn span(&self) -> i64 {
        self.present().max().unwrap_or(0) - self.present().min().unwrap_or(0)
    }

    fn orders_like(&self, other: &Self) -> bool {
        let mut pairs: Vec<_> = self.present().zip(other.present()).collect();
        pairs.sort_unstable();
        pairs.windows(2).all(|pair| pair[0].0.cmp(&pair[1].0) == pair[0].1.cmp(&pair[1].1))
    }
}

impl<'a> Spelled<'a> {
    fn new(table: &'a Table, columns: &[usize]) -> Self {
        Self {
            table,
            columns: columns.iter().map(|&column| (column, table.keys(column).as_text())).collect(),
        }
    }

    /// The place and text of the first cell that passes.
    fn first(&self, test: impl Fn(&str) -> bool) -> Option<(String, String)> {
        self.columns.iter().find_map(|(column, text)| {
            let code = text.entries().position(|entry| !is_missing(entry) && test(entry))?;
            let row = text.codes.iter().position(|&used| used as usize == code)?;
            Some((self.table.cell(row, *column), quoted(text.entry(code))))
        })
    }

    fn read(&self, dates: Dates) -> Result<Vec<Times>> {
        use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
        let mut readings = Vec::new();
        for order in ORDERS.into_iter().filter(|&order| dates.order.is_none_or(|given| given == order)) {
            // One bit each for naive, zoned and order-dependent cells.
            let seen = AtomicU8::new(0);
            let read = |entry: &str| match stamp::parse(entry, order) {
                None => is_missing(entry).then_some(MISSING),
                Some(stamp) => {
                    let bits = 1 << u8::from(stamp.zoned) | u8::from(stamp.by_order) << 2;
                    if seen.load(Relaxed) & bits != bits {
                        seen.fetch_or(bits, Relaxed);
                    }
                    Some(stamp.microseconds)
                }
            };
            let Some(entries) = self.columns.iter().map(|(_, text)| each(text, read)).collect() else {
                continue;
            };
            let seen = seen.into_inner();
            if let Some((place, cell)) = (seen & 3 == 3)
                .then(|| self.first(|entry| stamp::parse(entry, order).is_some_and(|stamp| !stamp.zoned)))
                .flatten()
            {
                refuse!(
                    "{place}: {cell} has no time zone, and other times have one; give all of them an offset, or none"
                );
            }
            readings.push(Reading { order, entries });
            if seen & 4 == 0 {
                break;
            }
        }
        // A two-digit year in front is rare, and counts only if it brings the dates far closer together.
        if let [others @ .., last] = &readings[..]
            && last.order == DateOrder::YearFirst
            && others.iter().any(|other| other.span() <= last.span().saturating_mul(5))
        {
            readings.pop();
        }
        let Some((chosen, others)) = readings.split_first() else { return Err(self.unreadable(dates.order)) };
        let differs = |other: &&Reading| {
            if dates.lined_up { other.entries != chosen.entries } else { !other.orders_like(chosen) }
        };
        if let Some(other) = others.iter().find(differs) {
            let (place, cell) = self
                .first(|entry| stamp::parse(entry, chosen.order) != stamp::parse(entry, other.order))
                .unwrap_or_default();
            let [first, second] = [chosen, other].map(|reading| order_name(reading.order));
            refuse!(
                "{place}: {cell} could be {first} or {second}, and it matters here; set --dates {first} or --dates {second}"
            );
        }
        Ok(self
            .columns
            .iter()
            .zip(&chosen.entries)
            .map(|((_, text), entries)| by_row(text, entries, Clock::Calendar))
            .collect())
    }

    fn unreadable(&self, order: Option<DateOrder>) -> crate::Error {
        let fails = |order| self.first(|entry| stamp::parse(entry, order).is_none()).unwrap_or_default();
        crate::Error::Input(
            match (self.first(|entry| !is_time(entry)).or_else(|| self.first(|entry| !is_date(entry))), order)
            {
                (Some((place, cell)), _) => format!(
                    "{place}: {cell} cannot be read as a time like the others; write times as whole numbers or as dates \
                 with a year, such as 2024-12-31, or name another column with --time"
                ),
                (None, Some(order)) => {
                    let (place, cell) = fails(order);
                    format!(
                        "{place}: {cell} is not a {} date; correct it, or change --dates",
                        order_name(order)
                    )
                }
                (None, None) => {
                    let ((place, cell), (other_place, other)) =
                        (fails(DateOrder::DayFirst), fails(DateOrder::MonthFirst));
                    format!(
                        "{place}: {cell} is not day-first, and {other} ({other_place}) is not month-first; write all dates in one way"
                    )
                }
            },
        )
    }
}

pub(crate) fn order_name(order: DateOrder) -> &'static str {
    match order {
        DateOrder::DayFirst => "day-first",
        DateOrder::MonthFirst => "month-first",
        DateOrder::YearFirst => "year-first",
    }
}
