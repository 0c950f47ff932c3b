//! A column of times, as numbers.

use super::stamp::DateOrder;
use crate::table::{Text, Whole};
use hedgerow::Clock;
use rayon::prelude::*;

pub(crate) const MISSING: i64 = Whole::MISSING;

/// A column of times.
#[derive(Clone, Debug, Default)]
pub(crate) struct Times {
    pub values: Vec<i64>,
    /// `None` if every cell is empty.
    pub clock: Option<Clock>,
    /// The order of day and month, if the cells needed one and allow only this.
    pub order: Option<DateOrder>,
}

impl Times {
    /// Makes these times comparable with those of `clock`, if they can be.
    pub fn conform(&mut self, clock: Option<Clock>) -> bool {
        if (self.clock, clock) == (Some(Clock::Integer), Some(Clock::Decimal)) {
            self.values
                .iter_mut()
                .filter(|time| **time != MISSING)
                .for_each(|time| *time = time.saturating_mul(Clock::unit(clock)));
            self.clock = clock;
        }
        self.clock.zip(clock).is_none_or(|(own, other)| own.agrees(other))
    }
}

/// Applies `read` to each entry, and stops at one that it cannot read.
pub(super) fn each<T: Send>(text: &Text, read: impl Fn(&str) -> Option<T> + Sync) -> Option<Vec<T>> {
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

pub(super) fn by_row(text: &Text, entries: &[i64], clock: Clock) -> Times {
    let clock = Some(clock).filter(|_| entries.iter().any(|&time| time != MISSING));
    Times { values: text.codes.iter().map(|&code| entries[code as usize]).collect(), clock, order: None }
}
