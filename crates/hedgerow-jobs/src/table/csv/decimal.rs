//! The plain decimals that make up most files, read eight at a time and to the same bits as a general parser.
//!
//! Every stretch of text between two separators or line ends is tried, whatever its column and whether or not it lies
//! within quotes. The caller knows where cells really start, and asks only about those.

use fearless_simd::{Level, f64x8, prelude::*, u8x64, u16x32, u32x16, u64x8};

const LANES: usize = 8;
/// The most bytes in a plain cell. Its digits then fit in two floats, and its power of ten in one.
const LONGEST: usize = 23;
/// Words of eight bytes that such a cell may touch.
const WORDS: usize = 3;
/// Stands for a cell that is not plain.
const HARD: f64 = f64::INFINITY;
/// Text that is looked at in one go, so that it and its numbers stay in the nearest cache.
const STRETCH: usize = 4096;

/// The numbers of a block of text, read a stretch ahead of where they are asked for.
pub(in crate::table) struct Decimals<'a> {
    level: Level,
    bytes: &'a [u8],
    mark: u8,
    separator: u8,
    /// Cell `i` lies from `starts[i]` to just before the byte in front of `starts[i + 1]`.
    starts: Vec<u32>,
    values: Vec<f64>,
    cells: usize,
    /// The first cell that has not been passed.
    next: usize,
}

impl<'a> Decimals<'a> {
    pub fn new(bytes: &'a [u8], mark: u8, separator: u8) -> Self {
        let room = bytes.len().min(STRETCH) + 64 + LANES;
        let (starts, values) = (vec![0; room], vec![0.0; room]);
        Self { level: Level::new(), bytes, mark, separator, starts, values, cells: 0, next: 0 }
    }

    /// Reads the cells from `start` into `numbers`, as far as they are plain or empty and on one line. It says how many
    /// it read and where the last one ended. `start` must not fall from call to call.
    #[inline(always)]
    pub fn run(&mut self, start: usize, numbers: &mut [f64]) -> (usize, usize) {
        while self.next < self.cells && (self.starts[self.next] as usize) < start {
            self.next += 1;
        }
        if self.next == self.cells {
            self.read_ahead(start);
        }
        if self.starts[self.next] as usize != start {
            return (0, start);
        }
        let (values, nexts) = (&self.values[self.next..self.cells], &self.starts[self.next + 1..]);
        let (mut count, mut end) = (0, start);
        for ((number, &value), &next) in numbers.iter_mut().zip(values).zip(nexts) {
            if value == HARD {
                break;
            }
            (*number, end, count) = (value, next as usize - 1, count + 1);
            if self.bytes[end] != self.separator {
                break;
            }
        }
        self.next += count;
        (count, end)
    }

    #[inline(never)]
    fn read_ahead(&mut self, start: usize) {
        fearless_simd::dispatch!(self.level, simd => {
            let any_quotes = self.find_cells(simd, start);
            // A run of spaces is one separator, so what lies between two is no cell.
            let empty = if self.separator == b' ' { HARD } else { f64::NAN };
            for (index, values) in self.values.as_chunks_mut().0[..self.cells.div_ceil(LANES)].iter_mut().enumerate() {
                let Some(starts) = self.starts[index * LANES..].first_chunk() else { break };
                *values = eight(simd, self.bytes, starts, (self.mark, any_quotes), empty).to_array();
            }
        });
    }

    /// Returns whether the stretch holds a quote.
    #[inline(always)]
    fn find_cells<S: Simd>(&mut self, simd: S, start: usize) -> bool {
        let (starts, mut cells, mut quotes) = (&mut self.starts[..], 0, 0);
        starts[0] = start as u32;
        let text = self.bytes.get(start..).unwrap_or_default().as_chunks::<64>().0;
        for (text, first) in text.iter().zip((start as u32 + 1..).step_by(64)).take(STRETCH / 64) {
            let text = u8x64::load_array_ref(simd, text);
            let mut ends =
                (text.simd_eq(self.separator) | text.simd_eq(b'\n') | text.simd_eq(b'\r')).to_bitmask();
            quotes |= text.simd_eq(b'"').to_bitmask();
            // Writing past the last end costs less than a branch that cannot be foreseen (Langdale and Lemire 2019).
            let mut room = starts[cells + 1..].chunks_exact_mut(4);
            cells += ends.count_ones() as usize;
            for starts in room.by_ref() {
                for start in starts {
                    (*start, ends) = (first + ends.trailing_zeros(), ends & ends.wrapping_sub(1));
                }
                if ends == 0 {
                    break;
                }
            }
        }
        let last = starts[cells];
        starts[cells..][..LANES + 1].fill(last);
        (self.cells, self.next) = (cells, 0);
        quotes != 0
    }
}

