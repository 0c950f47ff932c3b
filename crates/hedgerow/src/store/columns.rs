//! Numbers in few bits, with nothing lost but the payload of a NaN. Each is told by what it shares with its neighbours.

use super::bits::{Coder, unzigzag, zigzag};
use crate::simd::ROUNDER;

/// The scales of numbers with up to six decimals. The next precision stands for binary fractions.
const SCALES: [f64; 7] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6];
const BINARY: u8 = SCALES.len() as u8;
/// A source is sought among so many numbers, once a column has had its first; and for distances, only so often.
const MOST_SEARCHED: usize = 64;
const SEARCH_EVERY: u8 = 15;
/// The usual length of a distance is an average over about so many.
const WEIGHT: u32 = 4;
/// A distance that is so many times the usual one is told with its length.
const FARTHEST: u32 = 8;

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
    /// It is the same as its source.
    Repeat(Source),
    /// By its distance from its source, at this precision.
    Distance(Source, u8),
}

/// 0 for the column's latest number, and else the place of a known one, counted from 1.
type Source = u32;

/// Floats that play one part in many rows. Each takes one bit to say that it is told in the way of the one before.
#[derive(Clone, Copy, Default)]
pub(crate) struct Column {
    way: Way,
    above: f64,
    /// The usual number of bits in a distance, times [`WEIGHT`].
    length: u32,
    /// It only rises, so that binary fractions are tried as decimals but once.
    precision: u8,
    /// Distances since a nearer source was last sought.
    unsearched: u8,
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
fn fits(value: f64, precision: u8) -> bool {
    float(whole(value, precision), precision).to_bits() == value.to_bits()
}

#[inline(always)]
fn distance(value: f64, from: f64, precision: u8) -> u64 {
    zigzag(whole(value, precision).wrapping_sub(whole(from, precision)))
}

impl Column {
    /// Codes the numbers of `row` from `start` on, each with those before it as known.
    #[inline(always)]
    pub fn row<C: Coder>(coder: &mut C, columns: &mut Vec<Self>, row: &mut [f64], start: usize) {
        if columns.len() < row.len() - start {
            columns.resize(row.len() - start, Self::default());
        }
        let mut next = 1;
        for (column, at) in columns.iter_mut().zip(start..row.len()) {
            row[at] = column.code_after(coder, row[at], &row[..at], next);
            if let (true, Way::Repeat(source @ 1..)) = (C::WRITES, column.way) {
                next = source + 1;
            }
        }
    }

    /// Codes numbers that have only their columns to go by.
    #[inline(always)]
    pub fn row_alone(coder: &mut impl Coder, columns: &mut Vec<Self>, row: &mut [f64]) {
        columns.resize(columns.len().max(row.len()), Self::default());
        columns.iter_mut().zip(row).for_each(|(column, value)| *value = column.code(coder, *value, &[]));
    }

    /// Codes a number, which may repeat one that is `known`, or lie near it.
    #[inline(always)]
    pub fn code(&mut self, coder: &mut impl Coder, value: f64, known: &[f64]) -> f64 {
        self.code_after(coder, value, known, 1)
    }

    #[inline(always)]
    fn value_of(&self, source: Source, known: &[f64]) -> f64 {
        known
            .get((source as usize).wrapping_sub(1))
            .copied()
            .filter(|value| !value.is_nan())
            .unwrap_or(self.above)
    }

