//! A stream of bits, lowest first. One function lays out a type for both directions, through [`Coder`].

/// Writes what it is given, or replaces that with what it reads.
pub(crate) trait Coder {
    const WRITES: bool;

    /// A number below 2 to the power of `count`, which is at most 64.
    fn bits(&mut self, value: u64, count: u32) -> u64;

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
        let top = (u128::from(length > 0) << length >> 1) as u64;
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
        list.resize_with(length, T::default);
    }

    #[inline(always)]
    fn float(&mut self, value: f64) -> f64 {
        f64::from_bits(self.bits(value.to_bits(), 64))
    }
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
        writer.bytes.extend_from_slice(&writer.word.to_le_bytes()[..writer.used.div_ceil(8) as usize]);
    }
}

impl Coder for BitWriter<'_> {
    const WRITES: bool = true;

    #[inline(always)]
    fn bits(&mut self, value: u64, count: u32) -> u64 {
        self.word |= value << self.used;
        if self.used + count >= 64 {
            self.bytes.extend_from_slice(&self.word.to_le_bytes());
            self.word = value >> 1 >> (63 - self.used);
        }
        self.used = (self.used + count) % 64;
        value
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
        self.position.div_ceil(8) == self.bytes.len()
    }

    #[cold]
    fn padded(&self) -> [u8; 16] {
        std::array::from_fn(|at| self.bytes.get(self.position / 8 + at).copied().unwrap_or(0))
    }
}

impl Coder for BitReader<'_> {
    const WRITES: bool = false;

    #[inline(always)]
    fn bits(&mut self, _: u64, count: u32) -> u64 {
        let window = self.bytes.get(self.position / 8..).and_then(<[u8]>::first_chunk).copied();
        let window = u128::from_le_bytes(window.unwrap_or_else(|| self.padded()));
        let word = (window >> (self.position % 8)) as u64;
        self.position += count as usize;
        if count < 64 { word & ((1 << count) - 1) } else { word }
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
