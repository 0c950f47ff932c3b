//! Models that send their forecasts for one round on different days.

use super::records::Records;
use crate::time::MISSING;
use crate::time::calendar::step_of;
use foldhash::HashMap;

/// Makes one round of the cutoffs between two times, which all know the same outcomes, if models mostly use only one
/// of them. The round has the latest cutoff. Returns for each row whether its model sent a later forecast in the round.
pub(super) fn join_cutoffs(records: &mut Records, models: &[u32]) -> Vec<bool> {
    let distinct = |values: &[i64]| {
        let mut values: Vec<_> =
            values.iter().copied().collect::<foldhash::HashSet<_>>().into_iter().collect();
        values.sort_unstable();
        values
    };
    let cutoffs = distinct(&records.cutoffs);
    let times = if cutoffs.len() > 1 { distinct(&records.times.values) } else { return Vec::new() };
    let step = step_of(times.iter().copied()).unwrap_or(i64::MAX);
    let round = |cutoff: i64| match times.partition_point(|&time| time <= cutoff) {
        _ if cutoff == MISSING => MISSING,
        0 => -((times[0].saturating_sub(cutoff) - 1) / step),
        known => known as i64,
    };
    if cutoffs.windows(2).all(|pair| round(pair[0]) != round(pair[1])) {
        return Vec::new();
    }
    let series = |row: usize| records.series.get(row).copied();
    let (mut sent, mut latest) = (HashMap::default(), HashMap::default());
    for (row, &cutoff) in records.cutoffs.iter().enumerate() {
        let own = sent.entry((models[row], series(row), round(cutoff))).or_insert((cutoff, false));
        *own = (own.0.max(cutoff), own.1 || own.0 != cutoff);
        latest.entry(round(cutoff)).and_modify(|last: &mut i64| *last = cutoff.max(*last)).or_insert(cutoff);
    }
    if 2 * sent.values().filter(|own| own.1).count() >= sent.len() {
        return Vec::new();
    }
    let is_superseded =
        |(row, &cutoff): (usize, &i64)| cutoff < sent[&(models[row], series(row), round(cutoff))].0;
    let superseded = records.cutoffs.iter().enumerate().map(is_superseded).collect();
    records.cutoffs.iter_mut().for_each(|cutoff| *cutoff = latest[&round(*cutoff)]);
    superseded
}