    /// `next` follows the source of the latest repeat in this row.
    #[inline(always)]
    fn code_after<C: Coder>(&mut self, coder: &mut C, value: f64, known: &[f64], next: Source) -> f64 {
        let way = if C::WRITES { self.choose(value, known, next) } else { self.way };
        if !coder.flag(way == self.way) {
            self.way = code_way(coder, way, known.len());
        }
        self.above = match self.way {
            Way::Missing => return f64::NAN,
            Way::Repeat(source) => self.value_of(source, known),
            Way::Distance(source, precision) => {
                let from = self.value_of(source, known);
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

    /// A Rice code: the usual number of low bits as they are, and what is above those in unary.
    #[inline(always)]
    fn code_distance(&mut self, coder: &mut impl Coder, distance: u64) -> u64 {
        let low = ((self.length + WEIGHT / 2) / WEIGHT).min(60);
        let high = coder.unary((distance >> low).min(FARTHEST.into()) as u32, FARTHEST);
        let distance = if high < FARTHEST {
            u64::from(high) << low | coder.bits(distance & ((1 << low) - 1), low)
        } else {
            let length = (coder.bits((64 - distance.leading_zeros()).into(), 7) as u32).min(64);
            self.length = (self.length / WEIGHT).max(length.saturating_sub(2)) * WEIGHT;
            coder.below_top(distance, length)
        };
        // One distance that is small by chance says little about the next.
        let length = (64 - distance.leading_zeros()).max(low.saturating_sub(4));
        self.length = (self.length * (WEIGHT - 1) + length * WEIGHT) / WEIGHT;
        distance
    }

    #[inline(always)]
    fn choose(&mut self, value: f64, known: &[f64], next: Source) -> Way {
        let repeats = |source| self.value_of(source, known).to_bits() == value.to_bits();
        match self.way {
            _ if value.is_nan() => Way::Missing,
            Way::Repeat(source) if repeats(source) => self.way,
            _ if repeats(0) => Way::Repeat(0),
            _ if repeats(next) => Way::Repeat(next),
            Way::Distance(source, precision)
                if self.unsearched < SEARCH_EVERY && !repeats(source) && fits(value, precision) =>
            {
                self.unsearched += 1;
                self.way
            }
            _ => self.search(value, known, self.way == Way::Missing && next == 1),
        }
    }

    /// Only the first known numbers are looked at, unless the search is to cover the `whole_row`.
    fn search(&mut self, value: f64, known: &[f64], whole_row: bool) -> Way {
        let sources = 0..=if whole_row { known.len() } else { known.len().min(MOST_SEARCHED) } as Source;
        let away = |source: &Source| distance(value, self.value_of(*source, known), BINARY);
        let mut nearest = sources.min_by_key(away).unwrap_or(0);
        if away(&nearest) == 0 {
            return Way::Repeat(nearest);
        }
        // A source that is nearer by chance does not pay for the change.
        if let Way::Distance(source, _) = self.way
            && source as usize <= known.len()
            && away(&source) >> 9 <= away(&nearest)
        {
            nearest = source;
        }
        let fits = |precision| fits(value, precision);
        if self.precision < BINARY && !fits(self.precision) {
            self.precision = match fits(BINARY - 1) {
                true => (self.precision..BINARY).find(|&precision| fits(precision)).unwrap_or(BINARY),
                false => BINARY,
            };
        }
        self.unsearched = 0;
        Way::Distance(nearest, self.precision)
    }
}

#[inline(always)]
fn code_way(coder: &mut impl Coder, way: Way, known: usize) -> Way {
    let (source, precision) = match way {
        Way::Missing => (0, 0),
        Way::Repeat(source) => (source, 0),
        Way::Distance(source, precision) => (source, precision),
    };
    let width = (known + 1).next_power_of_two().ilog2();
    if coder.flag(matches!(way, Way::Repeat(_))) {
        Way::Repeat(coder.bits(source.into(), width) as Source)
    } else if coder.flag(way == Way::Missing) {
        Way::Missing
    } else {
        Way::Distance(coder.bits(source.into(), width) as Source, coder.bits(precision.into(), 3) as u8)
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
                    // A column may have fewer numbers to go by than it had.
                    let skipped = coder.count(row.iter().take_while(|value| **value < 0.0).count(), 0);
                    let (first, rest) = row.split_at_mut(skipped);
                    Column::row(coder, &mut columns, first, 0);
                    columns.drain(..skipped.min(columns.len()));
                    Column::row(coder, &mut columns, rest, 0);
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
