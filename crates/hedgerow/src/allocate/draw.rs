//! Seeded draws.

use rand::prelude::*;

/// Draws from `weights`. The draw depends only on the seed and its number, so a saved state needs no generator.
pub fn draw(weights: &[f64], seed: u64, number: u64) -> usize {
    let mixed = twox_hash::XxHash3_64::oneshot_with_seed(seed, &number.to_le_bytes());
    let mut left: f64 = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(mixed).random();
    let drawn = weights.iter().position(|weight| {
        left -= weight;
        left < 0.0
    });
    drawn.or_else(|| weights.iter().rposition(|&weight| weight > 0.0)).unwrap_or(0)
}
