//! Cuts delimited text into fields and records.
//!
//! A quote counts only at the start of a field, as in spreadsheets. Lines end in LF, CRLF or CR.

use crate::table::formula::unguarded;
use crate::table::limits::LONGEST_FIELD;
use std::borrow::Cow;
use std::ops::Range;

/// What is wrong with a field, as the end of a sentence about its place.
pub(in crate::table) type Fault = &'static str;

#[derive(Clone, Copy)]
pub(in crate::table) struct Scanner<'a> {
    pub bytes: &'a [u8],
    pub at: usize,
    /// A space stands for any run of spaces.
    pub separator: u8,
}

impl<'a> Scanner<'a> {
    pub fn new(bytes: &'a [u8], separator: u8) -> Self {
        Self { bytes, at: 0, separator }
    }

    /// The end of the text reads as a line end.
    #[inline(always)]
    pub fn peek(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(b'\n')
    }

    #[inline(always)]
    pub fn ends_field(&self, at: usize) -> bool {
        let byte = self.peek(at);
        byte == self.separator || byte == b'\n' || byte == b'\r'
    }

    #[inline(always)]
    pub fn skip_spaces(&mut self) {
        while self.peek(self.at) == b' ' {
            self.at += 1;
        }
    }

    /// The next field with its quotes, if any. Stops at the byte that ends it.
    #[inline(always)]
    pub fn field(&mut self) -> Result<&'a [u8], Fault> {
        self.skip_spaces();
        let start = self.at;
        if self.peek(start) == b'"' {
            self.at =
                closing_quote(self.bytes, start).ok_or("a quote is opened and never closed; close it")?;
        }
        while !self.ends_field(self.at) {
            self.at += 1;
        }
        if self.at - start > LONGEST_FIELD {
            return Err("the cell is longer than the limit of 1 MB; look for a stray quote, or shorten it");
        }
        Ok(&self.bytes[start..self.at])
    }

    /// Steps over the next field if it and the byte that ends it are those of an earlier one, at `span`.
    #[inline(always)]
    pub fn skip_repeat(&mut self, span: &Range<usize>) -> bool {
        let near = |at: usize| self.bytes.get(at..).and_then(<[u8]>::first_chunk::<32>);
        let Some((own, other)) = near(self.at).zip(near(span.start)) else { return false };
        let half = |bytes: &[u8; 32], at: usize| u128::from_le_bytes(bytes.as_chunks().0[at]);
        let [low, high] = [0, 1].map(|at| (half(own, at) ^ half(other, at)).trailing_zeros() as usize / 8);
        let repeats = !span.is_empty() && span.len() < if low < 16 { low } else { 16 + high };
        self.at += if repeats { span.len() } else { 0 };
        repeats
    }

    /// Steps over the byte that ended a field, and says whether the record goes on.
    #[inline(always)]
    pub fn next_field(&mut self) -> bool {
        if self.separator == b' ' && self.peek(self.at) == b' ' {
            self.skip_spaces();
            if !self.ends_field(self.at) {
                return true;
            }
        }
        let byte = self.peek(self.at);
        self.at += 1 + usize::from(byte == b'\r' && self.peek(self.at + 1) == b'\n');
        byte == self.separator
    }

    pub fn is_done(&self) -> bool {
        self.at >= self.bytes.len()
    }

    /// The next record's raw fields, up to `most` of them.
    pub fn record(&mut self, most: usize) -> Result<Vec<&'a [u8]>, Fault> {
        let mut fields = vec![self.field()?];
        while self.next_field() {
            let field = self.field()?;
            fields.extend(Some(field).filter(|_| fields.len() < most));
        }
        Ok(fields)
    }
}

/// Where every cell is quoted the next quote is near, and a call would cost more than finding it.
#[inline(always)]
fn next_quote(bytes: &[u8], from: usize) -> Option<usize> {
    let near = bytes[from..].first_chunk().map_or(0, |near| {
        let others = u128::from_le_bytes(*near) ^ u128::from_le_bytes([b'"'; 16]);
        // The lowest byte that borrows is the first zero.
        others.wrapping_sub(u128::from_le_bytes([1; 16])) & !others & u128::from_le_bytes([0x80; 16])
    });
    let found =
        if near == 0 { memchr::memchr(b'"', &bytes[from..])? } else { near.trailing_zeros() as usize / 8 };
    Some(from + found)
}

/// The position after the quote that closes the one at `open`.
#[inline(always)]
fn closing_quote(bytes: &[u8], open: usize) -> Option<usize> {
    let mut at = open + 1;
    loop {
        at = next_quote(bytes, at)? + 1;
        if bytes.get(at) != Some(&b'"') {
            return Some(at);
        }
        at += 1;
    }
}

/// A raw field's text: unquoted, trimmed, and without a guarding apostrophe.
#[inline]
pub(in crate::table) fn decode(raw: &[u8]) -> Result<Cow<'_, str>, Fault> {
    fn clean(text: &str) -> &str {
        if text
            .as_bytes()
            .first()
            .zip(text.as_bytes().last())
            .is_some_and(|(first, last)| first.is_ascii_alphanumeric() && last.is_ascii_alphanumeric())
        {
            return text;
        }
        unguarded(text.trim_matches([' ', '\u{a0}', '\u{feff}', '\t']))
    }
    let text = std::str::from_utf8(raw)
        .map_err(|_| "the cell is not in the file's encoding; save the file as UTF-8, or set --encoding")?;
    let Some(end) = text.starts_with('"').then(|| closing_quote(raw, 0)).flatten() else {
        return Ok(clean(text).into());
    };
    let (inside, after) = (&text[1..end - 1], text[end..].trim_end());
    if !after.is_empty() && inside.contains(['\n', '\r']) {
        return Err("a quote is opened here and runs into a later row; close it");
    }
    Ok(match inside.contains('"') || !after.is_empty() {
        true => clean(&(inside.replace("\"\"", "\"") + after)).to_owned().into(),
        false => clean(inside).into(),
    })
}

/// The length of the whole records at the start of `bytes`, which more text will follow.
pub(in crate::table) fn whole_records(bytes: &[u8], separator: u8) -> usize {
    // The last byte is left out: a CR or a quote there may be half of a pair.
    let bytes = &bytes[..bytes.len() - usize::from(matches!(bytes.last(), Some(b'\r' | b'"')))];
    let (mut whole, mut at) = (0, 0);
    loop {
        let quote = next_quote(bytes, at).unwrap_or(bytes.len());
        whole = match bytes[at..quote] {
            [b'\n' | b'\r'] => quote,
            [] | [_] => whole,
            ref between => memchr::memrchr2(b'\n', b'\r', between).map_or(whole, |found| at + found + 1),
        };
        if quote == bytes.len() {
            return whole;
        }
        let before = bytes[..quote].iter().rev().find(|&&byte| byte != b' ' || separator == b' ');
        let opens = before.is_none_or(|&byte| byte == separator || byte == b'\n' || byte == b'\r');
        let Some(next) = (if opens { closing_quote(bytes, quote) } else { Some(quote + 1) }) else {
            return whole;
        };
        at = next;
    }
}
