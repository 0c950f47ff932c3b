//! Turns a column of times into numbers that order its rows, with one reading for the whole column.

pub(crate) mod calendar;
mod numeric;
mod parts;
mod spelled;
mod stamp;
mod times;

pub(crate) use parts::join_parts;
pub(crate) use spelled::Dates;
pub use stamp::DateOrder;
pub(crate) use stamp::{is_date, is_time};
pub(crate) use times::{MISSING, Times};

use crate::Result;
use crate::error::refuse;
use crate::table::{Row, Table, spell_instant};
use crate::text::quoted;
use hedgerow::Clock;
use numeric::plain;
use spelled::Spelled;

/// A time as people read it.
pub(crate) fn spell(time: i64, clock: Option<Clock>) -> String {
    match clock {
        Some(Clock::Calendar { zoned }) => spell_instant(time, zoned == Some(true)),
        Some(Clock::Decimal) => (time as f64 / 1e6).to_string(),
        _ => time.to_string(),
    }
}

/// When a round was forecast. A cutoff one tick before a whole second stands for just before that.
pub(crate) fn spell_origin(origin: i64, clock: Option<Clock>, is_cutoff: bool) -> String {
    let is_just_before = is_cutoff && clock != Some(Clock::Integer) && origin.rem_euclid(1000) == 999;
    spell(origin + i64::from(is_just_before), clock)
}

/// As [`spell`], at the offset of another time if that has one.
pub(crate) fn spell_beside(time: i64, clock: Option<Clock>, other: &str) -> String {
    let offset = jiff::fmt::temporal::Pieces::parse(other).ok().and_then(|pieces| pieces.to_numeric_offset());
    let local = jiff::Timestamp::from_microsecond(time).ok().zip(offset);
    local.map_or_else(
        || spell(time, clock),
        |(instant, offset)| instant.display_with_offset(offset).to_string(),
    )
}

/// One date on its own, which must not be ambiguous, in microseconds since 1970.
pub fn parse_date(text: &str) -> Result<(i64, Clock)> {
    match stamp::parse(text.trim(), DateOrder::DayFirst).filter(|stamp| !stamp.by_order) {
        Some(stamp) => Ok((stamp.microseconds, Clock::Calendar { zoned: Some(stamp.zoned) })),
        None => {
            refuse!("{} is not a time that can be read in one way only; write it as 2024-12-31", quoted(text))
        }
    }
}

/// What to add to a message about a time that comes twice, if it lies in an hour that clocks may repeat.
pub(crate) fn clock_change_hint(text: &str) -> Option<&'static str> {
    let stamp = stamp::parse(text, DateOrder::DayFirst).filter(|stamp| !stamp.zoned && text.contains(':'))?;
    let moment = calendar::civil(stamp.microseconds)?;
    let repeats = matches!(moment.month(), 3 | 4 | 9..=11) && matches!(moment.hour(), 1..=3 | 23);
    repeats.then_some(
        "if the clocks went back then, keep both rows, and write the times with their offsets or in UTC",
    )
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
    let clock =
        times.iter().rev().filter_map(|times| times.clock).max_by_key(|&clock| clock != Clock::Integer);
    for (times, &column) in times.iter_mut().zip(columns) {
        if numeric::end_in_years(times) {
            refuse!(
                "{}: these look like dates with the year last, which do not sort as numbers; write them as 2024-12-31",
                table.cell(Row(0), column)
            );
        }
        if !times.conform(clock) {
            let names: Vec<_> = columns.iter().map(|&column| quoted(&table.columns[column].name)).collect();
            refuse!(
                "{}: {} hold different kinds of time, and {} holds {}; write them all in one way",
                table.name(),
                names.join(" and "),
                quoted(&table.columns[column].name),
                times.clock.map(|clock| clock.to_string()).unwrap_or_default(),
            );
        }
    }
    Ok(times)
}
