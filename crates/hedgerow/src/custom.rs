//! Losses and rules that callers bring. They are called a number at a time, and so miss the vector kernels' speed.

use std::fmt;

/// What a custom loss or rule is called in summaries and state files.
pub(crate) const NAME: &str = "custom";

/// A loss of your own, for [`Loss::custom`](crate::Loss::custom).
///
/// Both functions must be finite for every forecast and outcome that they are given, and the value must not be negative,
/// since losses are compared by their ratios. Otherwise the run panics. They are never given NaN.
///
/// `auto` corrects for bias, so it may ask about a forecast beyond all the experts'. The rules' guarantees
/// need a loss that is convex in the forecast.
///
/// ```
/// use hedgerow::{Combiner, CustomLoss, Loss, Rule, Settings};
///
/// /// Square for small errors, and absolute beyond this size.
/// struct Huber(f64);
///
/// impl CustomLoss for Huber {
///     fn value(&self, forecast: f64, outcome: f64) -> f64 {
///         let slope = self.slope(forecast, outcome);
///         slope * (forecast - outcome - slope / 2.0)
///     }
///
///     fn slope(&self, forecast: f64, outcome: f64) -> f64 {
///         (forecast - outcome).clamp(-self.0, self.0)
///     }
/// }
///
/// let mut combiner = Combiner::new(Settings { loss: Loss::custom(Huber(1.0)), ..Rule::Mlpol.into() })?;
/// combiner.predict(1, &[("arima", 10.0), ("gbm", 14.0)])?;
/// combiner.observe(1, 10.5)?;
/// assert_eq!(combiner.weights(), [("arima", 1.0), ("gbm", 0.0)]);
/// # Ok::<(), hedgerow::Error>(())
/// ```
pub trait CustomLoss: Send + Sync {
    /// The loss of a forecast.
    fn value(&self, forecast: f64, outcome: f64) -> f64;

    /// The derivative of that in the forecast.
    fn slope(&self, forecast: f64, outcome: f64) -> f64;

    /// For a lopsided loss, the quantile of the outcomes near which it is least. `auto` aims its corrections there.
    fn quantile(&self) -> f64 {
        0.5
    }

    /// What to do when a function has broken that contract.
    #[doc(hidden)]
    fn fail(&self, message: String) -> ! {
        panic!("{message}")
    }
}

/// A rule of your own, for [`Rule::custom`](crate::Rule::custom). It turns the experts' regrets into weights.
///
/// The driver keeps its state: a few lists with a number for each expert, which start as zeros. So it gets horizons,
/// sleeping experts, priors, pooling, intervals and state files as any rule does. Both functions must depend on
/// nothing but their arguments, since rounds may be played again.
///
/// ```
/// use hedgerow::{Combiner, CustomRule, Rule};
///
/// /// Weights in proportion to the positive part of the total regret.
/// struct RegretMatching;
///
/// impl CustomRule for RegretMatching {
///     fn weights(&self, state: &[Vec<f64>], weights: &mut [f64]) {
///         weights.iter_mut().zip(&state[0]).for_each(|(weight, total)| *weight = total.max(0.0));
///     }
///
///     fn update(&self, state: &mut [Vec<f64>], regrets: &[f64]) {
///         state[0].iter_mut().zip(regrets).for_each(|(total, regret)| *total += regret);
///     }
/// }
///
/// let mut combiner = Combiner::new(Rule::custom(RegretMatching))?;
/// combiner.predict(1, &[("arima", 10.0), ("gbm", 14.0)])?;
/// combiner.observe(1, 10.5)?;
/// assert_eq!(combiner.predict(2, &[("arima", 11.0), ("gbm", 15.0)])?, Some(11.0));
/// # Ok::<(), hedgerow::Error>(())
/// ```
pub trait CustomRule: Send + Sync {
    /// How many lists the state has.
    fn memory(&self) -> usize {
        1
    }

    /// Fills in each expert's weight, in any scale. One that is negative or not finite makes the run panic. The driver
    /// multiplies by the prior and leaves out the experts that sleep; if nothing is left, it uses the prior.
    fn weights(&self, state: &[Vec<f64>], weights: &mut [f64]);

    /// Learns a round. An expert's regret is how much less it lost than the combination, and 0 if it slept. With
    /// [`Settings::gradient`](crate::Settings::gradient), losses are taken along the tangent at the combined forecast.
    fn update(&self, state: &mut [Vec<f64>], regrets: &[f64]);
}

macro_rules! by_identity {
    ($($name:ident),+) => {$(
        impl PartialEq for dyn $name {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self, other)
            }
        }

        impl Eq for dyn $name {}

        impl fmt::Debug for dyn $name {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str(stringify!($name))
            }
        }
    )+};
}
by_identity!(CustomLoss, CustomRule);

/// One of a custom loss's functions.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Value(&'static dyn CustomLoss),
    Slope(&'static dyn CustomLoss),
}

impl Part {
    /// Lane by lane, with one call for lanes that repeat. NaN stays NaN.
    #[cold]
    #[inline(never)]
    pub fn of<const N: usize>(self, forecasts: [f64; N], outcomes: [f64; N]) -> [f64; N] {
        let mut results = [f64::NAN; N];
        for lane in (0..N).filter(|&lane| !(forecasts[lane] + outcomes[lane]).is_nan()) {
            let (forecast, outcome) = (forecasts[lane], outcomes[lane]);
            let repeats = lane > 0 && (forecast, outcome) == (forecasts[0], outcomes[0]);
            results[lane] = if repeats { results[0] } else { self.checked(forecast, outcome) };
        }
        results
    }

    fn checked(self, forecast: f64, outcome: f64) -> f64 {
        let (loss, name, result, least) = match self {
            Self::Value(loss) => (loss, "value", loss.value(forecast, outcome), 0.0),
            Self::Slope(loss) => (loss, "slope", loss.slope(forecast, outcome), f64::MIN),
        };
        // A deviance may round to just below zero.
        let remedy = match result + 1e-9 * (1.0 + forecast.abs() + outcome.abs()) {
            _ if !result.is_finite() => "it must be finite",
            own if own < least => "it must not be negative, so subtract the loss of a perfect forecast",
            _ => return result.max(least),
        };
        loss.fail(format!(
            "the loss's {name} is {result} for the forecast {forecast:?} and the outcome {outcome:?}; {remedy}"
        ))
    }
}
