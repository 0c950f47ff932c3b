//! Columns of dates in text, which are all read in one way.

use super::stamp::{self, DateOrder, ORDERS, is_date, is_time};
use super::times::{MISSING, Times, by_row, each};
use crate::Result;
use crate::error::refuse;
use crate::table::{Row, Table, Text, is_missing};
use crate::text::{name_of, quoted};
use hedgerow::Clock;

/// How to settle dates such as 01/02/2024.
#[derive(Clone, Copy, Default)]
pub(crate) struct Dates {
    pub order: Option<DateOrder>,
    /// Whether the dates must match those of another file or run, and not merely order the rows.
    pub lined_up: bool,
}

pub(super) struct Spelled<'a> {
    table: &'a Table,
    columns: Vec<(usize, std::borrow::Cow<'a, Text>)>,
}

/// Every entry of every column, under one order.
struct Reading {
    order: DateOrder,
    entries: Vec<Vec<i64>>,
    short_years: bool,
    zoned: bool,
    by_order: bool,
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
    pub fn new(table: &'a Table, columns: &[usize]) -> Self {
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
            Some((self.table.cell(Row(row), *column), quoted(text.entry(code))))
        })
    }

    pub fn read(&self, dates: Dates) -> Result<Vec<Times>> {
        use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
        let mut readings = Vec::new();
        for order in ORDERS.into_iter().filter(|&order| dates.order.is_none_or(|given| given == order)) {
            // One bit each for naive, zoned and order-dependent cells, and for short years.
            let seen = AtomicU8::new(0);
            let read = |entry: &str| match stamp::parse(entry, order) {
                None => is_missing(entry).then_some(MISSING),
                Some(stamp) => {
                    let bits = 1 << u8::from(stamp.zoned)
                        | u8::from(stamp.by_order) << 2
                        | u8::from(stamp.short_year) << 3;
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
            readings.push(Reading {
                order,
                entries,
                short_years: seen & 8 != 0,
                zoned: seen & 2 != 0,
                by_order: seen & 4 != 0,
            });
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
            let [first, second] = [chosen, other].map(|reading| name_of(reading.order));
            refuse!(
                "{place}: {cell} could be {first} or {second}, and it matters here; set --dates {first} or --dates {second}"
            );
        }
        if chosen.short_years {
            self.check_short_years(chosen)?;
        }
        let order = Some(chosen.order).filter(|_| chosen.by_order && others.is_empty());
        Ok(self
            .columns
            .iter()
            .zip(&chosen.entries)
            .map(|((_, text), entries)| Times {
                order,
                ..by_row(text, entries, Clock::Calendar { zoned: Some(chosen.zoned) })
            })
            .collect())
    }

    /// Refuses two-digit years that may be days, or that may lie in another century.
    fn check_short_years(&self, reading: &Reading) -> Result<()> {
        const CENTURY: i64 = 36_525 * 86_400_000_000;
        let is_short = |entry: &str| stamp::parse(entry, reading.order).is_some_and(|stamp| stamp.short_year);
        let (place, cell) = self.first(is_short).unwrap_or_default();
        let as_day = |entry: &str| {
            stamp::parse(&format!("2000 {entry}"), reading.order).map(|stamp| stamp.microseconds)
        };
        for ((_, text), years) in self.columns.iter().zip(&reading.entries) {
            // Rows mostly run one way through time, so the right reading turns round far less often.
            let turns = |entries: &[i64]| {
                let steps = text
                    .codes
                    .windows(2)
                    .map(|pair| entries[pair[0] as usize].cmp(&entries[pair[1] as usize]));
                steps
                    .clone()
                    .filter(|step| step.is_lt())
                    .count()
                    .min(steps.filter(|step| step.is_gt()).count())
            };
            if each(text, as_day).is_some_and(|days| 2 * turns(&days) < turns(years)) {
                refuse!(
                    "{place}: {cell} could be a month of some year or a day of that month; write the year in four digits"
                );
            }
        }
        let mut times: Vec<_> = reading.present().collect();
        times.sort_unstable();
        // Such years lie on a circle, which is rightly cut at its widest gap.
        if reading.span() < CENTURY
            && times.windows(2).any(|pair| pair[1] - pair[0] > CENTURY - reading.span())
        {
            refuse!(
                "{place}: years such as that in {cell} are read as 1969 to 2068, and these seem to run across that; write them in four digits"
            );
        }
        Ok(())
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
                    format!("{place}: {cell} is not a {} date; correct it, or change --dates", name_of(order))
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
