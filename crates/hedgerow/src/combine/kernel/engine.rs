//! The method that some settings choose, ready to run.

use super::time_loop::Kernel;
use crate::combine::method::{
    Auto, Custom, InverseError, MOST_RIDGE_EXPERTS, Median, Method, Mixture, Ogd, Ridge, round_extent,
};
use crate::rule::{Uniform, with_rule};
use crate::settings::Family;
use crate::simd::Shape;
use crate::{Error, Loss, Result, Rule, Settings};

/// A kernel, and what the driver needs to know about it.
pub(crate) struct Engine {
    pub kernel: Box<dyn Kernel>,
    pub state_shape: Shape,
    pub round_shape: Shape,
    /// Whether a series has room only for the experts that it has met, in the order that it met them.
    pub own_slots: bool,
}

impl Engine {
    /// The engines for point forecasts and, if the rule can take them, for quantiles.
    pub fn pair(settings: &Settings, experts: usize) -> Result<(Self, Option<Self>)> {
        settings.validate()?;
        // Where a learner for the whole series does all the work, a track only keeps its rounds.
        let idle = || Self {
            own_slots: settings.rule == Rule::Auto,
            ..Self::of(Mixture { rule: Uniform, loss: settings.loss, gradient: true })
        };
        let quantiles = match settings.rule {
            Rule::Auto => Some(idle()),
            Rule::Ridge => None,
            _ if settings.limits().is_some() => None,
            _ => Some(Self::new(&Settings { loss: Loss::Pinball(0.5), ..settings.clone() }, experts)?),
        };
        Ok((if settings.classes { idle() } else { Self::new(settings, experts)? }, quantiles))
    }

    fn new(settings: &Settings, experts: usize) -> Result<Self> {
        let (loss, discount) = (settings.loss, settings.discount.unwrap_or(1.0));
        let gradient = settings.uses_gradient();
        Ok(match settings.family(experts) {
            Family::Regret(rule) => with_rule!(rule, rule => Self::of(Mixture { rule, loss, gradient })),
            Family::Custom(rule) => Self::of(Custom { rule, loss, gradient }),
            Family::Ogd => Self::of(Ogd { loss, discount }),
            Family::InverseError => Self::of(InverseError { loss, discount }),
            Family::Median => Self::of(Median),
            Family::Ridge if experts > MOST_RIDGE_EXPERTS => {
                return Err(Error::Input(format!(
                    "ridge takes at most {MOST_RIDGE_EXPERTS} experts, since its cost grows with their square, and \
                     there are {experts}; choose fewer with `experts`, or another rule"
                )));
            }
            Family::Ridge => Self::of(Ridge { penalty: settings.penalty, discount }),
            Family::Auto => {
                Self { own_slots: true, ..Self::of(Auto { loss, even_prior: settings.prior.is_empty() }) }
            }
        })
    }

    fn of<M: Method + 'static>(method: M) -> Self {
        Self {
            state_shape: Shape::of(method.state_extent()),
            round_shape: Shape::of(round_extent(&method)),
            own_slots: false,
            kernel: Box::new(method),
        }
    }
}
