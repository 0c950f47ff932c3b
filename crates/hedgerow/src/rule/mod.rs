//! Rules turn regrets into weights. They never see forecasts, files or the time loop.
//!
//! An expert's *regret* in a round is how much less it lost than the learner; 0 while it sleeps.

mod boa;
mod fixed_share;
mod hedge;
mod leader;
mod mlewa;
mod mlpol;
mod mlprod;
mod record;
mod rule_state;
mod softmax;
mod tuning;
mod uniform;

pub(crate) use boa::Boa;
pub(crate) use fixed_share::FixedShare;
pub(crate) use hedge::{Hedge, Rate};
pub(crate) use leader::Leader;
pub(crate) use mlewa::MlEwa;
pub(crate) use mlpol::MlPol;
pub(crate) use mlprod::MlProd;
pub use record::Record;
pub(crate) use rule_state::{AnyRule, Played, RuleState, with_rule};
pub(crate) use softmax::exponential_weights;
pub use tuning::Tuning;
pub(crate) use tuning::check_range;
pub(crate) use uniform::Uniform;

use crate::simd::*;

/// What an update may need besides the regrets.
#[derive(Clone, Copy, Default)]
pub(crate) struct Context<'a> {
    /// 0 in spare lanes.
    pub prior: &'a [Block],
    /// The scores of this very state with every expert awake, if they are at hand.
    pub scores: Option<&'a [Block]>,
}

/// A rule's state starts as zeros, and zeros are also the state of an expert that joins later.
pub(crate) trait RegretRule: Send + Sync {
    /// Rises whenever the parts of the state, or their meaning, change.
    const VERSION: u32;
    /// Whether adding the same amount to every regret changes nothing.
    const SHIFT_BLIND: bool = false;

    /// The parts of the state.
    fn extent() -> impl Extent;

    /// Weights up to a common factor. `awake` is the prior for an awake expert and 0 for any other.
    /// Where every score is 0, the caller uses `awake`. `scratch` has room for one field.
    fn scores<S: Simd>(
        &self,
        lanes: Lanes<S>,
        state: &[Block],
        awake: impl Field<S>,
        scratch: &mut [Block],
    ) -> impl Field<S>;

    /// Learns from one round.
    fn update<S: Simd>(&self, lanes: Lanes<S>, state: &mut [Block], context: Context, regrets: impl Field<S>);
}

/// The logarithm of the number of experts. A lone expert counts as two, so that rates stay positive.
pub(crate) fn log_experts(experts: usize) -> f64 {
    portable_ln(experts.max(2) as f64)
}

/// `totals ← discount · totals + amounts`
#[inline(always)]
pub(crate) fn accumulate<S: Simd>(
    lanes: Lanes<S>,
    totals: &mut [Block],
    discount: f64,
    amounts: impl Field<S>,
) {
    for (k, total) in totals[..lanes.blocks].iter_mut().enumerate() {
        *total = (lanes.load(total) * discount + amounts(k)).to_array();
    }
}
