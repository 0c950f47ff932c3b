//! Arithmetic on times that are dates.

use hedgerow::Clock;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{Span, Timestamp};

pub(crate) const HOUR: i64 = 3_600_000_000;
pub(crate) const DAY: i64 = 24 * HOUR;

pub(crate) fn civil(time: i64) -> Option<DateTime> {
    Some(Offset::UTC.to_datetime(Timestamp::from_microsecond(time).ok()?))
}

/// A time moved by a span. Months take the last day of one to that of another.
pub(crate) fn shifted(time: i64, span: Span) -> Option<i64> {
    let from = civil(time)?;
    let to = from.checked_add(span).ok()?;
    let by_months = (span.get_months(), span.get_years()) != (0, 0) && span.get_days() == 0;
    let to = if by_months && from == from.last_of_month() { to.last_of_month() } else { to };
    Some(Offset::UTC.to_timestamp(to).ok()?.as_microsecond())
}

/// A time moved by `count` steps. Among dates, a step of four weeks or more is whole months.
pub(crate) fn stepped(time: i64, step: i64, count: i64, clock: Option<Clock>) -> i64 {
    let in_months = clock.is_some_and(Clock::is_calendar) && step >= 28 * DAY;
    let months = || Span::new().try_months((step / DAY + 15) / 30 * count).ok();
    let plain = time.saturating_add(step.saturating_mul(count)).max(i64::MIN + 1);
    // Four weeks may be just that, so the earlier reading holds.
    match in_months.then(|| shifted(time, months()?)).flatten() {
        Some(moved) if step % (7 * DAY) == 0 => moved.min(plain),
        moved => moved.unwrap_or(plain),
    }
}

/// The smallest gap between times that are in order.
pub(crate) fn step_of(times: impl Iterator<Item = i64> + Clone) -> Option<i64> {
    times
        .clone()
        .zip(times.skip(1))
        .map(|(time, next)| next.saturating_sub(time))
        .filter(|&gap| gap > 0)
        .min()
}

/// Whether each number is one field of its time's date, such as the month, counted from 0 or from 1.
pub(crate) fn is_field(pairs: impl Iterator<Item = (i64, i64)> + Clone) -> bool {
    let fields: [fn(DateTime) -> i16; 8] = [
        |date| date.weekday().to_monday_one_offset().into(),
        |date| date.weekday().to_sunday_one_offset().into(),
        |date| date.day().into(),
        |date| date.day_of_year(),
        |date| date.date().iso_week_date().week().into(),
        |date| date.month().into(),
        |date| (i16::from(date.month()) + 2) / 3,
        |date| i16::from(date.hour()) + 1,
    ];
    let fits = |field: fn(DateTime) -> i16, start: i64| {
        pairs
            .clone()
            .all(|(time, value)| civil(time).is_some_and(|date| i64::from(field(date)) - 1 + start == value))
    };
    fields.into_iter().any(|field| fits(field, 0) || fits(field, 1))
}
