//! Reads a block's column of keys: as integers while each is spelled as it would be written back, and else as text.

use super::scanner::{Fault, Scanner, decode};
use crate::table::interner::Interner;
use crate::table::keys::{Keys, Text, Whole};
use arrow_schema::DataType;
use std::ops::Range;

#[derive(Default)]
pub(super) struct KeyColumn<'a> {
    /// `None` once the keys are text.
    integers: Option<Vec<i64>>,
    interner: Interner<'a>,
    /// The bytes of the latest cell, and of the first that had each code.
    latest: Range<usize>,
    firsts: Vec<Range<usize>>,
}

impl<'a> KeyColumn<'a> {
    pub fn new(may_be_integers: bool) -> Self {
        Self { integers: may_be_integers.then(Vec::new), ..Self::default() }
    }

    /// Takes the next cell if it repeats the latest, or is the key that first came after that one, as most are.
    #[inline(always)]
    pub fn skip_expected(&mut self, scanner: &mut Scanner) -> bool {
        let codes = &mut self.interner.text.codes;
        if scanner.skip_repeat(&self.latest) {
            match &mut self.integers {
                Some(values) => values.push(values[values.len() - 1]),
                None => codes.push(codes[codes.len() - 1]),
            }
            return true;
        }
        let next = codes.last().map_or(0, |code| code + 1);
        let Some(first) = self.firsts.get(next as usize).filter(|first| scanner.skip_repeat(first)) else {
            return false;
        };
        self.latest = first.clone();
        codes.push(next);
        true
    }

    /// Adds the cell `raw`, which took up `span` of the block.
    #[inline(always)]
    pub fn push(&mut self, raw: &'a [u8], span: Range<usize>) -> Result<(), Fault> {
        self.latest = span.clone();
        if let Some(values) = &mut self.integers {
            let digit =
                |value: i64, byte: &u8| byte.is_ascii_digit().then(|| value * 10 + i64::from(byte - b'0'));
            let plain = matches!(raw, [b'0'] | [b'1'..=b'9', ..]) && raw.len() <= 18;
            if let Some(value) = plain.then(|| raw.iter().try_fold(0, digit)).flatten() {
                values.push(value);
                return Ok(());
            }
            self.interner.text = Text::from_cells(values.iter().map(i64::to_string));
            self.integers = None;
        }
        self.interner.push(raw, decode)?;
        if self.interner.text.codes.last() == Some(&(self.firsts.len() as u32)) {
            self.firsts.push(span);
        }
        Ok(())
    }

    pub fn finish(self) -> Keys {
        match self.integers {
            Some(values) => Keys::Whole(Whole { values, kind: DataType::Int64 }),
            None => Keys::Text(self.interner.text),
        }
    }
}
