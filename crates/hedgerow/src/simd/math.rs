//! `exp` and `ln` from additions and multiplications alone, so that every machine gets the same bits.

use super::*;

// ln 2 in two parts; the first has enough trailing zeros to be multiplied by an exponent exactly.
const LN_2_HIGH: f64 = f64::from_bits(0x3FE6_2E42_FEE0_0000);
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
/// Adding this leaves a small number, rounded to an integer, in the low bits.
pub(crate) const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// `e^x` within a few ulp for `x ≤ 709`. Exactly 0 below −700, which keeps weights from going subnormal.
#[inline(always)]
pub(crate) fn exp<S: Simd>(x: Vector<S>) -> Vector<S> {
    let rounded = x * std::f64::consts::LOG2_E + ROUNDER;
    let exponent = rounded - ROUNDER;
    let r = x - exponent * LN_2_HIGH - exponent * LN_2_LOW;
    // Taylor's series to degree 12, grouped to keep the dependency chain short.
    let r2 = r * r;
    let r4 = r2 * r2;
    let low = (r * (1.0 / 6.0) + 0.5) * r2 + r;
    let middle = (r * (1.0 / 5040.0) + 1.0 / 720.0) * r2 + (r * (1.0 / 120.0) + 1.0 / 24.0);
    let high = (r * (1.0 / 39_916_800.0) + 1.0 / 3_628_800.0) * r2 + (r * (1.0 / 362_880.0) + 1.0 / 40_320.0);
    let series = (high + r4 * (1.0 / 479_001_600.0)) * (r4 * r4) + (middle * r4 + low) + 1.0;
    let power = Vector::from_bits((rounded.to_bits() + 1023) << 52);
    x.simd_ge(-700.0).select(series * power, Vector::splat(x.simd, 0.0))
}

/// The natural logarithm of a positive, normal `x`, within a few ulp.
#[inline(always)]
pub(crate) fn ln<S: Simd>(x: Vector<S>) -> Vector<S> {
    // Write x = m·2^e with m in [√½, √2).
    let biased = (x.to_bits() + (1f64.to_bits() - std::f64::consts::FRAC_1_SQRT_2.to_bits())) >> 52;
    let m = Vector::from_bits(x.to_bits() - (biased << 52) + 1f64.to_bits());
    let exponent = Vector::from_bits(biased + ROUNDER.to_bits()) - (ROUNDER + 1023.0);
    // ln m = 2 artanh s.
    let s = (m - 1.0) / (m + 1.0);
    let z = s * s;
    let z2 = z * z;
    let z4 = z2 * z2;
    let low = (z * (2.0 / 9.0) + 2.0 / 7.0) * z2 + (z * (2.0 / 5.0) + 2.0 / 3.0);
    let middle = (z * (2.0 / 17.0) + 2.0 / 15.0) * z2 + (z * (2.0 / 13.0) + 2.0 / 11.0);
    let series = ((z * (2.0 / 21.0) + 2.0 / 19.0) * z4 + middle) * z4 + low;
    exponent * LN_2_HIGH + (s * 2.0 + (s * z * series + exponent * LN_2_LOW))
}

/// [`ln`] for one number, where the platform's own might differ in the last bit.
pub(crate) fn portable_ln(x: f64) -> f64 {
    fearless_simd::dispatch!(Level::baseline(), simd => ln(Vector::splat(simd, x))[0])
}

/// As [`portable_ln`].
pub(crate) fn portable_exp(x: f64) -> f64 {
    fearless_simd::dispatch!(Level::baseline(), simd => exp(Vector::splat(simd, x))[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scalar_exp(x: f64) -> f64 {
        fearless_simd::dispatch!(Level::new(), simd => exp(Vector::splat(simd, x))[0])
    }

    #[test]
    fn exp_agrees_with_the_standard_library() {
        for step in -69_999..70_000 {
            let x = f64::from(step) * 0.010_000_1;
            assert!((scalar_exp(x) / x.exp() - 1.0).abs() < 6e-16, "{x}");
        }
        assert_eq!([0.0, -701.0, f64::NEG_INFINITY].map(scalar_exp), [1.0, 0.0, 0.0]);
    }

    #[test]
    fn ln_agrees_with_the_standard_library() {
        for step in -57_000..57_000 {
            let x = (f64::from(step) * 0.0101).exp();
            assert!((portable_ln(x) - x.ln()).abs() <= 5e-16 * x.ln().abs(), "{x}");
        }
    }
}
