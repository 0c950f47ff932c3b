//! Ways to set Hedge's rate, and the regret that each is proven to keep. Losses here lie from 0 to 1.

use crate::{Error, Result};
use serde::{Deserialize, Serialize};

/// How Hedge's rate `η` is set, for `n` actions. `docs/guarantees.md` gives the bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Tuning {
    /// AdaHedge, which needs neither the horizon nor the range.
    #[default]
    Adaptive,
    /// This `η`, per unit of loss.
    Fixed(f64),
    /// `η = √(4 ln n / t)` in round `t`.
    Anytime,
    /// Starts afresh for 1, 2, 4, … rounds, each time tuned for that many.
    Doubling,
    /// `η = √(8 ln n / T)`, for a known number of rounds.
    Rounds(u64),
    /// `η = ln(1 + √(2 ln n / L))`, for a known bound on the best action's loss above the least possible.
    Loss(f64),
    /// Randomized Weighted Majority, which multiplies weights by `(1 − ε)^loss`.
    Rwm(f64),
    /// That, with `ε = min(½, √(ln n / 2T))`.
    RwmRounds(u64),
    /// That, with `ε = min(½, √(ln n / 2L))`.
    RwmLoss(f64),
}

pub(crate) fn check_range((low, high): (f64, f64)) -> Result<()> {
    if low < high && high.max(-low) <= crate::LARGEST_VALUE {
        return Ok(());
    }
    Err(Error::Setting(format!("`range` needs two finite ends, the lower first, not {low},{high}")))
}

impl Tuning {
    /// Whether it needs to know the range of the losses beforehand.
    pub(crate) fn needs_range(self) -> bool {
        !matches!(self, Self::Adaptive | Self::Fixed(_))
    }

    pub(crate) fn validate(self) -> Result<()> {
        let fault = match self {
            Self::Fixed(rate) if !(1e-200..=1e200).contains(&rate) => {
                "`learning_rate` must be above 0 and finite"
            }
            Self::Rounds(0) | Self::RwmRounds(0) => "the number of rounds in `tuning` must be at least 1",
            Self::Loss(loss) | Self::RwmLoss(loss) if !(0.0..=1e60).contains(&loss) => {
                "the loss in `tuning` must be finite and not negative"
            }
            Self::Rwm(epsilon) if !(epsilon > 0.0 && epsilon < 1.0) => {
                "the ε in `tuning` must lie strictly between 0 and 1"
            }
            _ => return Ok(()),
        };
        Err(Error::Setting(fault.into()))
    }

    /// The same tuning for losses that were divided by `width`.
    pub(crate) fn rescaled(self, width: f64) -> Self {
        match self {
            Self::Fixed(rate) => Self::Fixed(rate * width),
            Self::Loss(loss) => Self::Loss(loss / width),
            Self::RwmLoss(loss) => Self::RwmLoss(loss / width),
            other => other,
        }
    }

    /// The rate in a round counted from 1; `None` for AdaHedge.
    pub(crate) fn rate(self, log_actions: f64, round: u64) -> Option<f64> {
        let of_epsilon = |epsilon: f64| -(-epsilon).ln_1p();
        let capped = |size: f64| of_epsilon((log_actions / (2.0 * size)).sqrt().min(0.5));
        Some(match self {
            Self::Adaptive => return None,
            Self::Fixed(rate) => rate,
            Self::Anytime => (4.0 * log_actions / round as f64).sqrt(),
            Self::Doubling => (8.0 * log_actions / (1u64 << round.ilog2()) as f64).sqrt(),
            Self::Rounds(rounds) => (8.0 * log_actions / rounds as f64).sqrt(),
            Self::Loss(loss) => (2.0 * log_actions / loss).sqrt().ln_1p(),
            Self::Rwm(epsilon) => of_epsilon(epsilon),
            Self::RwmRounds(rounds) => capped(rounds as f64),
            Self::RwmLoss(loss) => capped(loss),
        })
    }

    /// The most regret after `rounds` in which the best action lost `best`; `None` if the tuning's promise was broken.
    pub(crate) fn bound(self, log_actions: f64, rounds: u64, best: f64) -> Option<f64> {
        let played = rounds as f64;
        // The promised loss may itself be the rounded sum.
        let within = |loss: f64| best <= loss * (1.0 + 1e-12);
        Some(match self {
            Self::Adaptive => (played * log_actions).sqrt() + 4.0 / 3.0 * log_actions + 2.0,
            Self::Fixed(rate) => (log_actions / rate + rate * played / 8.0)
                .min((rate * best + log_actions) / -(-rate).exp_m1() - best),
            Self::Anytime => (played * log_actions).sqrt(),
            Self::Doubling => {
                ((2.0 * played).sqrt() - 1.0).max(0.0) / (std::f64::consts::SQRT_2 - 1.0)
                    * (log_actions / 2.0).sqrt()
            }
            Self::Rounds(most) if rounds <= most => (most as f64 * log_actions / 2.0).sqrt(),
            Self::Loss(loss) if within(loss) => (2.0 * loss * log_actions).sqrt() + log_actions,
            Self::Rwm(epsilon) => best / (1.0 - epsilon) + log_actions / epsilon - best,
            Self::RwmRounds(most) if rounds <= most => 2.0 * (2.0 * most as f64 * log_actions).sqrt(),
            Self::RwmLoss(loss) if within(loss) => {
                (2.0 * (2.0 * loss * log_actions).sqrt()).max(4.0 * log_actions)
            }
            Self::Rounds(_) | Self::Loss(_) | Self::RwmRounds(_) | Self::RwmLoss(_) => return None,
        })
    }
}

impl std::fmt::Display for Tuning {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Adaptive => write!(out, "adaptive"),
            Self::Fixed(rate) => write!(out, "rate:{rate}"),
            Self::Anytime => write!(out, "anytime"),
            Self::Doubling => write!(out, "doubling"),
            Self::Rounds(rounds) => write!(out, "rounds:{rounds}"),
            Self::Loss(loss) => write!(out, "loss:{loss}"),
            Self::Rwm(epsilon) => write!(out, "rwm:{epsilon}"),
            Self::RwmRounds(rounds) => write!(out, "rwm-rounds:{rounds}"),
            Self::RwmLoss(loss) => write!(out, "rwm-loss:{loss}"),
        }
    }
}

impl std::str::FromStr for Tuning {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.trim().to_lowercase().replace('_', "-");
        let tuning = match lower.split_once(':').unwrap_or((&lower, "")) {
            ("adaptive", "") => Some(Self::Adaptive),
            ("anytime", "") => Some(Self::Anytime),
            ("doubling", "") => Some(Self::Doubling),
            ("rate", rate) => rate.parse().ok().map(Self::Fixed),
            ("rounds", rounds) => rounds.parse().ok().map(Self::Rounds),
            ("loss", loss) => loss.parse().ok().map(Self::Loss),
            ("rwm", epsilon) => epsilon.parse().ok().map(Self::Rwm),
            ("rwm-rounds", rounds) => rounds.parse().ok().map(Self::RwmRounds),
            ("rwm-loss", loss) => loss.parse().ok().map(Self::RwmLoss),
            _ => None,
        };
        let unknown = || {
            Error::Setting(format!(
                "{text:?} is not a tuning; use adaptive, anytime, doubling, rounds:T, loss:L, rwm:EPS, rwm-rounds:T or rwm-loss:L"
            ))
        };
        tuning.ok_or_else(unknown).and_then(|tuning| tuning.validate().map(|()| tuning))
    }
}
