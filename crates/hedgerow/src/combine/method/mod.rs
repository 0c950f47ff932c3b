//! Methods turn one round's forecasts into a combined one. They sit above rules, because some need the
//! forecasts themselves. Predicting learns nothing: what a later update needs goes into the round's memo.

mod auto;
mod blend;
mod median;
mod mixture;
mod ogd;
mod ridge;

pub(crate) use blend::losses;
pub use ridge::MOST_RIDGE_EXPERTS;

use crate::rule::with_rule;
use crate::simd::*;
use crate::{Error, LARGEST_VALUE, Result, Rule, Settings};

/// What a method works on besides its state: facts about the series, scratch space and side results.
pub(crate) struct Desk<'a> {
    pub set: InstructionSet,
    pub layout: Layout,
    pub experts: usize,
    /// 0 in spare lanes.
    pub prior: &'a [Block],
    /// The level of the loss.
    pub level: Block,
    /// The prior of each expert that forecast this round, and 0 for the rest.
    pub awake: &'a mut [Block],
    /// Room for [`SCRATCH_FIELDS`] values per expert.
    pub scratch: &'a mut [Block],
    /// Whether to add the round's weights to `weights`, which arrive zeroed, and to set `offset`.
    pub explain: bool,
    pub weights: &'a mut [Block],
    pub offset: Block,
    /// Set when a forecast was screened, that is, replaced by NaN.
    pub screened: bool,
    /// A bit for each series whose outcome was not learned from.
    pub set_aside: u64,
    /// A bit for each series that forgot all it had learned.
    pub restarted: u64,
}

pub(crate) const SCRATCH_FIELDS: usize = 5;

trait Method: Send + Sync {
    /// Whether the method can run with series in the lanes.
    const ACROSS_SERIES: bool = true;

    /// The state starts as zeros.
    fn state_shape(&self) -> Shape;

    /// What is kept of a round besides its forecasts and the combined forecast.
    fn memo_shape(&self) -> Shape {
        Shape::default()
    }

    /// The combined forecast; NaN where no expert is awake.
    fn predict<S: Simd>(
        &self,
        lanes: Lanes<S>,
        desk: &mut Desk,
        state: &[Block],
        forecasts: &mut [Block],
        memo: &mut [Block],
    ) -> Vector<S>;

    fn observe<S: Simd>(&self, lanes: Lanes<S>, desk: &mut Desk, state: &mut [Block], lesson: Lesson<S>);
}

/// A round as it was issued, and how it turned out.
#[derive(Clone, Copy)]
struct Lesson<'a, S: Simd> {
    forecasts: &'a [Block],
    memo: &'a [Block],
    issued: Vector<S>,
    outcome: Vector<S>,
    level: Vector<S>,
}

/// A method with the instruction set and layout dispatched. A `round` is the forecasts, the memo and
/// then the combined forecast.
pub(crate) trait Kernel: Send + Sync {
    /// Returns false if a forecast is beyond [`LARGEST_VALUE`].
    fn predict(&self, desk: &mut Desk, state: &[Block], round: &mut [Block]) -> bool;
    fn observe(&self, desk: &mut Desk, state: &mut [Block], round: &[Block], outcome: &Block);
}

#[inline(always)]
fn predict<M: Method, S: Simd>(
    method: &M,
    lanes: Lanes<S>,
    desk: &mut Desk,
    state: &[Block],
    round: &mut [Block],
) -> bool {
    let ([forecasts], rest) = fields_mut(round, desk.prior.len());
    let Some((issued, memo)) = rest.split_last_mut() else { return true };
    if blend::wake(lanes, forecasts, desk.prior, desk.awake).simd_gt(LARGEST_VALUE).any_true() {
        return false;
    }
    // Adding zero turns −0 into 0; which of the two a minimum returns depends on the layout.
    *issued = (method.predict(lanes, desk, state, forecasts, memo) + 0.0).to_array();
    true
}

#[inline(always)]
fn observe<M: Method, S: Simd>(
    method: &M,
    lanes: Lanes<S>,
    desk: &mut Desk,
    state: &mut [Block],
    round: &[Block],
    outcome: &Block,
) {
    let ([forecasts], rest) = fields(round, desk.prior.len());
    let Some((issued, memo)) = rest.split_last() else { return };
    let (issued, outcome, level) = (lanes.load(issued), lanes.load(outcome), lanes.load(&desk.level));
    method.observe(lanes, desk, state, Lesson { forecasts, memo, issued, outcome, level });
}

impl<M: Method> Kernel for M {
    fn predict(&self, desk: &mut Desk, state: &[Block], round: &mut [Block]) -> bool {
        if M::ACROSS_SERIES && desk.layout == Layout::Series {
            with_lanes!(desk.set, Layout::Series, lanes => predict(self, lanes, desk, state, round))
        } else {
            with_lanes!(desk.set, Layout::Experts, lanes => predict(self, lanes, desk, state, round))
        }
    }

    fn observe(&self, desk: &mut Desk, state: &mut [Block], round: &[Block], outcome: &Block) {
        if M::ACROSS_SERIES && desk.layout == Layout::Series {
            with_lanes!(desk.set, Layout::Series, lanes => observe(self, lanes, desk, state, round, outcome));
        } else {
            with_lanes!(desk.set, Layout::Experts, lanes => observe(self, lanes, desk, state, round, outcome));
        }
    }
}

/// A kernel, and what the driver needs to know about it.
pub(crate) struct Engine {
    pub kernel: Box<dyn Kernel>,
    pub state_shape: Shape,
    pub round_shape: Shape,
    pub across_series: bool,
    /// Whether a series has room only for the experts that it has met, in the order that it met them.
    pub own_slots: bool,
}

impl Engine {
    pub fn new(settings: &Settings, experts: usize) -> Result<Self> {
        settings.validate()?;
        let (loss, discount) = (settings.loss, settings.discount.unwrap_or(1.0));
        if let Some(rule) = settings.regret_rule(experts) {
            let gradient = settings.gradient && settings.rule != Rule::Leader;
            return Ok(with_rule!(rule, rule => Self::of(mixture::Mixture { rule, loss, gradient })));
        }
        Ok(match settings.rule {
            Rule::Ogd => Self::of(ogd::Ogd { loss, discount }),
            Rule::Median => Self::of(median::Median),
            Rule::Ridge if experts > MOST_RIDGE_EXPERTS => {
                return Err(Error::Input(format!(
                    "ridge takes at most {MOST_RIDGE_EXPERTS} experts, since its cost grows with their square, and \
                     there are {experts}; choose fewer with --experts, or another rule"
                )));
            }
            Rule::Ridge => Self::of(ridge::Ridge { penalty: settings.penalty, discount }),
            _ => Self {
                own_slots: true,
                ..Self::of(auto::Auto { loss, even_prior: settings.prior.is_empty() })
            },
        })
    }

    fn of<M: Method + 'static>(method: M) -> Self {
        Self {
            state_shape: method.state_shape(),
            round_shape: Shape::default()
                .with(Width::Experts, 1)
                .then(method.memo_shape())
                .with(Width::One, 1),
            across_series: M::ACROSS_SERIES,
            own_slots: false,
            kernel: Box::new(method),
        }
    }
}

/// The shape of a rule's state over `width` experts.
fn rule_shape<R: crate::rule::Rule>(width: Width) -> Shape {
    Shape::default().with(width, R::FIELDS).with(Width::One, R::SCALARS)
}
