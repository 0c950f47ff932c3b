//! The plain decimals that make up most files, read in half the time of a general parser and to the same bits.

use fearless_simd::{Level, prelude::*, u8x64};

const POWERS_OF_TEN: [u64; 20] = {
    let (mut powers, mut exponent) = ([1; 20], 1);
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// For each power of ten, its reciprocal rounded down to 64 bits, and the power of two that this was scaled by.
const RECIPROCALS: [(u64, u32); 20] = {
    let (mut reciprocals, mut exponent) = ([(1 << 63, 63); 20], 1);
    while exponent < reciprocals.len() {
        let shift = 64 + POWERS_OF_TEN[exponent].ilog2();
        reciprocals[exponent] = (((1u128 << shift) / POWERS_OF_TEN[exponent] as u128) as u64, shift);
        exponent += 1;
    }
    reciprocals
};

/// Eight bytes with `0` taken from each, and the top bit of every byte that is not a digit.
#[inline(always)]
fn load(bytes: &[u8]) -> (u64, u64) {
    let word = u64::from_le_bytes(bytes.first_chunk().copied().unwrap_or_default()) ^ 0x3030_3030_3030_3030;
    (word, (((word & 0x7f7f_7f7f_7f7f_7f7f) + 0x7676_7676_7676_7676) | word) & 0x8080_8080_8080_8080)
}

/// The value of the first `count` digits.
#[inline(always)]
fn value(word: u64, count: usize) -> u64 {
    let word = word.unbounded_shl(64 - 8 * count as u32);
    let pairs = (word.wrapping_mul(10 * 256 + 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 * 65_536 + 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul((10_000 << 32) + 1) >> 32
}

/// Reads the cells from `start` into `numbers`, as far as they are plain or empty and on one line. It says how many
/// it read and where the last one ended.
#[inline(never)]
pub(super) fn run(
    level: Level,
    bytes: &[u8],
    start: usize,
    marks: (u8, u8),
    numbers: &mut [f64],
) -> (usize, usize) {
    fearless_simd::dispatch!(level, simd => run_with(simd, bytes, start, marks, numbers))
}

/// The ends of cells are found ahead, 64 bytes at a time, so that no number waits for the one before it.
#[inline(always)]
fn run_with<S: Simd>(
    simd: S,
    bytes: &[u8],
    start: usize,
    (mark, separator): (u8, u8),
    numbers: &mut [f64],
) -> (usize, usize) {
    let (mut at, mut end, mut count) = (start, start, 0);
    for window in (start..).step_by(64) {
        let Some(text) = bytes.get(window..window + 64 + 48) else { break };
        let text = u8x64::from_slice(simd, &text[..64]);
        let mut ends = (text.simd_eq(separator) | text.simd_eq(b'\n') | text.simd_eq(b'\r')).to_bitmask();
        while ends != 0 {
            let stop = window + ends.trailing_zeros() as usize;
            ends &= ends - 1;
            let (value, length) = bytes[at..]
                .first_chunk()
                .and_then(
                    #[inline(always)]
                    |cell| leading(cell, mark),
                )
                .unwrap_or((f64::NAN, 0));
            if at + length != stop || length == 0 && separator == b' ' {
                return (count, end);
            }
            (numbers[count], end, at, count) = (value, stop, stop + 1, count + 1);
            if count == numbers.len() || bytes[stop] != separator {
                return (count, end);
            }
        }
    }
    (count, end)
}

/// Reads a sign, digits, the mark and more digits, and says how long they were. It gives up on anything harder.
#[inline(always)]
fn leading(bytes: &[u8; 48], mark: u8) -> Option<(f64, usize)> {
    let negative = bytes[0] == b'-';
    let bytes = &bytes[usize::from(negative)..];
    let (mut word, others) = load(bytes);
    let whole = others.trailing_zeros() as usize / 8;
    let (mut count, mut end, has_mark) = (whole, whole, whole < 8 && bytes[whole] == mark);
    if has_mark {
        // The mark is squeezed out, so that a short number takes one conversion.
        let before = (1 << (8 * whole)) - 1;
        word = word & before | (word >> 8) & !before;
        end = (others & (others - 1)).trailing_zeros() as usize / 8;
        count = end - 1;
    }
    let mut mantissa = value(word, count);
    if end == 8 && has_mark {
        for _ in 0..2 {
            let (word, others) = load(&bytes[end..]);
            let more = others.trailing_zeros() as usize / 8;
            mantissa = mantissa.wrapping_mul(POWERS_OF_TEN[more]).wrapping_add(value(word, more));
            (end, count) = (end + more, count + more);
            if more < 8 {
                break;
            }
        }
    }
    let (places, end) = (count - whole, end + usize::from(negative));
    let magnitude = match count {
        // Both numbers are exact, so the division rounds once (Clinger 1990).
        1..=15 => mantissa as i64 as f64 / POWERS_OF_TEN[places] as i64 as f64,
        16..=19 if mantissa > 0 => {
            // The product is short of the truth by under 2, which matters only next to a tie (Lemire 2021).
            let ((reciprocal, shift), spare) = (RECIPROCALS[places], mantissa.leading_zeros());
            let product = ((u128::from(mantissa << spare) * u128::from(reciprocal)) >> 64) as u64;
            if product.wrapping_add(2) & 0x1ff <= 2 {
                return None;
            }
            product as f64 * f64::from_bits(u64::from(1023 + 64 - shift - spare) << 52)
        }
        _ => return None,
    };
    Some((f64::from_bits(magnitude.to_bits() | u64::from(negative) << 63), end))
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    #[test]
    fn it_agrees_with_the_standard_library() {
        let (mut random, mut read) = (rand::rngs::Xoshiro256PlusPlus::seed_from_u64(0), 0);
        for _ in 0..1_000_000 {
            let value = random.random_range(-1.0..1.0) * 10f64.powi(random.random_range(-3..10));
            // Half way to the next float is where rounding is hardest.
            let tie = format!("{:.40}", value / 2.0 + value.next_up() / 2.0);
            let text = [value.to_string(), tie[..random.random_range(2..24)].to_owned()]
                .choose(&mut random)
                .unwrap()
                .clone();
            let found = super::leading(format!("{text},{:48}", "").as_bytes().first_chunk().unwrap(), b'.')
                .filter(|found| found.1 == text.len());
            assert!(
                found.is_none_or(|found| found.0.to_bits() == text.parse::<f64>().unwrap().to_bits()),
                "{text}"
            );
            read += usize::from(found.is_some());
        }
        assert!(read > 600_000);
    }
}
