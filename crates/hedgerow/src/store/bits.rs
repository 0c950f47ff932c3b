//! A stream of bits, lowest first. One function lays out a type for both directions, through [`Coder`].

/// Zeros at the end of a stream that is not empty, so that a word can be read anywhere.
const PADDING: usize = 8;

/// Writes what it is given, or replaces that with what it reads.
pub(crate) trait Coder {
    const WRITES: bool;

    /// A number below 2 to the power of `count`, which is at most 64.
    fn bits(&mut self, value: u64, count: u32) -> u64;

    /// So many zeros, and a one unless that is the `most`.
    fn unary(&mut self, value: u32, most: u32) -> u32;

    /// Keeps a length that was read within what the stream could hold.
    fn bounded(&mut self, length: usize) -> usize {
        length
    }

    #[inline(always)]
    fn flag(&mut self, value: bool) -> bool {
        self.bits(value.into(), 1) == 1
    }

    /// A number of `length` bits, without the highest, which is 1.
    #[inline(always)]
    fn below_top(&mut self, value: u64, length: u32) -> u64 {
        let top = u64::from(length > 0) << length.saturating_sub(1);
        self.bits(value & !top, length.saturating_sub(1)) | top
    }

    /// A whole number, as its distance from `guess`. A right guess takes one bit.
    #[inline(always)]
    fn near(&mut self, value: i64, guess: i64) -> i64 {
        if self.flag(value == guess) {
            return guess;
        }
        let distance = zigzag(value.wrapping_sub(guess));
        let length = self.bits(u64::from((distance | 1).ilog2()), 6) as u32 + 1;
        guess.wrapping_add(unzigzag(self.below_top(distance, length)))
    }

    #[inline(always)]
    fn count(&mut self, value: usize, guess: usize) -> usize {
        let count = self.near(value as i64, guess as i64) as usize;
        self.bounded(count)
    }

    /// The length of a list, which gets that many items.
    #[inline(always)]
    fn list<T: Default>(&mut self, list: &mut Vec<T>, guess: usize) {
        let length = self.count(list.len(), guess);
        list.reserve_exact(length.saturating_sub(list.len()));
        list.resize_with(length, T::default);
    }

    #[inline(always)]
    fn float(&mut self, value: f64) -> f64 {
        f64::from_bits(self.bits(value.to_bits(), 64))
    }

    /// Floats as they are, from the next whole byte on.
    fn floats(&mut self, values: &mut [f64]);
}

#[inline(always)]
pub(super) fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

#[inline(always)]
pub(super) fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}

pub(crate) struct BitWriter<'a> {
    bytes: &'a mut Vec<u8>,
    word: u64,
    used: u32,
}

impl<'a> BitWriter<'a> {
    /// Replaces `bytes` with what `write` writes.
    pub fn fill(bytes: &'a mut Vec<u8>, write: impl FnOnce(&mut Self)) {
        bytes.clear();
        let mut writer = Self { bytes, word: 0, used: 0 };
        write(&mut writer);
        writer.align();
        if !writer.bytes.is_empty() {
            writer.bytes.extend_from_slice(&[0; PADDING]);
        }
    }

    #[inline(always)]
    fn align(&mut self) {
        let length = self.bytes.len() + self.used.div_ceil(8) as usize;
        self.bytes.extend_from_slice(&self.word.to_le_bytes());
        self.bytes.truncate(length);
        (self.word, self.used) = (0, 0);
    }
}

impl Coder for BitWriter<'_> {
    const WRITES: bool = true;

    #[inline(always)]
    fn unary(&mut self, value: u32, most: u32) -> u32 {
        self.bits(u64::from(value < most) << value, value + u32::from(value < most));
        value
    }

    #[inline(always)]
    fn bits(&mut self, value: u64, count: u32) -> u64 {
        debug_assert!(value.checked_shr(count).unwrap_or(0) == 0, "the reader would get another value");
        self.word |= value << self.used;
        if self.used + count >= 64 {
            self.bytes.extend_from_slice(&self.word.to_le_bytes());
            self.word = value >> 1 >> (63 - self.used);
        }
        self.used = (self.used + count) % 64;
        value
    }

    #[inline(always)]
    fn floats(&mut self, values: &mut [f64]) {
        self.align();
        let start = self.bytes.len();
        self.bytes.resize(start + 8 * values.len(), 0);
        self.bytes[start..]
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(values)
            .for_each(|(bytes, value)| *bytes = value.to_le_bytes());
    }
}

/// Past the end it reads zeros.
pub(crate) struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// Whether exactly the bytes that there are were read.
    pub fn is_whole(&self) -> bool {
        self.bytes.is_empty() || self.position.div_ceil(8) + PADDING == self.bytes.len()
    }
}

impl Coder for BitReader<'_> {
    const WRITES: bool = false;

    #[inline(always)]
    fn unary(&mut self, _: u32, most: u32) -> u32 {
        let value = self.bits(0, most).trailing_zeros().min(most);
        self.position -= (most - value - u32::from(value < most)) as usize;
        value
    }

    #[inline(always)]
    fn bits(&mut self, _: u64, count: u32) -> u64 {
        let (at, shift) = (self.position / 8, self.position % 8);
        self.position += count as usize;
        let Some(&[a, b, c, d, e, f, g, h, last]) = self.bytes.get(at..at + 9) else { return 0 };
        let word = u64::from_le_bytes([a, b, c, d, e, f, g, h]) >> shift;
        (word | u64::from(last) << 1 << (63 - shift))
            & u64::MAX.checked_shl(count).map_or(u64::MAX, |high| !high)
    }

    #[inline(always)]
    fn floats(&mut self, values: &mut [f64]) {
        let start = self.position.div_ceil(8);
        let bytes = self.bytes.get(start..).unwrap_or_default().as_chunks().0;
        values.iter_mut().zip(bytes).for_each(|(value, bytes)| *value = f64::from_le_bytes(*bytes));
        self.position = 8 * (start + 8 * values.len());
    }

    #[inline(always)]
    fn bounded(&mut self, length: usize) -> usize {
        if length <= 8 * self.bytes.len() && self.position <= 8 * self.bytes.len() {
            return length;
        }
        self.position = 8 * self.bytes.len() + 8;
        0
    }
}
