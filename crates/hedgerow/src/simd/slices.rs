//! Reductions over plain slices.

use super::*;
use crate::LARGEST_VALUE;

/// The least and greatest value, unless one is NaN or too large.
pub(crate) fn extremes(values: &[f64]) -> Option<(f64, f64)> {
    let (low, high, total) = vectorised!(simd => {
        let (blocks, rest) = values.as_chunks::<LANES>();
        let [mut low, mut high, mut total] = [f64::MAX, f64::MIN, 0.0].map(|start| Vector::splat(simd, start));
        let mut last = [rest.first().or(values.first()).copied().unwrap_or(0.0); LANES];
        last[..rest.len()].copy_from_slice(rest);
        for blocks in [blocks, &[last]] {
            for block in blocks {
                let value = Vector::load_array_ref(simd, block);
                (low, high, total) = (low.min(value), high.max(value), total + value);
            }
        }
        (low.reduce_min(), high.reduce_max(), total.reduce_sum())
    });
    (!total.is_nan() && high.max(-low) <= LARGEST_VALUE).then_some((low, high))
}

#[inline]
pub(crate) fn add_to(totals: &mut [f64], amounts: &[f64]) {
    totals.iter_mut().zip(amounts).for_each(|(total, amount)| *total += amount);
}

/// Over the shorter of the two.
#[inline]
pub(crate) fn dot(first: &[f64], second: &[f64]) -> f64 {
    let length = first.len().min(second.len());
    let ((blocks, rest), (others, other_rest)) = (first[..length].as_chunks(), second[..length].as_chunks());
    let total = if blocks.is_empty() {
        0.0
    } else {
        vectorised!(simd => {
            let mut total = Vector::splat(simd, 0.0);
            for (block, other) in blocks.iter().zip(others) {
                total += Vector::load_array_ref(simd, block) * Vector::load_array_ref(simd, other);
            }
            total.reduce_sum()
        })
    };
    total + rest.iter().zip(other_rest).map(|(a, b)| a * b).sum::<f64>()
}
