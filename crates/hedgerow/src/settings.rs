//! The rules by name, and the settings that shape what they learn.

use crate::custom::{self, CustomRule};
use crate::rest::Rest;
use crate::rule::{self, AnyRule, Rate, Tuning, check_range};
use crate::{Error, Loss, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A way to turn experts' records into weights. `docs/rules.md` gives the formulas.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub enum Rule {
    /// Shares evidence across horizons and series, hedges over slow and fast learners, and screens wild values.
    #[default]
    Auto,
    /// Exponential weights; AdaHedge unless a rate is given.
    Hedge,
    /// Exponential weights that can follow a change of leader.
    FixedShare,
    /// Polynomial weights with a rate for each expert.
    Mlpol,
    /// Multiplicative weights with a rate for each expert.
    Mlprod,
    /// Exponential weights with a rate for each expert.
    Mlewa,
    /// Bernstein Online Aggregation.
    Boa,
    /// Online gradient descent on the simplex.
    Ogd,
    /// Online ridge regression; weights may be negative.
    Ridge,
    /// Follow the leader.
    Leader,
    /// The mean of the awake experts.
    Mean,
    /// Their median.
    Median,
    /// Weights in proportion to 1 / (loss so far).
    InverseError,
    /// Your own.
    Custom(&'static dyn CustomRule),
}

impl Rule {
    /// Your own rule. It is never freed, so make it once.
    pub fn custom(rule: impl CustomRule + 'static) -> Self {
        Self::Custom(Box::leak(Box::new(rule)))
    }

    /// Every built-in rule. The conformance suite runs on this list.
    pub const ALL: [Self; 13] = {
        use Rule::*;
        [Auto, Hedge, FixedShare, Mlpol, Mlprod, Mlewa, Boa, Ogd, Ridge, Leader, Mean, Median, InverseError]
    };

    /// The name used on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Hedge => "hedge",
            Self::FixedShare => "fixed-share",
            Self::Mlpol => "mlpol",
            Self::Mlprod => "mlprod",
            Self::Mlewa => "mlewa",
            Self::Boa => "boa",
            Self::Ogd => "ogd",
            Self::Ridge => "ridge",
            Self::Leader => "leader",
            Self::Mean => "mean",
            Self::Median => "median",
            Self::InverseError => "inverse-error",
            Self::Custom(_) => custom::NAME,
        }
    }
}

impl std::fmt::Display for Rule {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.name())
    }
}

impl std::str::FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_lowercase().replace('_', "-");
        Self::ALL.into_iter().find(|rule| rule.name() == name).ok_or_else(|| {
            Error::Setting(format!(
                "{text:?} is not a rule; use one of {}",
                Self::ALL.map(Self::name).join(", ")
            ))
        })
    }
}

impl From<Rule> for String {
    fn from(rule: Rule) -> Self {
        rule.name().into()
    }
}

impl TryFrom<String> for Rule {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

/// What runs a [`Rule`]: a rule that works from regrets alone, or a method that needs the forecasts.
pub(crate) enum Family {
    Regret(AnyRule),
    Custom(&'static dyn CustomRule),
    Auto,
    Ogd,
    Ridge,
    Median,
    InverseError,
}

/// When an outcome may be learned from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Delay {
    /// Round `t` learns from rounds up to `t − horizon`.
    Horizon(u32),
    /// Each round has a cutoff, and learns from the outcomes that were due by then.
    Cutoff,
}

impl Delay {
    /// The horizon, unless rounds have cutoffs.
    pub fn horizon(self) -> Option<u32> {
        if let Self::Horizon(horizon) = self { Some(horizon) } else { None }
    }
}

/// Everything that shapes learning. The default is `auto` under square loss, one step ahead.
///
/// It may gain fields, so name only those that you set:
///
/// ```
/// use hedgerow::{Delay, Loss, Rule, Settings};
///
/// let settings = Settings { loss: Loss::Absolute, delay: Delay::Horizon(7), ..Rule::Mlpol.into() };
/// assert!(settings.validate().is_ok());
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The rule.
    pub rule: Rule,
    /// The loss.
    pub loss: Loss,
    /// Whether regrets come from the loss's slope, which lets a rule compete with every fixed mix of experts.
    pub gradient: bool,
    /// A fixed rate for `hedge` or `fixed-share`, per unit of loss.
    pub learning_rate: Option<f64>,
    /// How `hedge` sets its rate, in place of a fixed one. Regrets then come from the loss itself, as its bound needs.
    #[serde(default)]
    pub tuning: Option<Tuning>,
    /// With a tuning, what every forecast and outcome lies within. One that needs a range assumes 0 to 1.
    #[serde(default)]
    pub range: Option<(f64, f64)>,
    /// The share of weight that `fixed-share` returns to the prior each round.
    pub share: Option<f64>,
    /// How strongly `ridge` is pulled towards the prior, in squared units of the outcome.
    pub penalty: Option<f64>,
    /// A factor that fades the past each round.
    pub discount: Option<f64>,
    /// Starting weights by name, in any scale. An expert that is not named has 1.
    pub prior: BTreeMap<String, f64>,
    /// Whether series learn from each other under a rule other than `auto`, which does so unasked.
    pub pool: bool,
    /// Whether each series learns alone under `auto` too.
    #[serde(default)]
    pub no_pool: bool,
    /// The coverages, such as 0.8, of intervals to put around point forecasts. They must rise.
    #[serde(default)]
    pub levels: Vec<f64>,
    /// Whether the rounds of one [event](crate::combine::Panel::events) are the probabilities of its classes.
    #[serde(default)]
    pub classes: bool,
    /// When outcomes become known.
    pub delay: Delay,
    #[doc(hidden)]
    #[serde(skip)]
    pub _rest: Rest,
}

