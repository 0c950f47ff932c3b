//! Eight-lane vectors, and the two ways in which learners are laid out in them.
//!
//! Whatever a kernel calls must be `#[inline(always)]`, closures too: code only gets its instruction set by being
//! inlined into [`vectorised!`], [`with_lanes!`] or [`outlined!`].

mod buffer;
mod lanes;
mod math;
mod median;
mod parts;
mod prefetch;
mod shape;
mod slices;

pub(crate) use buffer::{Buffer, fields, fields_mut};
pub(crate) use fearless_simd::prelude::*;
pub(crate) use lanes::{Field, LANE_NUMBERS, Lanes, Packing, add, padded, seldom};
pub(crate) use math::{ROUNDER, exp, ln, portable_exp, portable_ln};
pub(crate) use median::middle;
pub(crate) use parts::{Blocks, Extent, Over, Repeat, Then, Width, parts};
pub(crate) use prefetch::{fetching, prefetch};
pub(crate) use shape::{Place, Shape};
pub(crate) use slices::{add_to, dot, extremes};

use fearless_simd::Level;

/// Lanes in a vector. Fixed, so that sums are taken in the same order on every machine.
pub(crate) const LANES: usize = 8;
/// A vector in memory.
pub(crate) type Block = [f64; LANES];
/// A vector in registers.
pub(crate) type Vector<S> = fearless_simd::f64x8<S>;
/// One truth value per lane.
pub(crate) type Mask<S> = fearless_simd::mask64x8<S>;

/// An instruction set that this processor supports. Forecasts have the same bits on all of them.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(pub(crate) Level);

impl Default for InstructionSet {
    /// The widest one.
    fn default() -> Self {
        Self(Level::new())
    }
}

impl InstructionSet {
    /// Every supported set with its name, narrowest first.
    pub fn available() -> Vec<(&'static str, Self)> {
        let best = Level::new();
        #[cfg(target_arch = "x86_64")]
        let sets = [
            ("sse2", best.as_sse2().map(Level::Sse2)),
            ("avx2", best.as_avx2().map(Level::Avx2)),
            ("avx512", best.as_avx512().map(Level::Avx512)),
        ];
        #[cfg(not(target_arch = "x86_64"))]
        let sets = [("native", Some(best))];
        sets.into_iter().filter_map(|(name, level)| Some((name, Self(level?)))).collect()
    }
}

/// Compiles `$body` for each of [`InstructionSet::available`], and runs it on `$set`, or else on the widest.
macro_rules! vectorised {
    ($simd:pat => $body:expr) => {
        $crate::simd::vectorised!(@on $crate::simd::InstructionSet::default(), $simd => $body)
    };
    (@on $set:expr, $simd:pat => $body:expr) => {{
        let level = $set.0;
        macro_rules! run {
            ($token:ident) => {
                fearless_simd::Simd::vectorize($token, #[inline(always)] || {
                    let $simd = $token;
                    $body
                })
            };
        }
        // SSE4.2 adds nothing that these kernels use, and a fourth copy of them would slow the build.
        #[cfg(target_arch = "x86_64")]
        let result = match (level.as_avx512(), level.as_avx2(), level.as_sse2()) {
            (Some(token), ..) => run!(token),
            (_, Some(token), _) => run!(token),
            (.., Some(token)) => run!(token),
            _ => unreachable!("every x86-64 processor has SSE2"),
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!(level, token => run!(token));
        result
    }};
}
pub(crate) use vectorised;

/// As [`vectorised!`], with `$lanes` bound to a packing of so many experts.
macro_rules! with_lanes {
    ($set:expr, $packing:expr, $experts:expr, $lanes:ident => $body:expr) => {{
        let experts = $experts;
        $crate::simd::vectorised!(@on $set, simd => {
            let $lanes = $crate::simd::Lanes::new(simd, $packing, experts);
            $body
        })
    }};
}
pub(crate) use with_lanes;

/// Compiles `$body` as a function of its own, with the same lanes. The compiler's time grows with the square of a
/// function's size, which for the default rule would be minutes. Fields are quickest if they are made inside.
macro_rules! outlined {
    ($lanes:ident => $body:expr) => {{
        let (simd, experts) = ($lanes.simd, $lanes.experts);
        macro_rules! run {
            ($packing:expr) => {
                simd.vectorize(
                    #[inline(always)]
                    || {
                        let $lanes = $crate::simd::Lanes::new(simd, $packing, experts);
                        $body
                    },
                )
            };
        }
        match $lanes.packing {
            Packing::Series => run!(Packing::Series),
            Packing::Experts => run!(Packing::Experts),
        }
    }};
}
pub(crate) use outlined;

/// A [`Field`], from a block's number to its values.
macro_rules! field {
    (|$block:pat_param| $body:expr) => {
        std::convert::identity(
            #[inline(always)]
            move |$block: usize| $body,
        )
    };
}
pub(crate) use field;