#[inline(always)]
fn eight<S: Simd>(
    simd: S,
    bytes: &[u8],
    starts: &[u32; LANES + 1],
    (mark, any_quotes): (u8, bool),
    empty: f64,
) -> f64x8<S> {
    let (mut lengths, mut tails) = ([0; LANES], [&[0; 8 * WORDS]; LANES]);
    for lane in 0..LANES {
        lengths[lane] = u64::from(starts[lane + 1].wrapping_sub(starts[lane] + 1));
        let mut end = (starts[lane + 1] as usize).wrapping_sub(1);
        if any_quotes && let Some([b'"', .., b'"']) = bytes.get(starts[lane] as usize..end) {
            (end, lengths[lane]) = (end - 1, lengths[lane] - 2);
        }
        // The first cells of a block are left with zeros, and so prove hard.
        if let Some(tail) = bytes.get(..end).and_then(<[u8]>::last_chunk) {
            tails[lane] = tail;
        }
    }
    let lengths = u64x8::load_array_ref(simd, &lengths);
    let fits = lengths.simd_le(LONGEST as u64);
    let values = match (fits & lengths.simd_gt(8)).any_true() {
        false => parse::<S, 1>(tails, lengths, mark),
        true => parse::<S, WORDS>(tails, lengths, mark),
    };
    lengths.simd_eq(0).select(f64x8::splat(simd, empty), fits.select(values, f64x8::splat(simd, HARD)))
}

/// The lowest byte of each lane, in all eight.
#[inline(always)]
fn spread<S: Simd>(lanes: u64x8<S>) -> u8x64<S> {
    let firsts = const { by_place([0; 8], 8) };
    lanes.bitcast::<u8x64<S>>().swizzle_dyn_within_blocks(u8x64::load_array_ref(lanes.simd, &firsts))
}

/// `word` in each lane, with `odd` added in every second one.
const fn by_place(word: [u8; 8], odd: u8) -> [u8; 64] {
    let (mut bytes, mut at) = ([0; 64], 0);
    while at < 64 {
        bytes[at] = word[at % 8] + if at & 8 == 0 { 0 } else { odd };
        at += 1;
    }
    bytes
}

/// Reads a sign, digits, the mark and more digits from the last `lengths` bytes of `N` words.
#[inline(always)]
fn parse<S: Simd, const N: usize>(tails: [&[u8; 8 * WORDS]; LANES], lengths: u64x8<S>, mark: u8) -> f64x8<S> {
    let simd = lengths.simd;
    let (zeros, none) = (u8x64::splat(simd, 0), u64x8::splat(simd, 0));
    // Words and places count back from the cell's end; its last byte has place 1.
    let (mut words, mut places) = ([none; N], [zeros; N]);
    let (mut marks, mut signs, length) = (zeros, zeros, spread(lengths));
    for back in 0..N {
        let mut own = [0; LANES];
        for lane in 0..LANES {
            own[lane] = u64::from_le_bytes(tails[lane].as_chunks().0[WORDS - 1 - back]);
        }
        words[back] = u64x8::load_array_ref(simd, &own);
        let place =
            u8x64::load_array_ref(simd, &const { by_place([8, 7, 6, 5, 4, 3, 2, 1], 0) }) + 8 * back as u8;
        let text = words[back].bitcast::<u8x64<S>>();
        marks |= (text.simd_eq(mark) & place.simd_le(length)).select(place, zeros);
        signs |= (text.simd_eq(b'-') & place.simd_eq(length)).select(place, zeros);
        places[back] = place;
    }
    // With two marks this is nonsense, but then one remains among the digits.
    let mut mark_place = marks.bitcast::<u64x8<S>>();
    for shift in [32, 16, 8] {
        mark_place |= mark_place >> shift;
    }
    let (mark_place, negative) = (mark_place & 0xff, signs.bitcast::<u64x8<S>>().simd_ne(0));
    let has_mark = mark_place.simd_ne(0);
    let count = lengths - has_mark.select(none + 1, none) - negative.select(none + 1, none);
    let (last_fraction, last_digit) = (spread(mark_place - 1), spread(count));

    let (mut eights, mut faults) = ([f64x8::splat(simd, 0.0); WORDS], zeros);
    for back in 0..N {
        let closed_up = (words[back] << 8) | if back + 1 < N { words[back + 1] >> 56 } else { none };
        let text = places[back]
            .simd_le(last_fraction)
            .select(words[back].bitcast::<u8x64<S>>(), closed_up.bitcast());
        let digits = places[back].simd_le(last_digit).select(text - b'0', zeros);
        faults |= digits.saturating_sub(u8x64::splat(simd, 9));
        eights[back] = value_of(digits);
    }
    let (decimals, mut power) = (has_mark.select(mark_place - 1, none), f64x8::splat(simd, 1.0));
    for (bit, factor) in [1e1, 1e2, 1e4, 1e8, 1e16].into_iter().enumerate().take(if N == 1 { 3 } else { 5 }) {
        power = (decimals & (1 << bit)).simd_ne(0).select(power * factor, power);
    }
    let plain = faults.bitcast::<u64x8<S>>().simd_eq(0) & count.simd_ne(0);
    // Both numbers are exact, so the division rounds once (Clinger 1990).
    let (magnitude, sure) = if N == 1 { (eights[0] / power, plain) } else { quotient(eights, power) };
    (plain & sure).select(negative.select(-magnitude, magnitude), f64x8::splat(simd, HARD))
}