impl Default for Settings {
    fn default() -> Self {
        Rule::Auto.into()
    }
}

impl From<Rule> for Settings {
    fn from(rule: Rule) -> Self {
        Self {
            rule,
            loss: Loss::Square,
            gradient: true,
            learning_rate: None,
            tuning: None,
            range: None,
            share: None,
            penalty: None,
            discount: None,
            prior: BTreeMap::new(),
            pool: false,
            no_pool: false,
            levels: Vec::new(),
            classes: false,
            delay: Delay::Horizon(1),
            _rest: Rest,
        }
    }
}

impl Settings {
    /// Checks that each setting is in range and means something to the rule.
    ///
    /// # Errors
    /// [`Error::Setting`], naming the first that is not.
    pub fn validate(&self) -> Result<()> {
        use Rule::*;
        let refuse = |message: String| Err(Error::Setting(message));
        let given_and_usable: [(&str, bool, &[Rule]); 7] = [
            ("`tuning`", self.tuning.is_some(), &[Hedge]),
            ("`learning_rate`", self.learning_rate.is_some(), &[Hedge, FixedShare]),
            ("`share`", self.share.is_some(), &[FixedShare]),
            ("`penalty`", self.penalty.is_some(), &[Ridge]),
            (
                "`discount`",
                self.discount.is_some(),
                &[Hedge, Mlpol, Mlprod, Mlewa, Boa, Ogd, Ridge, Leader, InverseError],
            ),
            ("`gradient`", !self.gradient, &[Hedge, FixedShare, Mlpol, Mlprod, Mlewa, Boa, Leader]),
            (
                "`prior`",
                !self.prior.is_empty(),
                &[Auto, Hedge, FixedShare, Mlpol, Mlprod, Mlewa, Boa, Ogd, Ridge, Mean, InverseError],
            ),
        ];
        for (option, given, rules) in given_and_usable {
            let is_drivers = matches!((self.rule, option), (Custom(_), "`gradient`" | "`prior`"));
            if given && !rules.contains(&self.rule) && !is_drivers {
                let rules: Vec<_> = rules.iter().map(|rule| rule.name()).collect();
                return refuse(format!(
                    "{option} means nothing to the rule {}; leave it out, or choose `rule` {}",
                    self.rule,
                    rules.join(", ")
                ));
            }
        }
        let ranges = [
            ("`learning_rate`", self.learning_rate, 1e200),
            ("`penalty`", self.penalty, 1e200),
            ("`share`", self.share, 1.0),
            ("`discount`", self.discount, 1.0),
        ];
        for (option, value, most) in ranges {
            if let Some(value) = value.filter(|&value| !(value >= 1e-200 && value <= most)) {
                let limit = if most == 1.0 { "at most 1" } else { "finite" };
                return refuse(format!("{option} must be above 0 and {limit}, not {value}"));
            }
        }
        if let Some((name, weight)) = self.prior.iter().find(|(_, weight)| !(1e-15..=1e15).contains(*weight))
        {
            return refuse(format!(
                "the prior of {name:?} must lie between 1e-15 and 1e15, not {weight}; to drop an expert, leave it out of `experts`"
            ));
        }
        self.validate_tuning()?;
        if self.rule == Ridge && self.loss != Loss::Square {
            return refuse(format!("ridge minimises the square loss; choose another rule for {}", self.loss));
        }
        if !(self.loss.level() > 0.0 && self.loss.level() < 1.0) {
            return refuse(format!("the level of {} must lie strictly between 0 and 1", self.loss));
        }
        let in_range = self.levels.iter().all(|level| (0.01..=0.9999).contains(level));
        if !in_range || !self.levels.is_sorted_by(|a, b| a < b) || self.levels.len() > 100 {
            return refuse(
                "`levels` takes up to 100 different coverages from 1% to 99.99%, in rising order".into(),
            );
        }
        if self.classes
            && (!matches!(self.rule, Auto | Mean) || self.loss != Loss::Log || !self.levels.is_empty())
        {
            return refuse(
                "`classes` takes the rule auto or mean, the log loss, and no `levels`; leave the others out"
                    .into(),
            );
        }
        if self.pool && self.no_pool {
            return refuse("`pool` and `no_pool` contradict each other; leave one out".into());
        }
        if self.delay == Delay::Horizon(0) {
            return refuse("`Horizon` must be at least 1: a round cannot learn from its own outcome".into());
        }
        Ok(())
    }

