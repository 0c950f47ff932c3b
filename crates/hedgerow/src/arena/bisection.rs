//! Bisection on thresholds, which have a VC dimension of 1 and yet cannot be learned online.

use super::labels::{Labeller, Labels};
use crate::Result;
use crate::concept::Learner;

/// A number between 0 and 1 as its binary digits, the last of which is 1. Floats would run out after 53 rounds.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dyadic(pub Vec<u8>);

impl Dyadic {
    /// The nearest float.
    pub fn value(&self) -> f64 {
        self.0.iter().rev().fold(0.0, |rest, &digit| (f64::from(digit) + rest) / 2.0)
    }
}

/// As a fraction or, where that would be too long, in binary.
impl std::fmt::Display for Dyadic {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.0.len() < 64 {
            let numerator = self.0.iter().fold(0u64, |number, &digit| 2 * number + u64::from(digit));
            return write!(out, "{numerator}/{}", 1u64 << self.0.len());
        }
        write!(out, "0b0.{}", String::from_iter(self.0.iter().map(|&digit| char::from(b'0' + digit))))
    }
}

/// Asks about the middle of the interval in which the threshold may still lie. A point from the threshold up has label 1.
#[derive(Debug)]
pub struct Bisection {
    labels: Labels,
    /// The digits that the threshold is known to begin with.
    digits: Vec<u8>,
}

impl Bisection {
    /// On all the numbers between 0 and 1.
    pub fn new(labels: Labels) -> Self {
        Self { labels, digits: Vec::new() }
    }
}

impl Labeller<Dyadic> for Bisection {
    fn point(&mut self) -> Dyadic {
        Dyadic([&self.digits[..], &[1]].concat())
    }

    fn label(&mut self, prediction: f64) -> bool {
        let label = self.labels.choose(prediction, self.digits.len() as u64);
        self.digits.push(u8::from(!label));
        label
    }

    /// Any threshold in the interval that is left gives every label so far.
    fn best_mistakes(&self) -> Result<u64> {
        Ok(0)
    }

    fn free_rounds(&self) -> Option<(u64, Labels)> {
        Some((self.digits.len() as u64, self.labels.clone()))
    }
}

/// [`Bisection`] on [`Class::thresholds`](crate::concept::Class::thresholds), where it comes to an end.
#[derive(Debug)]
pub struct FiniteBisection {
    labels: Labels,
    /// The thresholds that still fit.
    left: std::ops::Range<u64>,
    free: u64,
}

impl FiniteBisection {
    /// On this many points.
    pub fn new(points: u64, labels: Labels) -> Self {
        // With a power of two, every path is equally long.
        Self { labels, left: 0..1 << (points + 1).ilog2(), free: 0 }
    }
}

impl Labeller for FiniteBisection {
    fn point(&mut self) -> u64 {
        self.left.start.midpoint(self.left.end).saturating_sub(1)
    }

    fn label(&mut self, prediction: f64) -> bool {
        let point = self.point();
        if self.left.end - self.left.start == 1 {
            return point >= self.left.start;
        }
        let label = self.labels.choose(prediction, self.free);
        *if label { &mut self.left.end } else { &mut self.left.start } = point + 1;
        self.free += 1;
        label
    }

    fn best_mistakes(&self) -> Result<u64> {
        Ok(0)
    }

    fn free_rounds(&self) -> Option<(u64, Labels)> {
        Some((self.free, self.labels.clone()))
    }
}

/// Empirical risk minimisation on thresholds: it puts the threshold at the lowest point that was labelled 1.
#[derive(Debug, Default)]
pub struct LowestThreshold(Option<Dyadic>);

impl Learner<Dyadic> for LowestThreshold {
    fn predict(&mut self, point: &Dyadic) -> Result<f64> {
        Ok(self.0.as_ref().is_some_and(|threshold| point >= threshold).into())
    }

    fn update(&mut self, point: &Dyadic, label: bool) -> Result<()> {
        if label && self.0.as_ref().is_none_or(|threshold| point < threshold) {
            self.0 = Some(point.clone());
        }
        Ok(())
    }
}