/// The number that each lane's eight digits spell.
#[inline(always)]
fn value_of<S: Simd>(digits: u8x64<S>) -> f64x8<S> {
    let pairs = (digits.bitcast::<u16x32<S>>() * (10 * 256 + 1)) >> 8;
    let fours = (pairs.bitcast::<u32x16<S>>() * (100 * 65_536 + 1)) >> 16;
    let halves =
        (fours * u64x8::splat(digits.simd, (1 << 32) + 10_000).bitcast::<u32x16<S>>()).bitcast::<u64x8<S>>();
    // A small whole number in the low bits of 2⁵² is added to it.
    let large = (1u64 << 52) as f64;
    f64x8::from_bits(((halves & 0xffff_ffff) + (halves >> 32)) | large.to_bits()) - large
}

/// Up to 23 digits, in groups of eight from the last, over `power`; and whether that is sure to be rounded rightly.
#[inline(always)]
fn quotient<S: Simd>(
    [last, middle, first]: [f64x8<S>; WORDS],
    power: f64x8<S>,
) -> (f64x8<S>, fearless_simd::mask64x8<S>) {
    // The digits are `high + low` exactly, and a division's remainder is exact too (Dekker 1971).
    let top = first * 1e8 + middle;
    let product = top * 1e8;
    let rest = top.mul_add_precise(1e8, -product) + last;
    let high = product + rest;
    let low = rest - (high - product);
    let rough = high / power;
    let correction = ((-rough).mul_add_precise(power, high) + low) / power;
    // The correction is off by two roundings at most, which matters only next to a tie.
    let [under, over] = [rough + correction * (1.0 - 1e-14), rough + correction * (1.0 + 1e-14)];
    (under, under.simd_eq(over))
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::prelude::*;

    /// Each cell's number, where it counts as plain, after checking that every instruction set agrees.
    fn read(cells: &[String]) -> Vec<Option<u64>> {
        let text = format!("{:30},{},{:64}", "", cells.join(","), "");
        let on = |level| {
            let (mut decimals, mut start) =
                (Decimals { level, ..Decimals::new(text.as_bytes(), b'.', b',') }, 31);
            let read = |cell: &String| {
                let (mut number, end) = ([0.0], start + cell.len());
                let found = decimals.run(std::mem::replace(&mut start, end + 1), &mut number);
                (found == (1, end)).then_some(number[0].to_bits())
            };
            cells.iter().map(read).collect::<Vec<_>>()
        };
        let found = on(Level::new());
        assert!(found == on(Level::baseline()));
        #[cfg(target_arch = "x86_64")]
        assert!(Level::new().as_avx2().is_none_or(|avx2| found == on(Level::Avx2(avx2))));
        found
    }

    #[test]
    fn it_agrees_with_the_standard_library() {
        let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(0);
        for longest in [9, 26] {
            let cell = |_| {
                let value = random.random_range(-1.0..1.0) * 10f64.powi(random.random_range(-3..20));
                // Half way to the next float is where rounding is hardest.
                let (below, above) = (format!("{value:.40}"), format!("{:.40}", value.next_up()));
                let mut text =
                    [value.to_string(), midway(&below, &above)].choose(&mut random).unwrap().clone();
                text.truncate(random.random_range(2..longest));
                text
            };
            let cells: Vec<_> = (0..300_000).map(cell).collect();
            let found = read(&cells);
            assert!(found == read(&cells.iter().map(|cell| format!("\"{cell}\"")).collect::<Vec<_>>()));
            for (cell, found) in cells.iter().zip(&found) {
                assert!(found.is_none_or(|bits| bits == cell.parse::<f64>().unwrap().to_bits()), "{cell}");
            }
            assert!(found.iter().flatten().count() > 260_000);
        }
    }

    /// The exact mean of two decimals of one sign and length.
    fn midway(below: &str, above: &str) -> String {
        let (mut digits, mut carry) = (below.as_bytes().to_vec(), 0);
        for (own, other) in digits.iter_mut().zip(above.bytes()).rev().filter(|(own, _)| own.is_ascii_digit())
        {
            let sum = *own - b'0' + other.saturating_sub(b'0') + carry;
            (*own, carry) = (sum % 10 + b'0', sum / 10);
        }
        for own in digits.iter_mut().filter(|own| own.is_ascii_digit()) {
            let value = carry * 10 + *own - b'0';
            (*own, carry) = (value / 2 + b'0', value % 2);
        }
        String::from_utf8(digits).unwrap()
    }

    #[test]
    fn it_takes_nothing_else_for_a_number() {
        let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(1);
        let cell = |_| {
            let longest = if random.random() { 5 } else { 26 };
            let length = random.random_range(1..longest);
            (0..length)
                .map(|_| *b"01234567890123456789..-/:e +".choose(&mut random).unwrap() as char)
                .collect()
        };
        let cells: Vec<String> = (0..200_000).map(cell).collect();
        for (cell, found) in cells.iter().zip(read(&cells)) {
            assert!(found.is_none() || found == cell.parse().ok().map(f64::to_bits), "{cell}");
        }
    }
}
