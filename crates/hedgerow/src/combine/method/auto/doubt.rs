//! Until experts have a record, one whose forecast is far from the others' gets less of the prior.

use crate::simd::*;

/// Half the prior is lost at this many median distances from the median, times one more than the rounds learned.
const REACH: f64 = 3.0;
/// After this many rounds the record is left to speak for itself.
const ROUNDS: f64 = 8.0;

/// Fills in the prior for this round, and says whether it did: once every series has a record there is no need.
#[inline(always)]
pub(super) fn temper<S: Simd>(
    lanes: Lanes<S>,
    forecasts: &[Block],
    awake: Mask<S>,
    rounds: Vector<S>,
    tempered: &mut [Block],
) -> bool {
    // A lane with no forecast would otherwise stay early for ever.
    let early = rounds.simd_lt(ROUNDS) & awake;
    if !early.any_true() {
        return false;
    }
    seldom();
    let (median, forecasts) = (middle(lanes, forecasts).median(), lanes.field(forecasts));
    let distances = field!(|k| (forecasts(k) - median).abs());
    lanes.store(distances, tempered);
    let reach = middle(lanes, tempered).median() * REACH * (rounds + 1.0) + f64::MIN_POSITIVE;
    let share = field!(|k| 1.0 / (distances(k) / reach * (distances(k) / reach) + 1.0));
    // Every forecast keeps some weight, and so counts towards the range of the forecasts.
    lanes.store(field!(|k| lanes.or(early, share(k).max(1e-30), 1.0)), tempered);
    true
}
