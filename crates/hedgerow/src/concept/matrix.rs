//! A class as bits: a row for each hypothesis.

use crate::{Error, Result};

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
        })
    }

    pub fn from_fn(hypotheses: u64, points: u64, label: impl Fn(usize, usize) -> bool) -> Result<Self> {
        let mut matrix = Self::zeros(hypotheses, points)?;
        for (hypothesis, row) in matrix.bits.chunks_exact_mut(matrix.words).enumerate() {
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

    /// The first of each set of equal rows. They come sorted by their labels, so version spaces lie in few words.
    pub fn distinct(&self) -> Vec<u32> {
        let mut rows: Vec<_> = (0..self.hypotheses as u32).collect();
        rows.sort_by_key(|&row| self.row(row));
        rows.dedup_by_key(|row| self.row(*row));
        rows
    }

    /// Whether ones are rare, going by a sample of the rows.
    pub fn is_sparse(&self, hypotheses: &[u32]) -> bool {
        let sample = hypotheses.iter().step_by(hypotheses.len() / 16 + 1);
        let ones: u32 =
            sample.clone().flat_map(|&hypothesis| self.row(hypothesis)).map(|word| word.count_ones()).sum();
        ones as usize <= sample.count() * self.words * 2 && self.words > 4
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
        let (mut places, words) = (vec![usize::MAX; self.points], points.len().div_ceil(64).max(1));
        points.iter().enumerate().for_each(|(place, &point)| places[point as usize] = place);
        let mut part = Self {
            hypotheses: hypotheses.len(),
            points: points.len(),
            words,
            bits: vec![0; hypotheses.len() * words],
        };
        for (row, &hypothesis) in hypotheses.iter().enumerate() {
            ones_in(self.row(hypothesis))
                .map(|point| places[point])
                .filter(|&place| place != usize::MAX)
                .for_each(|place| part.set(row, place));
        }
        part
    }
}
