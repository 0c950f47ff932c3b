//! A class as bits: a row for each hypothesis.

use crate::{Error, Monitor, Result};
use std::sync::OnceLock;

/// The most cells that are ever held, which is half a gigabyte.
const MOST_CELLS: u128 = 4_000_000_000;
const MOST_HYPOTHESES: u64 = 20_000_000;

#[derive(Clone, Debug, Default)]
pub(super) struct Matrix {
    pub hypotheses: usize,
    pub points: usize,
    /// Words in a row.
    pub words: usize,
    bits: Vec<u64>,
    /// Made when first asked for, by which time every bit is set.
    sparse: OnceLock<Option<Sparse>>,
}

/// The points that each hypothesis labels 1.
#[derive(Clone, Debug)]
pub(super) struct Sparse {
    points: usize,
    starts: Vec<usize>,
    ones: Vec<u32>,
}

impl Sparse {
    #[inline]
    pub fn row(&self, hypothesis: u32) -> &[u32] {
        &self.ones[self.starts[hypothesis as usize]..self.starts[hypothesis as usize + 1]]
    }

    /// The points that leave at least `least` of the hypotheses on each side, the most evenly split first.
    pub fn evenest_first(&self, hypotheses: &[u32], least: u32) -> Vec<u32> {
        let mut counts = vec![0; self.points];
        for &hypothesis in hypotheses {
            self.row(hypothesis).iter().for_each(|&point| counts[point as usize] += 1);
        }
        let smaller_sides = counts.into_iter().map(|ones: u32| ones.min(hypotheses.len() as u32 - ones));
        let ranked = smaller_sides.zip(0u64..).filter(|&(smaller, _)| smaller >= least);
        let mut ranked: Vec<_> = ranked.map(|(smaller, point)| u64::from(!smaller) << 32 | point).collect();
        ranked.sort_unstable();
        ranked.into_iter().map(|rank| rank as u32).collect()
    }
}

/// The places of the set bits.
pub(super) fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(place)
    })
}

pub(super) fn ones_in(words: &[u64]) -> impl Iterator<Item = usize> {
    // Rows of graphs are nearly all zeros, so they are skipped eight words at a time.
    let stretches =
        words.chunks(8).enumerate().filter(|(_, words)| words.iter().fold(0, |any, word| any | word) != 0);
    let words =
        stretches.flat_map(|(stretch, words)| (stretch * 8..).zip(words)).filter(|(_, word)| **word != 0);
    words.flat_map(|(index, &word)| ones(word).map(move |place| index * 64 + place))
}

impl Matrix {
    pub fn zeros(hypotheses: u64, points: u64) -> Result<Self> {
        if hypotheses > MOST_HYPOTHESES
            || points > MOST_HYPOTHESES
            || u128::from(hypotheses) * u128::from(points) > MOST_CELLS
        {
            return Err(Error::Input(format!(
                "{hypotheses} hypotheses on {points} points are too many to list; the limit is 20 million of each and 4 billion labels"
            )));
        }
        let words = (points as usize).div_ceil(64).max(1);
        Ok(Self {
            hypotheses: hypotheses as usize,
            points: points as usize,
            words,
            bits: vec![0; hypotheses as usize * words],
            sparse: OnceLock::new(),
        })
    }

    pub fn from_fn(
        hypotheses: u64,
        points: u64,
        label: impl Fn(usize, usize) -> bool,
        monitor: &Monitor,
    ) -> Result<Self> {
        let mut matrix = Self::zeros(hypotheses, points)?;
        for (hypothesis, row) in matrix.bits.chunks_exact_mut(matrix.words).enumerate() {
            if hypothesis.is_multiple_of(64) {
                monitor.check()?;
            }
            (0..matrix.points)
                .for_each(|point| row[point / 64] |= u64::from(label(hypothesis, point)) << (point % 64));
        }
        Ok(matrix)
    }

    pub fn set(&mut self, hypothesis: usize, point: usize) {
        self.bits[hypothesis * self.words + point / 64] |= 1 << (point % 64);
    }

    #[inline]
    pub fn row(&self, hypothesis: u32) -> &[u64] {
        &self.bits[hypothesis as usize * self.words..][..self.words]
    }

    #[inline]
    pub fn get(&self, hypothesis: u32, point: usize) -> bool {
        self.bits[hypothesis as usize * self.words + point / 64] >> (point % 64) & 1 == 1
    }

    /// A hypothesis's labels for some points, as a number whose top bit is the first point's.
    pub fn pattern(&self, hypothesis: u32, points: &[u32]) -> usize {
        points
            .iter()
            .fold(0, |pattern, &point| 2 * pattern + usize::from(self.get(hypothesis, point as usize)))
    }

    /// For each point, its place among `points`, or `usize::MAX`.
    pub fn places_among(&self, points: &[u32]) -> Vec<usize> {
        let mut places = vec![usize::MAX; self.points];
        points.iter().enumerate().for_each(|(place, &point)| places[point as usize] = place);
        places
    }

    /// The first of each set of equal rows. They come sorted by their labels, so version spaces lie in few words.
    pub fn distinct(&self) -> Vec<u32> {
        let mut rows: Vec<_> = (0..self.hypotheses as u32).collect();
        rows.sort_by_key(|&row| self.row(row));
        rows.dedup_by_key(|row| self.row(*row));
        rows
    }

    /// The ones as lists, if those take no more room than the bits.
    pub fn sparse(&self) -> Option<&Sparse> {
        let list = || {
            let mut sparse = Sparse { points: self.points, starts: vec![0], ones: Vec::new() };
            for row in self.bits.chunks_exact(self.words) {
                ones_in(row).for_each(|point| sparse.ones.push(point as u32));
                sparse.starts.push(sparse.ones.len());
                if sparse.ones.len() > 2 * self.bits.len() {
                    return None;
                }
            }
            Some(sparse)
        };
        self.sparse.get_or_init(|| (self.words > 4).then(list).flatten()).as_ref()
    }

    /// A bit for each point on which the hypotheses do not all agree.
    pub fn disputed(&self, hypotheses: &[u32]) -> Vec<u64> {
        let mut disputed = vec![0; self.words];
        for pair in hypotheses.windows(2) {
            disputed
                .iter_mut()
                .zip(self.row(pair[0]))
                .zip(self.row(pair[1]))
                .for_each(|((disputed, a), b)| *disputed |= a ^ b);
        }
        disputed
    }

    /// Those that give the point 0, and those that give it 1.
    pub fn split(&self, hypotheses: &[u32], point: usize) -> [Vec<u32>; 2] {
        let (zeros, ones) = hypotheses.iter().partition(|&&hypothesis| !self.get(hypothesis, point));
        [zeros, ones]
    }

    /// Some rows, on some points in a new order.
    pub fn restricted(&self, hypotheses: &[u32], points: &[u32]) -> Self {
        let (places, words) = (self.places_among(points), points.len().div_ceil(64).max(1));
        let mut part = Self {
            hypotheses: hypotheses.len(),
            points: points.len(),
            words,
            bits: vec![0; hypotheses.len() * words],
            sparse: OnceLock::new(),
        };
        for (row, &hypothesis) in hypotheses.iter().enumerate() {
            let mut keep = |point: usize| {
                if places[point] != usize::MAX {
                    part.set(row, places[point]);
                }
            };
            match self.sparse() {
                Some(sparse) => sparse.row(hypothesis).iter().for_each(|&point| keep(point as usize)),
                None => ones_in(self.row(hypothesis)).for_each(keep),
            }
        }
        part
    }
}
