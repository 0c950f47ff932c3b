//! The range of many numbers.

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
