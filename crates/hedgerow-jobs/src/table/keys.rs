//! Columns that identify rows. They are kept as they came, to be written back.

use super::groups::Groups;
use super::number::is_missing;
use arrow_array::{ArrayRef, Int64Array};
use arrow_schema::{DataType, TimeUnit};
use std::borrow::Cow;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub(crate) enum Keys {
    Text(Text),
    Whole(Whole),
}

/// Rows point at entries, so that repeated text is stored and parsed once. Entries need not be distinct.
#[derive(Clone, Debug, Default)]
pub(crate) struct Text {
    text: String,
    ends: Vec<u32>,
    pub codes: Vec<u32>,
    /// Whether a typed output should hold numbers, if every entry is one.
    pub numeric: bool,
}

/// Integers, dates or timestamps from a typed source.
#[derive(Clone, Debug)]
pub(crate) struct Whole {
    pub values: Vec<i64>,
    pub kind: DataType,
}

impl Text {
    #[inline]
    pub fn entry(&self, code: usize) -> &str {
        let start = code.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[code] as usize]
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.ends.len()).map(|code| self.entry(code))
    }

    pub fn add_entry(&mut self, text: &str) -> u32 {
        self.text.push_str(text);
        self.ends.push(self.text.len() as u32);
        self.ends.len() as u32 - 1
    }

    pub fn from_cells(cells: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut text = Self::default();
        for cell in cells {
            let code = text.add_entry(cell.as_ref());
            text.codes.push(code);
        }
        text
    }
}

impl Whole {
    /// Whether keys of this type are kept as whole numbers.
    pub fn holds(kind: &DataType) -> bool {
        matches!(kind, DataType::Date32 | DataType::Date64 | DataType::Timestamp(..))
            || kind.is_integer() && *kind != DataType::UInt64
    }

    pub const MISSING: i64 = i64::MIN;

    /// Microseconds in one step, as a fraction; `None` for plain integers.
    pub fn microseconds(&self) -> Option<(i64, i64)> {
        Some(match self.kind {
            DataType::Date32 => (86_400_000_000, 1),
            DataType::Timestamp(TimeUnit::Second, _) => (1_000_000, 1),
            DataType::Date64 | DataType::Timestamp(TimeUnit::Millisecond, _) => (1000, 1),
            DataType::Timestamp(TimeUnit::Microsecond, _) => (1, 1),
            DataType::Timestamp(TimeUnit::Nanosecond, _) => (1, 1000),
            _ => return None,
        })
    }

    pub fn is_zoned(&self) -> bool {
        matches!(self.kind, DataType::Timestamp(_, Some(_)))
    }

    fn spell(&self, value: i64) -> String {
        match self.microseconds() {
            _ if value == Self::MISSING => String::new(),
            None => itoa::Buffer::new().format(value).into(),
            Some((times, over)) => {
                spell_instant(value.saturating_mul(times).div_euclid(over), self.is_zoned())
            }
        }
    }

    pub fn to_array(&self, rows: impl Iterator<Item = usize>) -> Result<ArrayRef, arrow_schema::ArrowError> {
        let values: Vec<_> = rows.map(|row| self.values[row]).collect();
        let gaps = values.contains(&Self::MISSING);
        let present = gaps.then(|| values.iter().map(|&value| value != Self::MISSING).collect());
        let values = Int64Array::new(values.into(), present);
        arrow_cast::cast(&(Arc::new(values) as ArrayRef), &self.kind)
    }
}

/// When a day starts, in microseconds since 1970; `None` if there is no such day.
#[inline]
pub(crate) fn start_of_day(year: i16, month: i8, day: i8) -> Option<i64> {
    let date = jiff::civil::Date::new(year, month, day).ok()?;
    Some(date.duration_since(jiff::civil::date(1970, 1, 1)).as_secs() * 1_000_000)
}

/// Microseconds since 1970 in ISO form, without the time of day at a plain midnight.
pub(crate) fn spell_instant(microseconds: i64, zoned: bool) -> String {
    let Ok(instant) = jiff::Timestamp::from_microsecond(microseconds) else {
        return microseconds.to_string();
    };
    let civil = jiff::tz::Offset::UTC.to_datetime(instant);
    match zoned {
        true => instant.to_string(),
        false if civil.time() == jiff::civil::Time::midnight() => civil.date().to_string(),
        false => civil.to_string(),
    }
}

impl Keys {
    /// The same text in every row.
    pub fn constant(value: &str, rows: usize) -> Self {
        Self::Text(Text { codes: vec![0; rows], ..Text::from_cells([value]) })
    }

