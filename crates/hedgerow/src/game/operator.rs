//! The matrix as the dynamics use it: scaled to a range of one and, if dense, in single precision, which halves the
//! memory that each sweep reads.

use super::matrix::{Compressed, Entries, Game};
use crate::simd::*;
use fearless_simd::f32x16;
use rayon::prelude::*;

pub(super) const WIDTH: usize = 16;
pub(super) type Chunk = [f32; WIDTH];
/// A thread's share of a sweep is at least this many entries.
const ENTRIES_IN_A_BAND: usize = 250_000;

pub(super) struct Dense {
    pub rows: usize,
    pub columns: usize,
    /// Chunks in a row, which is padded with zeros.
    pub chunks: usize,
    values: Vec<f32>,
    start: usize,
    /// Rows that one thread sweeps.
    pub band: usize,
}

#[inline(always)]
pub(super) fn dot<S: Simd>(simd: S, row: &[Chunk], vector: &[Chunk]) -> f32 {
    let mut sums = [f32x16::splat(simd, 0.0); 4];
    let ((fours, rest), (others, other_rest)) = (row.as_chunks::<4>(), vector.as_chunks::<4>());
    for (four, other) in fours.iter().zip(others) {
        for at in 0..4 {
            sums[at] = f32x16::load_array_ref(simd, &four[at])
                .mul_add(f32x16::load_array_ref(simd, &other[at]), sums[at]);
        }
    }
    for (one, other) in rest.iter().zip(other_rest) {
        sums[0] = f32x16::load_array_ref(simd, one).mul_add(f32x16::load_array_ref(simd, other), sums[0]);
    }
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum()
}

/// Adds the rows, each times its factor, to `totals`.
#[inline(always)]
pub(super) fn add_rows<S: Simd, const N: usize>(simd: S, rows: [(&[Chunk], f32); N], totals: &mut [Chunk]) {
    let rows = rows.map(
        #[inline(always)]
        |(row, factor)| (&row[..totals.len()], f32x16::splat(simd, factor)),
    );
    for (at, total) in totals.iter_mut().enumerate() {
        let mut sum = f32x16::load_array_ref(simd, total);
        for (row, factor) in &rows {
            sum = f32x16::load_array_ref(simd, &row[at]).mul_add(*factor, sum);
        }
        *total = sum.to_array();
    }
}

impl Dense {
    pub fn new(game: &Game, entries: &[f64]) -> Self {
        let (rows, columns, chunks) = (game.rows, game.columns, game.columns.div_ceil(WIDTH));
        let mut values = vec![0.0f32; (rows * chunks + 1) * WIDTH];
        let start = values.as_ptr().align_offset(size_of::<Chunk>()).min(WIDTH);
        let bands = (rows * columns / ENTRIES_IN_A_BAND)
            .clamp(1, if rows * columns < 2 * ENTRIES_IN_A_BAND { 1 } else { rayon::current_num_threads() });
        let (band, scale) = (rows.div_ceil(bands), game.sign / game.range);
        let convert = |(to, from): (&mut [f32], &[f64])| {
            vectorised!(_ => for (to, from) in to.chunks_exact_mut(chunks * WIDTH).zip(from.chunks_exact(columns)) {
                for (to, from) in to.iter_mut().zip(from) {
                    *to = single((from - game.shift) * scale);
                }
            });
        };
        match bands {
            1 => convert((&mut values[start..], entries)),
            _ => values[start..]
                .par_chunks_mut(band * chunks * WIDTH)
                .zip(entries.par_chunks(band * columns))
                .for_each(convert),
        }
        Self { rows, columns, chunks, values, start, band }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[Chunk] {
        self.values[self.start + row * self.chunks * WIDTH..][..self.chunks * WIDTH].as_chunks().0
    }

    /// Runs `work` on each band's first row and its part of `per_row`, and sums what they add to the columns.
    pub fn sweep<T: Send>(
        &self,
        per_row: &mut [T],
        work: impl Fn(usize, &mut [T], &mut [Chunk]) + Sync,
    ) -> Vec<f32> {
        let run = |(band, part): (usize, &mut [T])| {
            let mut totals = vec![[0.0; WIDTH]; self.chunks];
            work(band * self.band, part, &mut totals);
            totals.into_flattened()
        };
        if self.band >= self.rows {
            return run((0, per_row));
        }
        let merge = |mut totals: Vec<f32>, more: Vec<f32>| {
            totals.iter_mut().zip(more).for_each(|(total, more)| *total += more);
            totals
        };
        per_row.par_chunks_mut(self.band).enumerate().map(run).reduce_with(merge).unwrap_or_default()
    }
}

pub(super) enum Operator<'a> {
    Dense(Dense),
    Sparse { by_rows: &'a Compressed, by_columns: &'a Compressed, scale: f64 },
}

