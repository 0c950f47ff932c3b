//! Builds a column of keys cell by cell.

use super::keys::{Keys, Text, Whole};
use arrow_schema::DataType;
use foldhash::HashMap;
use std::borrow::Cow;

/// Builds a [`Text`] from raw cells, looking each spelling up only once.
#[derive(Default)]
pub(super) struct Interner<'a> {
    pub text: Text,
    seen: HashMap<&'a [u8], u32>,
    previous: Option<(&'a [u8], u32)>,
}

impl<'a> Interner<'a> {
    /// Hashing is given up on a column whose first entries, this many, are all different.
    const TRIAL: usize = 100;

    #[inline]
    pub fn push<E>(
        &mut self,
        raw: &'a [u8],
        decode: impl FnOnce(&'a [u8]) -> Result<Cow<'a, str>, E>,
    ) -> Result<(), E> {
        let repeats =
            self.text.entries().len() < Self::TRIAL || self.text.entries().len() < self.text.codes.len();
        let known = self
            .previous
            .filter(|previous| previous.0.last() == raw.last() && previous.0 == raw)
            .map(|previous| previous.1);
        let code = match known.or_else(|| if repeats { self.seen.get(raw).copied() } else { None }) {
            Some(code) => code,
            None => {
                let code = self.text.add_entry(&decode(raw)?);
                if repeats {
                    self.seen.insert(raw, code);
                }
                code
            }
        };
        self.previous = Some((raw, code));
        self.text.codes.push(code);
        Ok(())
    }
}

/// Builds keys from raw cells: as integers while each is spelled as it would be written back, and else as text.
pub(super) enum KeyReader<'a> {
    Integers(Vec<i64>),
    Text(Interner<'a>),
}

impl<'a> KeyReader<'a> {
    #[inline(always)]
    pub fn push<E>(
        &mut self,
        raw: &'a [u8],
        decode: impl FnOnce(&'a [u8]) -> Result<Cow<'a, str>, E>,
    ) -> Result<(), E> {
        if let Self::Integers(values) = self {
            let digit =
                |value: i64, byte: &u8| byte.is_ascii_digit().then(|| value * 10 + i64::from(byte - b'0'));
            let plain = matches!(raw, [b'0'] | [b'1'..=b'9', ..]) && raw.len() <= 18;
            if let Some(value) = plain.then(|| raw.iter().try_fold(0, digit)).flatten() {
                values.push(value);
                return Ok(());
            }
            let text = Text::from_cells(values.iter().map(i64::to_string));
            *self = Self::Text(Interner { text, ..Interner::default() });
        }
        match self {
            Self::Text(interner) => interner.push(raw, decode),
            Self::Integers(_) => Ok(()),
        }
    }

    /// Adds the latest key again.
    #[inline(always)]
    pub fn repeat(&mut self) {
        match self {
            Self::Integers(values) => values.push(values[values.len() - 1]),
            Self::Text(Interner { text: Text { codes, .. }, .. }) => codes.push(codes[codes.len() - 1]),
        }
    }

    pub fn finish(self) -> Keys {
        match self {
            Self::Integers(values) => Keys::Whole(Whole { values, kind: DataType::Int64 }),
            Self::Text(interner) => Keys::Text(interner.text),
        }
    }
}
