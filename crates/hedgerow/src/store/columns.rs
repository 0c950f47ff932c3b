//! Numbers in few bits, with nothing lost but the payload of a NaN. Each is told by what it shares with its neighbours.

use super::bits::{Coder, unzigzag, zigzag};
use crate::simd::ROUNDER;

/// The scales of numbers with up to six decimals. The next precision stands for binary fractions.
const SCALES: [f64; 7] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6];
const BINARY: u8 = SCALES.len() as u8;
/// A repeat is sought among so many numbers, once a column has had its first.
const MOST_SEARCHED: usize = 64;
/// A length takes three bits if it is from this far below the usual one to two above it.
const SHORTER: u32 = 4;
const OTHER_LENGTH: u32 = 7;

/// Whole numbers that mostly rise by the step before.
#[derive(Clone, Copy, Default)]
pub(crate) struct Steps {
    latest: i64,
    step: i64,
}

impl Steps {
    #[inline(always)]
    pub fn guess(self) -> i64 {
        self.latest.wrapping_add(self.step)
    }

    #[inline(always)]
    pub fn pass(&mut self, value: i64) -> i64 {
        *self = Self { latest: value, step: value.wrapping_sub(self.latest) };
        value
    }

    #[inline(always)]
    pub fn code(&mut self, coder: &mut impl Coder, value: i64) -> i64 {
        self.pass(coder.near(value, self.guess()))
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Way {
    #[default]
    Missing,
    /// It is the column's latest number.
    Above,
    /// It is this one of the known numbers.
    Known(u32),
    /// By its distance from the first known number, or else from the column's latest.
    Distance { from_first: bool, precision: u8 },
}

/// Floats that play one part in many rows. Each takes one bit to say that it is told in the way of the one before.
#[derive(Clone, Copy, Default)]
pub(crate) struct Column {
    way: Way,
    above: f64,
    /// The usual number of bits in a distance.
    length: u32,
    /// It only rises, so that binary fractions are tried as decimals but once.
    precision: u8,
}

/// A float as a whole number, among which near floats are near. The sign goes last, so that a change of it costs no more.
#[inline(always)]
fn whole(value: f64, precision: u8) -> i64 {
    match SCALES.get(usize::from(precision)) {
        Some(scale) => (value * scale + ROUNDER - ROUNDER) as i64,
        None => value.to_bits().rotate_left(1) as i64,
    }
}

#[inline(always)]
fn float(whole: i64, precision: u8) -> f64 {
    match SCALES.get(usize::from(precision)) {
        Some(scale) => whole as f64 / scale,
        None => f64::from_bits((whole as u64).rotate_right(1)),
    }
}

#[inline(always)]
fn distance(value: f64, from: f64, precision: u8) -> u64 {
    zigzag(whole(value, precision).wrapping_sub(whole(from, precision)))
}

impl Column {
    /// Codes the numbers of `row` from `start` on, each with those before it as known.
    #[inline(always)]
    pub fn row(coder: &mut impl Coder, columns: &mut Vec<Self>, row: &mut [f64], start: usize) {
        if columns.len() < row.len() - start {
            columns.resize(row.len() - start, Self::default());
        }
        let mut next = 0;
        for (column, at) in columns.iter_mut().zip(start..row.len()) {
            row[at] = column.code_after(coder, row[at], &row[..at], next);
            next = if let Way::Known(place) = column.way { place as usize + 1 } else { next };
        }
    }

    /// Codes numbers that have only their columns to go by.
    #[inline(always)]
    pub fn row_alone(coder: &mut impl Coder, columns: &mut Vec<Self>, row: &mut [f64]) {
        columns.resize(columns.len().max(row.len()), Self::default());
        columns.iter_mut().zip(row).for_each(|(column, value)| *value = column.code(coder, *value, &[]));
    }

    /// Codes a number, which may repeat one that is `known`, and may lie near the first of those.
    #[inline(always)]
    pub fn code(&mut self, coder: &mut impl Coder, value: f64, known: &[f64]) -> f64 {
        self.code_after(coder, value, known, 0)
    }

    /// `next` follows the place of the latest repeat in this row.
    #[inline(always)]
    fn code_after<C: Coder>(&mut self, coder: &mut C, value: f64, known: &[f64], next: usize) -> f64 {
        let first = known.first().copied().filter(|first| !first.is_nan()).unwrap_or(0.0);
        let way = if C::WRITES { self.choose(value, first, known, next) } else { self.way };
        if !coder.flag(way == self.way) {
            self.way = code_way(coder, way, known.len());
        }
        self.above = match self.way {
            Way::Missing => return f64::NAN,
            Way::Above => self.above,
            Way::Known(place) => known.get(place as usize).copied().unwrap_or(0.0),
            Way::Distance { from_first, precision } => {
                let from = if from_first { first } else { self.above };
                let distance = self.code_distance(coder, distance(value, from, precision));
                if C::WRITES {
                    value
                } else {
                    float(whole(from, precision).wrapping_add(unzigzag(distance)), precision)
                }
            }
        };
        self.above
    }

    #[inline(always)]
    fn code_distance(&mut self, coder: &mut impl Coder, distance: u64) -> u64 {
        let length = 64 - distance.leading_zeros();
        let short =
            coder.bits((length + SHORTER).wrapping_sub(self.length).min(OTHER_LENGTH).into(), 3) as u32;
        let length = if short == OTHER_LENGTH {
            self.length = (coder.bits(length.into(), 7) as u32).min(64);
            self.length
        } else {
            (self.length + short).wrapping_sub(SHORTER).min(64)
        };
        self.length = (self.length + length).div_ceil(2);
        coder.below_top(distance, length)
    }

    #[inline(always)]
    fn choose(&mut self, value: f64, first: f64, known: &[f64], next: usize) -> Way {
        let is_same = |other: &f64| other.to_bits() == value.to_bits();
        match self.way {
            _ if value.is_nan() => return Way::Missing,
            Way::Known(place) if known.get(place as usize).is_some_and(is_same) => return self.way,
            _ if is_same(&self.above) => return Way::Above,
            _ if known.get(next).is_some_and(is_same) => return Way::Known(next as u32),
            _ => {}
        }
        if (known.len() <= MOST_SEARCHED || self.way == Way::Missing && next == 0)
            && let Some(place) = known.iter().position(is_same)
        {
            return Way::Known(place as u32);
        }
        let fits = |precision| is_same(&float(whole(value, precision), precision));
        if self.precision < BINARY && !fits(self.precision) {
            self.precision = match fits(BINARY - 1) {
                true => (self.precision..BINARY).find(|&precision| fits(precision)).unwrap_or(BINARY),
                false => BINARY,
            };
        }
        let [by_first, by_above] = [first, self.above].map(|from| distance(value, from, self.precision));
        // A change of way costs six bits.
        let from_first = match self.way {
            Way::Distance { from_first: true, .. } => by_first >> 10 <= by_above,
            Way::Distance { from_first: false, .. } => by_first < by_above >> 10,
            _ => by_first < by_above,
        };
        Way::Distance { from_first, precision: self.precision }
    }
}

#[inline(always)]
fn code_way(coder: &mut impl Coder, way: Way, known: usize) -> Way {
    let (kind, detail) = match way {
        Way::Missing => (0, 0),
        Way::Above => (1, 0),
        Way::Known(place) => (2, place),
        Way::Distance { from_first, precision } => (3, u32::from(precision) << 1 | u32::from(from_first)),
    };
    match coder.bits(kind, 2) {
        0 => Way::Missing,
        1 => Way::Above,
        2 => Way::Known(coder.bits(detail.into(), known.next_power_of_two().ilog2()) as u32),
        _ => {
            let detail = coder.bits(detail.into(), 4) as u8;
            Way::Distance { from_first: detail & 1 == 1, precision: detail >> 1 }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::{BitReader, BitWriter};
    use rand::prelude::*;

    #[test]
    fn any_numbers_come_back_with_their_bits() {
        let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(0);
        for width in [1, 3, 9, 70] {
            let mut values = vec![0.0];
            for _ in 1..width * 300 {
                let special = [0.0, -0.0, f64::NAN, f64::INFINITY, f64::MIN, 5e-324, 1e15 + 0.5, 9e18];
                values.push(match random.random_range(0..6) {
                    0 => *special.choose(&mut random).unwrap(),
                    1 => *values[values.len().saturating_sub(width)..].choose(&mut random).unwrap(),
                    2 => f64::from_bits(random.random()),
                    _ => f64::from(random.random_range(-9999..9999)) / SCALES.choose(&mut random).unwrap(),
                });
            }
            let (wholes, mut bytes) = ([0, 1, -1, i64::MAX, i64::MIN, 7, 14, 21], Vec::new());
            fn code(coder: &mut impl Coder, values: &mut [f64], wholes: [i64; 8], width: usize) -> [i64; 8] {
                let (mut columns, mut steps) = (Vec::new(), Steps::default());
                for row in values.chunks_mut(width) {
                    // Fresh columns try decimals again.
                    columns.truncate(if coder.flag(row[0] > 0.0) { width } else { 0 });
                    Column::row(coder, &mut columns, row, 0);
                }
                wholes.map(|whole| steps.code(coder, whole))
            }
            BitWriter::fill(&mut bytes, |writer| _ = code(writer, &mut values.clone(), wholes, width));
            let (mut reader, mut read) = (BitReader::new(&bytes), vec![0.0; values.len()]);
            assert_eq!(code(&mut reader, &mut read, [0; 8], width), wholes);
            assert!(reader.is_whole());
            assert!(
                values.iter().zip(read).all(|(a, b)| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan())
            );
        }
    }
}