fn gather(lines: &Compressed, scale: f64, vector: &[f64], out: &mut [f64]) {
    let fill = |first: usize, out: &mut [f64]| {
        for (line, out) in (first..).zip(out) {
            *out = scale * lines.line(line).map(|(index, value)| value * vector[index]).sum::<f64>();
        }
    };
    if lines.len() < 100_000 || rayon::current_num_threads() == 1 {
        return fill(0, out);
    }
    let band = out.len().div_ceil(4 * rayon::current_num_threads());
    out.par_chunks_mut(band).enumerate().for_each(|(index, out)| fill(index * band, out));
}

/// Tiny values become 0, since subnormal products are very slow.
#[inline(always)]
fn single(value: f64) -> f32 {
    if value.abs() < 1e-18 { 0.0 } else { value as f32 }
}

impl<'a> Operator<'a> {
    pub fn new(game: &'a Game) -> Self {
        match &game.entries {
            Entries::Dense(entries) => Self::Dense(Dense::new(game, entries)),
            Entries::Sparse(by_rows, by_columns) => {
                Self::Sparse { by_rows, by_columns, scale: game.sign / game.range }
            }
        }
    }

    /// Each row's payoff against `columns`.
    pub fn row_payoffs(&self, columns: &[f64], out: &mut [f64]) {
        let dense = match self {
            Self::Sparse { by_rows, scale, .. } => return gather(by_rows, *scale, columns, out),
            Self::Dense(dense) => dense,
        };
        let mut vector = vec![[0.0; WIDTH]; dense.chunks];
        vector.as_flattened_mut().iter_mut().zip(columns).for_each(|(to, &from)| *to = single(from));
        dense.sweep(out, |first, out, _| {
            vectorised!(simd => for (row, out) in (first..).zip(out) {
                *out = dot(simd, dense.row(row), &vector).into();
            });
        });
    }

    /// Each column's payoff against `rows`.
    pub fn column_payoffs(&self, rows: &[f64], out: &mut [f64]) {
        let dense = match self {
            Self::Sparse { by_columns, scale, .. } => return gather(by_columns, *scale, rows, out),
            Self::Dense(dense) => dense,
        };
        let totals = dense.sweep(&mut vec![(); dense.rows], |first, band, totals| {
            let played = (first..first + band.len()).filter(|&row| rows[row] != 0.0);
            let played: Vec<_> = played.map(|row| (dense.row(row), single(rows[row]))).collect();
            let (fours, rest) = played.as_chunks::<4>();
            vectorised!(simd => {
                for four in fours {
                    add_rows(simd, *four, totals);
                }
                for one in rest {
                    add_rows(simd, [*one], totals);
                }
            });
        });
        out.iter_mut().zip(totals).for_each(|(out, total)| *out = total.into());
    }

    /// The variance of each row and of each column.
    pub fn variances(&self, game: &Game) -> [Vec<f64>; 2] {
        let variance = |sum: f64, squares: f64, count: usize| {
            (squares / count as f64 - (sum / count as f64).powi(2)).max(0.0)
        };
        let dense = match self {
            Self::Dense(dense) => dense,
            Self::Sparse { by_rows, by_columns, scale } => {
                let of = |lines: &Compressed, line, length| {
                    let values = lines.line(line).map(|(_, value)| value * scale);
                    variance(values.clone().sum(), values.map(|value| value * value).sum(), length)
                };
                return [
                    (0..game.rows).map(|row| of(by_rows, row, game.columns)).collect(),
                    (0..game.columns).map(|column| of(by_columns, column, game.rows)).collect(),
                ];
            }
        };
        let (ones, mut rows) = (vec![[1.0; WIDTH]; dense.chunks], vec![0.0; dense.rows]);
        let [mut sums, mut squares] = [0, 1].map(|_| vec![0.0f32; dense.chunks * WIDTH]);
        vectorised!(simd => for (index, out) in rows.iter_mut().enumerate() {
            let row = dense.row(index);
            *out = variance(dot(simd, row, &ones).into(), dot(simd, row, row).into(), dense.columns);
            for ((sum, square), value) in sums.iter_mut().zip(&mut squares).zip(row.as_flattened()) {
                (*sum, *square) = (*sum + value, *square + value * value);
            }
        });
        [
            rows,
            (0..dense.columns)
                .map(|column| variance(sums[column].into(), squares[column].into(), dense.rows))
                .collect(),
        ]
    }
}
