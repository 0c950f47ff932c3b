//! Columns of numbers in about two bytes each, as `unpack` in `explorer.js` reads them.
//!
//! Each number is a variable-length code: 0 for a gap, 1 before a double as it is, and else 2 more than the zigzag code
//! of its step from the number before, in units of a power of ten. So the page shows decimals that were really rounded.

use base64::Engine;
use std::io::Write;

/// Steps between such numbers, zigzagged, are still exact in JavaScript.
const LARGEST_WHOLE: f64 = 1e15;

#[derive(Default)]
pub(crate) struct Packed(Vec<u8>);

impl Packed {
    fn code(&mut self, mut code: u64) {
        while code >= 0x80 {
            self.0.push(code as u8 | 0x80);
            code >>= 7;
        }
        self.0.push(code as u8);
    }

    /// Adds a column, rounded to so many decimals, which may be fewer than none.
    pub fn column(&mut self, decimals: i32, values: impl ExactSizeIterator<Item = f64>) {
        let zigzag = |step: i64| ((step << 1) ^ (step >> 63)) as u64;
        let (factor, mut last) = (10f64.powi(decimals), 0);
        self.code(values.len() as u64);
        self.code(zigzag(decimals.into()));
        for value in values {
            match (value * factor).round() {
                whole if whole.abs() < LARGEST_WHOLE => {
                    self.code(2 + zigzag(whole as i64 - std::mem::replace(&mut last, whole as i64)))
                }
                _ if value.is_nan() => self.0.push(0),
                _ => self.0.extend([1].into_iter().chain(value.to_le_bytes())),
            }
        }
    }

    /// Adds text after the last column, and gives the whole as compressed base64.
    pub fn finish(self, text: &str) -> String {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::new(3));
        let written = encoder.write_all(&self.0).and_then(|()| encoder.write_all(text.as_bytes()));
        base64::prelude::BASE64_STANDARD
            .encode(written.and_then(|()| encoder.finish()).expect("memory takes any write"))
    }
}
