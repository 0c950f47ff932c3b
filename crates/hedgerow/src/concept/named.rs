//! Classes that have names. Those whose dimensions have a closed form are not listed unless they must be.

use super::class::Class;
use super::family::Family;
use super::matrix::Matrix;
use crate::{Error, Result};

fn within<T: PartialOrd + From<u8> + std::fmt::Display>(size: T, most: T, what: &str) -> Result<T> {
    if size < T::from(1) || size > most {
        Err(Error::Input(format!("{what} must be from 1 to {most}, not {size}")))
    } else {
        Ok(size)
    }
}

/// Every run of consecutive places.
fn runs(places: u64) -> Vec<std::ops::Range<usize>> {
    (0..places as usize).flat_map(|start| (start + 1..=places as usize).map(move |end| start..end)).collect()
}

impl Class {
    /// Hypothesis `a` labels the points from `a` up 1, for `a` from 0 to `points`.
    ///
    /// # Errors
    /// Like the other named classes, if the size is 0 or past the limit that the message states.
    pub fn thresholds(points: u64) -> Result<Self> {
        Ok(Self::implicit(Family::Thresholds(within(points, 1 << 62, "the number of points")?)))
    }

    /// Hypothesis `a` labels only point `a` 1.
    ///
    /// # Errors
    /// As [`Class::thresholds`].
    pub fn singletons(points: u64) -> Result<Self> {
        Ok(Self::implicit(Family::Singletons(within(points, 1 << 62, "the number of points")?)))
    }

    /// Hypothesis `a` gives point `x` the parity of the bits that they share.
    ///
    /// # Errors
    /// As [`Class::thresholds`].
    pub fn parities(bits: u64) -> Result<Self> {
        Ok(Self::implicit(Family::Parities(within(bits, 62, "the number of bits")? as u32)))
    }

    /// Conjunctions of bits and negated bits, and last the one that is never true. In base 3, digit `i` of a
    /// hypothesis is the value that bit `i` must have, or 2 for either.
    ///
    /// # Errors
    /// As [`Class::thresholds`].
    pub fn conjunctions(bits: u64) -> Result<Self> {
        Ok(Self::implicit(Family::Conjunctions(within(bits, 39, "the number of bits")? as u32)))
    }

    /// Every run of consecutive points, by start and then by end, and last the empty one.
    ///
    /// # Errors
    /// As [`Class::thresholds`].
    pub fn intervals(points: u64) -> Result<Self> {
        Self::rectangles(within(points, 1024, "the number of points")?, 1)
    }

    /// Every rectangle with sides along a grid whose point `x + width · y` is at `(x, y)`, and last the empty one.
    ///
    /// # Errors
    /// As [`Class::thresholds`].
    pub fn rectangles(width: u64, height: u64) -> Result<Self> {
        let (across, down) =
            (runs(within(width, 1024, "the width")?), runs(within(height, 1024, "the height")?));
        let mut matrix = Matrix::zeros((across.len() * down.len() + 1) as u64, width * height)?;
        for (hypothesis, (ys, xs)) in
            down.iter().flat_map(|ys| across.iter().map(move |xs| (ys, xs))).enumerate()
        {
            ys.clone().for_each(|y| xs.clone().for_each(|x| matrix.set(hypothesis, x + width as usize * y)));
        }
        Ok(Self::listed(matrix))
    }

    /// Decision stumps on data with a point for each row: `feature > cut`, and then its negation, for each feature
    /// and each cut between two of its values. Also returns the feature and cut of each such pair.
    ///
    /// # Errors
    /// If a value is NaN, the features differ in length, or the class is too large.
    pub fn stumps(features: &[Vec<f64>]) -> Result<(Self, Vec<(usize, f64)>)> {
        let (points, mut cuts) = (features.first().map_or(0, Vec::len), Vec::new());
        for (feature, values) in features.iter().enumerate() {
            if values.len() != points || values.iter().any(|value| value.is_nan()) {
                return Err(Error::Input(format!(
                    "feature {feature} (counted from 0) needs a number for each of the {points} points"
                )));
            }
            let mut sorted = values.clone();
            sorted.sort_unstable_by(f64::total_cmp);
            cuts.extend(sorted.windows(2).filter(|pair| pair[0] < pair[1]).map(|pair| (feature, pair[0])));
        }
        let label = |hypothesis: usize, point: usize| {
            (features[cuts[hypothesis / 2].0][point] > cuts[hypothesis / 2].1) == hypothesis.is_multiple_of(2)
        };
        Ok((Self::from_fn(2 * cuts.len(), points, label)?, cuts))
    }
}