    fn validate_tuning(&self) -> Result<()> {
        self.tuning.map_or(Ok(()), Tuning::validate)?;
        self.range.map_or(Ok(()), check_range)?;
        Err(Error::Setting(match self.tuning {
            None if self.range.is_some() => "`range` is for a `tuning`; give one, or leave it out".into(),
            Some(_) if self.learning_rate.is_some() || self.discount.is_some() => {
                "`tuning` sets the rate; leave out `learning_rate` and `discount`".into()
            }
            _ if self.limits().is_some() && !self.greatest_loss().is_some_and(f64::is_normal) => {
                format!(
                    "the {} loss has no known limit in that range; leave out `range` and `tuning`",
                    self.loss
                )
            }
            _ => return Ok(()),
        }))
    }

    /// The range that forecasts and outcomes must lie within, if there is one.
    pub fn limits(&self) -> Option<(f64, f64)> {
        self.range.or(self.tuning.filter(|tuning| tuning.needs_range()).map(|_| (0.0, 1.0)))
    }

    /// Whether [`Self::check_forecast`] asks for more than a size within [`LARGEST_VALUE`](crate::LARGEST_VALUE).
    pub fn has_limits(&self) -> bool {
        self.loss == Loss::Log || self.limits().is_some()
    }

    /// Whether [`Self::check_outcome`] asks more of an outcome than to lie within ±1e60.
    #[doc(hidden)]
    pub fn limits_outcomes(&self) -> bool {
        self.loss == Loss::Percentage || self.has_limits()
    }

    /// [`Loss::check_forecast`], and then the range.
    ///
    /// # Errors
    /// Says what is wrong, as the end of a sentence that begins with the forecast.
    #[inline]
    pub fn check_forecast(&self, forecast: f64) -> std::result::Result<(), &'static str> {
        self.loss.check_forecast(forecast)?;
        match self.limits() {
            Some((low, high)) if forecast < low || forecast > high => {
                Err("is outside the tuning's range, which is 0 to 1 unless given; correct it, or set `range`")
            }
            _ => Ok(()),
        }
    }

    /// The same for an outcome.
    ///
    /// # Errors
    /// Says what is wrong with it.
    #[inline]
    pub fn check_outcome(&self, outcome: f64) -> std::result::Result<(), &'static str> {
        self.loss.check_outcome(outcome).and_then(|()| self.check_forecast(outcome))
    }

    pub(crate) fn greatest_loss(&self) -> Option<f64> {
        self.loss.greatest(self.limits()?)
    }

    /// Whether regrets come from the loss's slope.
    pub(crate) fn uses_gradient(&self) -> bool {
        self.gradient && self.rule != Rule::Leader && self.tuning.is_none()
    }

    pub(crate) fn hedge_tuning(&self) -> Tuning {
        self.tuning.or(self.learning_rate.map(Tuning::Fixed)).unwrap_or_default()
    }

    fn rate(&self, log_experts: f64) -> Rate {
        let width = self.greatest_loss().unwrap_or(1.0);
        let tuning = self.hedge_tuning();
        match (tuning, tuning.rescaled(width).rate(log_experts, 1)) {
            (_, None) => Rate::Adaptive,
            (Tuning::Anytime, Some(first)) => Rate::Falling(first / width),
            (Tuning::Doubling, Some(first)) => Rate::Doubling(first / width),
            (_, Some(rate)) => Rate::Fixed(rate / width),
        }
    }

    /// Whether series learn from each other.
    pub fn pools(&self) -> bool {
        self.shares() && !self.no_pool
    }

    /// Whether a series' horizons learn from each other.
    pub(crate) fn shares(&self) -> bool {
        self.pool || self.rule == Rule::Auto
    }

    pub(crate) fn prior_of(&self, name: &str) -> f64 {
        self.prior.get(name).copied().unwrap_or(1.0)
    }

    pub(crate) fn family(&self, experts: usize) -> Family {
        let (log_experts, discount) = (rule::log_experts(experts), self.discount.unwrap_or(1.0));
        let rate = self.rate(log_experts);
        Family::Regret(match self.rule {
            Rule::Hedge => AnyRule::Hedge(rule::Hedge { rate, log_experts, discount }),
            Rule::FixedShare => {
                AnyRule::FixedShare(rule::FixedShare { rate, share: self.share, log_experts })
            }
            Rule::Mlpol => AnyRule::MlPol(rule::MlPol { discount }),
            Rule::Mlprod => AnyRule::MlProd(rule::MlProd { log_experts, discount }),
            Rule::Mlewa => AnyRule::MlEwa(rule::MlEwa { log_experts, discount }),
            Rule::Boa => AnyRule::Boa(rule::Boa { discount }),
            Rule::Leader => AnyRule::Leader(rule::Leader { discount }),
            Rule::Mean => AnyRule::Uniform(rule::Uniform),
            Rule::Custom(rule) => return Family::Custom(rule),
            Rule::Auto => return Family::Auto,
            Rule::Ogd => return Family::Ogd,
            Rule::Ridge => return Family::Ridge,
            Rule::Median => return Family::Median,
            Rule::InverseError => return Family::InverseError,
        })
    }
}