    /// The same keys, with room for just so many rows if that can be had.
    pub fn with_room(mut self, rows: usize) -> Self {
        fn move_to_room<T: Copy>(values: &mut Vec<T>, rows: usize) {
            let old = std::mem::take(values);
            let _ = values.try_reserve_exact(rows);
            values.extend_from_slice(&old);
        }
        match &mut self {
            Self::Text(text) => move_to_room(&mut text.codes, rows),
            Self::Whole(whole) => move_to_room(&mut whole.values, rows),
        }
        self
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Text(text) => text.codes.len(),
            Self::Whole(whole) => whole.values.len(),
        }
    }

    #[inline]
    pub fn get(&self, row: usize) -> Cow<'_, str> {
        match self {
            Self::Text(text) => text.entry(text.codes[row] as usize).into(),
            Self::Whole(whole) => whole.spell(whole.values[row]).into(),
        }
    }

    /// As [`Self::get`], but a timestamp with a zone is spelled in that zone.
    pub fn local(&self, row: usize) -> Cow<'_, str> {
        let text = self.get(row);
        let Self::Whole(Whole { kind: DataType::Timestamp(_, Some(zone)), .. }) = self else { return text };
        let zone = jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(&**zone);
        let local = text.parse::<jiff::Timestamp>().ok().zip(zone.ok());
        local.map_or(text, |(instant, zone)| {
            instant.display_with_offset(zone.to_offset(instant)).to_string().into()
        })
    }

    pub fn is_blank(&self) -> bool {
        match self {
            Self::Text(text) => text.entries().all(is_missing),
            Self::Whole(whole) => whole.values.iter().all(|&value| value == Whole::MISSING),
        }
    }

    /// Applies `read` once to each entry, and gives the result for each row.
    pub fn map<T: Copy>(&self, mut read: impl FnMut(&str) -> T) -> Vec<T> {
        let text = self.as_text();
        let entries: Vec<_> = text.entries().map(&mut read).collect();
        text.codes.iter().map(|&code| entries[code as usize]).collect()
    }

    pub fn as_text(&self) -> Cow<'_, Text> {
        match self {
            Self::Text(text) => Cow::Borrowed(text),
            Self::Whole(whole) => {
                let Groups { of_row, first_rows } = self.groups();
                let entries = first_rows.iter().map(|&row| whole.spell(whole.values[row as usize]));
                Cow::Owned(Text {
                    codes: of_row,
                    numeric: whole.kind.is_integer(),
                    ..Text::from_cells(entries)
                })
            }
        }
    }

    /// Returns false if the text would outgrow its 32-bit offsets.
    #[must_use]
    pub fn append(&mut self, other: Self) -> bool {
        match (&mut *self, other) {
            (_, other) if other.len() == 0 => {}
            (own, other) if own.len() == 0 => *own = other,
            (Self::Whole(own), Self::Whole(other)) if own.kind == other.kind => {
                own.values.extend(other.values)
            }
            (Self::Whole(own), other) if other.is_blank() => {
                own.values.resize(own.values.len() + other.len(), Whole::MISSING);
            }
            (Self::Text(own), other) => {
                let other = other.as_text();
                let (bytes, entries) = (own.text.len() as u32, own.ends.len() as u32);
                if u32::try_from(own.text.len() + other.text.len()).is_err() {
                    return false;
                }
                own.text.push_str(&other.text);
                own.ends.extend(other.ends.iter().map(|end| end + bytes));
                own.codes.extend(other.codes.iter().map(|code| code + entries));
            }
            (Self::Whole(_), other) => {
                *self = Self::Text(self.as_text().into_owned());
                return self.append(other);
            }
        }
        true
    }

    pub fn retain(&mut self, kept: &[u32]) {
        *self = self.picked(kept);
    }

    pub fn picked(&self, kept: &[u32]) -> Self {
        match self {
            Self::Whole(whole) => Self::Whole(Whole {
                values: kept.iter().map(|&row| whole.values[row as usize]).collect(),
                kind: whole.kind.clone(),
            }),
            Self::Text(text) => {
                // An entry that no row uses must go too: entries are parsed without looking at rows.
                let used = Groups::of(kept.iter().map(|&row| text.codes[row as usize]));
                let entries = used
                    .first_rows
                    .iter()
                    .map(|&at| text.entry(text.codes[kept[at as usize] as usize] as usize));
                Self::Text(Text { codes: used.of_row, numeric: text.numeric, ..Text::from_cells(entries) })
            }
        }
    }

    pub fn groups(&self) -> Groups {
        match self {
            Self::Whole(whole) => Groups::of(whole.values.iter().copied()),
            Self::Text(text) => {
                let entries = Groups::of(text.entries());
                let mut numbers = vec![u32::MAX; entries.first_rows.len()];
                let mut first_rows = Vec::new();
                let number = |(row, &code): (usize, &u32)| {
                    let number = &mut numbers[entries.of_row[code as usize] as usize];
                    if *number == u32::MAX {
                        *number = first_rows.len() as u32;
                        first_rows.push(row as u32);
                    }
                    *number
                };
                Groups { of_row: text.codes.iter().enumerate().map(number).collect(), first_rows }
            }
        }
    }
}
