//! How a forecast is scored against its outcome.

use crate::LARGEST_VALUE;
use crate::custom::{self, CustomLoss, Part};
use crate::simd::*;
use serde::{Deserialize, Serialize};
use std::ops::{Add, Div, Mul, Neg, Sub};

/// Log loss treats a probability nearer than this to 0 or 1 as this near, so that it stays finite.
const SUREST: f64 = 1e-15;

/// A loss function of a forecast `f` and an outcome `y`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Loss {
    /// `(f − y)²`
    #[default]
    Square,
    /// `|f − y|`
    Absolute,
    /// `|f − y| / |y|`; undefined where `y` is 0.
    Percentage,
    /// `(1[y < f] − level)(f − y)`, least at the quantile of that level.
    Pinball(f64),
    /// `|1[y < f] − level| (f − y)²`, least at the expectile of that level.
    Expectile(f64),
    /// `−y ln f − (1 − y) ln(1 − f)`, for probabilities.
    Log,
    /// Your own.
    #[serde(skip)]
    Custom(&'static dyn CustomLoss),
}

impl Loss {
    /// Your own loss. It is never freed, so make it once.
    pub fn custom(loss: impl CustomLoss + 'static) -> Self {
        Self::Custom(Box::leak(Box::new(loss)))
    }

    /// The loss of one forecast.
    #[inline(always)]
    pub fn of(self, forecast: f64, outcome: f64) -> f64 {
        self.value(forecast, outcome, self.level())
    }

    /// The level of a pinball or expectile loss, or that which a custom one declares; else one half.
    pub fn level(self) -> f64 {
        match self {
            Self::Pinball(level) | Self::Expectile(level) => level,
            Self::Custom(loss) => loss.quantile(),
            _ => 0.5,
        }
    }

    /// The greatest loss among forecasts and outcomes within a range, if that is known.
    pub(crate) fn greatest(self, (low, high): (f64, f64)) -> Option<f64> {
        let is_known = matches!(self, Self::Square | Self::Absolute | Self::Pinball(_) | Self::Expectile(_));
        is_known.then(|| self.of(low, high).max(self.of(high, low)))
    }

    /// Checks that an outcome can be scored under this loss. NaN, which stands for none, passes.
    ///
    /// # Errors
    /// Says what is wrong with the outcome, as the end of a sentence that begins with it.
    #[inline]
    pub fn check_outcome(self, outcome: f64) -> std::result::Result<(), &'static str> {
        match self {
            Self::Percentage if outcome.abs() < 1.0 / LARGEST_VALUE => {
                Err("has no percentage error; leave it missing, or use `loss` absolute")
            }
            _ => self.check_forecast(outcome),
        }
    }

    /// As [`Self::check_outcome`], for a forecast.
    ///
    /// # Errors
    /// Says what is wrong with the forecast.
    #[inline]
    pub fn check_forecast(self, forecast: f64) -> std::result::Result<(), &'static str> {
        if forecast.abs() > LARGEST_VALUE {
            Err("is beyond ±1e60; correct it, or leave it missing")
        } else if self == Self::Log && (forecast - 0.5).abs() > 0.5 {
            Err("is not a probability; log loss needs values from 0 to 1")
        } else {
            Ok(())
        }
    }

    /// The level is passed apart, since series in one vector may each have their own.
    #[inline(always)]
    pub(crate) fn value<R: Real>(self, forecast: R, outcome: R, level: R) -> R {
        let error = forecast - outcome;
        let one = error.constant(1.0);
        match self {
            Self::Square => error * error,
            Self::Absolute => error.magnitude(),
            Self::Percentage => error.magnitude() / outcome.magnitude(),
            Self::Pinball(_) => side(forecast, outcome, level) * error,
            Self::Expectile(_) => side(forecast, outcome, level).magnitude() * error * error,
            Self::Log => -(outcome * unsure(forecast).log() + (one - outcome) * unsure(one - forecast).log()),
            Self::Custom(loss) => forecast.each(outcome, Part::Value(loss)),
        }
    }

    /// The derivative in the forecast.
    #[inline(always)]
    pub(crate) fn slope<R: Real>(self, forecast: R, outcome: R, level: R) -> R {
        let error = forecast - outcome;
        let (zero, one) = (error.constant(0.0), error.constant(1.0));
        let sign = zero.if_less(error, one, error.if_less(zero, -one, zero));
        match self {
            Self::Square => error + error,
            Self::Absolute => sign,
            Self::Percentage => sign / outcome.magnitude(),
            Self::Pinball(_) => side(forecast, outcome, level),
            Self::Expectile(_) => side(forecast, outcome, level).magnitude() * (error + error),
            Self::Log => error / (unsure(forecast) * unsure(one - forecast)),
            Self::Custom(loss) => forecast.each(outcome, Part::Slope(loss)),
        }
    }
}

