//! Methods turn one round's forecasts into a combined one. They sit above rules, because some need the
//! forecasts themselves. Predicting learns nothing: what a later update needs goes into the round's memo.

mod accuracy;
mod auto;
mod blend;
mod custom;
mod inverse_error;
mod median;
mod mixture;
mod ogd;
mod ridge;

pub(super) use blend::rounding;
pub(super) use ridge::MOST_RIDGE_EXPERTS;
pub(super) use {
    auto::Auto, custom::Custom, inverse_error::InverseError, median::Median, mixture::Mixture, ogd::Ogd,
    ridge::Ridge,
};

use crate::simd::*;

/// What a method works on besides its state: facts about the series, scratch space and side results.
pub(crate) struct StepContext<'a> {
    /// 0 in spare lanes.
    pub prior: &'a [Block],
    /// Memory to fetch while the arithmetic runs, a cache line for each block.
    pub upcoming: &'a [f64],
    /// The level of the loss.
    pub level: Block,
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

pub(crate) trait Method: Send + Sync {
    /// Rises whenever the parts of the state or of the memo, or their meaning, change.
    const VERSION: u32;

    /// The parts of the state, which starts as zeros.
    fn state_extent(&self) -> impl Extent;

    /// What is kept of a round besides its forecasts and the combined forecast.
    fn memo_extent(&self) -> impl Extent {}

    /// The combined forecast; NaN where no expert is awake.
    fn predict<S: Simd>(
        &self,
        lanes: Lanes<S>,
        context: &mut StepContext,
        state: &[Block],
        forecasts: &mut [Block],
        memo: &mut [Block],
    ) -> Vector<S>;

    fn observe<S: Simd>(
        &self,
        lanes: Lanes<S>,
        context: &mut StepContext,
        state: &mut [Block],
        feedback: Feedback<S>,
    );
}

/// A round as it was issued, and how it turned out.
#[derive(Clone, Copy)]
pub(crate) struct Feedback<'a, S: Simd> {
    pub forecasts: &'a [Block],
    pub memo: &'a [Block],
    pub issued: Vector<S>,
    pub outcome: Vector<S>,
    pub level: Vector<S>,
}

/// The parts of a round, as the time loop keeps it until it is learned.
pub(crate) fn round_extent(method: &impl Method) -> impl Extent {
    Then(Then(Then((), "forecasts", Width::Experts), "memo", method.memo_extent()), "issued", Width::One)
}
