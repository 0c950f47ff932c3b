//! Finds a file's separator and decimal mark from its first records.

use super::scanner::{Scanner, decode};
use crate::table::limits::MOST_COLUMNS;
use crate::table::number::{self, Decimal};
use foldhash::HashMap;

/// A sample ends at this many records, or after a few if they hold this many bytes.
const SAMPLED_RECORDS: usize = 200;
const SAMPLED_BYTES: usize = 32 << 10;
pub(in crate::table) const FEWEST_SAMPLED: usize = 4;

/// One of the first records that are neither empty nor a comment.
#[derive(Clone, Debug)]
pub(in crate::table) struct RawRow {
    pub cells: Vec<String>,
    pub first_is_quoted: bool,
    /// Where it begins, in bytes and as a line from 0.
    pub start: (usize, usize),
    pub end: usize,
}

impl RawRow {
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

/// Calls `visit` with each record's start, end and raw fields. `whole` says that no text follows `bytes`.
fn scan<'a>(
    bytes: &'a [u8],
    whole: bool,
    separator: u8,
    mut visit: impl FnMut((usize, usize), usize, Vec<&'a [u8]>),
) {
    let (mut scanner, mut taken) = (Scanner::new(bytes, separator), 0);
    for line in 0.. {
        let start = scanner.at;
        if scanner.is_done() || taken >= SAMPLED_RECORDS || taken >= FEWEST_SAMPLED && start > SAMPLED_BYTES {
            break;
        }
        let Ok(fields) = scanner.record(MOST_COLUMNS + 2) else { break };
        if scanner.at >= bytes.len() && !whole && taken > 0 {
            break;
        }
        if !is_comment(&bytes[start..]) && fields.iter().any(|field| !field.is_empty()) {
            visit((start, line), scanner.at.min(bytes.len()), fields);
            taken += 1;
        }
    }
}

/// Whether a line is a comment. `#N/A` and a column named `#` are not.
pub(in crate::table) fn is_comment(line: &[u8]) -> bool {
    matches!(
        line,
        [b'#' | b'%', b' ' | b'#' | b'%' | b'\n' | b'\r', ..]
            | [b's', b'e', b'p', b'=', _, b'\n' | b'\r', ..]
            | [b'`', b'`', b'`', ..]
    )
}

pub(in crate::table) fn sample(bytes: &[u8], whole: bool, separator: u8) -> Vec<RawRow> {
    let mut records = Vec::new();
    scan(bytes, whole, separator, |start, end, fields| {
        let text = |raw| decode(raw).map_or_else(|_| String::from_utf8_lossy(raw).into_owned(), Into::into);
        let first_is_quoted = fields[0].starts_with(b"\"");
        records.push(RawRow { cells: fields.into_iter().map(text).collect(), first_is_quoted, start, end });
    });
    records.retain(|record| record.filled() > 0);
    records
}

/// The separator that gives the most records one width. A tie goes against the comma, which may be a decimal mark.
pub(in crate::table) fn separator(bytes: &[u8], whole: bool) -> u8 {
    let agreeing = |separator: u8| {
        let (mut widths, mut records) = (HashMap::<usize, usize>::default(), 0);
        if memchr::memchr(separator, bytes).is_some() {
            scan(bytes, whole, separator, |_, _, fields| {
                *widths.entry(fields.len()).or_default() += 1;
                records += 1;
            });
        }
        let split = records - widths.remove(&1).unwrap_or(0);
        // Records that split at all count too, so that one ragged row cannot change the choice.
        Some(split + widths.into_values().max()?).filter(|_| split * 3 >= records)
    };
    let best = b",|;\t"
        .iter()
        .filter_map(|&separator| Some((separator, agreeing(separator)?)))
        .max_by_key(|found| found.1);
    match (best, agreeing(b' ')) {
        (Some((separator, _)), _) => separator,
        (None, Some(_)) => b' ',
        (None, None) => b',',
    }
}

/// The mark that the cells point to; `None` if each cell must speak for itself.
pub(in crate::table) fn decimal<'a>(
    cells: impl Iterator<Item = &'a String>,
    separator: u8,
) -> Option<Decimal> {
    let (mut for_point, mut three_digits) = (0i64, false);
    for cell in cells {
        if cell.contains(['.', ',']) {
            let fits = |mark| i64::from(number::parse(cell, mark).is_some());
            for_point += fits(Decimal::Point) - fits(Decimal::Comma);
        } else {
            three_digits |= cell.len() == 3 && cell.bytes().all(|byte| byte.is_ascii_digit());
        }
        if for_point.abs() > 50 {
            break;
        }
    }
    match for_point.signum() {
        -1 => Some(Decimal::Comma),
        // Semicolons go with decimal commas, and 987 beside 1.234 suggests thousands.
        0 if separator == b';' || separator != b',' && three_digits => None,
        _ => Some(Decimal::Point),
    }
}