/// `1[y < f] − level`
#[inline(always)]
pub(crate) fn side<R: Real>(forecast: R, outcome: R, level: R) -> R {
    outcome.if_less(forecast, level.constant(1.0) - level, -level)
}

#[inline(always)]
fn unsure<R: Real>(probability: R) -> R {
    let floor = probability.constant(SUREST);
    probability.if_less(floor, floor, probability)
}

/// Each forecast's loss. Square loss is inlined; the rest are compiled once, not once per method.
#[inline(always)]
pub(crate) fn losses<S: Simd>(
    lanes: Lanes<S>,
    loss: Loss,
    forecasts: &[Block],
    outcome: Vector<S>,
    level: Vector<S>,
    losses: &mut [Block],
) {
    #[inline(always)]
    fn fill<S: Simd>(
        loss: Loss,
        forecasts: &[Block],
        outcome: Vector<S>,
        level: Vector<S>,
        losses: &mut [Block],
    ) {
        for (forecast, out) in forecasts.iter().zip(losses) {
            *out = loss.value(Vector::load_array_ref(level.simd, forecast), outcome, level).to_array();
        }
    }
    #[inline(never)]
    fn apart<S: Simd>(
        simd: S,
        loss: Loss,
        forecasts: &[Block],
        outcome: &Block,
        level: &Block,
        losses: &mut [Block],
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                fill(
                    loss,
                    forecasts,
                    Vector::load_array_ref(simd, outcome),
                    Vector::load_array_ref(simd, level),
                    losses,
                )
            },
        );
    }
    match loss {
        Loss::Square => fill(Loss::Square, forecasts, outcome, level, losses),
        _ => apart(lanes.simd, loss, forecasts, outcome.as_array(), level.as_array(), losses),
    }
}

impl std::fmt::Display for Loss {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Square => out.write_str("square"),
            Self::Absolute => out.write_str("absolute"),
            Self::Percentage => out.write_str("percentage"),
            Self::Pinball(level) => write!(out, "pinball:{level}"),
            Self::Expectile(level) => write!(out, "expectile:{level}"),
            Self::Log => out.write_str("log"),
            Self::Custom(_) => out.write_str(custom::NAME),
        }
    }
}

impl std::str::FromStr for Loss {
    type Err = crate::Error;

    fn from_str(text: &str) -> crate::Result<Self> {
        let lower = text.trim().to_lowercase();
        let (name, level) =
            lower.split_once(':').map_or((&*lower, None), |(name, level)| (name, Some(level)));
        let level = level.map(|level| level.trim().parse().ok().filter(|level| 0.0 < *level && *level < 1.0));
        Ok(match (name, level) {
            ("square" | "mse" | "rmse", None) => Self::Square,
            ("absolute" | "mae", None) => Self::Absolute,
            ("percentage" | "mape", None) => Self::Percentage,
            ("log", None) => Self::Log,
            ("pinball", Some(Some(level))) => Self::Pinball(level),
            ("expectile", Some(Some(level))) => Self::Expectile(level),
            ("pinball" | "expectile", _) => {
                return Err(crate::Error::Setting(format!(
                    "the {name} loss needs a level strictly between 0 and 1, as in {name}:0.9"
                )));
            }
            _ => {
                return Err(crate::Error::Setting(format!(
                    "{text:?} is not a loss; use square, absolute, percentage, pinball:LEVEL, expectile:LEVEL or log"
                )));
            }
        })
    }
}

/// A number or a vector of numbers, so that each loss is written once.
pub(crate) trait Real:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Neg<Output = Self>
{
    fn constant(self, value: f64) -> Self;
    fn if_less(self, than: Self, then: Self, otherwise: Self) -> Self;
    fn magnitude(self) -> Self;
    fn log(self) -> Self;
    fn each(self, outcome: Self, part: Part) -> Self;
}

impl Real for f64 {
    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        value
    }
    #[inline(always)]
    fn if_less(self, than: Self, then: Self, otherwise: Self) -> Self {
        if self < than { then } else { otherwise }
    }
    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
    }
    #[inline(always)]
    fn log(self) -> Self {
        self.ln()
    }
    #[inline(always)]
    fn each(self, outcome: Self, part: Part) -> Self {
        part.of([self], [outcome])[0]
    }
}

impl<S: Simd> Real for Vector<S> {
    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self::splat(self.simd, value)
    }
    #[inline(always)]
    fn if_less(self, than: Self, then: Self, otherwise: Self) -> Self {
        self.simd_lt(than).select(then, otherwise)
    }
    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
    }
    #[inline(always)]
    fn log(self) -> Self {
        ln(self)
    }
    #[inline(always)]
    fn each(self, outcome: Self, part: Part) -> Self {
        Self::load_array_ref(self.simd, &part.of(self.to_array(), outcome.to_array()))
    }
}
